import type { EntityManager } from 'typeorm';
import { TEST_ID_PREFIX } from '#core';
import { inIndexOrder } from '../search/index-order.js';
import { lockOrder } from '../sql/locks.js';
import { LINE_COLUMNS, releaseNext, type Line } from './ordering.js';

export interface Unfetched {
  endpoint: number;
  before: Date;
  /** The first event that was accepted at that time or later. */
  firstSeq: number;
  limit: number;
}

// One that has never had a result counts from its event's time, even while it is blocked, or a line would take the
// retention for each of its deliveries. One that failed or was replayed counts from when it fell due.
const FIND = `
  SELECT event_seq AS event FROM open_deliveries
  WHERE endpoint_seq = ANY (ARRAY[$1::int]) AND event_seq < $3 AND state NOT IN ('fetched', 'scheduled') AND CASE
    WHEN serial > 0 THEN due_at < $2
    ELSE (SELECT greatest(accepted_at, deliver_at) < $2 FROM events WHERE seq = event_seq LIMIT 1)
  END
  ORDER BY endpoint_seq, event_seq LIMIT $4 FOR UPDATE SKIP LOCKED`;

// A test is never a dead letter.
const EXPIRE = `
  WITH closed AS (
    DELETE FROM open_deliveries WHERE event_seq = ANY ($2) AND endpoint_seq = $1
    RETURNING *, (SELECT starts_with(id, $3) FROM events WHERE seq = event_seq LIMIT 1) IS NOT TRUE AS is_dead
  ), finished AS (
    INSERT INTO finished_deliveries (
      event_seq, endpoint_seq, serial, finished_at, response_status, last_error, failure_code, failure_details, body_shape,
      status, dead_reason, dead_letter_due_at
    )
    SELECT event_seq, endpoint_seq, serial + 1, now(), response_status, last_error, failure_code, failure_details, body_shape,
      CASE WHEN is_dead THEN 'dead' ELSE 'cancelled' END, CASE WHEN is_dead THEN 'expired' END, CASE WHEN is_dead THEN now() END
    FROM closed
  )
  SELECT ${LINE_COLUMNS} FROM closed`;

/** Makes dead letters of up to `limit` of a pull endpoint's deliveries that have waited since `before`. Gives their count. */
export function expireUnfetched(
  db: EntityManager,
  { endpoint, before, firstSeq, limit }: Unfetched,
): Promise<number> {
  return inIndexOrder(db, async (transaction) => {
    await lockOrder(transaction, [endpoint]);
    const found = await transaction.query<{ event: number }[]>(FIND, [endpoint, before, firstSeq, limit]);
    const events = found.map(({ event }) => event);
    await releaseNext(
      transaction,
      await transaction.query<Line[]>(EXPIRE, [endpoint, events, TEST_ID_PREFIX]),
    );
    return events.length;
  });
}

/** The pull endpoints that have an open delivery of an event before `firstSeq`. */
export async function pullEndpointsBehind(db: EntityManager, firstSeq: number): Promise<number[]> {
  const rows = await inIndexOrder(db, (transaction) =>
    transaction.query<{ seq: number }[]>(
      `SELECT seq FROM endpoints WHERE destination_type = 'pull' AND active AND (
         SELECT event_seq FROM open_deliveries WHERE endpoint_seq = ANY (ARRAY[seq]) ORDER BY endpoint_seq, event_seq LIMIT 1
       ) < $1`,
      [firstSeq],
    ),
  );
  return rows.map(({ seq }) => seq);
}
