import type { EntityManager } from 'typeorm';
import { SCRIPT_FAILED, type BodyShape, type DeadLetter } from '#core';
import { CLAIM } from '../upkeep/claim.js';

export interface OwedDeadLetter {
  endpoint: number;
  event: number;
  /** Its payload is the stored body, which has yet to be given this shape's layout. */
  letter: DeadLetter;
  shape: BodyShape;
  /** Its last error, unless that is a script's, which may quote the event. */
  plainError: string | null;
}

const isoText = (time: string): string =>
  `to_char(${time} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

const plain = (error: string): string =>
  `CASE WHEN failure_code = 'transform.script' THEN $1 ELSE ${error} END`;

/** Tenants take turns among this many of the oldest letters. */
const LETTERS_IN_VIEW = 10_000;

/** Takes dead deliveries whose letter Kafka has not acknowledged. */
export function claimDeadLetters(db: EntityManager, limit: number): Promise<OwedDeadLetter[]> {
  return db.query(
    `WITH turns AS (
       SELECT event_seq, endpoint_seq,
         row_number() OVER (PARTITION BY tenant ORDER BY dead_letter_due_at, event_seq) AS turn
       FROM (
         SELECT event_seq, endpoint_seq, dead_letter_due_at FROM finished_deliveries
         WHERE dead_letter_due_at <= now() ORDER BY dead_letter_due_at LIMIT ${LETTERS_IN_VIEW}
       ) AS oldest JOIN endpoints ON seq = endpoint_seq
       ORDER BY turn, random() LIMIT ${limit}
     ), owing AS (
       SELECT turns.*, (SELECT octet_length(body) FROM events WHERE seq = event_seq) AS bytes
       FROM turns, LATERAL (
         SELECT FROM finished_deliveries
         WHERE event_seq = turns.event_seq AND endpoint_seq = turns.endpoint_seq AND (dead_letter_due_at <= now()) IS TRUE
         FOR UPDATE SKIP LOCKED
       ) AS locked
     ), sized AS (
       SELECT *, sum(bytes) OVER (ORDER BY turn, random() ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM owing
     ), dead AS (
       UPDATE finished_deliveries SET dead_letter_due_at = now() + ${CLAIM.interval}
       WHERE (event_seq, endpoint_seq) IN (SELECT event_seq, endpoint_seq FROM sized WHERE bytes_before < ${CLAIM.bytes})
       RETURNING *
     )
     SELECT dead.endpoint_seq AS endpoint, dead.event_seq AS event, body_shape AS shape, ${plain('last_error')} AS "plainError", json_build_object(
       'tenant', endpoints.tenant,
       'webhook_id', endpoints.id,
       'url', endpoints.url,
       'event_id', events.id,
       'event_type', events.type,
       'serial', dead.serial,
       'reason', dead.dead_reason,
       'last_error', dead.last_error,
       'dead_lettered_at', ${isoText('dead.finished_at')},
       'attempts', (
         SELECT coalesce(json_agg(json_build_object(
           'attempted_at', ${isoText('attempted_at')},
           'url', url,
           'response_status', response_status,
           'duration_ms', duration_ms,
           'error', ${plain('error')}
         ) ORDER BY attempted_at), '[]')
         FROM attempts WHERE event_seq = dead.event_seq AND endpoint_seq = dead.endpoint_seq
       ),
       'payload', events.body
     ) AS letter
     FROM dead
     JOIN endpoints ON endpoints.seq = dead.endpoint_seq
     JOIN LATERAL (SELECT * FROM events WHERE seq = dead.event_seq LIMIT 1) AS events ON true
     ORDER BY dead.finished_at, dead.event_seq`,
    [SCRIPT_FAILED],
  );
}

/** Gives those that no other process has marked. The serial keeps this from cancelling the letter of a later death. */
export async function markDeadLettersWritten(
  db: EntityManager,
  written: OwedDeadLetter[],
): Promise<OwedDeadLetter[]> {
  const rows = written.map(({ endpoint, event, letter }, position) => ({
    endpoint,
    event,
    serial: letter.serial,
    position,
  }));
  const [marked] = await db.query<[{ position: number }[]]>(
    `UPDATE finished_deliveries SET dead_letter_due_at = NULL, former_letter_due_at = NULL
     FROM json_to_recordset($1) AS written (endpoint int, event bigint, serial int, position int)
     WHERE event_seq = written.event AND endpoint_seq = written.endpoint AND finished_deliveries.serial = written.serial
       AND isfinite(coalesce(dead_letter_due_at, former_letter_due_at))
     RETURNING position`,
    [JSON.stringify(rows)],
  );
  const positions = new Set(marked.map(({ position }) => position));
  return written.filter((_, position) => positions.has(position));
}
