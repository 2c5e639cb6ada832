import type { EntityManager } from 'typeorm';
import { isSharedWith } from '../events/erase-rejections.js';

/** The seqs of a tenant's rejected records that have a tag, newest first. */
export async function rejectionsWithTag(
  db: EntityManager,
  { tenant, tag, before, limit }: { tenant: string; tag: string; before: number; limit: number },
): Promise<number[]> {
  const rows = await db.query<{ seq: number }[]>(
    `SELECT seq FROM rejected_records
     WHERE (tenant = $1 OR ${isSharedWith('$1')}) AND $2 = ANY (tags) AND seq < $3 ORDER BY seq DESC LIMIT $4`,
    [tenant, tag, before, limit],
  );
  return rows.map(({ seq }) => seq);
}
