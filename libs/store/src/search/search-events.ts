import type { EntityManager } from 'typeorm';
import { seqsWithId } from '../events/event-ids.js';
import { hasTag, seqsWithTag } from '../events/event-tags.js';
import { isInternal, type Sight } from '../events/internal-events.js';
import type { Parameters } from '../sql/parameters.js';
import { inIndexOrder, leadingColumnIs } from './index-order.js';
import { indexedKey, keyIndexState } from './key-index.js';
import type { Order } from './order.js';
import { scan, type Found, type AccessPath, type Window } from './scan.js';
import { typeConditions, typesFitting } from './type-patterns.js';

/** A pattern that fits more types than this is likely to fit events often enough for another index. */
const MOST_TYPES_MERGED = 100;

export interface EventTerms extends Sight, Pick<Window, 'since' | 'until'> {
  tenant?: string;
  eventId?: string;
  /** A type or a pattern. */
  type?: string;
  /** Any of these, which are not patterns. */
  types?: string[];
  /** No index has it. */
  channel?: string;
  /** In hex. */
  tagSha256?: string;
  key?: string;
  /** In hex, for a job. No index has it. */
  keySha256?: string;
}

/** The next `size` events, from `seq` itself on. */
interface Range {
  seq: number;
  order: Order;
  size: number;
}

/** SQL for a range of the events in one index. */
export type EventIndex = (parameters: Parameters, range: Range) => string;

export async function searchEvents(db: EntityManager, terms: EventTerms & Window): Promise<Found> {
  const indexes = await eventIndexesFor(db, terms);
  const paths = (indexes.length > 0 ? indexes : [allEvents]).map(pathThrough);
  const test = (parameters: Parameters): string => eventConditions(parameters, terms);
  return inIndexOrder(db, (transaction) => scan(transaction, { paths, test }, terms));
}

export function pathThrough(index: EventIndex): AccessPath {
  return {
    candidates: (parameters, { event, order }, size) =>
      `SELECT seq AS event, 0 AS endpoint, * FROM (${index(parameters, { seq: event + order.step, order, size })}) AS events`,
  };
}

export async function eventIndexesFor(db: EntityManager, terms: EventTerms): Promise<EventIndex[]> {
  const { eventId, tenant, tagSha256, key } = terms;
  if (eventId !== undefined) return [eventsNamed(eventId, tenant)];
  return [
    ...(key !== undefined && (await keyIndexState(db)) === 'ready' ? [eventsWithKey(key)] : []),
    ...(tagSha256 === undefined ? [] : [eventsWithTag(tagSha256)]),
    ...(await broadIndexesFor(db, terms)),
  ];
}

async function broadIndexesFor(
  db: EntityManager,
  { tenant, type, types }: EventTerms,
): Promise<EventIndex[]> {
  const byTenant = tenant === undefined ? [] : [eventsWith('tenant', tenant)];
  if (type?.includes('*') === false) return [...byTenant, eventsWith('type', type)];
  const merged = type === undefined ? types && [...new Set(types)] : await typesFitting(db, type);
  return merged && merged.length <= MOST_TYPES_MERGED ? [...byTenant, eventsOfTypes(merged)] : byTenant;
}

/** SQL that ends a `WHERE`, and gives the range in the order of an index that may have a column before `seq`. */
function inRange(parameters: Parameters, { seq, order, size }: Range, leading?: string): string {
  return `seq ${order.beyond}= ${parameters.add(seq)}
    ORDER BY ${leading ? `${leading} ${order.sort},` : ''} seq ${order.sort} LIMIT ${size}`;
}

const allEvents: EventIndex = (parameters, range) =>
  `SELECT * FROM events WHERE ${inRange(parameters, range)}`;

function eventsWith(column: string, value: string): EventIndex {
  return (parameters, range) => `
    SELECT * FROM events
    WHERE ${leadingColumnIs(column, parameters.add(value), 'text')} AND ${inRange(parameters, range, column)}`;
}

function eventsWithKey(key: string): EventIndex {
  return (parameters, range) => {
    const wanted = indexedKey(`${parameters.add(Buffer.from(key))}::bytea`);
    return `
      SELECT * FROM events WHERE key IS NOT NULL AND ${leadingColumnIs(indexedKey('key'), wanted, 'bytea')}
        AND ${inRange(parameters, range, indexedKey('key'))}`;
  };
}

function eventsWithTag(sha256: string): EventIndex {
  return eventsAmong((parameters) => seqsWithTag(parameters.add(sha256)));
}

/** Merges the next of each type from the index alone, and only then reads rows. */
function eventsOfTypes(types: string[]): EventIndex {
  return (parameters, range) => `
    SELECT whole.* FROM (
      SELECT next.seq FROM unnest(${parameters.add(types)}::text[]) AS wanted,
        LATERAL (
          SELECT seq FROM events WHERE ${leadingColumnIs('type', 'wanted', 'text')} AND ${inRange(parameters, range, 'type')}
        ) AS next
      ORDER BY next.seq ${range.order.sort} LIMIT ${range.size}
    ) AS merged, LATERAL (SELECT * FROM events WHERE seq = merged.seq OFFSET 0) AS whole`;
}

/** Each tenant has at most one event with an id, so they are few enough to sort. */
function eventsNamed(id: string, tenant: string | undefined): EventIndex {
  return eventsAmong((parameters) => seqsWithId(parameters.add(id), tenant && parameters.add(tenant)));
}

function eventsAmong(seqs: (parameters: Parameters) => string): EventIndex {
  return (parameters, range) => `
    SELECT whole.* FROM (
      SELECT seq FROM (${seqs(parameters)}) AS named WHERE ${inRange(parameters, range)}
    ) AS next, LATERAL (SELECT * FROM events WHERE seq = next.seq OFFSET 0) AS whole`;
}

/** SQL that tests a `candidate`, which is a row of `events`. */
export function eventConditions(
  parameters: Parameters,
  { tenant, eventId, type, types, channel, tagSha256, key, keySha256, since, until, publicOnly }: EventTerms,
): string {
  return parameters.where({
    'tenant = ?': tenant,
    'id = ?': eventId,
    ...typeConditions(type),
    'type = ANY (?)': types,
    '? = ANY (channels)': channel,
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
