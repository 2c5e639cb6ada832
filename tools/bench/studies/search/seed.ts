import type pg from 'pg';
import { seedHistory } from './seed-history.js';
import { seedOperations } from './seed-operations.js';
import { seedPopulation, type Surroundings } from './seed-population.js';
import { withoutIndexes } from './without-indexes.js';

const LARGE_TABLES = ['events', 'deliveries', 'attempts', 'statistics', 'audit_log'];

/** Fills an empty database, which nothing else may be using, with a month of a large installation. */
export async function seedInstallation(
  db: pg.Pool,
  { deliveries, adminKey, ...surroundings }: Surroundings & { deliveries: number; adminKey: string },
): Promise<void> {
  await db.query('CREATE SCHEMA seed');
  await seedPopulation(db, surroundings);
  await withoutIndexes(db, LARGE_TABLES, async () => {
    await Promise.all([seedHistory(db, deliveries), seedOperations(db, deliveries, adminKey)]);
  });
  await db.query('DROP SCHEMA seed CASCADE');
  // Autovacuum would have done this long ago.
  await db.query('VACUUM ANALYZE');
}
