import type { EntityManager } from 'typeorm';
import { BLOCKED, inOrder, releaseNext, type DeliveryKey } from './ordering.js';

export interface Replay {
  webhookId: string;
  eventId: string;
  /** A dead letter's serial, to replay that death and nothing else. Without it, any status will do. */
  serial?: number;
}

export type ReplayResult = 'queued' | 'already replayed' | 'no such delivery' | 'disabled';

const FIND = `
  SELECT request.serial, endpoints.active, endpoints.ordered, found.*
  FROM json_to_recordset($1) AS request (position int, "webhookId" text, "eventId" text, serial int)
  LEFT JOIN endpoints ON endpoints.id = "webhookId" AND deleted_at IS NULL
  LEFT JOIN LATERAL (
    SELECT event_seq AS event, endpoint_seq AS endpoint FROM deliveries
    WHERE endpoint_seq = endpoints.seq
      AND event_seq = (SELECT seq FROM events WHERE tenant = endpoints.tenant AND id = "eventId")
    LIMIT 1
  ) AS found ON true
  ORDER BY position`;

// Both statements park: with no ticket to write, none can be lost.

// An open delivery keeps its serial, so that a request in flight still counts, and its place in line.
const MAKE_DUE = `
  UPDATE deliveries SET due_at = least(due_at, $2), parked = true
  FROM json_to_recordset($1) AS wanted (endpoint int, event bigint, serial int)
  WHERE event_seq = event AND endpoint_seq = endpoint AND wanted.serial IS NULL
    AND status IN ('pending', 'retrying') AND isfinite(due_at) IS TRUE`;

// A finished one starts its schedule afresh, at the tail of its line.
const REOPEN = `
  WITH wanted AS MATERIALIZED (
    SELECT *, CASE WHEN key IS NOT NULL THEN nextval('acceptance_order') END AS place FROM (
      SELECT *, (SELECT sha256(key) FROM events WHERE ordered AND seq = event AND key <> '') AS key
      FROM json_to_recordset($1) AS wanted (position int, endpoint int, event bigint, serial int, ordered boolean)
    ) AS keyed
  )
  UPDATE deliveries SET
    serial = deliveries.serial + 1,
    status = 'pending',
    steps_used = 0,
    due_at = CASE WHEN key IS NULL THEN $2 ELSE ${BLOCKED} END,
    parked = true,
    order_key = key,
    order_place = place,
    finished_at = NULL,
    dead_reason = NULL,
    dead_letter_due_at = NULL
  FROM wanted
  WHERE event_seq = event AND endpoint_seq = endpoint AND due_at IS NULL
    AND (wanted.serial IS NULL OR (deliveries.serial = wanted.serial AND status = 'dead'))
  RETURNING position`;

type Found = { serial: number | null; active: boolean; ordered: boolean } & (
  DeliveryKey | { endpoint: null }
);

/** Gives a result for each, in the same order. */
export async function replayDeliveries(db: EntityManager, replays: Replay[]): Promise<ReplayResult[]> {
  const requests = replays.map((replay, position) => ({ ...replay, position }));
  const found = await db.query<Found[]>(FIND, [JSON.stringify(requests)]);
  const wanted = found.flatMap((row, position) =>
    row.endpoint !== null && row.active ? { ...row, position } : [],
  );
  const reopened = await reopenDeliveries(db, wanted);
  return found.map(({ endpoint, active, serial }, position) => {
    if (endpoint === null) return 'no such delivery';
    if (!active) return 'disabled';
    return serial === null || reopened.has(position) ? 'queued' : 'already replayed';
  });
}

/** Gives the positions of those that had finished, and are now open again. */
export function reopenDeliveries(
  db: EntityManager,
  wanted: (DeliveryKey & { serial: number | null; ordered: boolean; position: number })[],
): Promise<Set<number>> {
  const ordered = wanted.filter((row) => row.ordered);
  return inOrder(
    db,
    ordered.map(({ endpoint }) => endpoint),
    async (db) => {
      const now = Date.now();
      const parameters = [JSON.stringify(wanted), new Date(now)];
      await db.query(MAKE_DUE, parameters);
      const [rows] = await db.query<[{ position: number }[]]>(REOPEN, parameters);
      await releaseNext(db, ordered, { parked: true, now });
      return new Set(rows.map(({ position }) => position));
    },
  );
}
