import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { excludeFloorChange } from '../sql/locks.js';
import { Routine } from '../sql/routine.js';
import { HAS_FLOORS, dueFloorOf } from '../upkeep/floors.js';

const PARK = new Routine({
  name: 'park',
  takes: ['json'],
  joinsByKey: true,
  sql: `
  UPDATE open_deliveries SET state = 'parked'
  FROM json_to_recordset($1) AS ticket (endpoint int, event bigint, serial int)
  WHERE event_seq = event AND endpoint_seq = endpoint AND open_deliveries.serial = ticket.serial AND state = 'ticketed'`,
});

/** From now on these deliveries are found in Postgres, and any ticket for them is stale. */
export async function parkDeliveries(db: EntityManager, tickets: Ticket[]): Promise<void> {
  await PARK.run(db, [JSON.stringify(tickets)]);
}

/** Parks up to `limit` of the deliveries that were due before `time` and still wait for a ticket. Gives their count. */
export async function parkOverdue(
  db: EntityManager,
  { endpoints, time, limit }: { endpoints: number[]; time: number; limit: number },
): Promise<number> {
  const [, count] = await db.query<[unknown, number]>(
    `UPDATE open_deliveries SET state = 'parked'
     WHERE (event_seq, endpoint_seq) IN (
       SELECT overdue.* FROM unnest($1::int[]) AS endpoint, LATERAL (
         SELECT event_seq, endpoint_seq FROM open_deliveries
         WHERE NOT parked AND endpoint_seq = endpoint AND due_at BETWEEN ${dueFloorOf('endpoint')} AND $2
         ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED
       ) AS overdue
       LIMIT $3
     )`,
    [endpoints, new Date(time), limit],
  );
  return count;
}

/** SQL, with the time as `$2`: what is not due may be sent early, unless it is blocked, deferred or scheduled. What is fetched never goes. */
export const MAY_GO_NOW = `((due_at <= $2 AND state <> 'fetched') OR state IN ('ticketed', 'parked'))`;

// Each becomes due at its event's time, so that they go first and in order. A step that is cut short is not counted, or an
// endpoint that keeps going up and down would use up a schedule of days in minutes. While there are floors, none moves
// into the past, where scans would not find it.
const RELEASE = `
  UPDATE open_deliveries SET
    state = 'parked',
    steps_used = steps_used - (due_at > $2 AND steps_used > 0)::int,
    due_at = least($2, CASE WHEN ${HAS_FLOORS} THEN due_at ELSE (
      SELECT greatest(accepted_at, deliver_at) FROM events WHERE seq = open_deliveries.event_seq
    ) END)
  WHERE endpoint_seq = $1 AND event_seq = ANY (ARRAY(SELECT event_seq FROM batch)) AND ${MAY_GO_NOW} IS TRUE`;

const RELEASE_TICKETED = `
  WITH batch AS (
    SELECT event_seq FROM open_deliveries WHERE NOT parked AND endpoint_seq = $1 AND due_at > $2
    ORDER BY due_at LIMIT $3
  )
  ${RELEASE}`;

// A released row moves behind the cursor, so none is looked at twice.
const RELEASE_PARKED = `
  WITH batch AS (
    SELECT event_seq, steps_used, due_at FROM open_deliveries
    WHERE parked AND endpoint_seq = $1 AND (steps_used, due_at) > ($4, $5)
    ORDER BY steps_used, due_at FETCH FIRST $3 ROWS WITH TIES
  ), released AS (${RELEASE})
  SELECT steps_used AS steps, due_at::text AS due FROM batch ORDER BY steps_used DESC, due_at DESC LIMIT 1`;

/** Makes all of an endpoint's retries due, about `limit` in each statement. */
export async function releaseRetries(db: EntityManager, endpoint: number, limit: number): Promise<void> {
  const now = new Date();
  const run = <Result>(sql: string, ...more: unknown[]): Promise<Result> =>
    db.transaction(async (transaction) => {
      await excludeFloorChange(transaction);
      return transaction.query<Result>(sql, [endpoint, now, limit, ...more]);
    });
  let cursor: { steps: number; due: string } | undefined = { steps: 0, due: 'infinity' };
  while (cursor) {
    [cursor] = await run<{ steps: number; due: string }[]>(RELEASE_PARKED, cursor.steps, cursor.due);
  }
  let released;
  do [, released] = await run<[unknown, number]>(RELEASE_TICKETED);
  while (released > 0);
}
