import type { EntityManager } from 'typeorm';
import type { Subscription } from '#core';

/** Keeps each version of what these endpoints subscribe to, so that it can be told why one was not sent an event. */
export async function recordSubscriptions(transaction: EntityManager, endpoints: number[]): Promise<void> {
  await transaction.query(
    `INSERT INTO subscriptions (endpoint_seq, revision, active, is_deleted, events, filter, deliver_from)
     SELECT seq, (SELECT max(revision) FROM endpoint_changes), active, deleted_at IS NOT NULL, events, filter, deliver_from
     FROM endpoints WHERE seq = ANY ($1) AND (
       SELECT (active, is_deleted, events, filter, deliver_from) IS NOT DISTINCT FROM
         (endpoints.active, deleted_at IS NOT NULL, endpoints.events, endpoints.filter, endpoints.deliver_from)
       FROM subscriptions WHERE endpoint_seq = seq ORDER BY revision DESC LIMIT 1
     ) IS NOT TRUE`,
    [endpoints],
  );
}

export type PastSubscription = { seq: number; id: string; url: string } & (
  ({ existed: true } & Subscription) | { existed: null }
);

/** A tenant's endpoints as they were at a revision, but for those already deleted by then. */
export function subscriptionsAt(
  db: EntityManager,
  tenant: string,
  revision: number,
): Promise<PastSubscription[]> {
  return db.query(
    `SELECT seq, id, url, existed, past.active, past.events, past.filter, past.deliver_from AS "deliverFrom"
     FROM endpoints LEFT JOIN LATERAL (
       SELECT true AS existed, * FROM subscriptions WHERE endpoint_seq = seq AND revision <= $2 ORDER BY revision DESC LIMIT 1
     ) AS past ON true
     WHERE tenant = $1 AND NOT coalesce(is_deleted, deleted_at IS NOT NULL) ORDER BY seq`,
    [tenant, revision],
  );
}
