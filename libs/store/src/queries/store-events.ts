import type { EntityManager } from 'typeorm';
import type { BodyShape, SourcePosition, Ticket, WebhookEvent } from '#core';
import { Columns } from '../columns.js';
import { Routine } from '../routine.js';
import { BLOCKED, inOrder, releaseNext, type DeliveryKey } from './ordering.js';
import { positionsThatWentBack, upsertPositions } from './source-positions.js';

export interface EventToStore {
  event: WebhookEvent;
  /** Its subscribers. Those in `ordered` get it in line behind their earlier events with its key. */
  endpoints: number[];
  ordered: number[];
}

export interface EventsToStore {
  events: EventToStore[];
  /** Each with the offset up to which the reader believes the partition to be stored. */
  positions: (SourcePosition & { storedUpTo: number })[];
  /** The revision at which `endpoints` were matched. Null for a test event, which is matched with none. */
  revision: number | null;
  /** Whether to store nothing if that revision is no longer the latest. */
  checksRevision: boolean;
  /** By endpoint, for those whose bodies differ from the stored one. */
  shapes: Record<number, BodyShape>;
  now: number;
}

/** Why nothing was stored. A position that went back is the mark of a restored backup. */
export type Obstacle = 'endpoints changed' | 'position went back';

export interface StoredEvents {
  /** Each event's seq, or null where its id was taken. */
  seqs: (number | null)[];
  /** For the new deliveries that can run now. */
  tickets: Ticket[];
}

// The clock keeps a restored database from giving an old seq to a new event, which a result that was waiting
// to be stored would then mark as delivered. It stays below 2^53 for 270 years.
const CLOCK_PART_OF_SEQ = `(extract(epoch FROM now() - '2026-01-01Z')::bigint << 20)`;

const INCOMING = new Columns<EventToStore>({
  tenant: ['text', ({ event }) => event.tenant],
  id: ['text', ({ event }) => event.id],
  type: ['text', ({ event }) => event.type],
  key: ['text', ({ event }) => event.key?.toString('hex')],
  bytes: ['int', ({ event }) => event.body.length],
  published: ['bigint', ({ event }) => event.publishedAt],
  trace: ['text', ({ event }) => event.trace],
  endpoints: ['text', ({ endpoints }) => `{${endpoints.join()}}`],
  ordered: ['text', ({ ordered }) => (ordered.length > 0 ? `{${ordered.join()}}` : null)],
});
const [POSITIONS, BODIES, REVISION, CHECKS_REVISION, SHAPES, NOW] = INCOMING.nextParameters();

// One statement, and so one round trip. The bodies travel as a single binary value, which neither side has
// to escape. Positions wait when an id is taken: that may yet be a rejection to store.
const STORE_EVENTS = new Routine<{ obstacle: Obstacle | null; seqs: (number | null)[] }>({
  name: 'store_events',
  takes: [...INCOMING.types, 'json', 'bytea', 'bigint', 'boolean', 'jsonb', 'timestamptz'],
  gives: 'obstacle text, seqs json',
  sql: `
  WITH checks AS (
    SELECT CASE
      WHEN ${CHECKS_REVISION} AND ${REVISION} <> (SELECT max(revision) FROM endpoint_changes) THEN 'endpoints changed'
      WHEN EXISTS (${positionsThatWentBack(POSITIONS)}) THEN 'position went back'
    END AS obstacle
  ), incoming AS MATERIALIZED (
    SELECT place + (SELECT ${CLOCK_PART_OF_SEQ}) AS seq, * FROM (
      SELECT nextval('acceptance_order') AS place, (sum(bytes) OVER (ROWS UNBOUNDED PRECEDING))::int - bytes + 1 AS start, *
      FROM (${INCOMING.select}) AS event
      WHERE (SELECT obstacle IS NULL FROM checks)
    ) AS placed
  ), stored AS (
    INSERT INTO events (seq, revision, published_at, trace, tenant, id, type, key, body)
    SELECT seq, ${REVISION}, to_timestamp(published / 1000::float8), trace, tenant, id, type,
      decode(key, 'hex'), convert_from(substring(${BODIES} FROM start FOR bytes), 'UTF8')
    FROM incoming
    ON CONFLICT (id, tenant) DO NOTHING
    RETURNING seq
  ), fresh AS (
    SELECT seq, place, key, endpoints, ordered FROM incoming JOIN stored USING (seq)
  ), fanned_out AS (
    INSERT INTO deliveries (event_seq, endpoint_seq, due_at, parked, order_key, order_place, body_shape)
    SELECT *, ${SHAPES} ->> endpoint::text FROM (
      SELECT seq, unnest(endpoints::int[]) AS endpoint, ${NOW}, false, NULL::bytea, NULL::bigint FROM fresh
      UNION ALL
      SELECT seq, unnest(ordered::int[]), ${BLOCKED}, true, sha256(decode(key, 'hex')), place FROM fresh WHERE ordered IS NOT NULL
    ) AS made
  ), moved AS (
    ${upsertPositions(POSITIONS, `(SELECT obstacle IS NULL FROM checks) AND (SELECT count(*) FROM fresh) = (SELECT count(*) FROM incoming)`)}
  )
  SELECT obstacle, (
    SELECT coalesce(json_agg(stored.seq ORDER BY place), '[]') FROM incoming LEFT JOIN stored USING (seq)
  ) AS seqs
  FROM checks`,
});

export function storeEvents(db: EntityManager, batch: EventsToStore): Promise<StoredEvents | Obstacle> {
  const { events, now } = batch;
  return inOrder(
    db,
    events.flatMap(({ ordered }) => ordered),
    async (db) => {
      const seqs = await insert(db, batch);
      if (typeof seqs === 'string') return seqs;
      const tickets: Ticket[] = [];
      const inLine: DeliveryKey[] = [];
      events.forEach(({ event: { body }, endpoints, ordered }, index) => {
        const event = seqs[index];
        if (!event) return;
        for (const endpoint of endpoints) tickets.push({ endpoint, event, serial: 0, bytes: body.length });
        for (const endpoint of ordered) inLine.push({ endpoint, event });
      });
      return { seqs, tickets: tickets.concat(await releaseNext(db, inLine, { parked: false, now })) };
    },
  );
}

async function insert(
  db: EntityManager,
  { events, positions, revision, checksRevision, shapes, now }: EventsToStore,
): Promise<(number | null)[] | Obstacle> {
  const [result] = await STORE_EVENTS.run(db, [
    ...INCOMING.of(events),
    JSON.stringify(positions),
    Buffer.concat(events.map(({ event }) => event.body)),
    revision,
    checksRevision,
    JSON.stringify(shapes),
    new Date(now),
  ]);
  return result?.obstacle ?? result?.seqs ?? [];
}

export interface EarlierEvent {
  type: string;
  body: string;
  isErased: boolean;
  /** For its deliveries that no attempt has been stored for. */
  tickets: Ticket[];
}

/** The event that holds each of these ids, in the same order. Null if it has been removed since. */
export async function findEarlierEvents(
  db: EntityManager,
  events: WebhookEvent[],
): Promise<(EarlierEvent | null)[]> {
  const rows = await db.query<(EarlierEvent | { type: null })[]>(
    `SELECT earlier.type, earlier.body, earlier.erased_at IS NOT NULL AS "isErased", (
       SELECT coalesce(json_agg(json_build_object(
         'endpoint', endpoint_seq, 'event', event_seq, 'serial', serial, 'bytes', octet_length(earlier.body)
       )), '[]')
       FROM deliveries WHERE event_seq = earlier.seq AND serial = 0 AND status = 'pending' AND parked IS NOT TRUE
     ) AS tickets
     FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (tenant, id, position)
     LEFT JOIN LATERAL (SELECT * FROM events WHERE tenant = wanted.tenant AND id = wanted.id LIMIT 1) AS earlier ON true
     ORDER BY position`,
    [events.map(({ tenant }) => tenant), events.map(({ id }) => id)],
  );
  return rows.map((row) => (row.type === null ? null : row));
}
