import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { jest } from '@jest/globals';
import Provider from 'oidc-provider';
import { onCleanup } from '../../harness/index.js';

/** It has the characters that form-encoding changes. */
export const CLIENT_SECRET = 'a+b/c=d e%41:f&g';
const SCOPE = 'hooks:write';

interface OidcServer {
  /** A webhook's `auth`. */
  auth: Record<string, string>;
  /** The tokens that it has given, oldest first. */
  issued: string[];
  accepts(authorization: string | undefined): Promise<boolean>;
  revokeAll(): Promise<void>;
}

/** A real OAuth server, on loopback, with one client. */
export async function startOidcServer(
  method: 'client_secret_basic' | 'client_secret_post' = 'client_secret_basic',
): Promise<OidcServer> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = { client_id: 'billing:eu', client_secret: CLIENT_SECRET };
  // It warns that its keys and its storage are fit only for development.
  const warnings = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
  const provider = new Provider(issuer, {
    clients: [
      {
        ...client,
        grant_types: ['client_credentials'],
        redirect_uris: [],
        response_types: [],
        token_endpoint_auth_method: method,
        scope: SCOPE,
      },
    ],
    clientAuthMethods: [method],
    scopes: [SCOPE, 'hooks:admin'],
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    ttl: { ClientCredentials: 3600 },
  });
  warnings.mockRestore();
  const issued: string[] = [];
  provider.on('client_credentials.saved', ({ jti }) => issued.push(jti));
  const handle = provider.callback();
  server.on('request', (request, response) => void handle(request, response));

  return {
    auth: { type: 'oauth2', token_url: `${issuer}/token`, ...client, scope: SCOPE },
    issued,
    async accepts(authorization = '') {
      const token = await provider.ClientCredentials.find(/^Bearer (.+)/.exec(authorization)?.[1] ?? 'none');
      return token?.scope === SCOPE;
    },
    async revokeAll() {
      for (const token of issued) await (await provider.ClientCredentials.find(token))?.destroy();
    },
  };
}
