// How a pull endpoint's deliveries go out to its consumers. Fetching leaves the serial alone, as sending does.
import { randomUUID } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { Columns } from '../sql/columns.js';
import { excludeFloorChange } from '../sql/locks.js';
import { Routine } from '../sql/routine.js';
import { dueFloorOf } from '../upkeep/floors.js';
import { TICKET_COLUMNS } from './open-deliveries.js';

/** What proves that a consumer holds a delivery. It is stale once the delivery has left the state `fetched`. */
export interface Receipt extends Omit<Ticket, 'bytes' | 'due'> {
  /** Random, and shared by the deliveries that were fetched together. */
  fetchId: string;
  isOrdered: boolean;
}

export interface FetchedDelivery extends Receipt, Ticket {
  /** When it fell due, in epoch milliseconds. */
  dueSince: number;
}

export const RECEIPTS = new Columns<Receipt & { dueSince?: number }>({
  endpoint: ['int', ({ endpoint }) => endpoint],
  event: ['bigint', ({ event }) => event],
  serial: ['int', ({ serial }) => serial],
  id: ['uuid', ({ fetchId }) => fetchId],
  is_ordered: ['boolean', ({ isOrdered }) => isOrdered],
  due_since: ['float8', ({ dueSince }) => dueSince],
});

/** SQL that finds the `delivery` of a `receipt`, unless that is stale. */
export const MATCHES_RECEIPT = `
  event_seq = receipt.event AND endpoint_seq = receipt.endpoint AND (
    delivery.serial = receipt.serial AND fetch_id = receipt.id AND (order_place IS NOT NULL) = receipt.is_ordered
  ) IS TRUE`;

/** A delivery is ticketed until its lane has read the ticket and parked it, and a consumer need not wait for that. */
const fetchable = (endpoint: string, now: string, limit: string): string => `
  (VALUES (true), (false)) AS place (parked), LATERAL (
    SELECT ctid AS address, event_seq AS event, due_at AS due_since, bytes AS size FROM open_deliveries
    WHERE parked = place.parked AND endpoint_seq = ${endpoint} AND due_at BETWEEN ${dueFloorOf(endpoint)} AND ${now}
      AND state <> 'fetched'
    ORDER BY due_at ${limit}
  ) AS fetchable`;

const givesOut = (endpoint: string): string =>
  `(SELECT active AND NOT paused AND destination_type = 'pull' FROM endpoints WHERE seq = ${endpoint})`;

const FIND_READY = new Routine<{ endpoint: number }>({
  name: 'find_fetchable',
  takes: ['int[]', 'timestamptz'],
  gives: 'endpoint int',
  inIndexOrder: true,
  sql: `
  SELECT waiting.endpoint FROM unnest($1) AS waiting (endpoint)
  WHERE (SELECT ${givesOut('waiting.endpoint')} FROM ${fetchable('waiting.endpoint', '$2', 'LIMIT 1')} LIMIT 1)`,
});

/** Those of these endpoints that have a delivery to fetch now. */
export async function endpointsWithFetchable(db: EntityManager, endpoints: number[]): Promise<number[]> {
  return (await FIND_READY.run(db, [endpoints, new Date()])).map(({ endpoint }) => endpoint);
}

const FETCH = new Routine<Omit<FetchedDelivery, 'fetchId'>>({
  name: 'fetch_deliveries',
  takes: ['int', 'timestamptz', 'int', 'int', 'uuid', 'timestamptz'],
  gives: 'endpoint int, event bigint, serial int, bytes int, "isOrdered" boolean, "dueSince" float8',
  inIndexOrder: true,
  sql: `
  WITH taken AS MATERIALIZED (
    SELECT address, due_since, row_number() OVER oldest AS number, sum(size) OVER oldest AS total
    FROM ${fetchable('$1', '$2', 'LIMIT $3 FOR UPDATE SKIP LOCKED')}
    WHERE ${givesOut('$1')}
    WINDOW oldest AS (ORDER BY due_since, event)
  )
  UPDATE open_deliveries SET state = 'fetched', fetch_id = $5, fetched_at = $2, due_at = $6
  FROM taken WHERE ctid = address AND (number = 1 OR (number <= $3 AND total <= $4))
  RETURNING ${TICKET_COLUMNS}, order_place IS NOT NULL, date_part('epoch', due_since) * 1000`,
});

export interface Fetch {
  endpoint: number;
  limit: number;
  /** Of the stored bodies together. A single one may be larger. */
  bytes: number;
  /** How long the consumer has to acknowledge them. */
  timeoutMs: number;
}

/** Takes the due deliveries that no other consumer has, oldest first. A paused or disabled endpoint gives none. */
export async function fetchDeliveries(
  db: EntityManager,
  { endpoint, limit, bytes, timeoutMs }: Fetch,
): Promise<FetchedDelivery[]> {
  const fetchId = randomUUID();
  const now = Date.now();
  const rows = await FETCH.run(db, [
    endpoint,
    new Date(now),
    limit,
    bytes,
    fetchId,
    new Date(now + timeoutMs),
  ]);
  return rows
    .map((row) => ({ ...row, fetchId }))
    .sort((a, b) => a.dueSince - b.dueSince || a.event - b.event);
}

const [FIRST, SECOND] = RECEIPTS.nextParameters();

const RESTART = new Routine<{ event: number }>({
  name: 'restart_ack_timeout',
  takes: [...RECEIPTS.types, 'timestamptz', 'timestamptz'],
  gives: 'event bigint',
  joinsByKey: true,
  sql: `
  UPDATE open_deliveries AS delivery SET fetched_at = ${FIRST}, due_at = ${SECOND}
  FROM (${RECEIPTS.select}) AS receipt WHERE ${MATCHES_RECEIPT} RETURNING event_seq`,
});

/** Lets their time to be acknowledged begin now. Gives the events of those whose receipts are not stale. */
export async function restartAckTimeout(
  db: EntityManager,
  receipts: Receipt[],
  timeoutMs: number,
): Promise<Set<number>> {
  const now = Date.now();
  const rows = await RESTART.run(db, [...RECEIPTS.of(receipts), new Date(now), new Date(now + timeoutMs)]);
  return new Set(rows.map(({ event }) => event));
}

const PUT_BACK = new Routine({
  name: 'put_back',
  takes: RECEIPTS.types,
  joinsByKey: true,
  sql: `
  UPDATE open_deliveries AS delivery SET state = 'parked', fetch_id = NULL, fetched_at = NULL,
    due_at = greatest(to_timestamp(due_since / 1000), ${dueFloorOf('receipt.endpoint')})
  FROM (${RECEIPTS.select}) AS receipt WHERE ${MATCHES_RECEIPT}`,
});

/** For deliveries that no consumer was given after all. They keep their turn, and gain no attempt. */
export async function putBack(db: EntityManager, deliveries: FetchedDelivery[]): Promise<void> {
  if (deliveries.length === 0) return;
  await db.transaction(async (transaction) => {
    await excludeFloorChange(transaction);
    await PUT_BACK.run(transaction, RECEIPTS.of(deliveries));
  });
}
