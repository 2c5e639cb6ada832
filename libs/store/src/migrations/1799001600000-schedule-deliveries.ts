import type { MigrationInterface, QueryRunner } from 'typeorm';

// A new value of a type cannot be used in the transaction that adds it, so the checks compare text and the indexes go by
// `scheduled_for`. The checks are not validated, since no row is scheduled yet.
const SQL = `
  ALTER TYPE waiting_state ADD VALUE 'scheduled';

  ALTER TABLE open_deliveries
    ADD scheduled_for timestamptz,
    DROP CONSTRAINT only_blocked_is_never_due,
    ADD CONSTRAINT is_never_due CHECK ((state = 'blocked' OR scheduled_for IS NOT NULL) = (due_at = 'infinity')) NOT VALID,
    ADD CONSTRAINT scheduled_has_time_and_no_line CHECK (
      CASE WHEN state::text = 'scheduled' THEN scheduled_for IS NOT NULL AND order_key IS NULL ELSE scheduled_for IS NULL END
    ) NOT VALID;

  CREATE INDEX open_deliveries_scheduled ON open_deliveries (scheduled_for) INCLUDE (endpoint_seq)
    WHERE scheduled_for IS NOT NULL;
  CREATE INDEX open_deliveries_scheduled_by_endpoint ON open_deliveries (endpoint_seq, scheduled_for, event_seq)
    WHERE scheduled_for IS NOT NULL;

  ALTER TABLE scan_floors ADD scheduled_for timestamptz;

  ALTER TABLE recent_events ADD cancelled_at timestamptz;
  ALTER TABLE lasting_events ADD cancelled_at timestamptz;

  CREATE OR REPLACE VIEW events AS
    SELECT seq, accepted_at, revision, published_at, erased_at, tenant, id, type, key, trace, body, channels, tags, deliver_at, cancelled_at
    FROM recent_events
    UNION ALL
    SELECT seq, accepted_at, revision, published_at, erased_at, tenant, id, type, key, trace, body, channels, tags, deliver_at, cancelled_at
    FROM lasting_events;
`;

export class ScheduleDeliveries1799001600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
