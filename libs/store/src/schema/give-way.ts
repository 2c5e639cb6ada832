import pRetry from 'p-retry';
import type { EntityManager } from 'typeorm';
import { MINUTE, SECOND } from '#core';
import { sqlStateOf } from '../errors.js';
import type { Progress } from './online-migration.js';

/** Others queue behind a request for a lock. This is well under the second after which Postgres ends a deadlock. */
const LOCK_TIMEOUT = '200ms';
const PATIENCE_MS = 30 * MINUTE;
const TRIES_PER_REPORT = 10;
/** The lock timeout, and a deadlock. */
const LOCK_FAILURES = ['55P03', '40P01'];

/** Runs `work` again, after a pause, for as long as it fails to get a lock. */
export function retryForLocks<Result>(work: () => Promise<Result>, report: Progress): Promise<Result> {
  return pRetry(work, {
    retries: Infinity,
    maxRetryTime: PATIENCE_MS,
    minTimeout: 250,
    maxTimeout: 2 * SECOND,
    randomize: true,
    shouldRetry: ({ error, attemptNumber }) => {
      if (!LOCK_FAILURES.includes(sqlStateOf(error) ?? '')) return false;
      if (attemptNumber % TRIES_PER_REPORT === 3) {
        report(
          'Waiting for a lock. A long transaction, a pg_dump, a vacuum or another migration may hold it.',
        );
      }
      return true;
    },
  });
}

/** A transaction that holds up no other for long while it waits for a lock. */
export function givingWay<Result>(
  db: EntityManager,
  work: (transaction: EntityManager) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (transaction) => {
    // Under Hookline's own name, the event feed would wait for this transaction.
    await transaction.query(
      `SET LOCAL lock_timeout = '${LOCK_TIMEOUT}'; SET LOCAL application_name = 'hookline migration'`,
    );
    return work(transaction);
  });
}
