import type pg from 'pg';

const INDEXES = `
  SELECT
    CASE WHEN conname IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)
      ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END AS remove,
    CASE WHEN conname IS NULL THEN replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON ')
      ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', indrelid::regclass, conname, pg_get_constraintdef(oid)) END AS restore
  FROM pg_index LEFT JOIN pg_constraint ON conindid = indexrelid
  WHERE indrelid = $1::regclass`;

/** Drops the tables' indexes for as long as they are filled, and builds them again from their own definitions. */
export async function withoutIndexes(
  db: pg.Pool,
  tables: string[],
  fill: () => Promise<void>,
): Promise<void> {
  const indexesByTable = await Promise.all(
    tables.map(async (table) => (await db.query<{ remove: string; restore: string }>(INDEXES, [table])).rows),
  );
  for (const { remove } of indexesByTable.flat()) await db.query(remove);
  await fill();
  await Promise.all(
    indexesByTable.map(async (indexes) => {
      for (const { restore } of indexes) {
        await db.query(`SET LOCAL maintenance_work_mem = '256MB'; ${restore}`);
      }
    }),
  );
}
