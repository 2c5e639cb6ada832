import type { MigrationInterface, QueryRunner } from 'typeorm';

// What keeps a delivery's cost level while a snapshot is held. upkeep/floors.ts says how.
const SCHEMA = `
  CREATE TABLE scan_floors (
    seq            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    due_at         timestamptz NOT NULL,
    place          bigint NOT NULL,
    earlier_due_at jsonb NOT NULL,
    earlier_place  jsonb NOT NULL
  );

  CREATE TABLE line_floors (
    order_place  bigint NOT NULL,
    noted_at     timestamptz NOT NULL DEFAULT now(),
    endpoint_seq integer NOT NULL,
    order_key    bytea NOT NULL,
    PRIMARY KEY (endpoint_seq, order_key, order_place)
  );
  CREATE INDEX line_floors_by_age ON line_floors (noted_at);

  CREATE INDEX open_deliveries_blocked ON open_deliveries (endpoint_seq, order_place) WHERE state = 'blocked';

  ALTER TABLE source_positions
    ADD version bigint NOT NULL DEFAULT 0,
    DROP CONSTRAINT source_positions_pkey,
    ADD PRIMARY KEY (topic, partition, version);

  ALTER TABLE statistics
    ADD part bigint NOT NULL DEFAULT 0,
    DROP CONSTRAINT statistics_pkey,
    ADD PRIMARY KEY (scope, step, at, part);

  -- With room on its page, a renewed lease needs no new index entry.
  ALTER TABLE leases SET (fillfactor = 10);
`;

export class KeepFloors1799000800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SCHEMA);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
