import type { EntityManager } from 'typeorm';
import { inIndexOrder, leadingColumnIs } from '../search/index-order.js';
import { CAN_BE_DEAD, deadOrCancelled, finishClosed } from './open-deliveries.js';
import { LINE_COLUMNS, inOrder, releaseNext, type Line } from './ordering.js';

export interface Unfetched {
  endpoint: number;
  before: Date;
  /** The last event that has been looked at. */
  after: number;
  /** The first event that was accepted at `before` or later. */
  firstSeq: number;
  limit: number;
}

const NEXT = `
  SELECT event_seq AS event FROM open_deliveries
  WHERE ${leadingColumnIs('endpoint_seq', '$1', 'int')} AND event_seq > $2 AND event_seq < $3
  ORDER BY endpoint_seq, event_seq LIMIT $4`;

// One that has never had a result counts from its event's time, even while it is blocked, or a line would take the
// retention for each of its deliveries. One that failed or was replayed counts from when it fell due.
const IS_EXPIRED = `
  state NOT IN ('fetched', 'scheduled') AND CASE
    WHEN serial > 0 THEN due_at < $3
    ELSE (SELECT greatest(accepted_at, deliver_at) < $3 FROM events WHERE seq = event_seq LIMIT 1)
  END`;

const EXPIRE = `
  WITH closed AS (
    DELETE FROM open_deliveries WHERE event_seq = ANY ($2) AND (endpoint_seq = $1 AND ${IS_EXPIRED}) IS TRUE
    RETURNING *, ${CAN_BE_DEAD} AS is_dead
  ), finished AS (${finishClosed(deadOrCancelled('expired'))})
  SELECT ${LINE_COLUMNS} FROM closed`;

/**
 * Looks at a pull endpoint's next `limit` old deliveries, and makes dead letters of those that have waited since
 * `before`. Gives the event to go on after, or undefined at the end.
 */
export async function expireUnfetched(
  db: EntityManager,
  { endpoint, before, after, firstSeq, limit }: Unfetched,
): Promise<number | undefined> {
  const next = await inIndexOrder(db, (transaction) =>
    transaction.query<{ event: number }[]>(NEXT, [endpoint, after, firstSeq, limit]),
  );
  const events = next.map(({ event }) => event);
  await inOrder(db, [endpoint], async (transaction) => {
    const lines = await transaction.query<Line[]>(EXPIRE, [endpoint, events, before]);
    await releaseNext(transaction, lines);
  });
  return events.length === limit ? events.at(-1) : undefined;
}

/** The pull endpoints that have an open delivery of an event before `firstSeq`. */
export async function pullEndpointsBehind(db: EntityManager, firstSeq: number): Promise<number[]> {
  const rows = await inIndexOrder(db, (transaction) =>
    transaction.query<{ seq: number }[]>(
      `SELECT seq FROM endpoints WHERE destination_type = 'pull' AND active AND (
         SELECT event_seq FROM open_deliveries WHERE ${leadingColumnIs('endpoint_seq', 'seq', 'int')} ORDER BY endpoint_seq, event_seq LIMIT 1
       ) < $1`,
      [firstSeq],
    ),
  );
  return rows.map(({ seq }) => seq);
}
