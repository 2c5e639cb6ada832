import type { EntityManager } from 'typeorm';
import { RATE_SPAN_MS, SECOND } from '#core';
import { firstSeqFrom } from '../search/scan.js';
import { attemptsIn } from '../usage/pending-counts.js';
import { OUTCOME_SUMS } from './statistics.js';

const MOST_ROWS_READ = 100_000;
const SPAN_SECONDS = RATE_SPAN_MS / SECOND;
const SINCE = `now() - interval '${SPAN_SECONDS} seconds'`;

export type Rates = Record<'accepted' | 'delivered' | 'failed' | 'dead', number>;

/** `times` is SQL for an `at` of each row, newest first. Where they are too many to read, the span is shorter. */
const rateOf = (times: string): string => `(
  SELECT count(*) / CASE
    WHEN count(*) < ${MOST_ROWS_READ} THEN ${SPAN_SECONDS} ELSE greatest(extract(epoch FROM now() - min(at)), 1)
  END::float8
  FROM (${times} LIMIT ${MOST_ROWS_READ}) AS recent
)`;

// A test event has no revision.
const RATES = `
  SELECT
    ${rateOf(`SELECT accepted_at AS at FROM events WHERE seq >= $1 AND accepted_at > ${SINCE} AND revision IS NOT NULL ORDER BY seq DESC`)} AS accepted,
    ${rateOf(`SELECT finished_at AS at FROM finished_deliveries WHERE status = 'dead' AND finished_at > ${SINCE} ORDER BY finished_at DESC`)} AS dead,
    coalesce(sum(delivered), 0) / ${SPAN_SECONDS}::float8 AS delivered,
    coalesce(sum(failed), 0) / ${SPAN_SECONDS}::float8 AS failed
  FROM (
    SELECT delivered, failed FROM recent_attempts WHERE at > ${SINCE}
    UNION ALL SELECT ${OUTCOME_SUMS} FROM ${attemptsIn('pending_counts')} AS kinds WHERE in_statistics AND at > ${SINCE}
  ) AS attempted`;

/** SQL that keeps rows of `attemptsIn` by the second, since the statistics are too coarse for a live rate. */
export function addRecentAttempts(attempts: string): string {
  return `
    INSERT INTO recent_attempts (at, delivered, failed)
    SELECT max(at), ${OUTCOME_SUMS} FROM ${attempts} WHERE at > ${SINCE} GROUP BY date_trunc('second', at)`;
}

/** For each second, in the whole installation. */
export async function readRates(db: EntityManager): Promise<Rates> {
  const firstSeq = await firstSeqFrom(db, Date.now() - 2 * RATE_SPAN_MS);
  const [rates] = await db.query<[Rates]>(RATES, [firstSeq]);
  return rates;
}
