// Writes seeded history where Hookline would have left it, in the present tables or in those of the first release.
import type pg from 'pg';
import { HOUR, MINUTE, SECOND } from '#core';

/** Queries, which are run several times. A delivery that is not pending has had one attempt. */
export interface History {
  /** Gives `seq`, `at`, `tenant`, `id`, `type` and `body`. */
  events: string;
  /** Whether `events` gives `key` and `tags` too. The first release had no tags. */
  hasSubjects?: true;
  /**
   * Gives `event_seq`, `endpoint_seq`, `status`, `response_status`, `last_error`, `dead_reason`, `finished_at`,
   * `due_at`, `steps_used`, `bytes`, `attempted_at`, `duration_ms` and `url`.
   */
  deliveries: string;
}

export interface Layout {
  /** The tables that are quicker to fill without their indexes. */
  largeTables: string[];
  /** They may run in any order. */
  inserts: (history: History) => string[];
}

const SEQ_EPOCH_MS = Date.parse('2026-01-01Z');
const SEQS_PER_SECOND = 2 ** 20;
const PARTITIONS_PER_RETENTION = 16;

/** SQL for the part of an event's seq that follows the clock. */
export function clockPartOfSeq(time: string): string {
  return `(floor(extract(epoch FROM ${time}) - ${SEQ_EPOCH_MS / SECOND})::bigint * ${SEQS_PER_SECOND})`;
}

const inPartition = (seq: string): string =>
  `(SELECT coalesce(range_agg(int8range(first_seq, end_seq)), '{}') FROM partitions) @> ${seq}`;

const IS_OPEN = `status IN ('pending', 'retrying')`;
const IS_FIRST_SUCCESS = `(status = 'delivered' AND ${inPartition('event_seq')})`;
const SERIAL = `(status <> 'pending')::int`;

function insertEvents(table: string, { events, hasSubjects }: History, condition = 'true'): string {
  const subjects = table === 'events' ? ', key' : ', key, tags';
  const columns = `tenant, id, type, body${hasSubjects ? subjects : ''}`;
  return `
    INSERT INTO ${table} (seq, accepted_at, revision, ${columns})
    SELECT seq, at, 0, ${columns} FROM (${events}) AS event WHERE ${condition}`;
}

const insertAttempts = (table: string, { deliveries }: History, condition = 'true'): string => `
  INSERT INTO ${table} (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, failure, error)
  SELECT event_seq, endpoint_seq, attempted_at, duration_ms, response_status, false, url,
    CASE WHEN response_status IS NULL THEN 'timeout' END, last_error
  FROM (${deliveries}) AS delivery WHERE status <> 'pending' AND ${condition}`;

export const PRESENT_LAYOUT: Layout = {
  largeTables: ['recent_events', 'event_ids', 'first_successes'],
  inserts: (history) => [
    insertEvents('recent_events', history, inPartition('seq')),
    insertEvents('lasting_events', history, `NOT ${inPartition('seq')}`),
    `INSERT INTO event_ids (seq, id, tenant) SELECT seq, id, tenant FROM (${history.events}) AS event`,
    `INSERT INTO first_successes (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url)
     SELECT event_seq, endpoint_seq, attempted_at, duration_ms, response_status, false, url
     FROM (${history.deliveries}) AS delivery WHERE ${IS_FIRST_SUCCESS}`,
    `INSERT INTO open_deliveries (event_seq, endpoint_seq, serial, status, response_status, last_error, due_at, steps_used, bytes, state)
     SELECT event_seq, endpoint_seq, ${SERIAL}, status, response_status, last_error, due_at, steps_used, bytes,
       CASE status WHEN 'pending' THEN 'parked' ELSE 'ticketed' END::waiting_state
     FROM (${history.deliveries}) AS delivery WHERE ${IS_OPEN}`,
    `INSERT INTO finished_deliveries (event_seq, endpoint_seq, serial, status, response_status, last_error, dead_reason, finished_at)
     SELECT event_seq, endpoint_seq, ${SERIAL}, status, response_status, last_error, dead_reason, finished_at
     FROM (${history.deliveries}) AS delivery WHERE NOT ${IS_OPEN} AND NOT ${IS_FIRST_SUCCESS}`,
    insertAttempts('separate_attempts', history, `NOT ${IS_FIRST_SUCCESS}`),
  ],
};

export const RELEASED_LAYOUT: Layout = {
  largeTables: ['events', 'deliveries', 'attempts'],
  inserts: (history) => [
    insertEvents('events', history),
    `INSERT INTO deliveries (
       event_seq, endpoint_seq, serial, status, response_status, last_error, dead_reason, finished_at, due_at, steps_used, parked
     )
     SELECT event_seq, endpoint_seq, ${SERIAL}, status, response_status, last_error, dead_reason, finished_at, due_at, steps_used,
       status = 'pending'
     FROM (${history.deliveries}) AS delivery`,
    insertAttempts('attempts', history),
  ],
};

/** Makes the partitions that the `retry` role would have made since a time. Under a short retention there are none. */
export async function addPastPartitions(db: pg.Pool, since: number, retentionMs: number): Promise<void> {
  const widthMs = retentionMs / PARTITIONS_PER_RETENTION;
  if (widthMs < MINUTE) return;
  const width = Math.round(widthMs / SECOND) * SEQS_PER_SECOND;
  const timeOf = (seq: number): number => SEQ_EPOCH_MS + (seq / SEQS_PER_SECOND) * SECOND;
  const { rows } = await db.query<{ oldest: number }>(
    `SELECT coalesce(min(first_seq), ${clockPartOfSeq('now()')})::float8 AS oldest FROM partitions`,
  );
  for (let end = rows[0]?.oldest ?? 0; timeOf(end) > since; end -= width) {
    const first = end - width;
    for (const table of ['recent_events', 'first_successes']) {
      await db.query(`
        CREATE TABLE ${table}_${first} (LIKE ${table} INCLUDING ALL);
        ALTER TABLE ${table} ATTACH PARTITION ${table}_${first} FOR VALUES FROM (${first}) TO (${end})`);
    }
    const closesAt = new Date(timeOf(end) + Math.min(widthMs, HOUR));
    await db.query('INSERT INTO partitions (first_seq, end_seq, closes_at) VALUES ($1, $2, $3)', [
      first,
      end,
      closesAt,
    ]);
  }
}
