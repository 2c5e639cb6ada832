import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = `
  ALTER TABLE api_keys ADD "user" text, ADD is_read_only boolean NOT NULL DEFAULT false;
  ALTER TABLE audit_log ADD "user" text;
  CREATE INDEX audit_log_with_user ON audit_log (seq) WHERE "user" IS NOT NULL;
`;

export class NamePortalUsers1799002400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
