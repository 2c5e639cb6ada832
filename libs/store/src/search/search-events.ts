import type { EntityManager } from 'typeorm';
import { seqsWithId } from '../events/event-ids.js';
import { hasTag, seqsWithTag } from '../events/event-tags.js';
import { isInternal, type Sight } from '../events/internal-events.js';
import type { Parameters } from '../sql/parameters.js';
import { inIndexOrder, leadingColumnIs } from './index-order.js';
import { indexedKey, keyIndexState } from './key-index.js';
import { scan, type Found, type AccessPath, type Window } from './scan.js';
import { typeConditions, typesFitting } from './type-patterns.js';

/** A pattern that fits more types than this is likely to fit events often enough for another index. */
const MOST_TYPES_MERGED = 100;

export interface EventTerms extends Sight, Pick<Window, 'since' | 'until'> {
  tenant?: string;
  eventId?: string;
  /** A type or a pattern. */
  type?: string;
  /** In hex. */
  tagSha256?: string;
  key?: string;
  /** In hex, for a job. No index has it. */
  keySha256?: string;
}

/** SQL for the `size` newest events of one index, up to and including `seq`. */
export type EventIndex = (parameters: Parameters, seq: number, size: number) => string;

export async function searchEvents(db: EntityManager, terms: EventTerms & Window): Promise<Found> {
  const indexes = await eventIndexesFor(db, terms);
  const paths = (indexes.length > 0 ? indexes : [allEvents]).map(pathThrough);
  const test = (parameters: Parameters): string => eventConditions(parameters, terms);
  return inIndexOrder(db, (transaction) => scan(transaction, { paths, test }, terms));
}

export function pathThrough(index: EventIndex): AccessPath {
  return {
    candidates: (parameters, cursor, size) =>
      `SELECT seq AS event, 0 AS endpoint, * FROM (${index(parameters, cursor.event - 1, size)}) AS events`,
  };
}

export async function eventIndexesFor(db: EntityManager, terms: EventTerms): Promise<EventIndex[]> {
  const { eventId, tagSha256, key } = terms;
  if (eventId !== undefined) return [eventsNamed(eventId)];
  return [
    ...(key !== undefined && (await keyIndexState(db)) === 'ready' ? [eventsWithKey(key)] : []),
    ...(tagSha256 === undefined ? [] : [eventsWithTag(tagSha256)]),
    ...(await broadIndexesFor(db, terms)),
  ];
}

async function broadIndexesFor(db: EntityManager, { tenant, type }: EventTerms): Promise<EventIndex[]> {
  const byTenant = tenant === undefined ? [] : [eventsWith('tenant', tenant)];
  if (type === undefined) return byTenant;
  if (!type.includes('*')) return [...byTenant, eventsWith('type', type)];
  const types = await typesFitting(db, type);
  return types && types.length <= MOST_TYPES_MERGED ? [...byTenant, eventsOfTypes(types)] : byTenant;
}

const allEvents: EventIndex = (parameters, seq, size) =>
  `SELECT * FROM events WHERE seq <= ${parameters.add(seq)} ORDER BY seq DESC LIMIT ${size}`;

function eventsWith(column: string, value: string): EventIndex {
  return (parameters, seq, size) => `
    SELECT * FROM events WHERE ${leadingColumnIs(column, parameters.add(value), 'text')} AND seq <= ${parameters.add(seq)}
    ORDER BY ${column} DESC, seq DESC LIMIT ${size}`;
}

function eventsWithKey(key: string): EventIndex {
  return (parameters, seq, size) => {
    const wanted = indexedKey(`${parameters.add(Buffer.from(key))}::bytea`);
    return `
      SELECT * FROM events
      WHERE key IS NOT NULL AND ${leadingColumnIs(indexedKey('key'), wanted, 'bytea')} AND seq <= ${parameters.add(seq)}
      ORDER BY ${indexedKey('key')} DESC, seq DESC LIMIT ${size}`;
  };
}

function eventsWithTag(sha256: string): EventIndex {
  return (parameters, seq, size) =>
    newestAmong(seqsWithTag(parameters.add(sha256)), parameters.add(seq), size);
}

/** Merges the newest of each type from the index alone, and only then reads rows. */
function eventsOfTypes(types: string[]): EventIndex {
  return (parameters, seq, size) => `
    SELECT whole.* FROM (
      SELECT next.seq FROM unnest(${parameters.add(types)}::text[]) AS wanted,
        LATERAL (
          SELECT seq FROM events WHERE ${leadingColumnIs('type', 'wanted', 'text')} AND seq <= ${parameters.add(seq)}
          ORDER BY type DESC, seq DESC LIMIT ${size}
        ) AS next
      ORDER BY next.seq DESC LIMIT ${size}
    ) AS merged, LATERAL (SELECT * FROM events WHERE seq = merged.seq OFFSET 0) AS whole`;
}

/** Each tenant has at most one event with an id, so they are few enough to sort. */
function eventsNamed(id: string): EventIndex {
  return (parameters, seq, size) => newestAmong(seqsWithId(parameters.add(id)), parameters.add(seq), size);
}

function newestAmong(seqs: string, last: string, size: number): string {
  return `
    SELECT whole.* FROM (
      SELECT seq FROM (${seqs}) AS named WHERE seq <= ${last} ORDER BY seq DESC LIMIT ${size}
    ) AS next, LATERAL (SELECT * FROM events WHERE seq = next.seq OFFSET 0) AS whole`;
}

/** SQL that tests a `candidate`, which is a row of `events`. */
export function eventConditions(
  parameters: Parameters,
  { tenant, eventId, type, tagSha256, key, keySha256, since, until, publicOnly }: EventTerms,
): string {
  return parameters.where({
    'tenant = ?': tenant,
    'id = ?': eventId,
    ...typeConditions(type),
    [hasTag('?')]: tagSha256,
    'key = ?': key && Buffer.from(key),
    "sha256(key) = decode(?, 'hex')": keySha256,
    'accepted_at >= ?': since,
    'accepted_at < ?': until,
    [`${isInternal('candidate')} = ?`]: publicOnly ? false : undefined,
  });
}

/** SQL that looks up and tests the event of a `candidate`. */
export function eventTest(parameters: Parameters, terms: EventTerms): string {
  const test = eventConditions(parameters, terms);
  return test === 'true'
    ? test
    : `(SELECT ${test} FROM (SELECT * FROM events WHERE seq = candidate.event) AS candidate)`;
}
