import type { EntityManager } from 'typeorm';
import { LOCKS } from '../locks.js';

export interface Expiry {
  /** Nothing can replay a dead delivery of a deleted endpoint, so that one counts as finished. */
  kind: 'finished' | 'dead';
  before: Date;
  /** The seq of the last event that has been looked at. */
  after: number;
  limit: number;
}

export interface ExpiryResult {
  lastSeq: number;
  removed: number;
  hasMore: boolean;
}

const IS_KEPT_AS_DEAD = `status = 'dead' AND (SELECT deleted_at IS NULL FROM endpoints WHERE seq = endpoint_seq) IS TRUE`;

// The batch ends at $4 deliveries as well as at $4 events, since one event can have thousands. An event goes
// only if this statement removed all of its deliveries, so one that is being replayed just now keeps its body.
const EXPIRE_EVENTS = `
  WITH next AS (
    SELECT seq, accepted_at < $2 AS is_old FROM events
    WHERE seq > $3 AND seq <= coalesce((
      SELECT event_seq FROM deliveries WHERE event_seq > $3 ORDER BY event_seq OFFSET $4 LIMIT 1
    ), 9223372036854775807) AND (SELECT pg_try_advisory_xact_lock(${LOCKS.retention}, 0))
    ORDER BY seq LIMIT $4
  ), batch AS (
    SELECT seq, (SELECT count(*) FROM deliveries WHERE event_seq = seq) AS delivery_count FROM next WHERE is_old
  ), gone_deliveries AS (
    DELETE FROM deliveries
    WHERE event_seq = ANY (ARRAY(SELECT seq FROM batch))
      AND finished_at < $2 AND dead_letter_due_at IS NULL AND (${IS_KEPT_AS_DEAD}) = ($1 = 'dead')
    RETURNING event_seq, endpoint_seq
  ), gone_attempts AS (
    DELETE FROM attempts WHERE ctid = ANY (ARRAY(
      SELECT attempt.ctid FROM gone_deliveries AS gone, LATERAL (
        SELECT ctid FROM attempts WHERE event_seq = gone.event_seq AND endpoint_seq = gone.endpoint_seq OFFSET 0
      ) AS attempt
    ))
  ), gone_events AS (
    DELETE FROM events WHERE seq = ANY (ARRAY(
      SELECT seq FROM (
        SELECT seq, delivery_count AS remaining FROM batch UNION ALL SELECT event_seq, -1 FROM gone_deliveries
      ) AS tally
      GROUP BY seq HAVING sum(remaining) = 0 AND (count(*) > 1 OR $1 = 'finished')
    ))
    RETURNING seq
  )
  SELECT
    coalesce(max(seq) FILTER (WHERE is_old), $3) AS "lastSeq",
    (SELECT count(*) FROM gone_events) AS removed,
    coalesce(bool_and(is_old), false) AS "hasMore"
  FROM next`;

/** Looks at the next old events. While another process is doing so, it does nothing. */
export async function expireEvents(
  db: EntityManager,
  { kind, before, after, limit }: Expiry,
): Promise<ExpiryResult> {
  const [result] = await db.query<[ExpiryResult]>(EXPIRE_EVENTS, [kind, before, after, limit]);
  return result;
}

const LEFTOVERS_PER_STATEMENT = 2000;

/** What has expired in each small table. In these, `finished`, `dead` and `audit` are the three cut-offs. */
const LEFTOVERS: [table: string, condition: string][] = [
  ['rejected_records', `rejected_at < dead AND copy_due_at IS NULL`],
  [
    'endpoints',
    `NOT active AND deleted_at < least(finished, now() - interval '1 hour')
     AND (SELECT event_seq FROM deliveries WHERE endpoint_seq = seq ORDER BY event_seq LIMIT 1) IS NULL`,
  ],
  ['endpoint_changes', `revision < (SELECT max(revision) FROM endpoint_changes) - 86400e6::bigint`],
  ['audit_log', `at < audit`],
  ['api_keys', `role = 'portal' AND expires_at < now() - interval '1 day'`],
  ['jobs', `finished_at < least(finished, now() - interval '1 day')`],
  ['notices', `created_at < now() - interval '1 day' AND stage NOT IN ('gathering', 'event')`],
  ['statistics', `step = 'minute' AND at < now() - interval '2 days'`],
  ['statistics', `step = 'hour' AND at < now() - interval '90 days'`],
  ['backlog_peaks', `backlog >= 0 AND step = 'minute' AND at < now() - interval '2 days'`],
  ['backlog_peaks', `backlog >= 0 AND step = 'hour' AND at < now() - interval '90 days'`],
  ['recent_attempts', `at < now() - interval '1 minute'`],
];

/** Tells whether there are more. */
export async function expireLeftovers(
  db: EntityManager,
  before: { finished: Date; dead: Date | null; audit: Date },
): Promise<boolean> {
  let hasMore = false;
  for (const [table, condition] of LEFTOVERS) {
    const [, removed] = await db.query<[unknown, number]>(
      `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
         SELECT ${table}.ctid
         FROM ${table}, (SELECT $1::timestamptz AS finished, $2::timestamptz AS dead, $3::timestamptz AS audit) AS cutoffs
         WHERE ${condition} LIMIT ${LEFTOVERS_PER_STATEMENT} FOR UPDATE OF ${table} SKIP LOCKED
       ))`,
      [before.finished, before.dead, before.audit],
    );
    hasMore ||= removed === LEFTOVERS_PER_STATEMENT;
  }
  return hasMore;
}
