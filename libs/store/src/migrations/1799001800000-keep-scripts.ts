import type { MigrationInterface, QueryRunner } from 'typeorm';

const SCHEMA = `
  ALTER TABLE endpoints ADD transform text, ADD transform_revision text;
  ALTER TABLE subscriptions ADD transform_revision text;

  CREATE TABLE scripts (
    endpoint_seq integer,
    revision     text,
    tenant       text COLLATE "C" NOT NULL,
    script       text NOT NULL,
    replaced_at  timestamptz,
    check_at     timestamptz,
    unused_after bigint,
    PRIMARY KEY (endpoint_seq, revision)
  );

  CREATE INDEX scripts_by_tenant ON scripts (tenant);
  CREATE INDEX scripts_to_check ON scripts (check_at) WHERE check_at IS NOT NULL;
`;

export class KeepScripts1799001800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SCHEMA);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
