import { WebhookError } from './webhook-error.js';

/** One secret or several. `undefined` is an error, and is typed so that a variable needs no assertion. */
export type Secrets = string | undefined | readonly (string | undefined)[];

/** A bare prefix is what a template leaves when its value is missing. */
const EMPTY_SECRET = /^\s*(whsec_)?\s*$/;

export function requireSecrets(secrets: Secrets): string[] {
  const list = [secrets].flat();
  if (list.length > 0 && list.every(isSecret)) return list;
  throw new WebhookError('invalid_secret', 'A webhook secret is missing or empty.');
}

function isSecret(secret: unknown): secret is string {
  return typeof secret === 'string' && !EMPTY_SECRET.test(secret);
}
