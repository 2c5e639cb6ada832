import { hash } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { BodyShape, SourcePosition, Ticket, WebhookEvent } from '#core';
import { Columns } from '../sql/columns.js';
import { Routine } from '../sql/routine.js';
import { openDeliveries } from '../transitions/open-deliveries.js';
import { inOrder, releaseNext, type Line } from '../transitions/ordering.js';
import { CLOCK_PART_OF_SEQ, hasOpenPartition } from '../upkeep/partitions.js';
import { seqOfEvent } from './event-ids.js';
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

const insertEvents = (table: string, condition: string): string => `
  INSERT INTO ${table} (seq, revision, published_at, trace, tenant, id, type, key, body)
  SELECT seq, ${REVISION}, to_timestamp(published / 1000::float8), trace, tenant, id, type,
    decode(key, 'hex'), convert_from(substring(${BODIES} FROM start FOR bytes), 'UTF8')
  FROM fresh WHERE ${condition} RETURNING seq`;

// One statement, and so one round trip. The bodies travel as a single binary value, which neither side has
// to escape. If an id is taken, the positions are not saved yet, since a rejection may have to be stored first.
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
  ), named AS (
    INSERT INTO event_ids (seq, id, tenant)
    SELECT seq, id, tenant FROM incoming
    -- Written so that only the index by id fits, whatever the statistics say.
    WHERE (
      SELECT (id, tenant) = (incoming.id, incoming.tenant) FROM lasting_events
      WHERE (id, tenant) >= (incoming.id, incoming.tenant) ORDER BY id, tenant LIMIT 1
    ) IS NOT TRUE
    ON CONFLICT (id, tenant) DO NOTHING
    RETURNING seq
  ), fresh AS (
    SELECT *, ${hasOpenPartition('seq')} AS is_recent FROM incoming JOIN named USING (seq)
  ), recent AS (${insertEvents('recent_events', 'is_recent')}
  ), lasting AS (${insertEvents('lasting_events', 'NOT is_recent')}
  ), stored AS (
    TABLE recent UNION ALL TABLE lasting
  ), fanned_out AS (${openDeliveries(
    `SELECT *, ${SHAPES} ->> endpoint::text AS shape FROM (
       SELECT seq AS event, unnest(endpoints::int[]) AS endpoint, bytes, NULL::bytea AS key, NULL::bigint AS place FROM fresh
       UNION ALL
       SELECT seq, unnest(ordered::int[]), bytes, sha256(decode(key, 'hex')), place FROM fresh WHERE ordered IS NOT NULL
     ) AS fanned`,
    NOW,
  )}
  ), moved AS (
    ${upsertPositions(POSITIONS, `(SELECT obstacle IS NULL FROM checks) AND (SELECT count(*) FROM stored) = (SELECT count(*) FROM incoming)`)}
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
      const lines: Line[] = [];
      events.forEach(({ event: { body, key }, endpoints, ordered }, index) => {
        const event = seqs[index];
        if (!event) return;
        for (const endpoint of endpoints) tickets.push({ endpoint, event, serial: 0, bytes: body.length });
        for (const endpoint of ordered) lines.push({ endpoint, key: key && hash('sha256', key) });
      });
      return { seqs, tickets: tickets.concat(await releaseNext(db, lines, 'ticketed', now)) };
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
         'endpoint', endpoint_seq, 'event', event_seq, 'serial', serial, 'bytes', bytes
       )), '[]')
       FROM open_deliveries WHERE event_seq = earlier.seq AND serial = 0 AND status = 'pending' AND state = 'ticketed'
     ) AS tickets
     FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (tenant, id, position)
     LEFT JOIN LATERAL (SELECT * FROM events WHERE seq = ${seqOfEvent('wanted.tenant', 'wanted.id')} LIMIT 1) AS earlier ON true
     ORDER BY position`,
    [events.map(({ tenant }) => tenant), events.map(({ id }) => id)],
  );
  return rows.map((row) => (row.type === null ? null : row));
}
