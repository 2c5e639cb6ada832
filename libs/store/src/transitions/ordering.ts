// An ordered endpoint has a line for each key. A delivery has a place in it for as long as it is open, and all
// but the first are blocked. Whatever joins or leaves a line does so `inOrder`, and then calls `releaseNext`.
// An `OrderedWrite` does both.
// A delivery takes its place under that lock, so places only rise. `sortLines` only swaps those that are taken.
import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { lockOrder, takeOrderLocks } from '../sql/locks.js';
import { Routine } from '../sql/routine.js';
import { NEVER, TICKET_COLUMNS } from './open-deliveries.js';

export interface Line {
  endpoint: number;
  /** The SHA-256 of the ordering key, in hex. Null for a delivery that is in no line. */
  key: string | null;
}

/** SQL that makes a `Line` of a row of `open_deliveries`. */
export const LINE_COLUMNS = `endpoint_seq AS endpoint, encode(order_key, 'hex') AS key`;

/** Runs `work` under the lock of these endpoints' lines. With none, there is no lock and no transaction to pay for. */
export function inOrder<Result>(
  db: EntityManager,
  endpoints: number[],
  work: (db: EntityManager) => Promise<Result>,
): Promise<Result> {
  if (endpoints.length === 0) return work(db);
  return db.transaction(async (transaction) => {
    await lockOrder(transaction, endpoints);
    return work(transaction);
  });
}

/** One release in this many notes its place as its line's floor. */
const RELEASES_PER_FLOOR = 8;

/** SQL that finds the deliveries of a `line`. */
export const IS_IN_LINE = `
  endpoint_seq = line.endpoint AND order_key = decode(line.key, 'hex') AND order_place >= coalesce((
    SELECT order_place FROM line_floors WHERE endpoint_seq = line.endpoint AND order_key = decode(line.key, 'hex')
    ORDER BY order_place DESC LIMIT 1
  ), 0)`;

// A blocked row changes only under its line's lock, so its address still holds when it is updated. The search starts at
// the line's floor, since the entries of finished deliveries stay in the index for as long as any snapshot is held.
const RELEASE_NEXT = new Routine<Ticket>({
  name: 'release_next',
  takes: ['json', 'text', 'timestamptz'],
  gives: 'endpoint int, event bigint, serial int, bytes int',
  inIndexOrder: true,
  sql: `
  WITH head AS MATERIALIZED (
    SELECT first.* FROM (SELECT DISTINCT * FROM json_to_recordset($1) AS line (endpoint int, key text)) AS line, LATERAL (
      SELECT ctid AS address, state = 'blocked' AS is_blocked FROM open_deliveries
      WHERE ${IS_IN_LINE}
      ORDER BY order_place LIMIT 1
    ) AS first
  ), released AS (
    UPDATE open_deliveries SET state = $2::waiting_state, due_at = $3
    FROM head WHERE is_blocked AND ctid = address
    RETURNING open_deliveries.*
  ), noted AS (
    INSERT INTO line_floors (endpoint_seq, order_key, order_place)
    SELECT endpoint_seq, order_key, order_place FROM released WHERE hashint8(order_place) % ${RELEASES_PER_FLOOR} = 0
    ON CONFLICT DO NOTHING
  )
  SELECT ${TICKET_COLUMNS} FROM released`,
});

/** Makes the first delivery of each line due if it is blocked, and gives the tickets of those. */
export async function releaseNext(
  transaction: EntityManager,
  lines: Line[],
  state: 'ticketed' | 'parked' = 'parked',
  now = Date.now(),
): Promise<Ticket[]> {
  const keyed = lines.flatMap(({ endpoint, key }) => (key === null ? [] : { endpoint, key }));
  return keyed.length === 0
    ? []
    : RELEASE_NEXT.run(transaction, [JSON.stringify(keyed), state, new Date(now)]);
}

/** The one row that a write gives, with the deliveries that it has unblocked. */
export type Written<Row> = Row & { released?: Ticket[] | null };

/**
 * Does the work of `inOrder` and `releaseNext` around a routine, in one round trip instead of five. It is for the writes
 * that every ordered delivery waits for. The routine must give one row, with the `lines` that it has changed.
 */
export class OrderedWrite<Row extends object> {
  private readonly ordered: Routine<Written<Row>>;

  constructor(
    private readonly write: Routine<Row>,
    releasedState: 'ticketed' | 'parked',
  ) {
    const { name, takes, gives } = write.definition;
    const [endpoints, now] = [`$${takes.length + 1}`, `$${takes.length + 2}`];
    this.ordered = new Routine({
      name: `${name}_in_order`,
      takes: [...takes, 'int[]', 'timestamptz'],
      gives: `${gives ?? ''}, released json`,
      locks: takeOrderLocks(endpoints),
      sql: `
      SELECT *, (SELECT json_agg(ticket) FROM ${RELEASE_NEXT.versionedName}(lines, '${releasedState}', ${now}) AS ticket)
      FROM (${write.call}) AS written`,
    });
  }

  /** With no ordered `endpoints`, it only writes. */
  run(
    db: EntityManager,
    parameters: unknown[],
    endpoints: number[],
    now = Date.now(),
  ): Promise<Written<Row>[]> {
    if (endpoints.length === 0) return this.write.run(db, parameters);
    return this.ordered.run(db, [...parameters, [...new Set(endpoints)], new Date(now)]);
  }
}

/** The lock on order is shared with other tenants, so one statement sorts no more than this. */
const MOST_SORTED = 5000;

// A head that was due before now may be in flight, so it stays first unless its endpoint is sending nothing.
// So does one that a consumer has fetched.
const SORT_LINES = `
  WITH movable AS MATERIALIZED (
    SELECT member.* FROM (SELECT DISTINCT * FROM json_to_recordset($1) AS line (endpoint int, key text)) AS line, LATERAL (
      SELECT event_seq AS event, endpoint_seq AS endpoint, order_key AS key, order_place AS place FROM open_deliveries
      WHERE ${IS_IN_LINE} AND state <> 'fetched'
        AND (due_at >= $2 OR (SELECT paused OR is_unverified OR breaker_opened_at IS NOT NULL FROM endpoints WHERE seq = line.endpoint))
      ORDER BY order_place LIMIT ${MOST_SORTED}
    ) AS member LIMIT ${MOST_SORTED}
  ), sorted AS (
    SELECT endpoint, unnest(array_agg(event ORDER BY event)) AS event, unnest(array_agg(place ORDER BY place)) AS place
    FROM movable GROUP BY endpoint, key
  )
  UPDATE open_deliveries SET order_place = place, state = 'blocked', due_at = ${NEVER}
  FROM sorted WHERE event_seq = event AND endpoint_seq = endpoint AND order_place <> place`;

/** Puts each line in the order of its events. Call `releaseNext` afterwards. */
export async function sortLines(transaction: EntityManager, lines: Line[], now: Date): Promise<void> {
  const keyed = lines.filter(({ key }) => key !== null);
  if (keyed.length > 0) await transaction.query(SORT_LINES, [JSON.stringify(keyed), now]);
}
