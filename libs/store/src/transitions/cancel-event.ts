import type { EntityManager } from 'typeorm';
import { excludeErasure } from '../sql/locks.js';
import { withdrawEvents } from './withdraw.js';

/** In this order, since retention may be moving an event from the first to the second. */
const EVENT_TABLES = ['recent_events', 'lasting_events'];

interface Schedule {
  deliverAt: Date | null;
  cancelledAt: Date | null;
}

type Cancellation = { deliverAt: Date; cancelledAt: Date } | 'gone' | 'not scheduled' | 'too late';

/** Keeps these events from being cancelled until the transaction ends. Take it before any lock on order. */
export async function excludeCancelling(transaction: EntityManager, events: number[]): Promise<void> {
  for (const table of EVENT_TABLES) {
    await transaction.query(
      `SELECT FROM ${table} WHERE seq = ANY ($1) AND deliver_at IS NOT NULL FOR SHARE`,
      [events],
    );
  }
}

/**
 * Cancels all of a scheduled event's deliveries, or none: once one has fallen due, a lane may be sending it. So an
 * event that is cancelled was never sent. A repeat gives the same result.
 */
export function cancelEvent(db: EntityManager, event: number, now = new Date()): Promise<Cancellation> {
  return db.transaction(async (transaction) => {
    await excludeErasure(transaction);
    const locked = await lockEvent(transaction, event);
    if (!locked) return 'gone';
    const { table, deliverAt, cancelledAt } = locked;
    if (!deliverAt) return 'not scheduled';
    if (cancelledAt) return { deliverAt, cancelledAt };
    if (deliverAt <= now || !(await lockIfUntouched(transaction, event))) return 'too late';

    await transaction.query(`DELETE FROM pending_fan_outs WHERE event_seq = $1`, [event]);
    await withdrawEvents(transaction, [event], 'event_cancelled');
    await transaction.query(`UPDATE ${table} SET cancelled_at = $2 WHERE seq = $1`, [event, now]);
    return { deliverAt, cancelledAt: now };
  });
}

async function lockEvent(
  transaction: EntityManager,
  event: number,
): Promise<(Schedule & { table: string }) | undefined> {
  for (const table of EVENT_TABLES) {
    const [schedule] = await transaction.query<Schedule[]>(
      `SELECT deliver_at AS "deliverAt", cancelled_at AS "cancelledAt" FROM ${table}
       WHERE seq = $1 AND erased_at IS NULL FOR UPDATE`,
      [event],
    );
    if (schedule) return { ...schedule, table };
  }
  return undefined;
}

/**
 * Whether no delivery has fallen due, by whichever process's clock. Each statement sees what the one before waited for:
 * a step of the fan-out, and then a step of falling due.
 */
async function lockIfUntouched(transaction: EntityManager, event: number): Promise<boolean> {
  await transaction.query(`SELECT FROM pending_fan_outs WHERE event_seq = $1 FOR UPDATE`, [event]);
  const open = await transaction.query<{ state: string }[]>(
    `SELECT state FROM open_deliveries WHERE event_seq = $1 FOR UPDATE`,
    [event],
  );
  const attempts = await transaction.query<unknown[]>(`SELECT FROM attempts WHERE event_seq = $1 LIMIT 1`, [
    event,
  ]);
  return attempts.length === 0 && open.every(({ state }) => state === 'scheduled');
}
