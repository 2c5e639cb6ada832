import type { MigrationInterface, QueryRunner } from 'typeorm';

// A period outlasts its type's entry, since the events that it hides may do so.
const SCHEMA = `
  ALTER TABLE event_types ADD COLUMN visibility text NOT NULL DEFAULT 'public' CHECK (visibility IN ('public', 'internal'));

  CREATE TABLE internal_periods (
    type            text COLLATE "C",
    first_revision  bigint,
    end_revision    bigint,
    withdraw_before bigint,
    PRIMARY KEY (type, first_revision)
  );
`;

export class KeepTypesInternal1799001700000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SCHEMA);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
