import type { EntityManager } from 'typeorm';

/**
 * For queries with large parameters or answers. V8 takes pg's callback for long-lived, and so would keep both
 * until its next full collection, unless they are emptied.
 */
export async function bulkQuery<Row>(db: EntityManager, sql: string, parameters: unknown[]): Promise<Row[]> {
  const rows = await db.query<Row[]>(sql, parameters);
  parameters.length = 0;
  return rows.splice(0);
}
