import type { MigrationInterface, QueryRunner } from 'typeorm';

// A discarded delivery keeps what it needs to become the same dead letter again. No row is rewritten.
const DISCARDS = `
  ALTER TABLE finished_deliveries
    ADD cancel_reason        text,
    ADD discarded_by         text,
    ADD former_dead_reason   text,
    ADD former_finished_at   timestamptz,
    ADD former_letter_due_at timestamptz;

  CREATE OR REPLACE VIEW deliveries AS
    SELECT event_seq, endpoint_seq, serial, status, due_at, steps_used, response_status, last_error, failure_code, failure_details, body_shape,
      NULL::timestamptz AS finished_at, NULL::text AS dead_reason, NULL::timestamptz AS dead_letter_due_at, NULL::text AS cancel_reason
    FROM open_deliveries
    UNION ALL
    SELECT event_seq, endpoint_seq, serial, status, NULL::timestamptz, NULL::integer, response_status, last_error, failure_code, failure_details,
      body_shape, finished_at, dead_reason, dead_letter_due_at, cancel_reason
    FROM finished_deliveries
    UNION ALL
    SELECT event_seq, endpoint_seq, 1, 'delivered'::text, NULL::timestamptz, NULL::integer, response_status, NULL::text,
      NULL::text, NULL::json, body_shape, attempted_at + duration_ms * interval '1 millisecond', NULL::text, NULL::timestamptz, NULL::text
    FROM first_successes;

  ALTER TABLE jobs ADD counts jsonb;
`;

export class UndoDiscards1799001200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(DISCARDS);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
