// An event that is costly to fan out is stored with a row in `pending_fan_outs`, and gets its deliveries later. Its
// tenant's endpoints are gone through in the order of their seqs, and `matched_to` is the last that is done.
import type { EntityManager } from 'typeorm';
import type { RequestFormat, Subscription } from '#core';
import { MOST_ROWS_COUNTED } from '../figures/endpoint-counts.js';
import { inIndexOrder } from '../search/index-order.js';

/** What one step reads. It always has at least one event and one endpoint, however large. */
const PER_STEP = { events: 50, endpoints: 200, bytes: 256 * 1024 };

export interface PendingEvent {
  seq: number;
  type: string;
  body: string;
  channels: string[] | null;
  revision: number;
  matchedTo: number;
}

/** An endpoint as it was when an event was accepted. One that did not exist, or was deleted, is not active. */
export interface PastEndpoint extends Subscription {
  seq: number;
  ordered: boolean;
  format: RequestFormat | null;
  transformRevision: string | null;
}

/** A tenant's oldest pending events, and the next endpoints to match them with. */
export interface FanOutStep {
  /** All of one revision, and matched up to the same endpoint. */
  events: PendingEvent[];
  revision: number;
  matchedTo: number;
  endpoints: PastEndpoint[];
  /** Whether the tenant has no endpoint after these. */
  isLast: boolean;
}

/** Hops along the index, so a tenant's backlog costs nothing. */
export async function tenantsWithPendingFanOuts(db: EntityManager): Promise<string[]> {
  const rows = await db.query<{ tenant: string }[]>(
    `WITH RECURSIVE busy (tenant) AS (
       SELECT min(tenant) FROM pending_fan_outs
       UNION ALL
       SELECT (SELECT min(tenant) FROM pending_fan_outs WHERE tenant > busy.tenant) FROM busy WHERE tenant IS NOT NULL
     )
     SELECT tenant FROM busy WHERE tenant IS NOT NULL`,
  );
  return rows.map(({ tenant }) => tenant);
}

const NEXT_EVENTS = `
  SELECT seq, type, body, channels, revision, matched_to AS "matchedTo" FROM (
    SELECT *, sum(octet_length(body)) OVER (ORDER BY place) - octet_length(body) AS bytes_before
    FROM (SELECT * FROM pending_fan_outs WHERE tenant = $1 ORDER BY place LIMIT ${PER_STEP.events}) AS pending,
      LATERAL (SELECT seq, type, body, channels FROM events WHERE seq = event_seq LIMIT 1) AS event
  ) AS sized WHERE bytes_before < ${PER_STEP.bytes} ORDER BY place`;

// Recursive, so that it reads no subscription past the limit on bytes. Its last row has no seq if no endpoint is left.
const NEXT_ENDPOINTS = `
  WITH RECURSIVE page (seq, past, count, bytes) AS (
    SELECT $3::int, NULL::subscriptions, 0, 0
    UNION ALL
    SELECT next.seq, version.past, count + 1, bytes + coalesce(octet_length(version.past::text), 0)
    FROM page
    LEFT JOIN LATERAL (
      SELECT seq FROM endpoints WHERE tenant <= $1 AND (tenant, seq) > ($1, page.seq) ORDER BY tenant, seq LIMIT 1
    ) AS next ON true
    LEFT JOIN LATERAL (
      SELECT subscriptions AS past FROM subscriptions
      WHERE endpoint_seq = next.seq AND revision <= $2 ORDER BY revision DESC LIMIT 1
    ) AS version ON true
    WHERE page.seq IS NOT NULL AND count < ${PER_STEP.endpoints} AND bytes < ${PER_STEP.bytes}
  )
  SELECT seq, ((past).active AND NOT (past).is_deleted) IS TRUE AS active, coalesce((past).events, '{}') AS events,
    (past).channels, (past).filter, (past).deliver_from AS "deliverFrom", (past).ordered IS TRUE AS ordered, (past).format,
    (past).api_version AS "apiVersion", (past).transform_revision AS "transformRevision"
  FROM page WHERE count > 0 ORDER BY count`;

/** Undefined if the tenant has no pending event. It locks nothing, so `storeFanOut` checks that the step still holds. */
export function nextFanOutStep(db: EntityManager, tenant: string): Promise<FanOutStep | undefined> {
  return inIndexOrder(db, async (transaction) => {
    const oldest = await transaction.query<PendingEvent[]>(NEXT_EVENTS, [tenant]);
    if (!oldest[0]) return undefined;
    const { revision, matchedTo } = oldest[0];
    const end = oldest.findIndex((event) => event.revision !== revision || event.matchedTo !== matchedTo);
    const rows = await transaction.query<(PastEndpoint | { seq: null })[]>(NEXT_ENDPOINTS, [
      tenant,
      revision,
      matchedTo,
    ]);
    const endpoints = rows.filter((row) => row.seq !== null);
    const events = end < 0 ? oldest : oldest.slice(0, end);
    return { events, revision, matchedTo, endpoints, isLast: endpoints.length < rows.length };
  });
}

/** The seq of the last endpoint that an event has been matched with. Undefined if its fan-out is done. */
export async function fanOutProgress(db: EntityManager, event: number): Promise<number | undefined> {
  const [row] = await db.query<{ matchedTo: number }[]>(
    `SELECT matched_to AS "matchedTo" FROM pending_fan_outs WHERE event_seq = $1`,
    [event],
  );
  return row?.matchedTo;
}

/** Whether an event that a tenant published before this time has yet to get all its deliveries. */
export async function hasPendingFanOut(db: EntityManager, tenant: string, before: Date): Promise<boolean> {
  const [{ isPending }] = await db.query<[{ isPending: boolean }]>(
    `SELECT (
       SELECT accepted_at < $2 FROM events
       WHERE seq = (SELECT event_seq FROM pending_fan_outs WHERE tenant = $1 ORDER BY place LIMIT 1)
     ) IS TRUE AS "isPending"`,
    [tenant, before],
  );
  return isPending;
}

export interface FanOutBacklog {
  pendingFanOuts: number;
  oldestFanOutSeconds: number;
}

export async function readFanOutBacklog(
  db: EntityManager,
  limit = MOST_ROWS_COUNTED,
): Promise<FanOutBacklog> {
  const [backlog] = await db.query<[FanOutBacklog]>(
    `SELECT (SELECT count(*) FROM (SELECT FROM pending_fan_outs LIMIT $1) AS pending) AS "pendingFanOuts", greatest((
       SELECT extract(epoch FROM now() - accepted_at) FROM events WHERE seq = (SELECT min(event_seq) FROM pending_fan_outs)
     ), 0)::float8 AS "oldestFanOutSeconds"`,
    [limit],
  );
  return backlog;
}
