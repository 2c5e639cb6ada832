import type { MigrationInterface, QueryRunner } from 'typeorm';

const EXCHANGES = `
  ALTER TABLE attempts ADD exchange json;

  ALTER TABLE endpoints ADD request_changed_at timestamptz;

  CREATE TABLE sender_traits (
    since      timestamptz PRIMARY KEY,
    user_agent text NOT NULL,
    is_tracing boolean NOT NULL
  );
`;

export class KeepExchanges1798938000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(EXCHANGES);
    await runner.query(`UPDATE endpoints SET request_changed_at = updated_at WHERE updated_at > created_at`);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
