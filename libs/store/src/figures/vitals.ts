import type { EntityManager } from 'typeorm';
import { MOST_ROWS_COUNTED } from './endpoint-counts.js';
import { inIndexOrder } from '../search/index-order.js';
import { IS_REPLAYABLE } from '../search/search-deliveries.js';
import { SCHEDULE_FLOOR, firstDueOfEach, firstScheduled } from '../upkeep/floors.js';

/** What keeps a due delivery from going out. `nothing` leaves only Hookline to blame. */
const HOLDS = ['pause', 'breaker', 'receiver', 'rate_limit', 'nothing'] as const;
export type Hold = (typeof HOLDS)[number];

export interface Backlog {
  /** How long ago the longest-waiting delivery fell due. */
  overdueSeconds: Record<Hold, number>;
  /** Since the event of the oldest open delivery was accepted, or its scheduled time came. Pull endpoints are left out. */
  oldestOpenSeconds: number;
}

export interface Totals {
  /** A webhook counts under the last of these that fits it. */
  webhooks: Record<'healthy' | 'failing' | 'paused' | 'disabled', number>;
  openBreakers: number;
  /** Without those of deleted endpoints, which nothing can replay. */
  deadDeliveries: number;
  rejectedRecords: number;
}

/** How many of the earliest events are looked at, since one that was scheduled is younger than its seq says. */
const OLDEST_IN_VIEW = 100;

/** How many of the earliest retries are looked through for those. */
const RETRIES_IN_VIEW = 10_000;

/** A customer may leave deliveries unfetched for as long as they like, and the retention ends that by itself. */
const IS_SENT = `(SELECT destination_type IS DISTINCT FROM 'pull' FROM endpoints WHERE seq = endpoint_seq)`;

const IS_AHEAD = 'endpoint_seq = head.endpoint_seq AND event_seq < head.event_seq';

// Whether the receiver was lately slow with the deliveries just ahead, or asked for a wait. Of the open ones only
// retries are read, since a held snapshot keeps an entry for every delivery that was ever pending.
const RECEIVER_IS_SLOW = `(
  SELECT true FROM (
    (SELECT event_seq FROM first_successes WHERE ${IS_AHEAD} ORDER BY event_seq DESC LIMIT 2)
    UNION ALL
    (SELECT event_seq FROM finished_deliveries WHERE ${IS_AHEAD} ORDER BY event_seq DESC LIMIT 2)
    UNION ALL
    (SELECT event_seq FROM open_deliveries WHERE ${IS_AHEAD} AND status = ANY (ARRAY['retrying'])
     ORDER BY status DESC, event_seq DESC LIMIT 2)
    ORDER BY event_seq DESC LIMIT 2
  ) AS ahead, LATERAL (
    SELECT FROM attempts
    WHERE event_seq = ahead.event_seq AND endpoint_seq = head.endpoint_seq AND attempted_at > now() - interval '10 minutes'
      AND (duration_ms > 1000 OR response_status IN (429, 503))
    LIMIT 1
  ) AS slow
  LIMIT 1
)`;

const BACKLOG = `
  WITH first_due AS (${firstDueOfEach(true)} UNION ALL ${firstDueOfEach(false)}
  ), recent_changes AS (
    -- A revision is the time of its change, in microseconds.
    SELECT endpoint_seq, to_timestamp(max(revision) / 1e6) AS changed_at FROM endpoint_changes
    WHERE revision > (extract(epoch FROM now() - interval '1 hour') * 1e6)::bigint GROUP BY endpoint_seq
  ), heads AS MATERIALIZED (
    SELECT event_seq, endpoint_seq, due_at, changed_at, CASE
      WHEN paused THEN 'pause'
      WHEN breaker_opened_at IS NOT NULL THEN 'breaker'
      WHEN failing_since IS NOT NULL OR is_unverified OR destination_type = 'pull' THEN 'receiver'
      WHEN coalesce(rate_limit, (SELECT delivery_rate_limit FROM tenants WHERE id = endpoints.tenant)) IS NOT NULL THEN 'rate_limit'
      WHEN due_at < now() AND ${RECEIVER_IS_SLOW} THEN 'receiver'
      ELSE 'nothing'
    END AS hold
    FROM first_due AS head JOIN endpoints ON seq = head.endpoint_seq LEFT JOIN recent_changes USING (endpoint_seq)
    WHERE active AND isfinite(due_at)
  ), overdue AS (
    -- The end of a pause or of an open breaker is a change, and the wait before it was not Hookline's doing.
    SELECT hold, min(since) AS since FROM (
      SELECT hold, greatest(due_at, CASE WHEN hold = 'nothing' THEN changed_at END) AS since FROM heads
      UNION ALL SELECT 'nothing', ${firstScheduled()}
    ) AS waits GROUP BY hold
  )
  SELECT (
    SELECT json_object_agg(hold, greatest(extract(epoch FROM now() - since), 0))
    FROM unnest($1::text[]) AS hold LEFT JOIN overdue USING (hold)
  ) AS "overdueSeconds", greatest((
    -- Pending deliveries fall due in the order of their events, and retries have an index in that order.
    SELECT extract(epoch FROM now() - min(since)) FROM (
      (SELECT event_seq FROM heads WHERE ${IS_SENT} ORDER BY event_seq LIMIT ${OLDEST_IN_VIEW})
      UNION ALL
      (SELECT event_seq FROM (
        SELECT event_seq, endpoint_seq FROM open_deliveries WHERE status = 'retrying' ORDER BY event_seq LIMIT ${RETRIES_IN_VIEW}
      ) AS retry WHERE ${IS_SENT} LIMIT ${OLDEST_IN_VIEW})
    ) AS earliest, LATERAL (SELECT greatest(accepted_at, deliver_at) AS since FROM events WHERE seq = event_seq LIMIT 1) AS event
  ), 0)::float8 AS "oldestOpenSeconds"`;

const TOTALS = `
  SELECT
    json_build_object(
      'healthy', count(*) FILTER (WHERE active AND NOT paused AND failing_since IS NULL),
      'failing', count(*) FILTER (WHERE active AND NOT paused AND failing_since IS NOT NULL),
      'paused', count(*) FILTER (WHERE active AND paused),
      'disabled', count(*) FILTER (WHERE NOT active)
    ) AS webhooks,
    count(*) FILTER (WHERE active AND NOT paused AND breaker_opened_at IS NOT NULL) AS "openBreakers",
    (SELECT count(*) FROM (
      SELECT FROM finished_deliveries WHERE status = 'dead' AND ${IS_REPLAYABLE} ORDER BY event_seq LIMIT $1
    ) AS dead) AS "deadDeliveries",
    (SELECT count(*) FROM (
      SELECT FROM rejected_records WHERE erased_at IS NULL ORDER BY seq LIMIT $1
    ) AS rejected) AS "rejectedRecords"
  FROM endpoints WHERE deleted_at IS NULL`;

/** Deliveries that are blocked behind an earlier one have no due time, and are never overdue. Nor is a scheduled one before its time. */
export async function readBacklog(db: EntityManager): Promise<Backlog> {
  const [backlog] = await inIndexOrder(db, (transaction) => transaction.query<[Backlog]>(BACKLOG, [HOLDS]));
  return backlog;
}

/** Deliveries that wait for their event's `deliver_at`. They are no part of any backlog. */
export async function countScheduled(db: EntityManager): Promise<number> {
  const [{ count }] = await inIndexOrder(db, (transaction) =>
    transaction.query<[{ count: number }]>(
      `SELECT count(*) FROM (
         SELECT FROM open_deliveries WHERE scheduled_for >= ${SCHEDULE_FLOOR} ORDER BY scheduled_for LIMIT ${MOST_ROWS_COUNTED}
       ) AS scheduled`,
    ),
  );
  return count;
}

export async function readTotals(db: EntityManager, limit = MOST_ROWS_COUNTED): Promise<Totals> {
  const [totals] = await db.query<[Totals]>(TOTALS, [limit]);
  return totals;
}
