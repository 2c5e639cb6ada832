import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = `
  ALTER TABLE tenants ADD retention text, ADD publish_rate_limit integer, ADD delivery_rate_limit integer;

  CREATE TABLE token_buckets (
    tenant     text NOT NULL,
    kind       text NOT NULL,
    tokens     double precision NOT NULL,
    counted_at timestamptz NOT NULL,
    -- What the latest request took, which its statement could not otherwise return.
    granted    integer NOT NULL,
    PRIMARY KEY (tenant, kind)
  ) WITH (fillfactor = 50);

  CREATE TABLE retention_walks (
    tenant   text PRIMARY KEY,
    last_seq bigint NOT NULL
  );

  CREATE TABLE retained_events (
    event_seq bigint PRIMARY KEY,
    needed_at timestamptz NOT NULL,
    tenant    text NOT NULL
  );
  CREATE INDEX retained_events_by_age ON retained_events (tenant, needed_at);
`;

export class LimitTenants1799002600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
