// An ordered endpoint has a line for each key. A delivery has a place in it for as long as it is open, and all
// but the first are blocked. Whatever joins or leaves a line does so `inOrder`, and then calls `releaseNext`.
// A delivery takes its place under that lock, so places only rise.
import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { lockOrder } from '../sql/locks.js';
import { Routine } from '../sql/routine.js';
import { TICKET_COLUMNS } from './open-deliveries.js';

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
      WHERE endpoint_seq = line.endpoint AND order_key = decode(line.key, 'hex') AND order_place >= coalesce((
        SELECT order_place FROM line_floors WHERE endpoint_seq = line.endpoint AND order_key = decode(line.key, 'hex')
        ORDER BY order_place DESC LIMIT 1
      ), 0)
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
