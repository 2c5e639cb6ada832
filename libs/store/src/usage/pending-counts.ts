// A statement that stores events, deliveries or attempts also adds one row to `pending_counts`, which says what it
// really wrote. So a count is committed with what it counts, a repeat counts nothing, and writers share no row.
// `foldCounts` moves these rows into `monthly_usage` and `statistics`.
//
// A row holds a list as parallel arrays, which are the cheapest to write: either of tenants, or of kinds of attempts.
import { DURATION_BOUNDS_MS, MINUTE, OWN_ID_PREFIX } from '#core';

/** SQL for whether the event with this id is usage. Tests and notices are not. */
const isUsage = (id: string): string => `NOT starts_with(${id}, '${OWN_ID_PREFIX}')`;

/** SQL that counts new events and deliveries. `stored` has `tenant`, the event's `id`, `events`, `deliveries` and `bytes`. */
export function countStored(stored: string): string {
  return `
    INSERT INTO pending_counts (tenants, events, deliveries, bytes)
    SELECT array_agg(tenant), array_agg(events), array_agg(deliveries), array_agg(bytes) FROM (
      SELECT tenant COLLATE "C", sum(events) AS events, sum(deliveries) AS deliveries, sum(bytes) AS bytes
      FROM (${stored}) AS counted WHERE ${isUsage('id')} GROUP BY 1
    ) AS sums HAVING count(*) > 0`;
}

/** What `countAttempts` reads of each attempt. */
export const COUNTED_COLUMNS = 'endpoint, started, duration, status, skips_usage, skips_statistics';

/** The index of the first bound that the duration is within. The last range takes all that are longer. */
const RANGE = `width_bucket(duration - 1, '{${DURATION_BOUNDS_MS.slice(0, -1).join()}}'::int[])`;

/** SQL that counts newly stored attempts. */
export function countAttempts(stored: string): string {
  return `
    INSERT INTO pending_counts (endpoints, minutes, outcomes, ranges, in_usage, in_statistics, attempts, durations_ms)
    SELECT array_agg(endpoint), array_agg(minute), array_agg(outcome), array_agg(range),
      array_agg(in_usage), array_agg(in_statistics), array_agg(attempts), array_agg(duration_ms)
    FROM (
      SELECT endpoint, (started / ${MINUTE})::int AS minute, status COLLATE "C" AS outcome, ${RANGE} AS range,
        skips_usage IS NULL AS in_usage, skips_statistics IS NULL AS in_statistics,
        count(*)::int AS attempts, sum(duration) AS duration_ms
      FROM (${stored}) AS counted GROUP BY 1, 2, 3, 4, 5, 6
    ) AS sums HAVING count(*) > 0`;
}

/** SQL for the kinds of attempts in some rows of `pending_counts`. `minute` is when they began, from the epoch. */
export function attemptsIn(counts: string): string {
  return `(
    SELECT at, kind.* FROM ${counts} AS counts,
      unnest(endpoints, minutes, outcomes, ranges, counts.in_usage, counts.in_statistics, counts.attempts, durations_ms)
        AS kind (endpoint, minute, outcome, range, in_usage, in_statistics, attempts, duration_ms)
  )`;
}

/** SQL for the date on which a time's month begins. */
export const monthOf = (time: string): string => `date_trunc('month', (${time}) AT TIME ZONE 'UTC')::date`;

// What is committed after its month has closed counts in the first open one.
const MONTH = `greatest(${monthOf('at')}, (SELECT first_open_month FROM usage_period))`;

/** SQL for the usage in some rows of `pending_counts`, with the columns of `monthly_usage`. */
export function usageIn(counts: string): string {
  return `
    SELECT ${MONTH} AS month, tenant COLLATE "C", used.events, used.deliveries, 0 AS attempts, used.bytes
    FROM ${counts} AS counts, unnest(tenants, counts.events, counts.deliveries, counts.bytes) AS used (tenant, events, deliveries, bytes)
    UNION ALL
    SELECT month, tenant, 0, 0, attempts, 0 FROM (
      SELECT ${MONTH} AS month, endpoint, sum(attempts) AS attempts FROM ${attemptsIn(counts)} AS kinds WHERE in_usage GROUP BY 1, 2
    ) AS made JOIN endpoints ON seq = endpoint`;
}

export const USAGE_SUMS = ['events', 'deliveries', 'attempts', 'bytes']
  .map((count) => `sum(${count})::bigint AS ${count}`)
  .join();
