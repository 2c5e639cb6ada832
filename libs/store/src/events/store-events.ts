import type { EntityManager } from 'typeorm';
import type { BodyShape, Ticket, WebhookEvent } from '#core';
import { Columns, arrayLiteral } from '../sql/columns.js';
import { Routine } from '../sql/routine.js';
import { openDeliveries } from '../transitions/open-deliveries.js';
import { LINE_COLUMNS, OrderedWrite, type Written } from '../transitions/ordering.js';
import { CLOCK_PART_OF_SEQ, hasOpenPartition } from '../upkeep/partitions.js';
import { countStored } from '../usage/pending-counts.js';
import { positionsThatWentBack, movePositions, type PositionMove } from './source-positions.js';

export interface EventToStore {
  event: WebhookEvent;
  /** Its subscribers. Those in `ordered` get it in line behind their earlier events with its key. */
  endpoints: number[];
  ordered: number[];
  /** Set if it has not been matched, and so is stored with its fan-out still to do. */
  isPending?: true;
}

export interface EventsToStore {
  events: EventToStore[];
  positions: PositionMove[];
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
  /** Those that have a new event whose fan-out is pending. */
  pendingTenants: string[];
}

const INCOMING = new Columns<EventToStore>({
  tenant: ['text', ({ event }) => event.tenant],
  id: ['text', ({ event }) => event.id],
  type: ['text', ({ event }) => event.type],
  key: ['text', ({ event }) => event.key?.toString('hex')],
  bytes: ['int', ({ event }) => event.body.length],
  published: ['bigint', ({ event }) => event.publishedAt],
  trace: ['text', ({ event }) => event.trace],
  channels: ['text', ({ event }) => event.channels && arrayLiteral(event.channels)],
  tags: ['text', ({ event }) => event.tags && arrayLiteral(event.tags)],
  deliver_at: ['bigint', ({ event }) => event.deliverAt],
  endpoints: ['text', ({ endpoints, isPending }) => (isPending ? null : `{${endpoints.join()}}`)],
  ordered: ['text', ({ ordered }) => (ordered.length > 0 ? `{${ordered.join()}}` : null)],
});
const [POSITIONS, BODIES, REVISION, CHECKS_REVISION, SHAPES, NOW] = INCOMING.nextParameters();

const DELIVER_AT = 'to_timestamp(deliver_at / 1000::float8)';

const insertEvents = (table: string, condition: string): string => `
  INSERT INTO ${table} (seq, revision, published_at, trace, tenant, id, type, key, body, channels, tags, deliver_at)
  SELECT seq, ${REVISION}, to_timestamp(published / 1000::float8), trace, tenant, id, type,
    decode(key, 'hex'), convert_from(substring(${BODIES} FROM start FOR bytes), 'UTF8'),
    channels::text[], tags::text[], ${DELIVER_AT}
  FROM fresh WHERE ${condition} RETURNING seq`;

// Null for an event with no key. A tenant's name has no zero byte.
const LINE = `sha256(convert_to(incoming.tenant, 'UTF8') || decode('00' || nullif(incoming.key, ''), 'hex'))`;

// Each line is looked up once, since a held snapshot keeps the entries of all its events that were ever pending.
const PENDING_LINES = `
  SELECT line FROM (SELECT DISTINCT ${LINE} AS line FROM incoming WHERE ordered IS NOT NULL OFFSET 0) AS lines
  WHERE (SELECT true FROM pending_fan_outs WHERE line = lines.line ORDER BY place DESC LIMIT 1)`;

// An ordered event that got its deliveries now would overtake a pending one with its key, so it becomes pending too.
const IS_PENDING = `CASE WHEN endpoints IS NULL THEN true WHEN ordered IS NULL THEN false
  ELSE ${LINE} = ANY (ARRAY(${PENDING_LINES})) IS TRUE END`;

const DEFER = `
  INSERT INTO pending_fan_outs (event_seq, place, revision, tenant, line)
  SELECT seq, place, ${REVISION}, tenant, ${LINE} FROM fresh AS incoming WHERE is_pending RETURNING event_seq`;

const JOINED_LINES =
  '(SELECT json_agg(line) FROM (SELECT DISTINCT * FROM fanned_out WHERE key IS NOT NULL) AS line)';

const COUNT = countStored(`
  SELECT tenant, id, 1 AS events, bytes,
    CASE WHEN is_pending THEN 0 ELSE cardinality(endpoints::int[] || ordered::int[]) END AS deliveries
  FROM fresh`);

interface Inserted {
  obstacle: Obstacle | null;
  seqs: (number | null)[];
  /** The seqs of those whose fan-out is pending. */
  pending: number[] | null;
}

// One statement, and so one round trip. The bodies travel as a single binary value, which neither side has
// to escape. If an id is taken, the positions are not saved yet, since a rejection may have to be stored first.
const storeEventsRoutine = ({ mayDefer }: { mayDefer: boolean }): Routine<Inserted> =>
  new Routine({
    name: 'store_events',
    takes: [...INCOMING.types, 'json', 'bytea', 'bigint', 'boolean', 'jsonb', 'timestamptz'],
    gives: 'obstacle text, seqs json, pending json, lines json',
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
    SELECT *, ${hasOpenPartition('seq')} AS is_recent, ${mayDefer ? IS_PENDING : 'false'} AS is_pending
    FROM incoming JOIN named USING (seq)
  ), recent AS (${insertEvents('recent_events', 'is_recent')}
  ), lasting AS (${insertEvents('lasting_events', 'NOT is_recent')}
  ), stored AS (
    TABLE recent UNION ALL TABLE lasting
  ), deferred AS (${mayDefer ? DEFER : 'SELECT NULL::bigint AS event_seq WHERE false'}
  ), fanned_out AS (${openDeliveries(
    `SELECT *, ${SHAPES} ->> endpoint::text AS shape FROM (
       SELECT seq AS event, unnest(endpoints::int[]) AS endpoint, bytes, NULL::bytea AS key, NULL::bigint AS place, ${DELIVER_AT} AS deliver_at
       FROM fresh WHERE NOT is_pending
       UNION ALL
       SELECT seq, unnest(ordered::int[]), bytes, sha256(decode(key, 'hex')), place, ${DELIVER_AT}
       FROM fresh WHERE ordered IS NOT NULL AND NOT is_pending
     ) AS fanned`,
    NOW,
  )} ${mayDefer ? `RETURNING ${LINE_COLUMNS}` : ''}
  ), counted AS (${COUNT}
  ), moved AS (
    ${movePositions(POSITIONS, `(SELECT obstacle IS NULL FROM checks) AND (SELECT count(*) FROM stored) = (SELECT count(*) FROM incoming)`)}
  )
  SELECT obstacle, (
    SELECT coalesce(json_agg(stored.seq ORDER BY place), '[]') FROM incoming LEFT JOIN stored USING (seq)
  ) AS seqs, (SELECT json_agg(event_seq) FROM deferred) AS pending,
    ${mayDefer ? JOINED_LINES : 'NULL::json'} AS lines
  FROM checks`,
  });

// Merely being ready to defer makes the statement a sixth slower, so a batch with no pending or ordered event is spared that.
const STORE_OR_DEFER = new OrderedWrite(storeEventsRoutine({ mayDefer: true }), 'ticketed');
const STORE = storeEventsRoutine({ mayDefer: false });

export async function storeEvents(db: EntityManager, batch: EventsToStore): Promise<StoredEvents | Obstacle> {
  const events = deferFollowers(batch.events);
  const [inserted = { obstacle: null, seqs: [], pending: null }] = await insert(db, { ...batch, events });
  const { obstacle, seqs, released } = inserted;
  if (obstacle) return obstacle;
  const pending = new Set(inserted.pending);
  const pendingTenants: string[] = [];
  const tickets: Ticket[] = [];
  events.forEach(({ event: { tenant, body, deliverAt }, endpoints }, index) => {
    const event = seqs[index];
    if (!event) return;
    if (pending.has(event)) return void pendingTenants.push(tenant);
    if (deliverAt !== undefined && deliverAt > batch.now) return;
    for (const endpoint of endpoints) tickets.push({ endpoint, event, serial: 0, bytes: body.length });
  });
  return { seqs, tickets: tickets.concat(released ?? []), pendingTenants };
}

/** The statement does not see the rows that it inserts, so what `IS_PENDING` does is done here within a batch. */
function deferFollowers(events: EventToStore[]): EventToStore[] {
  const lines = new Set<string>();
  const lineOf = ({ tenant, key }: WebhookEvent): string => `${key?.toString('hex') ?? ''} ${tenant}`;
  return events.map((incoming) => {
    const { event, ordered, isPending } = incoming;
    if (isPending) lines.add(lineOf(event));
    const follows = lines.size > 0 && ordered.length > 0 && lines.has(lineOf(event));
    return follows ? { event, endpoints: [], ordered: [], isPending: true } : incoming;
  });
}

function insert(
  db: EntityManager,
  { events, positions, revision, checksRevision, shapes, now }: EventsToStore,
): Promise<Written<Inserted>[]> {
  const parameters = [
    ...INCOMING.of(events),
    JSON.stringify(positions),
    Buffer.concat(events.map(({ event }) => event.body)),
    revision,
    checksRevision,
    JSON.stringify(shapes),
    new Date(now),
  ];
  const ordered = events.flatMap(({ ordered }) => ordered);
  return ordered.length > 0 || events.some(({ isPending }) => isPending)
    ? STORE_OR_DEFER.run(db, parameters, ordered, now)
    : STORE.run(db, parameters);
}
