import type { MigrationInterface, QueryRunner } from 'typeorm';

// Only the latest version of a subscription can be in force for an event that is accepted from now on.
const SQL = `
  CREATE TABLE pending_fan_outs (
    event_seq  bigint PRIMARY KEY,
    place      bigint NOT NULL,
    revision   bigint NOT NULL,
    matched_to integer NOT NULL DEFAULT 0,
    tenant     text COLLATE "C" NOT NULL,
    line       bytea
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 1000);

  CREATE INDEX pending_fan_outs_by_tenant ON pending_fan_outs (tenant, place);
  CREATE INDEX pending_fan_outs_by_line ON pending_fan_outs (line, place) WHERE line IS NOT NULL;

  ALTER TABLE subscriptions ADD ordered boolean NOT NULL DEFAULT false, ADD format jsonb;

  UPDATE subscriptions SET ordered = endpoints.ordered, format = endpoints.format
  FROM endpoints
  WHERE endpoint_seq = seq AND (endpoints.ordered OR endpoints.format IS NOT NULL)
    AND revision = (SELECT max(revision) FROM subscriptions WHERE endpoint_seq = seq);
`;

export class DeferFanOuts1799000600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
