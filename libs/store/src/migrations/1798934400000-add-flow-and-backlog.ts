import type { MigrationInterface, QueryRunner } from 'typeorm';

// Each `>= 0` always holds. It keeps the planner from taking the index for queries that do not ask for it:
// looking peaks up by age made one sample of 10,000 endpoints take over 9 s instead of 0.3.
const SCHEMA = `
  CREATE INDEX deliveries_retrying_by_step ON deliveries (steps_used, event_seq, endpoint_seq)
    WHERE status = 'retrying' AND steps_used >= 0;

  CREATE TABLE recent_attempts (
    at        timestamptz NOT NULL DEFAULT now(),
    delivered integer NOT NULL,
    failed    integer NOT NULL
  );
  CREATE INDEX recent_attempts_by_time ON recent_attempts (at);

  CREATE TABLE backlog_peaks (
    scope   text COLLATE "C",
    step    text COLLATE "C",
    at      timestamptz,
    backlog integer NOT NULL,
    PRIMARY KEY (scope, step, at)
  ) WITH (fillfactor = 80);
  CREATE INDEX backlog_peaks_by_age ON backlog_peaks (step, at) WHERE backlog >= 0;

  CREATE TABLE backlog_sampling (
    last_at timestamptz PRIMARY KEY
  );
  INSERT INTO backlog_sampling VALUES ('epoch');
`;

export class AddFlowAndBacklog1798934400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SCHEMA);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
