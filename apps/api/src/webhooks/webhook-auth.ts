// The API never shows a webhook's password or client secret, so a change can ask to keep what is stored.
import { MASK, type Auth, type RequestFormat } from '#core';
import type { ReadableSecrets } from '#pipeline';
import { Problem } from '../http/problem.js';
import { checkWhole, storedValue } from './webhook-credentials.js';
import type { WebhookChanges } from './webhook.schemas.js';

type Stored = ReadableSecrets['auth'];

interface Circumstances {
  isBound: boolean;
  /** The same change moves the URL to another origin. */
  isElsewhere: boolean;
}

export function maskedAuth(stored: Stored): Auth | null {
  return stored ? withSecret(stored, MASK) : null;
}

/** The auth as the changes leave it. One that cannot be decrypted is undefined until it is replaced. */
export function authAfter(changes: WebhookChanges, stored: Stored, circumstances: Circumstances): Stored {
  const { isBound, isElsewhere } = circumstances;
  // One that cannot be decrypted is shown as null, so a fetched webhook that is sent back does not ask to remove it.
  const isSentBack = stored === undefined && changes.auth === null && 'topic' in changes;
  const given = isSentBack ? undefined : changes.auth;
  if (given === undefined && stored !== null && isBound && isElsewhere) {
    throw Problem.inField('auth', 'must be given again, or removed, since the URL changes to another server');
  }
  if (!given) return given === undefined ? stored : null;

  const { name, value } = secretOf(given);
  const field = `auth.${name}`;
  if (given.type === 'basic' && name === 'password') checkWhole('auth.username', given.username);
  if (value !== MASK) {
    checkWhole(field, value);
    return given;
  }
  const before = stored && secretOf(stored);
  const secret = storedValue(field, before?.name === name ? before.value : undefined);
  if (isBound && isElsewhere) {
    throw Problem.inField(field, 'must be given again, since the URL changes to another server');
  }
  if (isBound && tokenUrlOf(given) !== tokenUrlOf(stored)) {
    throw Problem.inField(field, 'must be given again, since the token URL changes');
  }
  return withSecret(given, secret);
}

export function checkOneAuthorization(
  changes: WebhookChanges,
  { auth, headers }: ReadableSecrets,
  format: RequestFormat | null,
): void {
  if (!auth) return;
  const { id_header, timestamp_header, signature_header, type_header } = format ?? {};
  const setBy = {
    headers: Object.keys(headers ?? {}),
    format: [id_header, timestamp_header, signature_header, type_header],
  };
  for (const [field, names] of Object.entries(setBy)) {
    if (!names.some((name) => name?.toLowerCase() === 'authorization')) continue;
    throw changes.auth && !(field in changes)
      ? Problem.inField('auth', 'cannot go with another Authorization header; remove that first')
      : Problem.inField(field, "cannot set Authorization, which the endpoint's authentication sends");
  }
}

/** Some services take a key as the user name, with no password. */
function secretOf(auth: Auth): { name: string; value: string } {
  if (auth.type === 'oauth2') return { name: 'client_secret', value: auth.client_secret };
  const name = auth.password === '' ? 'username' : 'password';
  return { name, value: auth[name] };
}

function withSecret(auth: Auth, secret: string): Auth {
  return { ...auth, [secretOf(auth).name]: secret };
}

function tokenUrlOf(auth: Stored): string | undefined {
  return auth?.type === 'oauth2' ? auth.token_url : undefined;
}
