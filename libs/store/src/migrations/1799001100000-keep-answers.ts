import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The calls that were made with an `Idempotency-Key`, and their answers. */
export class KeepAnswers1799001100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE kept_answers (
        id bytea PRIMARY KEY,
        request bytea NOT NULL,
        owner text,
        tenant text,
        event_id text,
        created_at timestamptz NOT NULL DEFAULT now(),
        working_until timestamptz,
        answer bytea
      );
      CREATE INDEX ON kept_answers (created_at);
      CREATE INDEX ON kept_answers (owner, created_at) WHERE owner IS NOT NULL;
      CREATE INDEX ON kept_answers (tenant, event_id)`);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
