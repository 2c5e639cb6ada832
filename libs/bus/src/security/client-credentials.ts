import { z } from 'zod';
import { SECOND, parseJson, type ClientCredentials } from '#core';
import { reasonOf } from '#runtime';
import { tokenOf, type Token } from './token.js';

const grant = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().nullish(),
});
/** Only the code is quoted, since a description may repeat what was sent. */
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
