import type { OnlineMigration } from '../../libs/store/src/schema/online-migration.js';
import { ONLINE_MIGRATIONS } from '../../libs/store/src/migrations/online.js';

export const NEXT_VERSION = (ONLINE_MIGRATIONS.at(-1)?.version ?? 1) + 1;

const TABLES = ['recent_events', 'lasting_events'];

/** A new column with a backfill and an index, on the tables that every publish writes to. */
export const SAMPLE: OnlineMigration = {
  version: NEXT_VERSION,
  name: 'measure-bodies',
  steps: [
    { kind: 'alter', sql: TABLES.map((table) => `ALTER TABLE ${table} ADD sample_bytes integer`).join(';') },
    ...TABLES.flatMap((table) => [
      {
        kind: 'backfill' as const,
        table,
        key: 'seq',
        set: 'sample_bytes = octet_length(body)',
        where: 'sample_bytes IS NULL',
      },
      { kind: 'index' as const, table, name: `${table}_by_sample`, on: '(sample_bytes)' },
    ]),
  ],
};

export const SAMPLE_INDEXES = `SELECT indexrelid::regclass::text AS name, indisvalid AS "isValid" FROM pg_index
  WHERE indexrelid::regclass::text LIKE '%by_sample' ORDER BY 1`;

export const BOTH_VALID = TABLES.toSorted().map((table) => ({ name: `${table}_by_sample`, isValid: true }));
