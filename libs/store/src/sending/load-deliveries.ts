import type { EntityManager } from 'typeorm';
import type { BodyShape, Exemption, Message, Ticket } from '#core';
import { isInternal } from '../events/internal-events.js';
import { Columns } from '../sql/columns.js';
import { Routine } from '../sql/routine.js';
import { withdrawEvents } from '../transitions/withdraw.js';

export interface DeliveryToLoad {
  ticket: Ticket;
  /** Whether it was pulled from among the parked, and not read from Kafka. Null takes it in any state. */
  parked: boolean | null;
  exemption?: Exemption;
  /** Its event, if that is in memory and so need not be read. */
  message?: StoredMessage;
}

export interface StoredMessage extends Message {
  /** What its delay is counted from. For a scheduled event, that is its time. */
  publishedAt: number;
  trace: string | null;
  /** Its ordering key. */
  key: Buffer | null;
}

export interface LoadedDelivery {
  message: StoredMessage;
  shape: BodyShape;
  stepsUsed: number;
  isOrdered: boolean;
  /** The size of the batch that held it, if its receiver has just refused that. */
  refusedAmong?: number | null;
}

interface Row {
  position: number;
  steps_used: number;
  is_ordered: boolean;
  body_shape: BodyShape;
  refused_among: number | null;
  /** The event's columns are filled only in the first row of each event. */
  id: string;
  published: number;
  trace: string | null;
  key: Buffer | null;
  body: string | null;
  is_internal: boolean | null;
}

const WANTED = new Columns<DeliveryToLoad>({
  endpoint: ['int', ({ ticket }) => ticket.endpoint],
  event: ['bigint', ({ ticket }) => ticket.event],
  serial: ['int', ({ ticket }) => ticket.serial],
  // A probe may load a delivery whether it is parked or not.
  parked: ['boolean', ({ parked, exemption }) => (exemption === 'probe' ? null : parked)],
  has_message: ['boolean', ({ message }) => message !== undefined],
});
const [NOW] = WANTED.nextParameters();

/** SQL for the `publishedAt` of a row of `events`. */
export const PUBLISHED_AT =
  'greatest(coalesce(published_at, accepted_at), CASE WHEN deliver_at > accepted_at THEN deliver_at END)';

const HAS_INTERNAL_TYPES = '(SELECT true FROM internal_periods LIMIT 1)';

// LIMIT in the lateral joins holds the planner to index lookups, whatever it believes about a young table.
const LOAD_DELIVERIES = new Routine<Row>({
  name: 'load_deliveries',
  takes: [...WANTED.types, 'timestamptz'],
  gives:
    '"position" int, steps_used int, is_ordered boolean, body_shape text, refused_among int, id text, published float8, trace text, key bytea, body text, is_internal boolean',
  sql: `
  SELECT position, steps_used, is_ordered, body_shape, refused_among, event.*
  FROM (
    SELECT position, steps_used, order_place IS NOT NULL AS is_ordered, body_shape, wanted.event, has_message,
      CASE WHEN failure_code = 'http.batch_refused' THEN (failure_details->>'events')::int END AS refused_among,
      row_number() OVER (PARTITION BY wanted.event) AS copy
    FROM (${WANTED.select}, generate_series(0, cardinality($1) - 1) AS position) AS wanted,
    LATERAL (SELECT * FROM open_deliveries WHERE event_seq = wanted.event AND endpoint_seq = wanted.endpoint LIMIT 1) AS found
    WHERE found.serial = wanted.serial AND found.parked = coalesce(wanted.parked, found.parked)
      AND found.due_at <= CASE WHEN wanted.parked THEN ${NOW} ELSE 'infinity' END
  ) AS live
  LEFT JOIN LATERAL (
    SELECT id, date_part('epoch', ${PUBLISHED_AT}), trace, key, CASE WHEN NOT has_message THEN body END,
      ${isInternal('events')}
    FROM events WHERE live.copy = 1 AND (NOT has_message OR ${HAS_INTERNAL_TYPES}) AND seq = live.event LIMIT 1
  ) AS event ON true`,
});

/**
 * In the same order, with undefined for each stale ticket. An event's body is read once, however many want it. Every
 * delivery passes here, so this is where one of an internal event is stopped, however it came to be open.
 */
export async function loadDeliveries(
  db: EntityManager,
  wanted: DeliveryToLoad[],
): Promise<(LoadedDelivery | undefined)[]> {
  const messages = new Map<number | undefined, StoredMessage>();
  for (const { ticket, message } of wanted) if (message) messages.set(ticket.event, message);
  const rows = await LOAD_DELIVERIES.run(db, [...WANTED.of(wanted), new Date()]);
  const eventAt = (position: number): number | undefined => wanted[position]?.ticket.event;
  for (const { position, id, published, trace, key, body } of rows) {
    if (body === null) continue;
    messages.set(eventAt(position), {
      id,
      body: Buffer.from(body),
      publishedAt: published * 1000,
      trace,
      key,
    });
  }
  const internal = rows.flatMap(({ position, is_internal }) =>
    is_internal ? (eventAt(position) ?? []) : [],
  );
  for (const event of internal) messages.delete(event);
  if (internal.length > 0) await withdrawEvents(db, internal);
  const deliveries = new Array<LoadedDelivery | undefined>(wanted.length).fill(undefined);
  for (const { position, steps_used, is_ordered, body_shape, refused_among } of rows) {
    const message = messages.get(eventAt(position));
    deliveries[position] = message && {
      message,
      shape: body_shape,
      stepsUsed: steps_used,
      isOrdered: is_ordered,
      refusedAmong: refused_among,
    };
  }
  return deliveries;
}
