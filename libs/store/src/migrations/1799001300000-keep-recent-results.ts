import type { MigrationInterface, QueryRunner } from 'typeorm';

// With room on its page, an updated row needs no new index entry.
const SCHEMA = `
  CREATE TABLE recent_results (
    endpoint_seq integer PRIMARY KEY,
    health_epoch integer NOT NULL,
    results      text NOT NULL,
    failed_at    timestamptz,
    held_until   timestamptz
  ) WITH (fillfactor = 50);
`;

export class KeepRecentResults1799001300000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SCHEMA);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
