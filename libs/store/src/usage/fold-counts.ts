import type { EntityManager } from 'typeorm';
import { addRecentAttempts } from '../figures/rates.js';
import { addStatistics } from '../figures/statistics.js';
import { USAGE_SUMS, attemptsIn, monthOf, usageIn } from './pending-counts.js';

export interface Fold {
  /** How many rows of `pending_counts` it took. */
  taken: number;
  /** When the last of them was counted. */
  lastAt: Date | null;
  /** How many rows of usage and statistics it wrote. */
  written: number;
}

const FOLD = `
  WITH taken AS (
    DELETE FROM pending_counts
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM pending_counts WHERE at >= $1 ORDER BY at, seq LIMIT $2))
    RETURNING *
  ), used AS (
    INSERT INTO monthly_usage AS total (month, tenant, events, deliveries, attempts, bytes)
    SELECT month, tenant, ${USAGE_SUMS} FROM (${usageIn('taken')}) AS used GROUP BY 1, 2
    ON CONFLICT (month, tenant) DO UPDATE SET
      events = total.events + excluded.events, deliveries = total.deliveries + excluded.deliveries,
      attempts = total.attempts + excluded.attempts, bytes = total.bytes + excluded.bytes
    RETURNING true
  ), attempted AS (
    SELECT * FROM ${attemptsIn('taken')} AS kinds WHERE in_statistics
  ), tallied AS (${addStatistics('attempted')} RETURNING true
  ), recent AS (${addRecentAttempts('attempted')})
  SELECT count(*) AS taken, max(at) AS "lastAt", (SELECT count(*) FROM used) + (SELECT count(*) FROM tallied) AS written
  FROM taken`;

/** Long enough for the transactions that began in a month to end. */
const CLOSING_DELAY = `interval '5 minutes'`;

const DUE_MONTH = monthOf(`now() - ${CLOSING_DELAY}`);

const CLOSE_MONTHS = `
  UPDATE usage_period SET first_open_month = ${DUE_MONTH}
  WHERE first_open_month < ${DUE_MONTH}
    AND NOT EXISTS (SELECT FROM pending_counts WHERE at < ${DUE_MONTH}::timestamp AT TIME ZONE 'UTC')`;

/**
 * Moves up to `limit` pending counts, from `since` on, into the usage and the statistics, and closes the months that
 * are over and have none left. Undefined if another process is folding.
 */
export function foldCounts(
  db: EntityManager,
  { since, limit }: { since: Date; limit: number },
): Promise<Fold | undefined> {
  return db.transaction(async (transaction) => {
    const locked = await transaction.query<unknown[]>('SELECT FROM usage_period FOR UPDATE SKIP LOCKED');
    if (locked.length === 0) return undefined;
    const [fold] = await transaction.query<[Fold]>(FOLD, [since, limit]);
    await transaction.query(CLOSE_MONTHS);
    return fold;
  });
}
