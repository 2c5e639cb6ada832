import pg from 'pg';
import { buildBody } from '#core';
import type { Cohort } from '../load/cohort.js';
import { EVENT_TYPE, MARKER, eventMaker } from '../load/events.js';
import type { Range } from '../load/ledger.js';
import { PRESENT_LAYOUT, addPastPartitions, clockPartOfSeq } from './history.js';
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

/** Writes events with one delivery and one attempt each. Their seqs follow the last, so publish nothing afterwards. */
export async function seedRows(
  rig: Rig,
  cohort: Cohort,
  { range, at, retry, isDead }: Seed,
): Promise<SeededRows> {
  const createdAt = new Date(at).toISOString();
  const time = `'${createdAt}'::timestamptz`;
  const firstSeq = await rig.number(`SELECT greatest(max(seq) + 1, ${clockPartOfSeq(time)}) FROM events`);
  const { rows } = await rig.db.query<{ seq: number }>('SELECT seq FROM endpoints WHERE id = ANY($1)', [
    cohort.endpointIds,
  ]);
  const endpoints = rows.map(({ seq }) => seq);
  const data = Buffer.from(JSON.stringify(eventMaker(cohort.plan)(0).data));
  const body = buildBody({ id: 'seeded', type: EVENT_TYPE, apiVersion: undefined, createdAt, data });
  const status = retry ? 'retrying' : isDead ? 'dead' : 'delivered';
  const dueAt = retry
    ? `to_timestamp((${retry.firstDue} + floor(i * ${retry.everyMs}::float8)) / 1000)`
    : 'NULL::timestamptz';
  const series = `
    generate_series(0, ${range.to - range.from - 1}) AS i
    JOIN endpoints ON seq = ('{${endpoints.join()}}'::int[])[1 + i % ${endpoints.length}]`;
  // The ids are in no order, as a publisher's UUIDs would be.
  const inserts = PRESENT_LAYOUT.inserts({
    events: `
      SELECT ${firstSeq}::bigint + i AS seq, ${time} AS at, tenant, 'evt_' || left(md5((${firstSeq}::bigint + i)::text), 26) AS id,
        '${EVENT_TYPE}' AS type, replace(${pg.escapeLiteral(body.toString())}, '${MARKER}0', '${MARKER}' || ${range.from} + i) AS body
      FROM ${series}`,
    deliveries: `
      SELECT ${firstSeq}::bigint + i AS event_seq, seq AS endpoint_seq, '${status}' AS status,
        ${status === 'delivered' ? 200 : 503} AS response_status, NULL AS last_error, ${isDead ? `'exhausted'` : 'NULL'} AS dead_reason,
        ${time} AS finished_at, ${dueAt} AS due_at, ${retry?.stepsUsed ?? 0} AS steps_used, ${body.length} AS bytes,
        ${time} AS attempted_at, 1 AS duration_ms, url
      FROM ${series}`,
  });
  await addPastPartitions(rig.db, at, rig.settings.retentionMs);
  // One query is one transaction, so the service sees all of the rows or none.
  await rig.db.query(inserts.join(';'));
  return { firstSeq, endpoints, bytes: body.length };
}
