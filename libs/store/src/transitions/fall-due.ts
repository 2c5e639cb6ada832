// The only way from `scheduled` to being sent. Everything else that sends goes by `due_at`, which is never until then.
import type { EntityManager } from 'typeorm';
import { groupBy } from '#core';
import { Routine } from '../sql/routine.js';
import { SCHEDULE_FLOOR } from '../upkeep/floors.js';
import { WAITING_COLUMNS, waitingValues } from './open-deliveries.js';
import { LINE_COLUMNS, inOrder, releaseNext, type Line } from './ordering.js';

interface DueEndpoint {
  endpoint: number;
  tenant: string;
  ordered: boolean;
  /** How many of its deliveries are due. Null if that was not counted, since more are due than one step takes. */
  due: number | null;
}

const IS_DUE = `scheduled_for BETWEEN ${SCHEDULE_FLOOR} AND $1`;

const nextWithSchedule = (after: string): string => `(
  SELECT endpoint_seq FROM open_deliveries WHERE endpoint_seq > ${after} AND scheduled_for IS NOT NULL
  ORDER BY endpoint_seq, scheduled_for LIMIT 1
)`;

// While nothing is due, this is one look at an index. When more is due than a step takes, the earliest may all be one
// tenant's, so then it hops from each endpoint that has a schedule to the next.
const FIND_DUE = new Routine<DueEndpoint>({
  name: 'find_fallen_due',
  takes: ['timestamptz', 'int'],
  gives: 'endpoint int, tenant text, ordered boolean, due int',
  inIndexOrder: true,
  sql: `
  WITH RECURSIVE earliest AS MATERIALIZED (
    SELECT endpoint_seq FROM open_deliveries WHERE ${IS_DUE} ORDER BY scheduled_for LIMIT $2 + 1
  ), hop (endpoint) AS (
    SELECT ${nextWithSchedule('0')} UNION ALL SELECT ${nextWithSchedule('hop.endpoint')} FROM hop WHERE endpoint IS NOT NULL
  ), found (endpoint, due) AS (
    SELECT endpoint_seq, count(*)::int FROM earliest WHERE (SELECT count(*) FROM earliest) <= $2 GROUP BY endpoint_seq
    UNION ALL
    SELECT endpoint, NULL FROM hop WHERE (SELECT count(*) FROM earliest) > $2 AND (
      SELECT true FROM open_deliveries WHERE endpoint_seq = ANY (ARRAY[hop.endpoint]) AND ${IS_DUE}
      ORDER BY endpoint_seq, scheduled_for LIMIT 1
    )
  )
  SELECT endpoint, tenant::text, ordered, due
  FROM found, LATERAL (SELECT tenant, ordered FROM endpoints WHERE seq = found.endpoint LIMIT 1) AS owner`,
});

// Each is due from now, and not from its scheduled time, which could be below the floor. It is parked, so that a crash
// loses no ticket, and a million at once put nothing in front of another tenant's on the shared topic.
const FALL_DUE = new Routine<Line>({
  name: 'fall_due',
  takes: ['timestamptz', 'json'],
  gives: 'endpoint int, key text',
  inIndexOrder: true,
  sql: `
  WITH taken AS MATERIALIZED (
    SELECT address, CASE WHEN ordered THEN (SELECT sha256(nullif(key, '')) FROM events WHERE seq = event_seq LIMIT 1) END AS key
    FROM json_to_recordset($2) AS share (endpoint int, ordered boolean, most int), LATERAL (
      SELECT ctid AS address, event_seq FROM open_deliveries WHERE endpoint_seq = ANY (ARRAY[share.endpoint]) AND ${IS_DUE}
      ORDER BY endpoint_seq, scheduled_for, event_seq LIMIT most FOR UPDATE SKIP LOCKED
    ) AS due
  ), fallen AS MATERIALIZED (
    SELECT *, CASE WHEN key IS NOT NULL THEN nextval('acceptance_order') END AS place, NULL::timestamptz AS deliver_at FROM taken
  )
  UPDATE open_deliveries SET (${WAITING_COLUMNS}) = (${waitingValues('parked', '$1')})
  FROM fallen WHERE ctid = address
  RETURNING ${LINE_COLUMNS}`,
});

/** Each tenant gets an equal part of `limit`, and at least one. Where a part cannot reach every endpoint, chance picks. */
function sharesOf(endpoints: DueEndpoint[], limit: number): (DueEndpoint & { most: number })[] {
  const tenants = [...groupBy(endpoints, ({ tenant }) => tenant).values()];
  const part = Math.ceil(limit / tenants.length);
  return tenants.flatMap((own) => {
    const first = Math.floor(Math.random() * own.length);
    const served = [...own.slice(first), ...own.slice(0, first)].slice(0, own[0]?.due ? undefined : part);
    return served.map((endpoint) => ({ ...endpoint, most: endpoint.due ?? Math.ceil(part / served.length) }));
  });
}

/**
 * Lets about `limit` of the scheduled deliveries whose time has come be sent, and tells whether more are left. Those of
 * an ordered endpoint join their lines now, by their times and then in the order of their events.
 */
export async function releaseScheduled(
  db: EntityManager,
  { now, limit }: { now: number; limit: number },
): Promise<boolean> {
  const endpoints = await FIND_DUE.run(db, [new Date(now), limit]);
  if (endpoints.length === 0) return false;
  const shares = sharesOf(endpoints, limit);
  const ordered = shares.flatMap(({ endpoint, ordered }) => (ordered ? endpoint : []));
  const released = await inOrder(db, ordered, async (db) => {
    const lines = await FALL_DUE.run(db, [new Date(now), JSON.stringify(shares)]);
    await releaseNext(db, lines);
    return lines.length;
  });
  return released > 0 && endpoints.some(({ due }) => due === null);
}
