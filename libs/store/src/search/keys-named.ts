import type { EntityManager } from 'typeorm';

/**
 * The ids of the keys whose name fits an ILIKE pattern. The audit log still names keys that are not stored, such as old
 * portal tokens, so one entry of each key is read too, by skipping from key to key in the index.
 */
export async function keysNamed(db: EntityManager, pattern: string): Promise<string[]> {
  const rows = await db.query<{ id: string }[]>(
    `WITH RECURSIVE logged (id, name) AS (
       (SELECT key_id, key_name FROM audit_log ORDER BY key_id LIMIT 1)
       UNION ALL
       SELECT next.* FROM logged,
         LATERAL (SELECT key_id, key_name FROM audit_log WHERE key_id > logged.id ORDER BY key_id LIMIT 1) AS next
     )
     SELECT id FROM logged WHERE name ILIKE $1 UNION SELECT id FROM api_keys WHERE name ILIKE $1`,
    [pattern],
  );
  return rows.map(({ id }) => id);
}
