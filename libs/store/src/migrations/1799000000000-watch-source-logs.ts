import type { MigrationInterface, QueryRunner } from 'typeorm';

const SOURCES = `
  ALTER TABLE sources ADD history_before timestamptz;

  ALTER TABLE source_positions
    ADD last_checksum bigint,
    ADD last_epoch    integer,
    ADD log_id        text,
    ADD history_end   bigint;

  -- Nothing has been read since these were attached.
  UPDATE source_positions SET history_end = next_offset WHERE last_timestamp IS NULL;

  CREATE TABLE source_gaps (
    seq             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    notice_id       uuid NOT NULL DEFAULT gen_random_uuid(),
    topic           text NOT NULL,
    partition       integer NOT NULL,
    cause           text NOT NULL CHECK (cause IN ('deleted', 'truncated', 'recreated')),
    first_offset    bigint NOT NULL,
    last_offset     bigint,
    found_at        timestamptz NOT NULL DEFAULT now(),
    is_announced    boolean NOT NULL DEFAULT false,
    acknowledged_at timestamptz
  );

  CREATE INDEX source_gaps_to_announce ON source_gaps (seq) WHERE NOT is_announced;
`;

// The id of a database that has been used comes from the time of its first start, so that a backup from before
// this migration gets the same one.
const INSTALLATION = `
  CREATE TABLE installation (
    id              uuid PRIMARY KEY,
    predates_claims boolean NOT NULL
  );

  INSERT INTO installation
  SELECT coalesce(md5(extract(epoch FROM min(since))::text)::uuid, gen_random_uuid()), count(*) > 0 FROM sender_traits;
`;

export class WatchSourceLogs1799000000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SOURCES);
    await runner.query(INSTALLATION);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
