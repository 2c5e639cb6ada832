import type { EntityManager } from 'typeorm';
import { inIndexOrder, leadingColumnIs } from '../search/index-order.js';

/** Bounds the search among tests and erased events. */
const MOST_EVENTS_READ = 5000;

export interface RecentEvent {
  seq: number;
  id: string;
  type: string;
  acceptedAt: Date;
  /** Null above `maxBodyBytes`. */
  body: string | null;
}

/** A tenant's latest events, newest first, without tests and erased ones. */
export function recentEvents(
  db: EntityManager,
  tenant: string,
  { limit, maxBodyBytes }: { limit: number; maxBodyBytes: number },
): Promise<RecentEvent[]> {
  const sql = `
    SELECT seq, id, type, accepted_at AS "acceptedAt", CASE WHEN octet_length(body) <= $3 THEN body END AS body
    FROM (
      SELECT * FROM events WHERE ${leadingColumnIs('tenant', '$1', 'text')}
      ORDER BY tenant DESC, seq DESC LIMIT ${MOST_EVENTS_READ}
    ) AS latest
    WHERE revision IS NOT NULL AND erased_at IS NULL ORDER BY tenant DESC, seq DESC LIMIT $2`;
  return inIndexOrder(db, (transaction) =>
    transaction.query<RecentEvent[]>(sql, [tenant, limit, maxBodyBytes]),
  );
}
