import type { EntityManager } from 'typeorm';
import { Parameters } from '../sql/parameters.js';
import { SESSION_SETTINGS } from '../connection/session-settings.js';
import { inIndexOrder, leadingColumnIs } from '../search/index-order.js';
import { firstSeqFrom } from '../search/scan.js';
import { isInSight, type Sight } from './internal-events.js';

export interface FedEvent {
  seq: number;
  tenant: string;
  id: string;
  type: string;
  acceptedAt: Date;
  deliverAt: Date | null;
  cancelledAt: Date | null;
  revision: number | null;
  body: string;
}

const FEED_BYTES = 4 * 1024 * 1024;

/**
 * The events after `after`, oldest first, or none if that is not given. An event gets its seq before it is
 * committed, so the feed stops short of the oldest open transaction, and so skips nothing.
 */
export async function feedEvents(
  db: EntityManager,
  { tenant, after, limit, ...sight }: Sight & { tenant?: string; after?: number; limit: number },
): Promise<{ events: FedEvent[]; cursor: number }> {
  const [{ horizon }] = await db.query<[{ horizon: Date }]>(
    `SELECT least(min(xact_start), now()) - interval '1 second' AS horizon FROM pg_stat_activity
     WHERE datname = current_database() AND application_name = '${SESSION_SETTINGS.application_name}'`,
  );
  // The cursor is always the seq of a stored event, or 0. A later seq could pass an event that is not yet committed.
  const [{ settled }] = await db.query<[{ settled: number }]>(
    `SELECT coalesce(max(seq), 0) AS settled FROM events WHERE seq < $1`,
    [await firstSeqFrom(db, horizon.getTime())],
  );
  if (after === undefined) return { events: [], cursor: settled };
  const parameters = new Parameters();
  const [own, order] =
    tenant === undefined
      ? ['true', 'seq']
      : [leadingColumnIs('tenant', parameters.add(tenant), 'text'), 'tenant, seq'];
  const sql = `
    SELECT seq, tenant, id, type, accepted_at AS "acceptedAt", deliver_at AS "deliverAt", cancelled_at AS "cancelledAt", revision, body FROM (
      SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before FROM (
        SELECT * FROM events
        WHERE ${own} AND seq > ${parameters.add(after)} AND seq <= ${parameters.add(settled)} AND erased_at IS NULL
          AND ${isInSight('events', sight)}
        ORDER BY ${order} LIMIT ${limit}
      ) AS next
    ) AS sized WHERE bytes_before < ${FEED_BYTES} ORDER BY seq`;
  const events = await inIndexOrder(db, (transaction) =>
    transaction.query<FedEvent[]>(sql, parameters.values),
  );
  return { events, cursor: events.at(-1)?.seq ?? Math.max(after, settled) };
}
