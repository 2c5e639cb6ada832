import type { Mechanism } from 'kafkajs';
import { SECOND, type TokenOrigin } from '#core';
import { reasonOf, within } from '#runtime';
import { requestToken } from './client-credentials.js';
import { TokenKeeper } from './token-keeper.js';
import { loadTokenModule } from './token-module.js';
import type { Token } from './token.js';

const TOKEN_TIMEOUT_MS = 5 * SECOND;
const LENGTH_BYTES = 4;

/** Every client of a process is made from the same settings, and so shares one token. */
const keepers = new WeakMap<TokenOrigin, TokenKeeper>();

/** RFC 7628. kafkajs's own version never reads the answer, and so takes a refused token for an accepted one. */
export function oauthBearer(origin: TokenOrigin, extensions: string[]): Mechanism {
  const keeper = keepers.get(origin) ?? new TokenKeeper(() => fetchToken(origin));
  keepers.set(origin, keeper);
  return {
    mechanism: 'OAUTHBEARER',
    authenticationProvider: ({ saslAuthenticate }) => ({
      authenticate: async () => {
        const { value } = await keeper.current();
        const message = ['n,,', `auth=Bearer ${value}`, ...extensions, '', ''].join('\x01');
        const refusal = await saslAuthenticate({
          request: { encode: () => withLength(message) },
          response: { decode: (bytes) => bytes.subarray(LENGTH_BYTES), parse: (bytes) => bytes.toString() },
        }).catch(reasonOf);
        if (refusal) throw new Error(`SASL OAUTHBEARER authentication failed: ${refusal}`);
      },
    }),
  };
}

async function fetchToken(origin: TokenOrigin): Promise<Token> {
  const isModule = 'module' in origin;
  const fetching = isModule
    ? within(
        TOKEN_TIMEOUT_MS,
        loadTokenModule(origin.module).then((provide) => provide()),
      )
    : requestToken(origin, AbortSignal.timeout(TOKEN_TIMEOUT_MS));
  return fetching.catch((error: unknown) => {
    const variable = isModule ? 'KAFKA_OAUTH_MODULE' : 'KAFKA_OAUTH_TOKEN_URL';
    throw new Error(`Could not get a token from ${variable}: ${reasonOf(error)}`);
  });
}

function withLength(message: string): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(LENGTH_BYTES), Buffer.from(message)]);
  bytes.writeInt32BE(bytes.length - LENGTH_BYTES);
  return bytes;
}
