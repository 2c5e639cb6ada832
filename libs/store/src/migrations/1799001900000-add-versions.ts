import type { MigrationInterface, QueryRunner } from 'typeorm';

const SCHEMA = `
  ALTER TABLE event_types ADD versions jsonb NOT NULL DEFAULT '[]';
  ALTER TABLE tenants ADD api_version text;
  ALTER TABLE endpoints ADD api_version text;
  ALTER TABLE subscriptions ADD api_version text;

  CREATE TABLE version_transforms (
    type       text NOT NULL,
    revision   bigint NOT NULL,
    transforms jsonb NOT NULL,
    PRIMARY KEY (type, revision)
  );
`;

export class AddVersions1799001900000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SCHEMA);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
