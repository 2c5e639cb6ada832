import type { EntityManager } from 'typeorm';
import { inIndexOrder } from '../search/index-order.js';

/** Counting reads an index entry for each row, so it stops here. */
export const MOST_ROWS_COUNTED = 1_000_000;

/** Once a statement has counted this many rows, each further endpoint gets only a glance. */
const ROWS_PER_STATEMENT = 2 * MOST_ROWS_COUNTED;
const ROWS_PER_GLANCE = 100;

/** By endpoint. Those that have none are left out. */
export type Counts = Map<number, number>;

const firstOpenAfter = (parked: boolean): string => `(
  SELECT endpoint_seq FROM open_deliveries WHERE parked = ${parked} AND endpoint_seq > busy.seq AND due_at IS NOT NULL
  ORDER BY endpoint_seq, due_at LIMIT 1
)`;

/** Hops along the index of open deliveries, so neither a backlog nor an idle endpoint costs anything. */
export async function endpointsWithBacklog(db: EntityManager): Promise<number[]> {
  const [{ seqs }] = await db.query<[{ seqs: number[] }]>(
    `WITH RECURSIVE busy (seq) AS (
       SELECT 0 UNION ALL SELECT least(${firstOpenAfter(true)}, ${firstOpenAfter(false)}) FROM busy WHERE seq IS NOT NULL
     )
     SELECT ARRAY(SELECT seq FROM busy WHERE seq > 0) AS seqs`,
  );
  return seqs;
}

/** Pending and retrying deliveries. */
export function countOpen(
  db: EntityManager,
  endpoints: number[],
  limit = MOST_ROWS_COUNTED,
): Promise<Counts> {
  const rows = (parked: boolean): string =>
    `(SELECT FROM open_deliveries WHERE parked = ${parked} AND endpoint_seq = owner AND due_at IS NOT NULL ORDER BY due_at)`;
  return countForEach(db, endpoints, limit, `${rows(true)} UNION ALL ${rows(false)}`);
}

export function countDead(db: EntityManager, endpoints: number[]): Promise<Counts> {
  const rows = `SELECT FROM finished_deliveries WHERE endpoint_seq = ANY (ARRAY[owner]) AND status = 'dead' ORDER BY endpoint_seq, event_seq`;
  return countForEach(db, endpoints, MOST_ROWS_COUNTED, rows);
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
             SELECT FROM (${rows}) AS owned LIMIT CASE WHEN total < ${ROWS_PER_STATEMENT} THEN $2::int ELSE ${ROWS_PER_GLANCE} END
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
