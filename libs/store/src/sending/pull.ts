// The work that a lane finds in Postgres, and not on its topic.
import type { EntityManager } from 'typeorm';
import type { Exemption, Ticket } from '#core';
import { Routine } from '../sql/routine.js';
import { TICKET_COLUMNS } from '../transitions/open-deliveries.js';
import { MAY_GO_NOW } from '../transitions/parking.js';
import { dueFloorOf, firstDueOfEach } from '../upkeep/floors.js';

const DUE_ENDPOINTS = new Routine<{ endpoints: number[] }>({
  name: 'due_endpoints',
  takes: ['boolean', 'timestamptz'],
  gives: 'endpoints json',
  inIndexOrder: true,
  sql: `SELECT json_agg(endpoint_seq) FROM ${firstDueOfEach('$1')} AS first WHERE due_at <= $2`,
});

/** The endpoints that have an open delivery due before `time`, either parked or not. */
export async function endpointsWithDueDeliveries(
  db: EntityManager,
  { parked, time }: { parked: boolean; time: number },
): Promise<number[]> {
  const [due] = await DUE_ENDPOINTS.run(db, [parked, new Date(time)]);
  return due?.endpoints ?? [];
}

export interface ParkedPull {
  endpoint: number;
  limit: number;
  /** Events that the lane holds already, or that a former owner has in flight. A row stays parked until its result is stored. */
  held: number[];
}

const FLOOR = dueFloorOf('pull.endpoint');

const PULL_PARKED = new Routine<Ticket>({
  name: 'pull_parked',
  takes: ['json', 'timestamptz'],
  gives: 'endpoint int, event bigint, serial int, bytes int',
  inIndexOrder: true,
  sql: `
  SELECT ${TICKET_COLUMNS}
  FROM json_to_recordset($1) AS pull (endpoint int, "limit" int, held bigint[]), LATERAL (
    SELECT * FROM open_deliveries
    WHERE parked AND endpoint_seq = pull.endpoint AND due_at BETWEEN ${FLOOR} AND $2
      AND state <> 'fetched' AND event_seq NOT IN (SELECT unnest(pull.held))
    ORDER BY due_at LIMIT pull.limit
  ) AS due`,
});

/** Tickets for each endpoint's due parked deliveries, oldest first. */
export function pullParked(db: EntityManager, pulls: ParkedPull[]): Promise<Ticket[]> {
  return PULL_PARKED.run(db, [JSON.stringify(pulls), new Date()]);
}

export interface ExemptPull extends ParkedPull {
  breakerOpenedAt: Date;
  wantsProbe: boolean;
  /** From the retry policy, for this endpoint's schedule. */
  remainingMs: number[];
}

// A delivery's time runs out when the rest of its schedule has passed since it began to wait for the breaker.
// The conditions are written so that only the index by step fits them, whatever the statistics say.
const OUT_OF_TIME = `
  SELECT expired.* FROM (
    SELECT place::int - 1 AS steps, $2::timestamptz - ms * interval '1 millisecond' AS cutoff,
      -- The schedule may have been shortened.
      CASE WHEN place = cardinality(pull."remainingMs") THEN 1000000 ELSE place::int - 1 END AS most_steps
    FROM unnest(pull."remainingMs") WITH ORDINALITY AS remaining (ms, place)
  ) AS step, LATERAL (
    SELECT * FROM open_deliveries
    WHERE parked AND endpoint_seq = pull.endpoint AND (steps_used, due_at) >= (steps, ${FLOOR})
      AND (steps_used, due_at) <= (most_steps, cutoff) AND (due_at <= cutoff) IS TRUE AND event_seq <> ALL (pull.held)
    ORDER BY steps_used, due_at LIMIT pull.limit
  ) AS expired
  WHERE pull."breakerOpenedAt" <= cutoff
  LIMIT pull.limit`;

// The probe is a delivery that has never failed, if there is one, so that a few events which always fail cannot keep the breaker open.
const PROBE = `
  SELECT * FROM (
    (SELECT * FROM open_deliveries WHERE parked AND endpoint_seq = pull.endpoint AND (steps_used, due_at) <= (0, $2)
     ORDER BY steps_used DESC, due_at DESC LIMIT 32)
    UNION ALL
    (SELECT * FROM open_deliveries WHERE parked AND endpoint_seq = pull.endpoint AND due_at >= ${FLOOR} AND due_at < 'infinity'
     ORDER BY due_at LIMIT 32)
    UNION ALL
    (SELECT * FROM open_deliveries WHERE NOT parked AND endpoint_seq = pull.endpoint AND due_at > $2 ORDER BY due_at LIMIT 32)
  ) AS waiting
  WHERE pull."wantsProbe" AND ${MAY_GO_NOW} AND event_seq <> ALL (pull.held)
  ORDER BY status = 'retrying', random() LIMIT 1`;

/** Tickets for the probes and last attempts of endpoints whose breakers are open. */
export function pullExempt(
  db: EntityManager,
  pulls: ExemptPull[],
): Promise<(Ticket & { exemption: Exemption })[]> {
  return db.query(
    `SELECT ${TICKET_COLUMNS}, exemption
     FROM json_to_recordset($1)
       AS pull (endpoint int, "limit" int, held bigint[], "breakerOpenedAt" timestamptz, "wantsProbe" boolean, "remainingMs" float8[]),
     LATERAL (
       SELECT *, 'last attempt' AS exemption FROM (${OUT_OF_TIME}) AS last
       UNION ALL
       SELECT *, 'probe' FROM (${PROBE}) AS probe
     ) AS found
     ORDER BY exemption`,
    [JSON.stringify(pulls), new Date()],
  );
}
