import type { EntityManager } from 'typeorm';
import type { DeadReason, DeliveryStatus } from '#core';
import type { Parameters } from '../parameters.js';
import type { DeliveryKey } from './ordering.js';
import { scan, type Found, type Window } from './scan.js';
import { eventTest, eventsUpTo, type EventTerms } from './search-events.js';

/** Up to this many open deliveries are sorted. More are common enough to be met on the way. */
const FEW_OPEN = 20_000;

export interface DeliveryTerms extends EventTerms {
  endpoint?: number;
  status?: DeliveryStatus;
  responseStatus?: number;
  lastError?: string;
  deadReason?: DeadReason;
  finishedSince?: Date;
  finishedUntil?: Date;
  /** Leaves out the deliveries of deleted endpoints. */
  isReplayable?: true;
}

export async function searchDeliveries(db: EntityManager, terms: DeliveryTerms & Window): Promise<Found> {
  const areFewOpen = terms.status === 'pending' && (await hasFewOpen(db));
  return scan(
    db,
    {
      candidates: (parameters, cursor, size) =>
        candidates(parameters, { ...terms, areFewOpen }, cursor, size),
      test: (parameters) => `(
        SELECT ${deliveryTest(parameters, terms)} FROM deliveries
        WHERE event_seq = candidate.event AND endpoint_seq = candidate.endpoint
      ) AND ${eventTest(parameters, terms)}`,
    },
    terms,
  );
}

export function deliveryTest(parameters: Parameters, terms: DeliveryTerms): string {
  return parameters.where({
    'endpoint_seq = ?': terms.endpoint,
    'status = ?': terms.status,
    'response_status = ?': terms.responseStatus,
    'last_error = ?': terms.lastError,
    'dead_reason = ?': terms.deadReason,
    'finished_at >= ?': terms.finishedSince,
    'finished_at < ?': terms.finishedUntil,
    '(SELECT deleted_at IS NULL FROM endpoints WHERE seq = endpoint_seq) = ?': terms.isReplayable,
  });
}

function candidates(
  parameters: Parameters,
  terms: DeliveryTerms & { areFewOpen: boolean },
  cursor: DeliveryKey,
  size: number,
): string {
  const { eventId, endpoint, tenant, type, status, responseStatus = 0 } = terms;
  const event = `${parameters.add(cursor.event)}::bigint`;
  const newestOf = (rows: string): string => `
    SELECT event_seq AS event, endpoint_seq AS endpoint FROM (${rows}) AS found
    WHERE (event_seq, endpoint_seq) < (${event}, ${parameters.add(cursor.endpoint)}::bigint)
    ORDER BY event_seq DESC, endpoint_seq DESC LIMIT ${size}`;

  const isStatusIndexed = status === 'retrying' || status === 'dead' || status === 'cancelled';
  const isIndexed = isStatusIndexed || responseStatus >= 300;
  const isByEvent =
    endpoint === undefined && !isIndexed && !terms.areFewOpen && (tenant ?? type) !== undefined;
  if (eventId !== undefined || isByEvent) {
    // An event with no delivery counts as a candidate too, so that a step is bounded.
    return newestOf(`
      SELECT seq AS event_seq, coalesce(endpoint_seq, 0) AS endpoint_seq
      FROM (${eventsUpTo(parameters, terms, cursor.event, size + 1)}) AS events
      LEFT JOIN LATERAL (SELECT endpoint_seq FROM deliveries WHERE event_seq = seq OFFSET 0) AS made ON true`);
  }
  if (terms.areFewOpen) {
    return newestOf(`SELECT event_seq, endpoint_seq FROM deliveries WHERE due_at IS NOT NULL
      ORDER BY parked, endpoint_seq, due_at OFFSET 0`);
  }

  const indexed = !isIndexed
    ? 'true'
    : parameters.where(
        isStatusIndexed ? { 'status = ?': status } : { 'response_status = ?': responseStatus },
      );
  const rows = `SELECT event_seq, endpoint_seq FROM deliveries WHERE ${indexed}`;
  if (endpoint === undefined && tenant === undefined) return newestOf(rows);
  const owners = parameters.where(
    endpoint === undefined ? { 'tenant = ?': tenant } : { 'seq = ?': endpoint },
  );
  return newestOf(`
    SELECT own.* FROM (SELECT seq FROM endpoints WHERE ${owners}) AS owner, LATERAL (
      ${rows} AND endpoint_seq = owner.seq AND event_seq <= ${event} ORDER BY event_seq DESC LIMIT ${size + 1}
    ) AS own`);
}

async function hasFewOpen(db: EntityManager): Promise<boolean> {
  const beyond = await db.query<unknown[]>(
    `SELECT FROM deliveries WHERE due_at IS NOT NULL ORDER BY parked, endpoint_seq, due_at OFFSET ${FEW_OPEN} LIMIT 1`,
  );
  return beyond.length === 0;
}
