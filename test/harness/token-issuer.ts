import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onCleanup } from './cleanup.js';
import type { Settings } from './process.js';

export interface TokenIssuer {
  settings: Settings;
  /** When each token was issued. */
  issuedAt: number[];
}

const CLIENT = { id: 'hookline', secret: 'a secret:with/signs+' };

export function unsignedJwt(scope: string | null, lifeSeconds: number): string {
  const claims = { sub: 'hookline', scope, exp: Date.now() / 1000 + lifeSeconds };
  const parts = [{ alg: 'none' }, claims].map((part) =>
    Buffer.from(JSON.stringify(part)).toString('base64url'),
  );
  return `${parts.join('.')}.`;
}

/** An OAuth 2 token endpoint that knows one client, and grants whatever scope it asks for. */
export async function startTokenIssuer(lifeSeconds: number): Promise<TokenIssuer> {
  const issuedAt: number[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const form = new URLSearchParams(body);
      const basic = atob(request.headers.authorization?.replace('Basic ', '') ?? '');
      const [id, secret] = basic.split(':').map(decodeURIComponent);
      if (id !== CLIENT.id || secret !== CLIENT.secret || form.get('grant_type') !== 'client_credentials') {
        return response
          .writeHead(401)
          .end(JSON.stringify({ error: 'invalid_client', error_description: secret }));
      }
      issuedAt.push(Date.now());
      const token = unsignedJwt(form.get('scope'), lifeSeconds);
      return response.end(
        JSON.stringify({ access_token: token, token_type: 'Bearer', expires_in: lifeSeconds }),
      );
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return {
    issuedAt,
    settings: {
      KAFKA_SASL_MECHANISM: 'OAUTHBEARER',
      KAFKA_OAUTH_TOKEN_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/token`,
      KAFKA_OAUTH_CLIENT_ID: CLIENT.id,
      KAFKA_OAUTH_CLIENT_SECRET: CLIENT.secret,
      KAFKA_OAUTH_SCOPE: 'kafka',
    },
  };
}
