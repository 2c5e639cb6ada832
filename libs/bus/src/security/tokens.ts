import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { InvalidSettings, MINUTE, SECOND, parseJson, type ClientCredentials } from '#core';
import { reasonOf } from '#runtime';

export interface Token {
  value: string;
  /** In epoch milliseconds. */
  expiresAt: number;
}

const ASSUMED_LIFE_MS = MINUTE;

/** Brokers go by a JWT's own expiry, so the earlier of that and the stated one counts. */
function tokenOf(value: string, statedExpiry: number | undefined): Token {
  const payload = Buffer.from(value.split('.')[1] ?? '', 'base64url');
  const claims = z.object({ exp: z.number() }).safeParse(parseJson(payload)).data;
  const expiresAt = Math.min(statedExpiry ?? Infinity, (claims?.exp ?? Infinity) * SECOND);
  return { value, expiresAt: expiresAt === Infinity ? Date.now() + ASSUMED_LIFE_MS : expiresAt };
}

const grant = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().nullish(),
});
/** Only the error code is reported, since the description may repeat the credentials. */
const refusal = z.object({ error: z.string().regex(/^[a-z_]{1,40}$/) });

/** OAuth 2's client credentials grant, with the client in a Basic header. */
export async function requestToken(client: ClientCredentials, signal: AbortSignal): Promise<Token> {
  const { tokenUrl, clientId, clientSecret, scope, audience } = client;
  const askedAt = Date.now();
  const response = await fetch(tokenUrl, {
    method: 'POST',
    headers: {
      accept: 'application/json',
      authorization: `Basic ${btoa([clientId, clientSecret].map(encodeURIComponent).join(':'))}`,
    },
    body: new URLSearchParams({
      grant_type: 'client_credentials',
      ...(scope && { scope }),
      ...(audience && { audience }),
    }),
    redirect: 'manual',
    signal,
  }).catch((error: unknown) => {
    throw new Error(reasonOf((error as Error).cause ?? error));
  });
  const answer = parseJson(Buffer.from(await response.arrayBuffer()));
  if (!response.ok) {
    const code = refusal.safeParse(answer).data?.error;
    const isClient = response.status === 401 || code === 'invalid_client';
    const advice = isClient ? '; check KAFKA_OAUTH_CLIENT_ID and KAFKA_OAUTH_CLIENT_SECRET' : '';
    throw new Error(`it answered ${response.status} ${code ?? response.statusText}${advice}`);
  }
  const { data } = grant.safeParse(answer);
  if (!data) throw new Error('its answer is not JSON with an access_token');
  return tokenOf(data.access_token, data.expires_in ? askedAt + data.expires_in * SECOND : undefined);
}

/** What aws-msk-iam-sasl-signer-js's `generateAuthToken` gives. */
const answer = z.object({ token: z.string().min(1), expiryTime: z.number().optional() });

/** Loads the operator's module, and gives the function that asks it for a token. */
export async function loadTokenModule(path: string): Promise<() => Promise<Token>> {
  const { default: provide } = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw new InvalidSettings(`KAFKA_OAUTH_MODULE cannot be loaded: ${reasonOf(error)}`);
  })) as { default?: unknown };
  if (typeof provide !== 'function') {
    throw new InvalidSettings('KAFKA_OAUTH_MODULE must have a function as its default export');
  }
  return async () => {
    const { data } = answer.safeParse(await (provide as () => unknown)());
    if (!data) throw new Error('it must return { token, expiryTime }');
    return tokenOf(data.token, data.expiryTime);
  };
}
