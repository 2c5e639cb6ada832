import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';

/** A lease that has not been renewed for this long can be taken over. */
export const LEASE_MS = 10 * SECOND;

/** Takes or renews the leases on these partitions, and gives those that `owner` now holds. */
export async function renewLeases(db: EntityManager, owner: string, partitions: string[]): Promise<string[]> {
  const [{ held }] = await db.query<[{ held: string[] }]>(
    `WITH renewed AS (
       INSERT INTO leases (partition, owner, renewed_at)
       SELECT partition, $1, now() FROM json_array_elements_text($2) AS partition ORDER BY partition
       ON CONFLICT (partition) DO UPDATE SET owner = $1, renewed_at = now()
       WHERE leases.owner = $1 OR leases.renewed_at < now() - interval '${LEASE_MS} milliseconds'
       RETURNING partition
     )
     SELECT coalesce(json_agg(partition), '[]') AS held FROM renewed`,
    [owner, JSON.stringify(partitions)],
  );
  return held;
}

export async function releaseLeases(db: EntityManager, owner: string, partitions: string[]): Promise<void> {
  await db.query(`DELETE FROM leases WHERE owner = $1 AND partition = ANY($2)`, [owner, partitions]);
}
