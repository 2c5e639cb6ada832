// The API never shows a webhook's headers or TLS settings, so a change can ask to keep what is stored.
import { isDeepStrictEqual } from 'node:util';
import { MASK, type FieldProblem } from '#core';
import type { ReadableSecrets } from '#pipeline';
import { Problem } from '../http/problem.js';
import type { WebhookChanges } from './webhook.schemas.js';

type Credentials = Pick<ReadableSecrets, 'headers' | 'tls'>;

/** The headers and TLS settings as the changes leave them. One that cannot be decrypted is undefined until it is replaced. */
export function credentialsAfter({ headers, tls }: WebhookChanges, stored: Credentials): Credentials {
  return {
    headers:
      headers === undefined ? stored.headers : headers && orStored(unmask(headers, stored), stored.headers),
    tls: tls === undefined ? stored.tls : tls && orStored(resolveTls(tls, stored), stored.tls),
  };
}

/** Refuses changes that keep a stored credential. Trusted authorities are not one, since they are never sent. */
export function requireGivenAgain({ headers, tls }: WebhookChanges, stored: Credentials): void {
  const keptNames =
    headers === undefined
      ? Object.keys(stored.headers ?? {})
      : Object.keys(headers ?? {}).filter((name) => headers?.[name] === MASK);
  const keepsCertificate = tls === undefined || (tls?.has_client_certificate && !tls.cert);
  const problems: FieldProblem[] = [];
  const reason = 'since the URL changes to another server';
  if (keptNames.length > 0) {
    const message = `must give the value of ${keptNames.join(', ')} again, or leave it out, ${reason}`;
    problems.push({ field: 'headers', message });
  }
  if (keepsCertificate && stored.tls?.cert) {
    problems.push({
      field: 'tls',
      message: `must give the client certificate again, or remove it, ${reason}`,
    });
  }
  if (problems.length === 0) {
    const after = credentialsAfter({ headers, tls }, stored);
    for (const field of ['headers', 'tls'] as const) {
      const message = `cannot be decrypted, and must be given again or removed, ${reason}`;
      if (after[field] === undefined) problems.push({ field, message });
    }
  }
  if (problems.length > 0) throw Problem.inFields(problems);
}

function unmask(given: WebhookChanges['headers'], { headers }: Credentials): Record<string, string> {
  const stored = new Map(Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
  return Object.fromEntries(
    Object.entries(given ?? {}).map(([name, value]) => [
      name,
      value === MASK ? storedValue(`headers.${name}`, stored.get(name.toLowerCase())) : value,
    ]),
  );
}

function resolveTls(given: WebhookChanges['tls'], { tls }: Credentials): NonNullable<Credentials['tls']> {
  const { has_ca, has_client_certificate, ...pems } = given ?? {};
  if (has_ca) pems.ca ??= storedValue('tls.has_ca', tls?.ca);
  if (has_client_certificate && pems.cert === undefined && pems.key === undefined) {
    pems.cert = storedValue('tls.has_client_certificate', tls?.cert);
    pems.key = tls?.key;
  }
  return pems;
}

/** The stored value that a mask stands for. */
export function storedValue<Value>(field: string, stored: Value | undefined): Value {
  if (stored !== undefined) return stored;
  throw Problem.inField(field, 'stands for a stored value, but there is none; give the value itself');
}

/** Refuses a value that was typed onto a mask, which would replace the stored one with a wrong one. */
export function checkWhole(field: string, value: string): void {
  if (!value.includes(MASK)) return;
  const message = `must be the whole value, without the ${MASK} that stands for a stored one`;
  throw Problem.inField(field, message);
}

/** Credentials that cannot be decrypted are shown as empty, so giving that back keeps them. */
function orStored<Part extends object>(given: Part, stored?: Part | null): Part | null | undefined {
  if (isDeepStrictEqual(given, stored ?? {})) return stored;
  return Object.keys(given).length > 0 ? given : null;
}
