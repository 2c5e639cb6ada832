import type { Mechanism } from 'kafkajs';
import { SECOND, type TokenIssuer } from '#core';
import { reasonOf, within } from '#runtime';
import { TokenKeeper } from './token-keeper.js';
import { loadTokenModule, requestToken, type Token } from './tokens.js';

const TOKEN_TIMEOUT_MS = 5 * SECOND;
const LENGTH_BYTES = 4;

/** Every client of a process is made from the same settings, and so shares one token. */
const keepers = new WeakMap<TokenIssuer, TokenKeeper>();

/** RFC 7628. kafkajs's own version never reads the answer, and so takes a refused token for an accepted one. */
export function oauthBearer(issuer: TokenIssuer, extensions: string[]): Mechanism {
  const keeper = keepers.get(issuer) ?? new TokenKeeper(() => fetchToken(issuer));
  keepers.set(issuer, keeper);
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

async function fetchToken(issuer: TokenIssuer): Promise<Token> {
  const isModule = 'module' in issuer;
  const fetching = isModule
    ? within(
        TOKEN_TIMEOUT_MS,
        loadTokenModule(issuer.module).then((provide) => provide()),
      )
    : requestToken(issuer, AbortSignal.timeout(TOKEN_TIMEOUT_MS));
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
