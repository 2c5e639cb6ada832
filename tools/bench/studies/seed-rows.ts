import { buildBody } from '#core';
import type { Cohort } from '../load/cohort.js';
import { EVENT_TYPE, MARKER, eventMaker } from '../load/events.js';
import type { Range } from '../load/ledger.js';
import type { Rig } from './rig.js';

export interface Seed {
  range: Range;
  /** When the events were accepted and attempted, in epoch milliseconds. */
  at: number;
  /** With one of these the attempts failed. With neither they succeeded. */
  retry?: { stepsUsed: number; firstDue: number; everyMs: number };
  isDead?: boolean;
}

/** What tickets for the rows need. */
export interface SeededRows {
  firstSeq: number;
  /** The endpoints' seqs. The rows are dealt out to them in turn. */
  endpoints: number[];
  bytes: number;
}

/** As after one attempt. */
export const SEEDED_SERIAL = 1;

// One statement, so that the service sees all of it or none.
const SEED = `
  WITH seed AS (
    SELECT $1::bigint + i AS seq, $2::int + i AS mark, ($4::int[])[1 + i % cardinality($4)] AS endpoint,
      $5::timestamptz AS at, to_timestamp(($6::float8 + floor(i * $7::float8)) / 1000) AS due,
      CASE WHEN $10 = 'delivered' THEN 200 ELSE 503 END AS response
    FROM generate_series(0, $3::int - 1) AS i
  ), events AS (
    INSERT INTO events (seq, accepted_at, tenant, id, type, body)
    SELECT seed.seq, at, tenant, 'seeded-' || seed.seq, '${EVENT_TYPE}', replace($9, '${MARKER}0', '${MARKER}' || mark)
    FROM seed JOIN endpoints ON endpoints.seq = endpoint
  ), attempts AS (
    INSERT INTO attempts (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url)
    SELECT seed.seq, endpoint, at, 1, response, false, url FROM seed JOIN endpoints ON endpoints.seq = endpoint
  )
  INSERT INTO deliveries (event_seq, endpoint_seq, serial, status, steps_used, response_status, due_at, finished_at, dead_reason)
  SELECT seq, endpoint, ${SEEDED_SERIAL}, $10, $8, response, due,
    CASE WHEN due IS NULL THEN at END, CASE WHEN $10 = 'dead' THEN 'exhausted' END
  FROM seed`;

/** Writes events with one delivery and one attempt each. Their seqs follow the last, so publish nothing afterwards. */
export async function seedRows(
  rig: Rig,
  cohort: Cohort,
  { range, at, retry, isDead }: Seed,
): Promise<SeededRows> {
  const firstSeq = await rig.number('SELECT coalesce(max(seq), 0) + 1 FROM events');
  const { rows } = await rig.db.query<{ seq: number }>('SELECT seq FROM endpoints WHERE id = ANY($1)', [
    cohort.endpointIds,
  ]);
  const endpoints = rows.map(({ seq }) => seq);
  const createdAt = new Date(at).toISOString();
  const data = Buffer.from(JSON.stringify(eventMaker(cohort.plan)(0).data));
  const body = buildBody({ id: 'seeded', type: EVENT_TYPE, apiVersion: undefined, createdAt, data });
  const finishedAs = isDead ? 'dead' : 'delivered';
  await rig.db.query(SEED, [
    firstSeq,
    range.from,
    range.to - range.from,
    endpoints,
    createdAt,
    retry?.firstDue,
    retry?.everyMs,
    retry?.stepsUsed ?? 0,
    body.toString(),
    retry ? 'retrying' : finishedAs,
  ]);
  return { firstSeq, endpoints, bytes: body.length };
}
