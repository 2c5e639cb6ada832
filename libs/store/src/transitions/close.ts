// Ends the deliveries of inactive endpoints, and removes those that are erased or have expired.
import type { EntityManager } from 'typeorm';
import { lockOrder } from '../sql/locks.js';
import {
  CAN_BE_DEAD,
  HAS_OPEN_DELIVERY,
  deadOrCancelled,
  finishClosed,
  openDeliveriesOfEndpoint,
} from './open-deliveries.js';
import { LINE_COLUMNS, inOrder, releaseNext, type Line } from './ordering.js';

// Each tenant's first endpoint comes before any tenant's second.
const FIND_INACTIVE = `
  SELECT seq, (
    SELECT true FROM open_deliveries WHERE endpoint_seq = seq AND order_place IS NOT NULL ORDER BY order_key, order_place LIMIT 1
  ) AS "hasLines"
  FROM endpoints WHERE NOT active AND updated_at > $1 AND ${HAS_OPEN_DELIVERY}
  ORDER BY row_number() OVER (PARTITION BY tenant ORDER BY seq), random() LIMIT 100`;

const CLOSE = `
  WITH abandoned AS (
    SELECT event_seq AS event, endpoint_seq AS endpoint, deleted_at IS NOT NULL AS is_deleted
    FROM endpoints, ${openDeliveriesOfEndpoint('LIMIT $2 FOR UPDATE SKIP LOCKED')}
    WHERE seq = ANY ($1) AND NOT active
  ), closed AS (
    DELETE FROM open_deliveries USING abandoned WHERE event_seq = event AND endpoint_seq = endpoint
    RETURNING *, NOT is_deleted AND ${CAN_BE_DEAD} AS is_dead
  ), finished AS (${finishClosed({
    ...deadOrCancelled('disabled'),
    cancel_reason: `CASE WHEN is_deleted THEN 'webhook_deleted' END`,
  })})
  SELECT ${LINE_COLUMNS} FROM closed`;

/**
 * Closes about `limit` open deliveries, in equal shares, of endpoints that became inactive after `since`: a deleted
 * endpoint's are cancelled, and a disabled one's become dead letters, except for tests. Gives their count.
 */
export async function closeAbandoned(
  db: EntityManager,
  { since, limit }: { since: number; limit: number },
): Promise<number> {
  const endpoints = await db.query<{ seq: number; hasLines: true | null }[]>(FIND_INACTIVE, [
    new Date(since),
  ]);
  if (endpoints.length === 0) return 0;
  const ordered = endpoints.filter(({ hasLines }) => hasLines).map(({ seq }) => seq);
  return inOrder(db, ordered, async (db) => {
    const share = Math.ceil(limit / endpoints.length);
    const closed = await db.query<Line[]>(CLOSE, [endpoints.map(({ seq }) => seq), share]);
    // The endpoint may be enabled again before the rest of a line is closed.
    await releaseNext(
      db,
      closed.filter(({ endpoint }) => ordered.includes(endpoint)),
    );
    return closed.length;
  });
}

/**
 * Removes these events' deliveries and attempts, under `lockErasure`. The open ones go first, and each statement
 * sees what the one before waited for, so a result that is being stored just now is removed too.
 */
export async function eraseDeliveries(transaction: EntityManager, events: number[]): Promise<void> {
  const ordered = await transaction.query<Line[]>(
    `SELECT ${LINE_COLUMNS} FROM open_deliveries WHERE event_seq = ANY ($1) AND (order_key IS NOT NULL) IS TRUE`,
    [events],
  );
  await lockOrder(
    transaction,
    ordered.map(({ endpoint }) => endpoint),
  );
  for (const table of ['open_deliveries', 'first_successes', 'finished_deliveries', 'separate_attempts']) {
    await transaction.query(`DELETE FROM ${table} WHERE event_seq = ANY ($1)`, [events]);
  }
  await releaseNext(transaction, ordered);
}

const IS_KEPT_AS_DEAD = `status = 'dead' AND (SELECT deleted_at IS NULL FROM endpoints WHERE seq = endpoint_seq) IS TRUE`;

/**
 * Removes the dead deliveries, or the other finished ones, that ended before a time and whose events are in a range of
 * seqs. Nothing can replay a dead delivery of a deleted endpoint, so that one counts among the others.
 */
export async function expireDeliveries(
  db: EntityManager,
  { kind, before, after, upTo }: { kind: 'finished' | 'dead'; before: Date; after: number; upTo: number },
): Promise<void> {
  await db.query(
    `WITH expired AS (
       DELETE FROM finished_deliveries
       WHERE event_seq > $3 AND event_seq <= $4 AND (finished_at < $2) IS TRUE AND dead_letter_due_at IS NULL
         AND (${IS_KEPT_AS_DEAD}) = ($1 = 'dead')
       RETURNING event_seq AS event, endpoint_seq AS endpoint
     )
     DELETE FROM separate_attempts WHERE ctid = ANY (ARRAY(
       SELECT attempt.ctid FROM expired, LATERAL (
         SELECT ctid FROM separate_attempts WHERE event_seq = event AND endpoint_seq = endpoint OFFSET 0
       ) AS attempt
     ))`,
    [kind, before, after, upTo],
  );
}
