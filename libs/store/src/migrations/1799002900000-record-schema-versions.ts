import type { MigrationInterface, QueryRunner } from 'typeorm';

// Every later version of Hookline, and every earlier one from here on, reads this table. Keep its columns.
const SQL = `
  CREATE TABLE schema_versions (
    version integer PRIMARY KEY,
    name text NOT NULL,
    usable_from integer NOT NULL,
    started_by text,
    steps_done integer NOT NULL DEFAULT 0,
    backfilled_to bigint,
    finished_at timestamptz
  );
  INSERT INTO schema_versions (version, name, usable_from, finished_at) VALUES (1, 'baseline', 1, now());
`;

export class RecordSchemaVersions1799002900000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
