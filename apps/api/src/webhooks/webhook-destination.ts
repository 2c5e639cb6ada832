// Where a webhook's deliveries go: its URL, or the `destination` that it has in place of one.
import { isDeepStrictEqual } from 'node:util';
import { MASK, destinationType, secretFieldsOf, type DestinationFields } from '#core';
import type { ReadableSecrets } from '#pipeline';
import type { Endpoint } from '#store';
import { Problem } from '../http/problem.js';
import { checkWhole, storedValue } from './webhook-credentials.js';
import type { Webhook, WebhookChanges } from './webhook.schemas.js';

type Fields = Record<string, unknown> & Pick<DestinationFields, 'type'>;

export function maskedDestination(
  { destinationType: type }: Endpoint,
  stored: ReadableSecrets['destination'],
): Webhook['destination'] {
  return type && (stored ? masked(stored) : { type });
}

/** The destination as the changes leave it. One that cannot be decrypted is undefined until it is replaced. */
export function destinationAfter(
  { destination: given }: WebhookChanges,
  stored: ReadableSecrets['destination'],
  { isBound }: { isBound: boolean },
): ReadableSecrets['destination'] {
  if (!given) return given === undefined ? stored : null;
  const before: Partial<Fields> = stored?.type === given.type ? stored : {};
  const after: Fields = { ...given };
  const isElsewhere = stored && !isDeepStrictEqual(withoutSecrets(given), withoutSecrets(stored));
  for (const name of secretsOf(given)) {
    const field = `destination.${name}`;
    const value = after[name];
    if (value !== MASK) {
      if (typeof value === 'string') checkWhole(field, value);
      continue;
    }
    after[name] = storedValue(field, before[name]);
    if (isBound && isElsewhere) {
      throw Problem.inField(field, 'must be given again, since the destination changes');
    }
  }
  return after as DestinationFields;
}

/** The columns that say where it sends. A fetched webhook that is sent back has its destination's address as `url`. */
export function addressAfter(
  { url }: WebhookChanges,
  destination: ReadableSecrets['destination'],
  before?: Endpoint,
): Pick<Endpoint, 'url' | 'destinationType'> {
  const formerAddress = before?.destinationType ? before.url : undefined;
  if (destination === null) {
    const after = url ?? before?.url;
    if (after === undefined || after === formerAddress) {
      throw Problem.inField('url', 'is required');
    }
    return { url: after, destinationType: null };
  }
  const after = destination
    ? { url: destinationType(destination.type).addressOf(destination), destinationType: destination.type }
    : { url: before?.url ?? '', destinationType: before?.destinationType ?? null };
  if (url !== undefined && url !== after.url && url !== before?.url) {
    throw Problem.inField('url', 'cannot go with a destination; give one or the other');
  }
  return after;
}

function secretsOf({ type }: Fields): string[] {
  return secretFieldsOf(destinationType(type).schema);
}

function masked(fields: Fields): Fields {
  const present = secretsOf(fields).filter((name) => fields[name] !== undefined);
  return { ...fields, ...Object.fromEntries(present.map((name) => [name, MASK])) };
}

function withoutSecrets(fields: Fields): object {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !secretsOf(fields).includes(name)));
}
