// The access paths to deliveries, in the order of their keys. Each gives whole rows, of which Postgres reads only the
// columns that are tested. Often the index alone has those.
import type { EntityManager } from 'typeorm';
import { Parameters } from '../sql/parameters.js';
import { leadingColumnIs } from './index-order.js';
import { IS_RETRYING } from '../figures/retry-steps.js';
import { byKey, isBeyond, type Cursor } from './order.js';
import type { AccessPath } from './scan.js';
import { eventConditions, type EventIndex, type EventTerms } from './search-events.js';

const KEYED_ROW = 'event_seq AS event, endpoint_seq AS endpoint, *';

const MOST_SORTED = 20_000;

/** A column's value that is covered by two partial indexes: one across all endpoints, and one by endpoint. */
export interface Mark {
  column: 'status' | 'response_status';
  type: 'text' | 'smallint';
  value: (parameters: Parameters) => string;
  /** The indexes' condition, if the planner cannot tell from the value that it holds. */
  condition?: string;
}

export const INDEXED_STATUSES = ['retrying', 'dead', 'cancelled'] as const;
type IndexedStatus = (typeof INDEXED_STATUSES)[number];

export const LOWEST_INDEXED_RESPONSE = 300;

export function ofAllEndpoints(mark?: Mark): AccessPath {
  return {
    candidates: (parameters, cursor, size) => `
      SELECT ${KEYED_ROW} FROM deliveries
      WHERE ${mark ? leadingColumnIs(mark.column, mark.value(parameters), mark.type) : 'true'}
        AND ${mark?.condition ?? 'true'} AND ${isBeyond(parameters, cursor)}
      ORDER BY ${mark ? byKey(cursor, mark.column) : byKey(cursor)} LIMIT ${size}`,
  };
}

/** The index orders each status apart. So each path is followed for every status that occurs, and the rows are merged. */
export async function ofResponses(
  db: EntityManager,
  statuses: number[],
  pathsOf: (mark: Mark) => AccessPath[],
): Promise<AccessPath[]> {
  const condition = `response_status >= ${LOWEST_INDEXED_RESPONSE}`;
  const found = await db.query<{ answer: number }[]>(
    `SELECT answer FROM unnest($1::smallint[]) AS answer, LATERAL (
       SELECT FROM deliveries WHERE ${leadingColumnIs('response_status', 'answer', 'smallint')} AND ${condition}
       ORDER BY response_status DESC, event_seq DESC, endpoint_seq DESC LIMIT 1
     ) AS latest`,
    [statuses],
  );
  const answers = found.map(({ answer }) => answer);
  return pathsOf({ column: 'response_status', type: 'smallint', value: () => 'answer', condition }).map(
    (path) => ({
      firstStep: path.firstStep,
      largestStep: Math.floor((path.largestStep ?? MOST_SORTED) / answers.length),
      candidates: (parameters, cursor, size) => `
      SELECT of_answer.* FROM unnest(${parameters.add(answers)}::smallint[]) AS answer,
        LATERAL (${path.candidates(parameters, cursor, size)}) AS of_answer
      ORDER BY ${byKey(cursor)} LIMIT ${size}`,
    }),
  );
}

/** Merges paths that are alike but for their mark. */
export function ofAny(paths: AccessPath[]): AccessPath {
  return {
    ...paths[0],
    candidates: (parameters, cursor, size) => `
      SELECT * FROM (${paths.map((path) => `(${path.candidates(parameters, cursor, size)})`).join(' UNION ALL ')}) AS any_mark
      ORDER BY ${byKey(cursor)} LIMIT ${size}`,
  };
}

export function ofCause(column: 'dead_reason' | 'last_error', value: string): AccessPath {
  return {
    candidates: (parameters, cursor, size) => `
      SELECT ${KEYED_ROW} FROM deliveries
      WHERE status = 'dead' AND ${leadingColumnIs(column, parameters.add(value), 'text')} AND ${isBeyond(parameters, cursor)}
      ORDER BY ${byKey(cursor, column)} LIMIT ${size}`,
  };
}

export function ofRetries(stepsUsed: number[]): AccessPath {
  return {
    candidates: (parameters, cursor, size) => `
      SELECT event_seq AS event, endpoint_seq AS endpoint, next.* FROM unnest(${parameters.add(stepsUsed)}::int[]) AS used,
        LATERAL (
          SELECT * FROM deliveries
          WHERE ${IS_RETRYING} AND ${leadingColumnIs('steps_used', 'used', 'int')} AND ${isBeyond(parameters, cursor)}
          ORDER BY ${byKey(cursor, 'steps_used')} LIMIT ${size}
        ) AS next
      ORDER BY ${byKey(cursor)} LIMIT ${size}`,
  };
}

export function ofOneEndpoint(endpoint: number, mark?: Mark): AccessPath {
  return {
    candidates: (parameters, cursor, size) =>
      `SELECT ${KEYED_ROW} ${nextOf(parameters, `${parameters.add(endpoint)}::int`, cursor, mark)} LIMIT ${size}`,
  };
}

/** The next `size` deliveries can only be of the `size` endpoints whose own next ones come first. */
export function ofSeveralEndpoints(endpoints: number[], pageSize: number, mark?: Mark): AccessPath {
  return {
    firstStep: pageSize + 1,
    largestStep: Math.floor(MOST_SORTED / endpoints.length),
    candidates: (parameters, cursor, size) => `
      SELECT ${KEYED_ROW} FROM (
        SELECT next.* FROM (
          SELECT owner FROM unnest(${parameters.add(endpoints)}::int[]) AS owner,
            LATERAL (SELECT event_seq, endpoint_seq ${nextOf(parameters, 'owner', cursor, mark)} LIMIT 1) AS head
          ORDER BY ${byKey(cursor)} LIMIT ${size}
        ) AS leaders,
          LATERAL (SELECT event_seq, endpoint_seq ${nextOf(parameters, 'owner', cursor, mark)} LIMIT ${size}) AS next
        ORDER BY ${byKey(cursor)} LIMIT ${size}
      ) AS merged (merged_event, merged_endpoint),
        LATERAL (SELECT * FROM deliveries WHERE event_seq = merged_event AND endpoint_seq = merged_endpoint OFFSET 0) AS whole`,
  };
}

/**
 * An event that does not fit or has no delivery is a candidate too, with no row, so that a step is bounded. With a
 * status, each event costs one probe of that status's small index, and its other deliveries are not read.
 */
export function ofEvents(index: EventIndex, terms: EventTerms, status?: IndexedStatus): AccessPath {
  return {
    candidates: (parameters, cursor, size) => `
      SELECT seq AS event, coalesce(endpoint_seq, 0) AS endpoint, made.*
      FROM (${index(parameters, { seq: cursor.event, order: cursor.order, size })}) AS candidate LEFT JOIN LATERAL (
        SELECT * FROM deliveries
        WHERE ${eventConditions(parameters, terms)} AND event_seq = seq AND (${isBeyond(parameters, cursor)}) IS TRUE
          AND ${parameters.where({ 'status = ?': status })}
        ORDER BY endpoint_seq ${cursor.order.sort} OFFSET 0
      ) AS made ON true
      LIMIT ${size}`,
  };
}

export function ofFewOpen(db: EntityManager, endpoints: number[] | undefined): Promise<AccessPath[]> {
  // Asking for the parked and the others in turn lets it use the index of open deliveries.
  return ifFewEnoughToSort(
    db,
    (parameters) => `
    SELECT open.* FROM ${endpoints ? `unnest(${parameters.add(endpoints)}::int[]) AS owner,` : ''}
      unnest('{t,f}'::boolean[]) AS is_parked, LATERAL (
        SELECT *, NULL::timestamptz AS finished_at, NULL::text AS dead_reason FROM open_deliveries
        WHERE parked = is_parked AND ${endpoints ? 'endpoint_seq = owner' : 'true'} AND due_at IS NOT NULL
        ORDER BY endpoint_seq, due_at OFFSET 0
      ) AS open`,
  );
}

export function ofFewThatDied(db: EntityManager, since?: Date, until?: Date): Promise<AccessPath[]> {
  return ifFewEnoughToSort(
    db,
    (parameters) => `
    SELECT * FROM deliveries
    WHERE status = 'dead' AND ${parameters.where({ 'finished_at >= ?': since, 'finished_at < ?': until })}
    ORDER BY finished_at OFFSET 0`,
  );
}

/** For an index whose order is not the search's. If it has too many rows to sort, another path finds them quickly. */
async function ifFewEnoughToSort(
  db: EntityManager,
  rows: (parameters: Parameters) => string,
): Promise<AccessPath[]> {
  const counting = new Parameters();
  const beyond = await db.query<unknown[]>(
    `SELECT FROM (${rows(counting)}) AS few OFFSET ${MOST_SORTED} LIMIT 1`,
    counting.values,
  );
  if (beyond.length > 0) return [];
  const path: AccessPath = {
    // Every step reads them all, so it may as well be long.
    firstStep: MOST_SORTED / 10,
    candidates: (parameters, cursor, size) => `
      SELECT ${KEYED_ROW} FROM (${rows(parameters)}) AS few
      WHERE ${isBeyond(parameters, cursor)} ORDER BY ${byKey(cursor)} LIMIT ${size}`,
  };
  return [path];
}

/** SQL from `FROM` on, for one endpoint's deliveries. */
function nextOf(parameters: Parameters, endpoint: string, cursor: Cursor, mark?: Mark): string {
  const { beyond, sort, step } = cursor.order;
  return `
    FROM deliveries
    WHERE ${leadingColumnIs('endpoint_seq', endpoint, 'int')}
      AND ${mark ? `${mark.column} = ${mark.value(parameters)}` : 'true'} AND ${mark?.condition ?? 'true'}
      AND event_seq ${beyond} ${parameters.add(cursor.event)}::bigint
        + ${-step} * (${endpoint} ${beyond} ${parameters.add(cursor.endpoint)})::int
    ORDER BY endpoint_seq ${sort}, event_seq ${sort}`;
}
