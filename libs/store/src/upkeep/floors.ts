// While an old snapshot is held, as by pg_dump, Postgres keeps the index entries of every row that has gone since. A
// scan from the start of an endpoint's open deliveries would read them all, each time. So for that long each endpoint
// has a floor: a due time that none of its open deliveries is below, where scans start. Otherwise there are none.
//
// The newest row of `scan_floors` holds them: one floor for most endpoints, and an earlier one for each that is behind.
// Blocked deliveries have no due time, so their floor is a place. Scheduled ones share a floor of their own.
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { inIndexOrder } from '../search/index-order.js';
import { lockFloors } from '../sql/locks.js';
import { NEVER } from '../transitions/open-deliveries.js';

/** In transactions. A snapshot that is younger than this leaves too little behind to matter. */
const OLD_SNAPSHOT_AGE = 1000;
/** The floors stay this far behind the present, for the deliveries that are being stored. */
const MARGIN = { ms: 2 * SECOND, places: 2000 };

/** Walking back from the end of the index meets no row that has gone. */
const latest = (value: string): string => `(SELECT ${value} FROM scan_floors ORDER BY seq DESC LIMIT 1)`;

export const HAS_FLOORS = `${latest('true')} IS TRUE`;

// `|| '{}'` makes Postgres decompress a large value once, and not for each endpoint.
const floorOf = (column: string, type: string, endpoint: string, lowest: string): string =>
  `coalesce((${latest(`earlier_${column} || '{}'`)} ->> ${endpoint}::text)::${type}, ${latest(column)}, ${lowest})`;

/** SQL for a time that none of an endpoint's open deliveries is due before. */
export const dueFloorOf = (endpoint: string): string =>
  floorOf('due_at', 'timestamptz', endpoint, `'-infinity'`);

/** SQL for a time that no delivery is scheduled before. */
export const SCHEDULE_FLOOR = `coalesce(${latest('scheduled_for')}, '-infinity')`;

/** SQL for the time of the delivery that is scheduled first. */
export const firstScheduled = (from = SCHEDULE_FLOOR): string =>
  `(SELECT scheduled_for FROM open_deliveries WHERE scheduled_for >= ${from} ORDER BY scheduled_for LIMIT 1)`;

/** SQL for an endpoint's parked or ticketed deliveries that have a due time, by that time. Run it in index order. */
export const byDueTime = (
  parked: boolean | string,
  endpoint: string,
  from = dueFloorOf(endpoint),
): string => `
  SELECT endpoint_seq, event_seq, due_at, status FROM open_deliveries
  WHERE parked = ${parked} AND endpoint_seq = ${endpoint} AND due_at >= ${from} AND due_at < ${NEVER} ORDER BY due_at`;

/** SQL for an endpoint's blocked deliveries. It is for counting only, since it can miss one that was slow to be stored. */
export const blockedOf = (endpoint: string): string => `
  SELECT order_place FROM open_deliveries
  WHERE state = 'blocked' AND endpoint_seq = ${endpoint} AND order_place >= ${floorOf('place', 'bigint', endpoint, '0')}
  ORDER BY order_place`;

/**
 * SQL for each endpoint's parked or ticketed delivery that is due first. Run it in index order. Without floors it hops
 * along the index from one endpoint to the next, so neither a backlog nor an idle endpoint costs anything.
 */
export function firstDueOfEach(parked: boolean | string): string {
  const firstAfter = (endpoint: string): string => `
    SELECT endpoint_seq, event_seq, due_at, status FROM open_deliveries
    WHERE parked = ${parked} AND endpoint_seq > ${endpoint} AND due_at IS NOT NULL
    ORDER BY endpoint_seq, due_at LIMIT 1`;
  return `(
    WITH RECURSIVE hop AS (
      (${firstAfter('0')}) UNION ALL SELECT next.* FROM hop, LATERAL (${firstAfter('hop.endpoint_seq')}) AS next
    )
    SELECT * FROM hop WHERE NOT ${HAS_FLOORS}
    UNION ALL
    SELECT first.* FROM endpoints, LATERAL (${byDueTime(parked, 'endpoints.seq')} LIMIT 1) AS first WHERE ${HAS_FLOORS}
  )`;
}

// A standby's feedback comes through a process that has no database, or through a replication slot.
const STATE = `
  SELECT ${HAS_FLOORS} AS "hasFloors", greatest(
    (SELECT max(age(backend_xmin)) FROM pg_stat_activity WHERE datname IS NULL OR datname = current_database()),
    (SELECT max(age(xmin)) FROM pg_replication_slots)
  ) >= ${OLD_SNAPSHOT_AGE} AS "isHeld"`;

const firstDue = (parked: boolean): string =>
  `(SELECT due_at FROM (${byDueTime(parked, 'endpoints.seq', `least(${dueFloorOf('endpoints.seq')}, $2)`)} LIMIT 1) AS first)`;

// Parked and ticketed deliveries share a floor, since parking keeps a delivery's due time.
const RAISE = `
  WITH usual AS (
    SELECT least(now(), $1) - interval '${MARGIN.ms} milliseconds' AS due_at, last_value - ${MARGIN.places} AS place
    FROM acceptance_order
  ), first AS MATERIALIZED (
    SELECT seq, least(${firstDue(true)}, ${firstDue(false)}) AS due_at, (${blockedOf('endpoints.seq')} LIMIT 1) AS place
    FROM endpoints
  ), replaced AS (DELETE FROM scan_floors WHERE seq = ${latest('seq')})
  INSERT INTO scan_floors (due_at, place, scheduled_for, earlier_due_at, earlier_place)
  SELECT due_at, place, least(due_at, ${firstScheduled(`least(${SCHEDULE_FLOOR}, $2)`)}),
    (SELECT coalesce(jsonb_object_agg(seq, due_at), '{}') FROM first WHERE due_at < usual.due_at),
    (SELECT coalesce(jsonb_object_agg(seq, place), '{}') FROM first WHERE place < usual.place)
  FROM usual`;

/**
 * Moves the floors up while an old snapshot is held, and removes them once it has gone. It also looks below them, as
 * far as `lookBackMs` before the present, for deliveries that were stored late or by a process whose clock is behind.
 */
export async function keepFloors(db: EntityManager, lookBackMs: number): Promise<void> {
  const [{ hasFloors, isHeld }] = await db.query<[{ hasFloors: boolean; isHeld: boolean | null }]>(STATE);
  if (isHeld) {
    const now = Date.now();
    await inIndexOrder(db, async (transaction) => {
      await lockFloors(transaction);
      await transaction.query(RAISE, [new Date(now), new Date(now - lookBackMs)]);
    });
  } else if (hasFloors) await db.query('DELETE FROM scan_floors');
}
