// No index has attempts by time, since every delivery would pay for it. So an endpoint's attempts are found through its
// deliveries, in their order, and only one event's are sorted by time.
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { Parameters } from '../sql/parameters.js';
import type { DeliveryKey } from '../transitions/open-deliveries.js';
import { ORDERS, byKey, isBeyond } from './order.js';
import type { AccessPath, Window } from './scan.js';
import { searchDeliveries } from './search-deliveries.js';
import { eventTest, type EventTerms } from './search-events.js';

export interface AttemptKey extends DeliveryKey {
  /** When it began, in microseconds since 1970. */
  at: number;
}

/** `skipped` if the endpoint's script cancelled the delivery. */
export type AttemptOutcome = 'succeeded' | 'failed' | 'skipped';

export interface FoundAttempt extends AttemptKey {
  outcome: AttemptOutcome;
  url: string;
  durationMs: number;
  responseStatus: number | null;
  excerpt: Buffer | null;
  error: string | null;
}

/** `since` and `until` bound the times of the attempts, and not those of their events. */
export interface AttemptSearch
  extends Omit<Window, 'cursor'>, Pick<EventTerms, 'types' | 'channel' | 'tagSha256' | 'publicOnly'> {
  endpoint?: number;
  outcomes?: AttemptOutcome[];
  /** The hundreds of the response's status, such as 500. It is 0 if there was none. */
  statusClass?: number;
  cursor?: AttemptKey;
}

export interface FoundAttempts {
  attempts: FoundAttempt[];
  /** Where to go on. Null at the end. */
  cursor: AttemptKey | null;
}

/** Later than any attempt. */
const END_OF_TIME = Date.UTC(2085, 0) * 1000;

/** SQL for the `at` of a row of `attempts`. */
export const AT = '(extract(epoch FROM attempted_at) * 1000000)::bigint';

const OUTCOME = `CASE
  WHEN failure_code = 'transform.cancelled' THEN 'skipped'
  WHEN error IS NOT NULL OR response_status >= 300 THEN 'failed'
  ELSE 'succeeded' END`;

const COLUMNS = `
  event_seq AS event, endpoint_seq AS endpoint, ${AT} AS at, ${OUTCOME} AS outcome, url, duration_ms AS "durationMs",
  response_status AS "responseStatus", excerpt, error`;

/** A request that was repeated can begin a little after its delivery has ended. */
const LATEST_REPEAT = `interval '1 hour'`;

export async function findAttempt(
  db: EntityManager,
  { event, endpoint, at }: AttemptKey,
): Promise<FoundAttempt | undefined> {
  const sql = `SELECT ${COLUMNS} FROM attempts WHERE event_seq = $1 AND endpoint_seq = $2 AND ${AT} = $3`;
  return (await db.query<FoundAttempt[]>(sql, [event, endpoint, at]))[0];
}

/** In the order of their times. */
export async function searchAttemptsOfEvent(
  db: EntityManager,
  event: number,
  search: AttemptSearch,
): Promise<FoundAttempts> {
  const { types, channel, tagSha256, publicOnly, cursor, direction = 'older', limit } = search;
  const { sort, beyond } = ORDERS[direction];
  const parameters = new Parameters();
  const isNext = cursor
    ? `(${AT}, endpoint_seq) ${beyond} (${parameters.add(cursor.at)}, ${parameters.add(cursor.endpoint)})`
    : 'true';
  const seq = `${parameters.add(event)}::bigint`;
  const rows = await db.query<FoundAttempt[]>(
    `SELECT ${COLUMNS} FROM attempts
     WHERE event_seq = ${seq} AND ${attemptTest(parameters, search)} AND ${isNext}
       AND (SELECT ${eventTest(parameters, { types, channel, tagSha256, publicOnly })} FROM (SELECT ${seq} AS event) AS candidate)
     ORDER BY attempted_at ${sort}, endpoint_seq ${sort} LIMIT ${limit + 1}`,
    parameters.values,
  );
  return pageOf(rows, limit, null);
}

/** In the order of their events, and then of their times. Call it in a transaction that keeps one snapshot. */
export async function searchAttemptsAtEndpoint(
  db: EntityManager,
  search: AttemptSearch & { endpoint: number },
): Promise<FoundAttempts> {
  const { since, until, cursor, outcomes, statusClass = 0, ...terms } = search;
  const { direction = 'older', limit, endpoint } = terms;
  const { sort, beyond, step } = ORDERS[direction];
  const attemptsOf = (parameters: Parameters): string => {
    const position = cursor && [cursor.event, cursor.endpoint, cursor.at].map((part) => parameters.add(part));
    return `
      FROM attempts WHERE event_seq = candidate.event AND endpoint_seq = candidate.endpoint AND ${attemptTest(parameters, search)}
        AND (${position ? `(event_seq, endpoint_seq, ${AT}) ${beyond} (${position.join()})` : 'true'}) IS TRUE`;
  };

  const found = await searchDeliveries(
    db,
    {
      ...terms,
      // An event can be retried at any age, so `since` says nothing of when it was accepted.
      until: until && new Date(until.getTime() + SECOND),
      // The cursor's own delivery may have more attempts.
      cursor: cursor && { event: cursor.event, endpoint: cursor.endpoint - step },
    },
    {
      paths:
        statusClass >= 300 || outcomes?.includes('succeeded') === false ? [ofSeparateAttempts(endpoint)] : [],
      test: (parameters) => `
        (${parameters.where({ [`finished_at + ${LATEST_REPEAT} >= ?`]: since })}) IS NOT FALSE
        AND (SELECT true ${attemptsOf(parameters)} LIMIT 1) IS TRUE`,
    },
  );

  const parameters = new Parameters();
  const rows = await db.query<FoundAttempt[]>(
    `SELECT next.* FROM json_to_recordset(${parameters.add(JSON.stringify(found.keys))}) AS candidate (event bigint, endpoint int),
       LATERAL (SELECT ${COLUMNS} ${attemptsOf(parameters)} ORDER BY attempted_at ${sort} LIMIT ${limit + 1}) AS next
     ORDER BY next.event ${sort}, at ${sort} LIMIT ${limit + 1}`,
    parameters.values,
  );
  if (!found.cursor) return pageOf(rows, limit, null);
  const last = rows.at(-1);
  const passed = { ...found.cursor, at: direction === 'older' ? 0 : END_OF_TIME };
  return pageOf(rows, limit, last?.event === passed.event ? last : passed);
}

/** `rows` has one more than the page if another follows at once. */
function pageOf(rows: FoundAttempt[], limit: number, reached: AttemptKey | null): FoundAttempts {
  const attempts = rows.slice(0, limit);
  return { attempts, cursor: rows.length > limit ? (attempts.at(-1) ?? null) : reached };
}

function attemptTest(parameters: Parameters, search: AttemptSearch): string {
  return parameters.where({
    'endpoint_seq = ?': search.endpoint,
    [`${OUTCOME} = ANY (?)`]: search.outcomes,
    'coalesce(response_status, 0) / 100 * 100 = ?': search.statusClass,
    'attempted_at >= ?': search.since,
    'attempted_at < ?': search.until,
  });
}

/** Every attempt that did not succeed is in `separate_attempts`, which most deliveries never reach. */
function ofSeparateAttempts(endpoint: number): AccessPath {
  return {
    candidates: (parameters, cursor, size) => `
      SELECT event, endpoint, whole.* FROM (
        SELECT DISTINCT event_seq AS event, endpoint_seq AS endpoint FROM separate_attempts
        WHERE ${isBeyond(parameters, cursor)} ORDER BY ${byKey(cursor)} LIMIT ${size}
      ) AS next LEFT JOIN LATERAL (
        SELECT * FROM deliveries WHERE endpoint = ${parameters.add(endpoint)} AND event_seq = event AND endpoint_seq = endpoint OFFSET 0
      ) AS whole ON true`,
  };
}
