import type { EntityManager } from 'typeorm';
import type { BodyShape, Ticket } from '#core';
import { isInternal } from '../events/internal-events.js';
import { Columns } from '../sql/columns.js';
import { excludeErasure, lockOrder } from '../sql/locks.js';
import { countStored } from '../usage/pending-counts.js';
import { TICKET_COLUMNS, openDeliveries, type DeliveryKey } from './open-deliveries.js';
import { releaseNext, type Line } from './ordering.js';

export interface NewDelivery extends DeliveryKey {
  shape: BodyShape;
  /** Whether its endpoint is. An event with no key joins no line even so. */
  ordered: boolean;
}

export interface FanOutProgress {
  events: number[];
  /** The last endpoint that they had been matched with. */
  from: number;
  /** The last that they have been matched with now. Null if that completes their fan-out. */
  to: number | null;
  /** Each endpoint's are in the order of their events. */
  deliveries: NewDelivery[];
}

const WANTED = new Columns<NewDelivery>({
  event: ['bigint', ({ event }) => event],
  endpoint: ['int', ({ endpoint }) => endpoint],
  shape: ['text', ({ shape }) => shape],
  ordered: ['boolean', ({ ordered }) => ordered],
});
const [EVENTS, TO, NOW] = WANTED.nextParameters();

const FAN_OUT = `
  WITH wanted AS MATERIALIZED (
    SELECT *, CASE WHEN ordered THEN nextval('acceptance_order') END AS place
    FROM unnest($1::bigint[], $2::int[], $3::text[], $4::boolean[]) AS wanted (event, endpoint, shape, ordered)
  ), stored AS MATERIALIZED (
    SELECT * FROM unnest(${EVENTS}::bigint[]) AS event, LATERAL (
      SELECT tenant, id, octet_length(body) AS bytes, sha256(nullif(key, '')) AS key, deliver_at FROM events
      WHERE seq = event AND NOT ${isInternal('events')} LIMIT 1
    ) AS stored
  ), advanced AS (
    UPDATE pending_fan_outs SET matched_to = ${TO} WHERE event_seq = ANY (${EVENTS}) AND ${TO}::int IS NOT NULL
  ), completed AS (
    DELETE FROM pending_fan_outs WHERE event_seq = ANY (${EVENTS}) AND ${TO}::int IS NULL
  ), counted AS (
    ${countStored('SELECT tenant, id, 0 AS events, 1 AS deliveries, 0 AS bytes FROM wanted JOIN stored USING (event)')}
  )
  ${openDeliveries(
    `SELECT event, endpoint, bytes, shape, deliver_at, CASE WHEN ordered THEN key END AS key, CASE WHEN key IS NOT NULL THEN place END AS place
     FROM wanted JOIN stored USING (event)`,
    `${NOW}::timestamptz`,
  )}
  RETURNING ${TICKET_COLUMNS}, encode(order_key, 'hex') AS key, state`;

/**
 * Makes some deliveries of pending events and notes the progress, in one transaction. Gives the tickets of those that
 * can run now, or undefined if another process has taken this step, or an event was erased.
 */
export function storeFanOut(
  db: EntityManager,
  { events, from, to, deliveries }: FanOutProgress,
): Promise<Ticket[] | undefined> {
  return db.transaction(async (transaction) => {
    await excludeErasure(transaction);
    const held = await transaction.query<unknown[]>(
      `SELECT FROM pending_fan_outs WHERE event_seq = ANY ($1) AND matched_to = $2 FOR UPDATE SKIP LOCKED`,
      [events, from],
    );
    if (held.length < events.length) return undefined;
    await lockOrder(
      transaction,
      deliveries.flatMap(({ endpoint, ordered }) => (ordered ? endpoint : [])),
    );
    const now = new Date();
    const made = await transaction.query<(Ticket & Line & { state: string })[]>(FAN_OUT, [
      ...WANTED.of(deliveries),
      events,
      to,
      now,
    ]);
    const tickets = made.flatMap(({ endpoint, event, serial, bytes, state }) =>
      state === 'ticketed' ? { endpoint, event, serial, bytes } : [],
    );
    return tickets.concat(await releaseNext(transaction, made, 'ticketed', now.getTime()));
  });
}
