/** For a migration. It can be run again, and by several processes at once. */
export const CREATE_OUTBOX_SQL = `
DO $outbox$ BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('hookline_outbox'));
  IF EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'hookline_outbox') THEN
    RETURN;
  END IF;

  CREATE TABLE hookline_outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event json NOT NULL, -- Not jsonb, which would change the bytes.
    bytes integer NOT NULL,
    published_at timestamptz NOT NULL DEFAULT now(),
    refusal text
  );
  CREATE INDEX hookline_outbox_waiting ON hookline_outbox (position) WHERE refusal IS NULL;

  -- A row takes its place in line as its transaction commits, so events leave in the order of their commits.
  -- Finding it by ctid reads no other row, which would make serializable transactions conflict.
  CREATE FUNCTION hookline_outbox_take_position() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
  BEGIN
    UPDATE hookline_outbox SET position = DEFAULT WHERE ctid = NEW.ctid;
    RETURN NULL;
  END $$;
  CREATE CONSTRAINT TRIGGER take_position AFTER INSERT ON hookline_outbox DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION hookline_outbox_take_position();

  CREATE TABLE hookline_outbox_lease (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    holder uuid NOT NULL,
    expires_at timestamptz NOT NULL
  );
END $outbox$;
`;

/** Drops any event that is still waiting too. */
export const DROP_OUTBOX_SQL = `
DROP TABLE IF EXISTS hookline_outbox, hookline_outbox_lease;
DROP FUNCTION IF EXISTS hookline_outbox_take_position;
`;
