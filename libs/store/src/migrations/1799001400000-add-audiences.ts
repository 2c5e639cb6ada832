import type { MigrationInterface, QueryRunner } from 'typeorm';

const NEW_COLUMNS = 'ADD channels text[], ADD tags text[] COLLATE "C", ADD deliver_at timestamptz';
const COLUMNS = `seq, accepted_at, revision, published_at, erased_at, tenant, id, type, key, trace, body,
  channels, tags, deliver_at`;

// No column has a default, so no table is read.
const AUDIENCES = `
  ALTER TABLE recent_events ${NEW_COLUMNS};
  ALTER TABLE lasting_events ${NEW_COLUMNS};
  CREATE OR REPLACE VIEW events AS SELECT ${COLUMNS} FROM recent_events UNION ALL SELECT ${COLUMNS} FROM lasting_events;

  ALTER TABLE endpoints ADD channels text[];
  ALTER TABLE subscriptions ADD channels text[];
  ALTER TABLE rejected_records
    ADD tenants text[] COLLATE "C", ADD erased_for text[] COLLATE "C", ADD tags text[] COLLATE "C";
`;

export class AddAudiences1799001400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(AUDIENCES);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
