import { createPublicKey, type KeyObject } from 'node:crypto';
import { WebhookError } from './webhook-error.js';

/**
 * One secret or several, where a `whpk_…` public key counts as one. `undefined` is an error, and is typed so
 * that a variable needs no assertion.
 */
export type Secrets = string | undefined | readonly (string | undefined)[];

/** Kept apart, since anyone could sign with a public key as the HMAC secret. */
export interface VerificationKeys {
  hmacSecrets: string[];
  publicKeys: KeyObject[];
}

/** The quotes, spaces and line breaks that an env file or a paste leaves around a secret. */
const SURROUNDINGS = /^[\s\p{Cf}"'`‘’“”]+|[\s\p{Cf}"'`‘’“”]+$/gu;
const PUBLIC_KEY = /^whpk_([\w+/-]{43})=?$/;
/** Also a key that is cut short, or pasted after something else, such as its variable's name. */
const RESEMBLES_PUBLIC_KEY = /^whpk_|whpk_[\w+/-]{43}/i;

/** Gives each HMAC secret as it is and without its surroundings, since the sender may hold either. */
export function requireSecrets(secrets: Secrets): VerificationKeys {
  const given = [secrets].flat().map((secret) => (typeof secret === 'string' ? secret : ''));
  const bare = given.map((secret) => secret.replace(SURROUNDINGS, ''));
  // A bare prefix is what a template leaves when its value is missing.
  if (bare.length === 0 || bare.some((secret) => secret === '' || secret === 'whsec_')) {
    throw new WebhookError('invalid_secret', 'A webhook secret is missing or empty.');
  }
  if (bare.some((secret) => secret.startsWith('whsk_'))) {
    throw new WebhookError(
      'invalid_secret',
      'A webhook secret is an Ed25519 private key. Give its public key, which starts with whpk_.',
    );
  }
  const isPublicKey = (secret: string): boolean =>
    RESEMBLES_PUBLIC_KEY.test(secret.replace(SURROUNDINGS, ''));
  return {
    hmacSecrets: [...new Set([...bare, ...given])].filter((secret) => !isPublicKey(secret)),
    publicKeys: bare.filter(isPublicKey).map(publicKeyOf),
  };
}

function publicKeyOf(text: string): KeyObject {
  const encoded = PUBLIC_KEY.exec(text)?.[1];
  if (!encoded) {
    throw new WebhookError(
      'invalid_secret',
      'A public key must be whpk_ and 32 bytes in base64, with nothing else. Give several keys as a list.',
    );
  }
  const x = Buffer.from(encoded, 'base64').toString('base64url');
  return createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
}
