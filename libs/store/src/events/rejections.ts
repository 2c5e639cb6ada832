import { Raw, type EntityManager, type FindOperator } from 'typeorm';
import type { InvalidEvent, Rejection } from '#core';
import { SEVERAL_TENANTS } from '../entities/rejected-record.js';
import { CLAIM } from '../upkeep/claim.js';
import { isSharedWith } from './erase-rejections.js';
import { seqOfEvent } from './event-ids.js';

export interface StoredRejection extends Rejection {
  seq: number;
  rejectedAt: Date;
}

/** A reason can name a member of the record, with a zero byte or half a surrogate pair, which Postgres refuses. */
const storable = (text: string): string => text.replace(/[\0\p{Surrogate}]/gu, '\uFFFD');

/** For the `tenant` of a search of rejected records: it also finds those that the tenant shares. */
export function aloneOrShared(tenant: string): FindOperator<string> {
  return Raw((column) => `(${column} = :tenant OR ${isSharedWith(':tenant')})`, {
    tenant,
  }) as FindOperator<string>;
}

/** The columns that say whose a rejected record is. */
export function tenantColumnsOf({ tenant, tenants }: InvalidEvent['subject']): {
  tenant?: string;
  tenants?: string[] | null;
} {
  return tenants
    ? { tenant: SEVERAL_TENANTS, tenants }
    : { tenant, tenants: tenant === undefined ? undefined : null };
}

/** A record that is read again is stored once. One that names only erased events is stored without its bytes. */
export async function storeRejections(db: EntityManager, rejections: Rejection[]): Promise<void> {
  if (rejections.length === 0) return;
  const rows = rejections.map(({ key, value, headers = [], subject = {}, reason, ...facts }) => ({
    ...facts,
    reason: storable(reason),
    ...tenantColumnsOf(subject),
    tags: subject.tags,
    event_id: subject.id,
    event_key: subject.key?.toString('base64'),
    // As text, since a header's name can be what jsonb refuses.
    headers: JSON.stringify(
      Array.from(headers, ([name, bytes]) => [name, bytes?.toString('base64') ?? null]),
    ),
    key: key?.toString('base64'),
    value: value.toString('base64'),
  }));
  await db.query(
    `INSERT INTO rejected_records (
       topic, partition, "offset", "timestamp", reason, tenant, tenants, erased_for, event_id, tags, headers, event_key, key, value,
       is_withheld
     )
     SELECT topic, partition, "offset", "timestamp", reason, tenant, tenants, CASE WHEN tenants IS NOT NULL THEN erased_for END,
       event_id, kept.tags, coalesce(kept.headers, '[]'),
       decode(kept.event_key, 'base64'), decode(kept.key, 'base64'), decode(coalesce(kept.value, ''), 'base64'),
       kept."isWithheld" IS TRUE
     FROM json_to_recordset($1) AS rejection (
       topic text, partition int, "offset" bigint, "timestamp" bigint, reason text,
       tenant text, tenants text[], event_id text, tags text[], headers text, event_key text, key text, value text,
       "isWithheld" boolean
     )
     CROSS JOIN LATERAL (
       SELECT array_agg(owner) AS erased_for FROM unnest(coalesce(tenants, ARRAY[tenant])) AS owner
       WHERE (SELECT erased_at FROM events WHERE seq = ${seqOfEvent('owner', 'event_id')} FOR SHARE) IS NOT NULL
     ) AS erased
     LEFT JOIN LATERAL (
       SELECT tags, headers, event_key, key, value, "isWithheld"
       WHERE (coalesce(tenants, ARRAY[tenant]) <@ erased_for) IS NOT TRUE
     ) AS kept ON true
     ON CONFLICT DO NOTHING`,
    [JSON.stringify(rows)],
  );
}

/** Takes rejections that still owe their copy to Kafka. */
export function claimRejections(db: EntityManager, limit: number): Promise<StoredRejection[]> {
  return db.query(
    `WITH owing AS (
       SELECT seq, octet_length(value) AS bytes FROM rejected_records
       WHERE copy_due_at <= now() ORDER BY copy_due_at LIMIT ${limit} FOR UPDATE SKIP LOCKED
     ), sized AS (
       SELECT seq, sum(bytes) OVER (ORDER BY seq) - bytes AS bytes_before FROM owing
     ), claimed AS (
       UPDATE rejected_records SET copy_due_at = now() + ${CLAIM.interval}
       WHERE seq IN (SELECT seq FROM sized WHERE bytes_before < ${CLAIM.bytes})
       RETURNING seq, topic, partition, "offset", "timestamp", key, value, reason, rejected_at AS "rejectedAt",
         is_withheld AS "isWithheld"
     )
     SELECT * FROM claimed ORDER BY seq`,
  );
}

export async function markRejectionsCopied(db: EntityManager, rejections: StoredRejection[]): Promise<void> {
  await db.query(`UPDATE rejected_records SET copy_due_at = NULL WHERE seq = ANY($1)`, [
    rejections.map(({ seq }) => seq),
  ]);
}
