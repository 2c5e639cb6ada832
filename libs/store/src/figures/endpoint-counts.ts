import type { EntityManager } from 'typeorm';
import { inIndexOrder } from '../search/index-order.js';
import { IS_REPLAYABLE, ownersOf } from '../search/search-deliveries.js';
import { blockedOf, byDueTime, firstDueOfEach } from '../upkeep/floors.js';

/** Counting reads an index entry for each row, so it stops here. */
export const MOST_ROWS_COUNTED = 1_000_000;

/** Once a statement has counted this many rows, it counts only a few for each further endpoint. */
const ROWS_PER_STATEMENT = 2 * MOST_ROWS_COUNTED;
const ROWS_PER_FURTHER_ENDPOINT = 100;

/** By endpoint. Those that have none are left out. */
export type Counts = Map<number, number>;

export async function endpointsWithBacklog(db: EntityManager): Promise<number[]> {
  const [{ seqs }] = await inIndexOrder(db, (transaction) =>
    transaction.query<[{ seqs: number[] }]>(
      `SELECT ARRAY(
         SELECT endpoint_seq FROM ${firstDueOfEach(true)} AS parked UNION SELECT endpoint_seq FROM ${firstDueOfEach(false)} AS ticketed
       ) AS seqs`,
    ),
  );
  return seqs.sort((a, b) => a - b);
}

/** Pending and retrying deliveries, without the scheduled. */
export function countOpen(
  db: EntityManager,
  endpoints: number[],
  limit = MOST_ROWS_COUNTED,
): Promise<Counts> {
  const kinds = [byDueTime(true, 'owner'), byDueTime(false, 'owner'), blockedOf('owner')];
  const rows = kinds.map((kind) => `SELECT FROM (${kind}) AS kind`).join(' UNION ALL ');
  return countForEach(db, endpoints, limit, rows);
}

export function countDead(db: EntityManager, endpoints: number[]): Promise<Counts> {
  const rows = `SELECT FROM finished_deliveries WHERE endpoint_seq = ANY (ARRAY[owner]) AND status = 'dead' ORDER BY endpoint_seq, event_seq`;
  return countForEach(db, endpoints, MOST_ROWS_COUNTED, rows);
}

/** Those of an endpoint, a tenant or all, without any of a deleted endpoint. */
export async function countDeadLetters(
  db: EntityManager,
  owners: { endpoint?: number; tenant?: string },
): Promise<number> {
  const [{ count }] = await db.query<[{ count: number }]>(
    `SELECT count(*) FROM (
       SELECT FROM finished_deliveries
       WHERE status = 'dead' AND ($1::int[] IS NULL OR endpoint_seq = ANY ($1)) AND ${IS_REPLAYABLE} LIMIT ${MOST_ROWS_COUNTED}
     ) AS dead`,
    [await ownersOf(db, owners)],
  );
  return count;
}

/** `rows` is SQL for those of one `owner`. */
async function countForEach(
  db: EntityManager,
  endpoints: number[],
  limit: number,
  rows: string,
): Promise<Counts> {
  if (endpoints.length === 0) return new Map();
  const counts = await inIndexOrder(db, (transaction) =>
    transaction.query<{ endpoint: number; count: number }[]>(
      `WITH RECURSIVE counted (place, endpoint, count, total) AS (
         SELECT 0, 0, 0::bigint, 0::bigint
         UNION ALL
         SELECT place + 1, owner, own.count, total + own.count
         FROM counted, LATERAL (SELECT ($1::int[])[place + 1] AS owner) AS next, LATERAL (
           SELECT count(*) FROM (
             SELECT FROM (${rows}) AS owned LIMIT CASE WHEN total < ${ROWS_PER_STATEMENT} THEN $2::int ELSE ${ROWS_PER_FURTHER_ENDPOINT} END
           ) AS limited
         ) AS own
         WHERE place < cardinality($1::int[])
       )
       SELECT endpoint, count FROM counted WHERE count > 0`,
      [endpoints, limit],
    ),
  );
  return new Map(counts.map(({ endpoint, count }) => [endpoint, count]));
}
