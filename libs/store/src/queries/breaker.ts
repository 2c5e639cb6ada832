import type { EntityManager } from 'typeorm';
import type { Exemption, Ticket } from '#core';
import type { ParkedPull } from './parking.js';
import { TICKET_COLUMNS } from './ticket-columns.js';

export interface ExemptPull extends ParkedPull {
  breakerOpenedAt: Date;
  wantsProbe: boolean;
}

// What is not due may be sent early, unless it is blocked or waiting out a Retry-After.
const MAY_GO_NOW = `(due_at <= $2 OR (isfinite(due_at) AND NOT deferred))`;

// A delivery's time runs out when the rest of its schedule has passed since it began to wait for the breaker.
// The conditions are written so that only the index by step fits them, whatever the statistics say.
const OUT_OF_TIME = `
  SELECT expired.* FROM (
    SELECT place::int - 1 AS steps, $2::timestamptz - ms * interval '1 millisecond' AS cutoff,
      -- The schedule may have been shortened.
      CASE WHEN place = cardinality($3::float8[]) THEN 1000000 ELSE place::int - 1 END AS most_steps
    FROM unnest($3::float8[]) WITH ORDINALITY AS remaining (ms, place)
  ) AS step, LATERAL (
    SELECT * FROM deliveries
    WHERE parked AND endpoint_seq = pull.endpoint AND (steps_used, due_at) >= (steps, '-infinity')
      AND (steps_used, due_at) <= (most_steps, cutoff) AND (due_at <= cutoff) IS TRUE AND event_seq <> ALL (pull.held)
    ORDER BY steps_used, due_at LIMIT pull.limit
  ) AS expired
  WHERE pull."breakerOpenedAt" <= cutoff
  LIMIT pull.limit`;

// One that has never failed if there is one, so that a few events which always fail cannot keep the breaker open.
const PROBE = `
  SELECT * FROM (
    (SELECT * FROM deliveries WHERE parked AND endpoint_seq = pull.endpoint AND (steps_used, due_at) <= (0, $2)
     ORDER BY steps_used DESC, due_at DESC LIMIT 32)
    UNION ALL
    (SELECT * FROM deliveries WHERE parked AND endpoint_seq = pull.endpoint AND due_at < 'infinity' ORDER BY due_at LIMIT 32)
    UNION ALL
    (SELECT * FROM deliveries WHERE NOT parked AND endpoint_seq = pull.endpoint AND due_at > $2 ORDER BY due_at LIMIT 32)
  ) AS waiting
  WHERE pull."wantsProbe" AND ${MAY_GO_NOW} AND event_seq <> ALL (pull.held)
  ORDER BY status = 'retrying', random() LIMIT 1`;

/** What may be sent to endpoints whose breakers are open. `remainingMs` is the retry policy's. */
export function pullExempt(
  db: EntityManager,
  pulls: ExemptPull[],
  remainingMs: number[],
): Promise<(Ticket & { exemption: Exemption })[]> {
  return db.query(
    `SELECT ${TICKET_COLUMNS}, exemption
     FROM json_to_recordset($1)
       AS pull (endpoint int, "limit" int, held bigint[], "breakerOpenedAt" timestamptz, "wantsProbe" boolean),
     LATERAL (
       SELECT *, 'last attempt' AS exemption FROM (${OUT_OF_TIME}) AS last
       UNION ALL
       SELECT *, 'probe' FROM (${PROBE}) AS probe
     ) AS found
     ORDER BY exemption`,
    [JSON.stringify(pulls), new Date(), remainingMs],
  );
}

const RETRIES_PER_STATEMENT = 10_000;

// Due as of the event's time, so that they go first and in order. A wait that is cut short is given back, or an
// endpoint that keeps going up and down would use up a schedule of days in minutes.
const RELEASE = `
  UPDATE deliveries SET
    parked = true,
    steps_used = steps_used - (due_at > $2 AND steps_used > 0)::int,
    due_at = least($2, (SELECT accepted_at FROM events WHERE seq = deliveries.event_seq))
  WHERE endpoint_seq = $1 AND event_seq = ANY (ARRAY(SELECT event_seq FROM batch)) AND ${MAY_GO_NOW} IS TRUE`;

const RELEASE_FROM_TIERS = `
  WITH batch AS (
    SELECT event_seq FROM deliveries WHERE NOT parked AND endpoint_seq = $1 AND due_at > $2
    ORDER BY due_at LIMIT ${RETRIES_PER_STATEMENT}
  )
  ${RELEASE}`;

// A released row moves behind the cursor, so none is looked at twice.
const RELEASE_PARKED = `
  WITH batch AS (
    SELECT event_seq, steps_used, due_at FROM deliveries
    WHERE parked AND endpoint_seq = $1 AND (steps_used, due_at) > ($3, $4)
    ORDER BY steps_used, due_at FETCH FIRST ${RETRIES_PER_STATEMENT} ROWS WITH TIES
  ), released AS (${RELEASE})
  SELECT steps_used AS steps, due_at::text AS due FROM batch ORDER BY steps_used DESC, due_at DESC LIMIT 1`;

/** Makes all of an endpoint's retries due, in bounded statements. */
export async function releaseRetries(db: EntityManager, endpoint: number): Promise<void> {
  const now = new Date();
  let cursor: { steps: number; due: string } | undefined = { steps: 0, due: 'infinity' };
  while (cursor) {
    [cursor] = await db.query<{ steps: number; due: string }[]>(RELEASE_PARKED, [
      endpoint,
      now,
      cursor.steps,
      cursor.due,
    ]);
  }
  let released;
  do [, released] = await db.query<[unknown, number]>(RELEASE_FROM_TIERS, [endpoint, now]);
  while (released > 0);
}
