import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = `
  ALTER TABLE endpoints
    ADD destination_type text,
    ADD destination      bytea,
    ADD auth             bytea,
    ADD batch            jsonb,
    ADD retry_schedule   text[],
    ADD is_unverified    boolean NOT NULL DEFAULT false;

  CREATE INDEX endpoints_unverified ON endpoints (seq) WHERE is_unverified;
`;

export class AddDestinations1799002100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
