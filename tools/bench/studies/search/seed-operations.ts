import { hash } from 'node:crypto';
import type pg from 'pg';
import { HISTORY_DAYS, TENANTS } from './population.js';

const DELIVERIES_PER = { auditEntry: 10, rejectedRecord: 100, portalToken: 250, job: 250 };

export const AUDIT_ACTIONS = [
  'event.read',
  'delivery.read',
  'webhook.update',
  'delivery.retry',
  'key.create',
];
export const SOURCE_TOPICS = ['orders', 'billing', 'legacy'];

/** Each tenant has a key, which follows from the admin key. */
export function keyOfTenant(tenant: string, adminKey: string): string {
  return `hlk_${hash('sha256', adminKey + tenant).slice(0, 48)}`;
}

/** SQL for rows spread evenly over the history, each with a `number`, a time and a tenant. */
function spread(count: number): string {
  return `(
    SELECT number, now() - (1 - number / ${count}::float8) * interval '${HISTORY_DAYS} days' AS at,
      'tenant-' || floor(${TENANTS + 1} ^ random()) AS tenant
    FROM generate_series(1, ${count}) AS number
  ) AS spread`;
}

/** SQL for one of these, each about a tenth as common as the one before. */
function mostlyFirst(values: string[]): string {
  return `('{${values.join()}}'::text[])[least(1 + floor(-log(1 - random())), ${values.length})]`;
}

/** Writes the keys, the audit log, jobs and rejected records, in proportion to the deliveries. */
export async function seedOperations(db: pg.Pool, deliveries: number, adminKey: string): Promise<void> {
  const rowsOf = (kind: keyof typeof DELIVERIES_PER): string =>
    spread(Math.ceil(deliveries / DELIVERIES_PER[kind]));
  const tenants = Array.from({ length: TENANTS }, (_, index) => `tenant-${index + 1}`);
  await db.query(
    `INSERT INTO api_keys (id, hash, hint, name, role, tenant)
     SELECT 'key_' || tenant, sha256(secret::bytea), right(secret, 4), tenant, 'admin', tenant
     FROM unnest($1::text[], $2::text[]) AS issued (tenant, secret)`,
    [tenants, tenants.map((tenant) => keyOfTenant(tenant, adminKey))],
  );
  await db.query(`
    INSERT INTO api_keys (id, hash, hint, name, role, tenant, expires_at)
    SELECT 'key_' || number, sha256(uuid_send(gen_random_uuid())), '0000', 'portal', 'portal', tenant, now()
    FROM ${rowsOf('portalToken')};

    INSERT INTO audit_log (at, key_id, key_name, address, action, tenant, target, status)
    SELECT at, CASE WHEN number % 3 = 0 THEN 'admin' ELSE 'key_' || tenant END, 'seeded', '127.0.0.1',
      ${mostlyFirst(AUDIT_ACTIONS)}, tenant, id, 200
    FROM ${rowsOf('auditEntry')} JOIN (SELECT seq, id FROM endpoints) AS target ON seq = 1 + number % 9973 ORDER BY number;

    INSERT INTO jobs (id, kind, tenant, selection, is_dry_run, status, total, done, created_at, step_due_at, finished_at)
    SELECT 'job_' || number, 'replay', tenant, jsonb_build_object('until', at), false,
      ${mostlyFirst(['done', 'cancelled', 'failed'])}, 10, 10, at, NULL, at
    FROM ${rowsOf('job')};

    INSERT INTO rejected_records (topic, partition, "offset", "timestamp", value, reason, tenant, rejected_at, copy_due_at)
    SELECT ${mostlyFirst(SOURCE_TOPICS)}, 0, number, extract(epoch FROM at) * 1000, '{"data":{}}', 'type is missing', tenant, at, NULL
    FROM ${rowsOf('rejectedRecord')}`);
}
