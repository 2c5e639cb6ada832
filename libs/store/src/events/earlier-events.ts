import type { EntityManager } from 'typeorm';
import type { ComparedEvent, Ticket, WebhookEvent } from '#core';
import { seqOfEvent } from './event-ids.js';
import { isInternal } from './internal-events.js';

/** More than the fields before `data` can take. */
const LONGEST_HEAD = 4096;
/** A repeat must not cost what a wide fan-out does. The sweeper finds any lost tickets beyond these. */
const TICKETS = { perEvent: 10, perBatch: 1000 };

export interface EarlierEvent extends ComparedEvent {
  type: string;
  /** Cut short if it is too long to have the same data. */
  body: string;
  isErased: boolean;
  isInternal: boolean;
  /** For some of its deliveries that no attempt has been stored for. */
  tickets: Ticket[];
}

/** The event that holds each of these ids, in the same order. Null if it has been removed since. */
export async function findEarlierEvents(
  db: EntityManager,
  events: WebhookEvent[],
): Promise<(EarlierEvent | null)[]> {
  const rows = await db.query<(EarlierEvent | { type: null })[]>(
    `SELECT earlier.type, substring(earlier.body FOR wanted.bytes + ${LONGEST_HEAD}) AS body,
       earlier.channels, earlier.tags, earlier.deliver_at AS "deliverAt",
       earlier.erased_at IS NOT NULL AS "isErased", ${isInternal('earlier')} AS "isInternal", (
       SELECT coalesce(json_agg(json_build_object(
         'endpoint', endpoint_seq, 'event', event_seq, 'serial', serial, 'bytes', open.bytes
       )), '[]')
       FROM (SELECT * FROM open_deliveries WHERE event_seq = earlier.seq LIMIT $4) AS open
       WHERE serial = 0 AND status = 'pending' AND state = 'ticketed'
     ) AS tickets
     FROM unnest($1::text[], $2::text[], $3::int[]) WITH ORDINALITY AS wanted (tenant, id, bytes, position)
     LEFT JOIN LATERAL (SELECT * FROM events WHERE seq = ${seqOfEvent('wanted.tenant', 'wanted.id')} LIMIT 1) AS earlier ON true
     ORDER BY position`,
    [
      events.map(({ tenant }) => tenant),
      events.map(({ id }) => id),
      events.map(({ body }) => body.length),
      Math.max(TICKETS.perEvent, Math.floor(TICKETS.perBatch / events.length)),
    ],
  );
  return rows.map((row) => (row.type === null ? null : row));
}
