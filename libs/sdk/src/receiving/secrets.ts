import { WebhookError } from './webhook-error.js';

/** One secret or several. `undefined` is an error, and is typed so that a variable needs no assertion. */
export type Secrets = string | undefined | readonly (string | undefined)[];

/** The quotes, spaces and line breaks that an env file or a paste leaves around a secret. */
const SURROUNDINGS = /^[\s\p{Cf}"'`‘’“”]+|[\s\p{Cf}"'`‘’“”]+$/gu;

/** Gives each secret as it is and without its surroundings, since the sender may hold either. */
export function requireSecrets(secrets: Secrets): string[] {
  const given = [secrets].flat().map((secret) => (typeof secret === 'string' ? secret : ''));
  const bare = given.map((secret) => secret.replace(SURROUNDINGS, ''));
  // A bare prefix is what a template leaves when its value is missing.
  if (bare.length === 0 || bare.some((secret) => secret === '' || secret === 'whsec_')) {
    throw new WebhookError('invalid_secret', 'A webhook secret is missing or empty.');
  }
  // With a public key as the HMAC secret, anyone could sign.
  if (bare.some((secret) => /^wh[sp]k_/.test(secret))) {
    throw new WebhookError('invalid_secret', 'A webhook secret is an Ed25519 key, and not an HMAC secret.');
  }
  return [...new Set([...bare, ...given])];
}
