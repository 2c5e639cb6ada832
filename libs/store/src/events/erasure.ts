import type { EntityManager } from 'typeorm';
import { lockErasure } from '../sql/locks.js';
import { eraseDeliveries } from '../transitions/close.js';
import { eraseRejectionsOf } from './erase-rejections.js';
import { freeTags, seqsWithTag } from './event-tags.js';
import type { Candidate, Step } from './recovery.js';

/** The row stays, so that a repeat of its call still does nothing. */
const ERASE_ANSWERS = `UPDATE kept_answers SET answer = NULL, tenant = NULL, event_id = NULL`;

/** A tenant's next events, marking those that have this key, if one is given. */
export function nextToErase(
  db: EntityManager,
  { tenant, keySha256, until }: { tenant: string; keySha256?: string; until: Date },
  { after, limit }: Step,
): Promise<Candidate[]> {
  return db.query(
    `SELECT seq AS event, 0 AS endpoint, 0 AS serial,
       (erased_at IS NULL AND accepted_at < $3 AND ($2::text IS NULL OR sha256(key) = decode($2, 'hex'))) IS TRUE AS matches
     FROM events WHERE tenant <= $1 AND (tenant, seq) > ($1, $4) ORDER BY tenant, seq LIMIT $5`,
    [tenant, keySha256, until, after, limit],
  );
}

/** The next events that have a tag, marking the tenant's. */
export function nextTaggedToErase(
  db: EntityManager,
  { tenant, tagSha256, until }: { tenant: string; tagSha256: string; until: Date },
  { after, limit }: Step,
): Promise<Candidate[]> {
  return db.query(
    `SELECT seq AS event, 0 AS endpoint, 0 AS serial,
       (SELECT tenant = $1 AND accepted_at < $3 FROM events WHERE seq = next.seq) IS TRUE AS matches
     FROM (${seqsWithTag('$2')} AND seq > $4 ORDER BY seq LIMIT $5) AS next ORDER BY seq`,
    [tenant, tagSha256, until, after, limit],
  );
}

/** Empties events and the rejected records that name them, and removes their deliveries and attempts. */
export async function eraseEvents(transaction: EntityManager, events: number[]): Promise<void> {
  await lockErasure(transaction);
  for (const { tenant, ids } of await emptyEvents(transaction, events)) {
    await eraseRejectionsOf(transaction, tenant, 'event_id = ANY ($2)', [ids]);
  }
}

/** Empties events and removes their deliveries and attempts, under `lockErasure`. Gives each tenant's ids among them. */
export async function emptyEvents(
  transaction: EntityManager,
  events: number[],
): Promise<{ tenant: string; ids: string[] }[]> {
  // In this order, since retention may be moving an event from the first to the second.
  for (const table of ['recent_events', 'lasting_events']) {
    await transaction.query(
      `WITH untagged AS (${freeTags(`(SELECT * FROM ${table} WHERE seq = ANY ($1))`)})
       UPDATE ${table} SET body = '', key = NULL, trace = NULL, channels = NULL, tags = NULL,
         erased_at = coalesce(erased_at, now()) WHERE seq = ANY ($1)`,
      [events],
    );
  }
  const named = await transaction.query<{ tenant: string; ids: string[] }[]>(
    `SELECT tenant, array_agg(id) AS ids FROM events WHERE seq = ANY ($1) GROUP BY tenant`,
    [events],
  );
  for (const { tenant, ids } of named) await eraseKeptAnswers(transaction, tenant, ids);
  await transaction.query(`DELETE FROM pending_fan_outs WHERE event_seq = ANY ($1)`, [events]);
  await eraseDeliveries(transaction, events);
  return named;
}

export async function eraseKeptAnswers(db: EntityManager, tenant: string, eventIds: string[]): Promise<void> {
  await db.query(`${ERASE_ANSWERS} WHERE tenant = $1 AND event_id = ANY ($2)`, [tenant, eventIds]);
}

/** Removes what a tenant has besides events, and gives the endpoints that it deleted. Call it in `changeEndpoints`. */
export async function eraseTenant(transaction: EntityManager, tenant: string): Promise<{ seq: number }[]> {
  await eraseRejectionsOf(transaction, tenant);
  const [endpoints] = await transaction.query<[{ seq: number }[]]>(
    `WITH owned AS (SELECT seq, id FROM endpoints WHERE tenant = $1),
     no_tenant AS (DELETE FROM tenants WHERE id = $1),
     no_buckets AS (DELETE FROM token_buckets WHERE tenant = $1),
     no_walk AS (DELETE FROM retention_walks WHERE tenant = $1),
     none_retained AS (DELETE FROM retained_events WHERE tenant = $1),
     no_keys AS (DELETE FROM api_keys WHERE tenant = $1),
     no_answers AS (${ERASE_ANSWERS}, owner = NULL WHERE tenant = $1 OR owner = $1),
     no_notices AS (DELETE FROM notices WHERE endpoint_seq IN (SELECT seq FROM owned)),
     no_history AS (DELETE FROM subscriptions WHERE endpoint_seq IN (SELECT seq FROM owned)),
     no_scripts AS (DELETE FROM scripts WHERE tenant = $1),
     scopes AS (SELECT 'webhook:' || id FROM owned UNION ALL SELECT 'tenant:' || $1),
     no_statistics AS (DELETE FROM statistics WHERE scope = ANY (ARRAY(SELECT * FROM scopes))),
     no_peaks AS (DELETE FROM backlog_peaks WHERE scope = ANY (ARRAY(SELECT * FROM scopes)))
     UPDATE endpoints SET
       active = false, deleted_at = coalesce(deleted_at, now()), updated_at = now(), url = '', events = '{}',
       external_id = NULL, description = '', metadata = '{}', contact_email = NULL, filter = NULL, format = NULL,
       channels = NULL, secret = '', next_secret = NULL, headers = NULL, tls = NULL, transform = NULL, transform_revision = NULL,
       auth = NULL, destination = NULL, svix_id = NULL
     WHERE tenant = $1 RETURNING seq`,
    [tenant],
  );
  // A statement of its own sees the entries that were written while the keys were being deleted. Only portal tokens
  // are stored keys with a user, so staff who worked on the tenant keep their names.
  await transaction.query(
    `UPDATE audit_log SET "user" = NULL, key_name = 'portal' WHERE tenant = $1 AND "user" IS NOT NULL AND starts_with(key_id, 'key_')`,
    [tenant],
  );
  return endpoints;
}
