import type pg from 'pg';
import type { Layout } from '../history.js';
import { withoutIndexes } from '../without-indexes.js';
import { seedHistory } from './seed-history.js';
import { seedOperations } from './seed-operations.js';
import { seedPopulation, type Surroundings } from './seed-population.js';

/** Fills an empty database, which nothing else may be using, with a month of a large installation. */
export async function seedInstallation(
  db: pg.Pool,
  {
    deliveries,
    adminKey,
    layout,
    ...surroundings
  }: Surroundings & { deliveries: number; adminKey: string; layout: Layout },
): Promise<void> {
  await db.query('CREATE SCHEMA seed');
  await seedPopulation(db, surroundings);
  await withoutIndexes(db, [...layout.largeTables, 'statistics', 'audit_log'], async () => {
    await Promise.all([seedHistory(db, deliveries, layout), seedOperations(db, deliveries, adminKey)]);
  });
  await db.query('DROP SCHEMA seed CASCADE');
  // Autovacuum would have done this long ago.
  await db.query('VACUUM ANALYZE');
}
