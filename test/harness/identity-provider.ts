import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { jest } from '@jest/globals';
import Provider from 'oidc-provider';
import { onCleanup } from './cleanup.js';
import type { Settings } from './process.js';

type Claims = Record<string, unknown>;

export interface IdentityProvider {
  settings: Settings;
  isDown: boolean;
  /** Changes the ID tokens that it gives from now on. */
  forgery?: { claims?: Claims; hasOtherKey?: true };
}

const newKey = () => generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;

/** A real OIDC provider on loopback. Its page has a link for each account, and it gives their claims as userinfo. */
export async function startIdentityProvider(
  redirectUri: string,
  accounts: Record<string, Claims>,
): Promise<IdentityProvider> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = { client_id: 'hookline', client_secret: 'a secret:with/signs+' };
  const key = newKey();
  const controls: IdentityProvider = {
    isDown: false,
    settings: {
      HOOKLINE_OIDC_ISSUER: `${issuer}/`,
      HOOKLINE_OIDC_CLIENT_ID: client.client_id,
      HOOKLINE_OIDC_CLIENT_SECRET: client.client_secret,
    },
  };
  // It warns that its storage is fit only for development.
  const warnings = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
  const provider = new Provider(issuer, {
    clients: [{ ...client, redirect_uris: [redirectUri] }],
    jwks: { keys: [key.export({ format: 'jwk' })] },
    pkce: { required: () => true },
    claims: { email: ['email'], profile: ['preferred_username'], groups: ['groups'] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  warnings.mockRestore();

  provider.use(async (context, next) => {
    await next();
    const body = context.body as { id_token?: string } | undefined;
    if (!controls.forgery || !body?.id_token) return;
    const [header, payload] = body.id_token.split('.');
    const claims = {
      ...(JSON.parse(Buffer.from(payload!, 'base64url').toString()) as Claims),
      ...controls.forgery.claims,
    };
    const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}`;
    const signature = sign('sha256', Buffer.from(signed), controls.forgery.hasOtherKey ? newKey() : key);
    body.id_token = `${signed}.${signature.toString('base64url')}`;
  });

  async function logIn(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const accountId = new URL(request.url!, issuer).searchParams.get('as');
    if (!accountId) {
      const links = Object.keys(accounts).map((id) => `<p><a href="?as=${id}">${id}</a></p>`);
      return response.writeHead(200, { 'content-type': 'text/html' }).end(links.join(''));
    }
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: client.client_id });
    grant.addOIDCScope(params.scope as string);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  const handle = provider.callback();
  server.on('request', (request, response) => {
    if (controls.isDown) request.socket.destroy();
    else void (request.url!.startsWith('/interaction/') ? logIn : handle)(request, response);
  });
  return controls;
}
