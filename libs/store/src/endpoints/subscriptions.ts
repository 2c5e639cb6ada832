import type { EntityManager } from 'typeorm';
import type { Subscription } from '#core';
import { asRetentionStep } from '../sql/locks.js';

const PAST_BYTES_KEPT_PER_TENANT = 2 * 1024 * 1024;

/** A version's size as stored, with a charge for its row. */
const BYTES =
  '512 + pg_column_size(version.events) + coalesce(pg_column_size(version.filter), 0) + coalesce(pg_column_size(version.channels), 0)';

/** The versions that a later one has replaced, of the endpoints that fit a condition. */
const pastVersions = (condition: string): string => `
  SELECT * FROM (
    SELECT tenant, endpoint_seq, revision, is_forgotten, ${BYTES} AS bytes,
      lead(revision) OVER history AS replaced_at, first_value(revision) OVER history AS first_revision
    FROM subscriptions AS version JOIN endpoints ON seq = endpoint_seq WHERE ${condition}
    WINDOW history AS (PARTITION BY endpoint_seq ORDER BY revision)
  ) AS versions WHERE replaced_at IS NOT NULL AND NOT is_forgotten`;

/** Keeps each version of what these endpoints subscribe to, so that it can be told why one was not sent an event. */
export async function recordSubscriptions(transaction: EntityManager, endpoints: number[]): Promise<void> {
  await transaction.query(
    `INSERT INTO subscriptions (endpoint_seq, revision, active, is_deleted, events, channels, filter, deliver_from, ordered, format, api_version, transform_revision)
     SELECT seq, (SELECT max(revision) FROM endpoint_changes), active, deleted_at IS NOT NULL, events, channels, filter, deliver_from,
       ordered, format, api_version, transform_revision
     FROM endpoints WHERE seq = ANY ($1) AND (
       SELECT (active, is_deleted, events, channels, filter, deliver_from, ordered, format, api_version, transform_revision) IS NOT DISTINCT FROM (
         endpoints.active, deleted_at IS NOT NULL, endpoints.events, endpoints.channels, endpoints.filter, endpoints.deliver_from,
         endpoints.ordered, endpoints.format, endpoints.api_version, endpoints.transform_revision
       )
       FROM subscriptions WHERE endpoint_seq = seq ORDER BY revision DESC LIMIT 1
     ) IS NOT TRUE`,
    [endpoints],
  );
}

export type PastSubscription = { seq: number; id: string; url: string } & (
  ({ existed: true; isForgotten: boolean } & Subscription) | { existed: null }
);

/** A tenant's endpoints as they were at a revision, but for those already deleted by then. */
export function subscriptionsAt(
  db: EntityManager,
  tenant: string,
  revision: number,
): Promise<PastSubscription[]> {
  return db.query(
    `SELECT seq, id, url, existed, is_forgotten AS "isForgotten", past.active, past.events, past.channels, past.filter, past.deliver_from AS "deliverFrom",
       past.api_version AS "apiVersion"
     FROM endpoints LEFT JOIN LATERAL (
       SELECT true AS existed, * FROM subscriptions WHERE endpoint_seq = seq AND revision <= $2 ORDER BY revision DESC LIMIT 1
     ) AS past ON true
     WHERE tenant = $1 AND NOT coalesce(is_deleted, deleted_at IS NOT NULL) ORDER BY seq`,
    [tenant, revision],
  );
}

export async function pastSubscriptionBytes(db: EntityManager, tenant: string): Promise<number> {
  const [{ bytes }] = await db.query<[{ bytes: number }]>(
    `SELECT coalesce(sum(bytes), 0) AS bytes FROM (${pastVersions('tenant = $1')}) AS past`,
    [tenant],
  );
  return bytes;
}

// A version stays while an event may still be matched with it: one whose fan-out is pending, or that is being stored.
const TRIM = `
  WITH large AS MATERIALIZED (
    SELECT tenant, least(
      (extract(epoch FROM now() - interval '1 minute') * 1e6)::bigint,
      (SELECT min(revision) FROM pending_fan_outs WHERE pending_fan_outs.tenant = endpoints.tenant)
    ) AS oldest_needed
    FROM subscriptions AS version JOIN endpoints ON seq = endpoint_seq
    GROUP BY tenant HAVING sum(${BYTES}) > ${PAST_BYTES_KEPT_PER_TENANT}
  ), excess AS (
    SELECT endpoint_seq AS endpoint, first_revision, max(revision) AS last_revision FROM (
      SELECT *, sum(bytes) OVER (PARTITION BY tenant ORDER BY replaced_at DESC) AS bytes_since
      FROM (${pastVersions('tenant IN (SELECT tenant FROM large)')}) AS past
    ) AS sized JOIN large USING (tenant)
    WHERE bytes_since > ${PAST_BYTES_KEPT_PER_TENANT} AND replaced_at <= oldest_needed GROUP BY 1, 2
  ), removed AS (
    DELETE FROM subscriptions USING excess
    WHERE endpoint_seq = endpoint AND revision > first_revision AND revision <= last_revision
  )
  UPDATE subscriptions SET is_forgotten = true, events = '{}', channels = NULL, filter = NULL
  FROM excess WHERE endpoint_seq = endpoint AND revision = first_revision`;

/**
 * Removes the oldest versions of each tenant that has too many. An endpoint's first version stays, emptied and marked
 * as forgotten, so that it is still known when the endpoint was made and for which events its subscription is lost.
 */
export async function trimSubscriptions(db: EntityManager): Promise<void> {
  await asRetentionStep(db, (transaction) => transaction.query(TRIM));
}
