// Indexes for every mix of search terms would slow each delivery down. So a search takes its candidates from the
// one index that fits best, and tests them in growing steps. One that runs out of time says where it got to.
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { Parameters } from '../parameters.js';
import type { DeliveryKey } from './ordering.js';

const TIME_BUDGET_MS = 40;
const LARGEST_STEP = 3000;

export interface Search {
  /** SQL for up to `size` rows of `event` and `endpoint`, newest first, from before `cursor`. */
  candidates: (parameters: Parameters, cursor: DeliveryKey, size: number) => string;
  /** SQL that tests a `candidate`. */
  test: (parameters: Parameters) => string;
}

export interface Window {
  /** Of the time when events were accepted. */
  since?: Date;
  until?: Date;
  cursor?: DeliveryKey;
  limit: number;
}

export interface Found {
  keys: DeliveryKey[];
  /** Where to go on. Null at the end. */
  cursor: DeliveryKey | null;
}

export async function scan(db: EntityManager, search: Search, window: Window): Promise<Found> {
  const deadline = performance.now() + TIME_BUDGET_MS;
  const { since, until, limit } = window;
  // Seqs follow the clock to within a second.
  const oldest = since ? await firstSeqFrom(db, since.getTime() - SECOND) : 0;
  const end =
    until && !window.cursor ? await firstSeqFrom(db, until.getTime() + SECOND) : Number.MAX_SAFE_INTEGER;
  let cursor = window.cursor ?? { event: end, endpoint: 0 };
  const keys: DeliveryKey[] = [];

  for (let size = limit + 1; ; size = Math.min(4 * size, LARGEST_STEP)) {
    const parameters = new Parameters();
    const rows = await db.query<(DeliveryKey & { matches: boolean; is_last: boolean })[]>(
      `SELECT * FROM (
         SELECT *, (${search.test(parameters)}) IS TRUE AS matches, row_number() OVER () = ${size} AS is_last
         FROM (${search.candidates(parameters, cursor, size)}) AS candidate
       ) AS tested WHERE matches OR is_last`,
      parameters.values,
    );
    for (const { event, endpoint, matches } of rows) if (matches) keys.push({ event, endpoint });
    if (keys.length > limit) return { keys: keys.slice(0, limit), cursor: keys[limit - 1] ?? null };
    const last = rows.at(-1);
    if (!last?.is_last || last.event < oldest) return { keys, cursor: null };
    cursor = { event: last.event, endpoint: last.endpoint };
    if (keys.length === limit || performance.now() > deadline) return { keys, cursor };
  }
}

/** By halving, which spares the events an index by time. */
export async function firstSeqFrom(db: EntityManager, time: number): Promise<number> {
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `WITH RECURSIVE bounds (low, high) AS (
       SELECT min(seq), max(seq) + 1 FROM events
       UNION ALL
       SELECT CASE WHEN is_early THEN middle + 1 ELSE low END, CASE WHEN is_early THEN high ELSE middle END
       FROM bounds, LATERAL (SELECT (low + high) / 2 AS middle) AS half,
         LATERAL (SELECT accepted_at < $1 AS is_early FROM events WHERE seq >= middle ORDER BY seq LIMIT 1) AS probe
       WHERE low < high
     )
     SELECT coalesce(max(low), 0) AS seq FROM bounds`,
    [new Date(time)],
  );
  return seq;
}
