import type { MigrationInterface, QueryRunner } from 'typeorm';

// The released tables keep their rows under new names, and only open deliveries are copied. So this takes no
// longer for a long history than for a short one. docs/architecture.md describes the tables.

// The indexes' conditions always hold. They keep a plan made for an empty partition from looking up a seq in them.
const EVENTS = `
  ALTER TABLE events RENAME TO lasting_events;

  CREATE TABLE recent_events (
    seq          bigint PRIMARY KEY,
    accepted_at  timestamptz NOT NULL DEFAULT now(),
    revision     bigint,
    published_at timestamptz,
    erased_at    timestamptz,
    tenant       text COLLATE "C" NOT NULL,
    id           text COLLATE "C" NOT NULL,
    type         text COLLATE "C" NOT NULL,
    key          bytea,
    trace        text,
    body         text COMPRESSION lz4 NOT NULL
  ) PARTITION BY RANGE (seq);

  CREATE INDEX recent_events_by_tenant ON recent_events (tenant, seq) WHERE tenant IS NOT NULL;
  CREATE INDEX recent_events_by_type ON recent_events (type, seq) WHERE type IS NOT NULL;

  CREATE TABLE event_ids (
    seq    bigint NOT NULL,
    id     text COLLATE "C",
    tenant text COLLATE "C",
    PRIMARY KEY (id, tenant)
  );

  CREATE TABLE partitions (
    first_seq  bigint PRIMARY KEY,
    end_seq    bigint NOT NULL,
    closes_at  timestamptz NOT NULL,
    cleared_to bigint NOT NULL DEFAULT 0
  );

  CREATE VIEW events AS
    SELECT seq, accepted_at, revision, published_at, erased_at, tenant, id, type, key, trace, body FROM recent_events
    UNION ALL
    SELECT seq, accepted_at, revision, published_at, erased_at, tenant, id, type, key, trace, body FROM lasting_events;
`;

// due_at is kept from being null by a check, and not by NOT NULL, so that the condition of open_deliveries_by_due_time
// stays a condition. It keeps the planner from taking that index for a lookup by key while the table is empty.
const OPEN_DELIVERIES = `
  ALTER TABLE deliveries RENAME TO finished_deliveries;

  CREATE TYPE waiting_state AS ENUM ('ticketed', 'parked', 'deferred', 'blocked');

  CREATE TABLE open_deliveries (
    event_seq       bigint NOT NULL,
    due_at          timestamptz,
    endpoint_seq    integer NOT NULL,
    serial          integer NOT NULL DEFAULT 0,
    steps_used      integer NOT NULL DEFAULT 0,
    bytes           integer NOT NULL,
    state           waiting_state NOT NULL,
    parked          boolean GENERATED ALWAYS AS (state <> 'ticketed') STORED,
    status          text NOT NULL DEFAULT 'pending',
    response_status smallint,
    last_error      text,
    failure_code    text,
    failure_details json,
    body_shape      text,
    order_key       bytea,
    order_place     bigint,
    PRIMARY KEY (event_seq, endpoint_seq),
    CONSTRAINT is_open CHECK (status IN ('pending', 'retrying') AND due_at IS NOT NULL),
    CONSTRAINT only_blocked_is_never_due CHECK ((state = 'blocked') = (due_at = 'infinity')),
    CONSTRAINT blocked_is_in_line CHECK (
      (order_key IS NULL) = (order_place IS NULL) AND (state <> 'blocked' OR order_key IS NOT NULL)
    )
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_limit = 2000);

  WITH moved AS (DELETE FROM finished_deliveries WHERE due_at IS NOT NULL RETURNING *)
  INSERT INTO open_deliveries (
    event_seq, endpoint_seq, serial, steps_used, due_at, bytes, state, status, response_status, last_error, failure_code, failure_details,
    body_shape, order_key, order_place
  )
  SELECT event_seq, endpoint_seq, serial, steps_used, due_at,
    coalesce((SELECT octet_length(body) FROM lasting_events WHERE seq = event_seq), 0),
    CASE
      WHEN due_at = 'infinity' THEN 'blocked' WHEN NOT parked THEN 'ticketed' WHEN deferred THEN 'deferred' ELSE 'parked'
    END::waiting_state,
    status, response_status, last_error, failure_code, failure_details, body_shape, CASE WHEN order_place IS NOT NULL THEN order_key END, order_place
  FROM moved;

  CREATE INDEX open_deliveries_by_endpoint ON open_deliveries (endpoint_seq, event_seq);
  CREATE INDEX open_deliveries_by_due_time ON open_deliveries (parked, endpoint_seq, due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX open_deliveries_parked_by_step ON open_deliveries (endpoint_seq, steps_used, due_at) WHERE parked;
  CREATE INDEX open_deliveries_in_line ON open_deliveries (endpoint_seq, order_key, order_place) WHERE order_place IS NOT NULL;
  CREATE INDEX open_deliveries_by_status ON open_deliveries (status, event_seq, endpoint_seq) WHERE status = 'retrying';
  CREATE INDEX open_deliveries_by_endpoint_and_status ON open_deliveries (endpoint_seq, status, event_seq)
    WHERE status = 'retrying';
  CREATE INDEX open_deliveries_retrying_by_step ON open_deliveries (steps_used, event_seq, endpoint_seq)
    WHERE status = 'retrying' AND steps_used >= 0;
  CREATE INDEX open_deliveries_by_response ON open_deliveries (response_status, event_seq, endpoint_seq)
    WHERE response_status >= 300;
  CREATE INDEX open_deliveries_by_endpoint_and_response ON open_deliveries (endpoint_seq, response_status, event_seq)
    WHERE response_status >= 300;
`;

// The checks are not validated, which would read the whole history. They hold for every row that is written.
const FINISHED_DELIVERIES = `
  ALTER TABLE finished_deliveries
    DROP due_at, DROP parked, DROP deferred, DROP steps_used, DROP order_key, DROP order_place,
    ALTER status DROP DEFAULT,
    ADD CONSTRAINT is_finished CHECK (status IN ('delivered', 'dead', 'cancelled') AND finished_at IS NOT NULL) NOT VALID,
    ADD CONSTRAINT only_dead_has_reason CHECK ((status = 'dead') = (dead_reason IS NOT NULL)) NOT VALID,
    ADD CONSTRAINT only_dead_owes_letter CHECK (status = 'dead' OR dead_letter_due_at IS NULL) NOT VALID;

  ALTER TABLE attempts RENAME TO separate_attempts;

  CREATE TABLE first_successes (
    event_seq       bigint NOT NULL,
    attempted_at    timestamptz NOT NULL,
    endpoint_seq    integer NOT NULL,
    duration_ms     integer NOT NULL,
    response_status smallint CONSTRAINT is_success CHECK (response_status < 300),
    truncated       boolean NOT NULL,
    url             text NOT NULL,
    excerpt         bytea,
    body_shape      text,
    PRIMARY KEY (event_seq, endpoint_seq)
  ) PARTITION BY RANGE (event_seq);

  CREATE INDEX first_successes_by_endpoint ON first_successes (endpoint_seq, event_seq);

  CREATE VIEW deliveries AS
    SELECT event_seq, endpoint_seq, serial, status, due_at, steps_used, response_status, last_error, failure_code, failure_details, body_shape,
      NULL::timestamptz AS finished_at, NULL::text AS dead_reason, NULL::timestamptz AS dead_letter_due_at
    FROM open_deliveries
    UNION ALL
    SELECT event_seq, endpoint_seq, serial, status, NULL::timestamptz, NULL::integer, response_status, last_error, failure_code, failure_details,
      body_shape, finished_at, dead_reason, dead_letter_due_at
    FROM finished_deliveries
    UNION ALL
    SELECT event_seq, endpoint_seq, 1, 'delivered'::text, NULL::timestamptz, NULL::integer, response_status, NULL::text,
      NULL::text, NULL::json, body_shape, attempted_at + duration_ms * interval '1 millisecond', NULL::text, NULL::timestamptz
    FROM first_successes;

  CREATE VIEW attempts AS
    SELECT event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, excerpt, failure, error, failure_code, failure_details,
      exchange
    FROM separate_attempts
    UNION ALL
    SELECT event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, excerpt, NULL::text,
      NULL::text, NULL::text, NULL::json, NULL::json
    FROM first_successes;
`;

export class SplitAndPartition1799000500000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const part of [EVENTS, OPEN_DELIVERIES, FINISHED_DELIVERIES]) await runner.query(part);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
