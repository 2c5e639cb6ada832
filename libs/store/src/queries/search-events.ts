import type { EntityManager } from 'typeorm';
import { SESSION_SETTINGS } from '../session-settings.js';
import type { Parameters } from '../parameters.js';
import { firstSeqFrom, scan, type Found, type Window } from './scan.js';

export interface EventTerms extends Pick<Window, 'since' | 'until'> {
  tenant?: string;
  eventId?: string;
  type?: string;
}

export function searchEvents(db: EntityManager, terms: EventTerms & Window): Promise<Found> {
  return scan(
    db,
    {
      candidates: (parameters, cursor, size) =>
        `SELECT seq AS event, 0 AS endpoint FROM (${eventsUpTo(parameters, terms, cursor.event - 1, size)}) AS events`,
      test: (parameters) => eventTest(parameters, terms),
    },
    terms,
  );
}

/** SQL for the seqs of the newest events that fit the most telling of the terms. */
export function eventsUpTo(
  parameters: Parameters,
  { eventId, tenant, type }: EventTerms,
  seq: number,
  size: number,
): string {
  const upTo = `seq <= ${parameters.add(seq)} ORDER BY seq DESC LIMIT ${size}`;
  if (eventId !== undefined) {
    const where = parameters.where({ 'id = ?': eventId, 'tenant = ?': tenant });
    return `SELECT seq FROM (SELECT seq FROM events WHERE ${where} OFFSET 0) AS named WHERE ${upTo}`;
  }
  const [column, value] = tenant === undefined ? ['type', type] : ['tenant', tenant];
  if (value === undefined) return `SELECT seq FROM events WHERE ${upTo}`;
  // Written as a range, which only that column's index can give in order. With `=`, the planner may walk every event.
  const term = parameters.add(value);
  return `SELECT seq FROM events WHERE ${column} >= ${term} AND (${column}, seq) <= (${term}, ${parameters.add(seq)})
    AND ${upTo.replace('BY seq', `BY ${column} DESC, seq`)}`;
}

export function eventTest(
  parameters: Parameters,
  { tenant, eventId, type, since, until }: EventTerms,
): string {
  const test = parameters.where({
    'tenant = ?': tenant,
    'id = ?': eventId,
    'type = ?': type,
    'accepted_at >= ?': since,
    'accepted_at < ?': until,
  });
  return test === 'true' ? test : `(SELECT ${test} FROM events WHERE seq = candidate.event)`;
}

export interface FedEvent {
  seq: number;
  tenant: string;
  id: string;
  type: string;
  acceptedAt: Date;
  body: string;
}

const FEED_BYTES = 4 * 1024 * 1024;

/**
 * The events after `after`, oldest first, or none if that is not given. An event gets its seq before it is
 * committed, so the feed stops short of the oldest open transaction, and so skips nothing.
 */
export async function feedEvents(
  db: EntityManager,
  { tenant, after, limit }: { tenant?: string; after?: number; limit: number },
): Promise<{ events: FedEvent[]; cursor: number }> {
  const [{ horizon }] = await db.query<[{ horizon: Date }]>(
    `SELECT least(min(xact_start), now()) - interval '1 second' AS horizon FROM pg_stat_activity
     WHERE datname = current_database() AND application_name = '${SESSION_SETTINGS.application_name}'`,
  );
  // A stored event's seq: while none is old enough, one that is not yet committed may come before them all.
  const [{ settled }] = await db.query<[{ settled: number }]>(
    `SELECT coalesce(max(seq), 0) AS settled FROM events WHERE seq < $1`,
    [await firstSeqFrom(db, horizon.getTime())],
  );
  if (after === undefined) return { events: [], cursor: settled };
  const events = await db.query<FedEvent[]>(
    `SELECT seq, tenant, id, type, accepted_at AS "acceptedAt", body FROM (
       SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before FROM (
         SELECT * FROM events
         WHERE seq > $1 AND seq <= $2 AND tenant = coalesce($3, tenant) AND erased_at IS NULL ORDER BY seq LIMIT $4
       ) AS next
     ) AS sized WHERE bytes_before < ${FEED_BYTES} ORDER BY seq`,
    [after, settled, tenant, limit],
  );
  return { events, cursor: events.at(-1)?.seq ?? Math.max(after, settled) };
}
