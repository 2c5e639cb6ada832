// When an event is cancelled, or its type turns internal, what it is still owed is cancelled, so that nothing sends or counts it.
import type { EntityManager } from 'typeorm';
import { inIndexOrder, leadingColumnIs } from '../search/index-order.js';
import { excludeErasure, lockOrder } from '../sql/locks.js';
import { finishClosed } from './open-deliveries.js';
import { LINE_COLUMNS, releaseNext, type Line } from './ordering.js';

// A delivery that has joined another endpoint's line since the locks were taken is left for its load to find.
const CANCEL_OPEN = `
  WITH closed AS (
    DELETE FROM open_deliveries WHERE event_seq = ANY ($1) AND (order_key IS NULL OR endpoint_seq = ANY ($2)) IS TRUE
    RETURNING *
  ), finished AS (${finishClosed({ status: `'cancelled'`, cancel_reason: '$3' })})
  SELECT ${LINE_COLUMNS} FROM closed`;

// A discarded one too, or undoing its discard would make it a dead letter again.
const CANCEL_DEAD = `
  UPDATE finished_deliveries SET
    status = 'cancelled', cancel_reason = $2, finished_at = now(), dead_reason = NULL, dead_letter_due_at = NULL,
    discarded_by = NULL, former_dead_reason = NULL, former_finished_at = NULL, former_letter_due_at = NULL
  WHERE event_seq = ANY ($1) AND coalesce(dead_reason, former_dead_reason) IS NOT NULL`;

/** Cancels these events' open and dead deliveries. */
export function withdrawEvents(
  db: EntityManager,
  events: number[],
  reason: 'internal' | 'event_cancelled' = 'internal',
): Promise<void> {
  return db.transaction(async (transaction) => {
    await excludeErasure(transaction);
    const lines = await transaction.query<{ endpoint: number }[]>(
      `SELECT DISTINCT endpoint_seq AS endpoint FROM open_deliveries
       WHERE event_seq = ANY ($1) AND (order_key IS NOT NULL) IS TRUE`,
      [events],
    );
    const ordered = lines.map(({ endpoint }) => endpoint);
    await lockOrder(transaction, ordered);
    await releaseNext(transaction, await transaction.query<Line[]>(CANCEL_OPEN, [events, ordered, reason]));
    await transaction.query(CANCEL_DEAD, [events, reason]);
  });
}

/** Withdraws up to `limit` more events of a type that has turned internal, newest first. False if none has any left. */
export function withdrawInternalEvents(db: EntityManager, limit: number): Promise<boolean> {
  return db.transaction(async (transaction) => {
    // The lock also keeps the type from turning public during the step.
    const [period] = await transaction.query<{ type: string; before: number }[]>(
      `SELECT type, withdraw_before AS before FROM internal_periods WHERE withdraw_before IS NOT NULL
       ORDER BY withdraw_before DESC LIMIT 1 FOR UPDATE SKIP LOCKED`,
    );
    if (!period) return false;
    const rows = await inIndexOrder(transaction, (ordered) =>
      ordered.query<{ seq: number }[]>(
        `SELECT seq FROM events WHERE ${leadingColumnIs('type', '$1', 'text')} AND seq < $2
         ORDER BY type DESC, seq DESC LIMIT $3`,
        [period.type, period.before, limit],
      ),
    );
    const events = rows.map(({ seq }) => seq);
    await withdrawEvents(transaction, events);
    await transaction.query(
      'UPDATE internal_periods SET withdraw_before = $2 WHERE type = $1 AND end_revision IS NULL',
      [period.type, events.length < limit ? null : events.at(-1)],
    );
    return true;
  });
}
