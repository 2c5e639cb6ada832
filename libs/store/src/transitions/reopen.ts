import type { EntityManager } from 'typeorm';
import type { BodyShape } from '#core';
import { presentShapes } from '../endpoints/present-shapes.js';
import type { RecoveryKind } from '../entities/job.js';
import { seqOfEvent } from '../events/event-ids.js';
import { excludeErasure, lockOrder, lockRecovery } from '../sql/locks.js';
import { Routine } from '../sql/routine.js';
import { holdPartitions } from '../upkeep/partitions.js';
import { excludeCancelling } from './cancel-event.js';
import { countStored } from '../usage/pending-counts.js';
import { WAITING_COLUMNS, waitingValues, type DeliveryKey } from './open-deliveries.js';
import { releaseNext, sortLines, type Line } from './ordering.js';

export interface Replay {
  webhookId: string;
  eventId: string;
  /** A dead letter's serial, to replay that death and nothing else. Without it, any status will do. */
  serial?: number;
}

export type ReplayResult =
  'queued' | 'already replayed' | 'no such delivery' | 'disabled' | 'event cancelled';

const FIND = `
  SELECT request.serial, endpoints.active, endpoints.ordered, found.*,
    (SELECT cancelled_at IS NOT NULL FROM events WHERE seq = found.event LIMIT 1) AS "isCancelled"
  FROM json_to_recordset($1) AS request (position int, "webhookId" text, "eventId" text, serial int)
  LEFT JOIN endpoints ON endpoints.id = "webhookId" AND deleted_at IS NULL
  LEFT JOIN LATERAL (
    SELECT event_seq AS event, endpoint_seq AS endpoint FROM deliveries
    WHERE endpoint_seq = endpoints.seq AND event_seq = ${seqOfEvent('endpoints.tenant', '"eventId"')}
    LIMIT 1
  ) AS found ON true
  ORDER BY position`;

// Both statements below park the delivery, so that no ticket has to be written.

// An open delivery keeps its place in line, and keeps its serial so that a request in flight still counts.
// One that a consumer has fetched stays with that consumer.
const MAKE_DUE = `
  UPDATE open_deliveries SET due_at = least(due_at, $2), state = 'parked'
  FROM json_to_recordset($1) AS wanted (endpoint int, event bigint, serial int, kind text)
  WHERE event_seq = event AND endpoint_seq = endpoint AND state NOT IN ('blocked', 'scheduled', 'fetched')
    AND (wanted.serial IS NULL OR (kind = 'waiting' AND open_deliveries.serial = wanted.serial AND due_at > $2))`;

const WANTED = '"position", endpoint, event, bytes, key, place, deliver_at';

// If a script failed on every attempt, no body was ever sent, so the delivery can take the endpoint's present scripts.
const SHAPE_ON_REOPENING = `
  CASE WHEN coalesce(dead_reason, former_dead_reason) = 'transform' AND (
    SELECT true FROM separate_attempts AS attempt
    WHERE attempt.event_seq = event AND attempt.endpoint_seq = endpoint AND attempt.failure IS DISTINCT FROM 'transform' LIMIT 1
  ) IS NULL THEN $3 ->> endpoint::text ELSE body_shape END`;

// A finished one starts its schedule afresh, at the tail of its line, or waits again for its event's time.
const REOPEN = new Routine<Line & { position: number }>({
  name: 'reopen',
  takes: ['json', 'timestamptz', 'jsonb'],
  gives: '"position" int, endpoint int, key text',
  joinsByKey: true,
  sql: `
  WITH wanted AS MATERIALIZED (
    SELECT *, CASE WHEN key IS NOT NULL THEN nextval('acceptance_order') END AS place
    FROM json_to_recordset($1) AS wanted (position int, endpoint int, event bigint, serial int, kind text, ordered boolean), LATERAL (
      SELECT octet_length(body) AS bytes, CASE WHEN ordered AND key <> '' THEN sha256(key) END AS key, deliver_at
      FROM events WHERE seq = event AND cancelled_at IS NULL LIMIT 1
    ) AS stored
  ), succeeded AS (
    DELETE FROM first_successes AS delivery USING wanted
    WHERE event_seq = event AND endpoint_seq = endpoint AND (wanted.serial IS NULL OR kind = 'delivered')
    RETURNING wanted.*, delivery.*
  ), kept_attempts AS (
    INSERT INTO separate_attempts (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, excerpt)
    SELECT event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, excerpt FROM succeeded
    ON CONFLICT DO NOTHING
  ), finished AS (
    DELETE FROM finished_deliveries AS delivery USING wanted
    WHERE event_seq = event AND endpoint_seq = endpoint
      AND (wanted.serial IS NULL OR (delivery.serial = wanted.serial AND status = CASE kind WHEN 'delivered' THEN kind ELSE 'dead' END))
    RETURNING ${WANTED}, delivery.serial AS last_serial, response_status, last_error, failure_code, failure_details,
      ${SHAPE_ON_REOPENING} AS body_shape
  ), reopened AS (
    TABLE finished UNION ALL SELECT ${WANTED}, 1, response_status, NULL, NULL, NULL, body_shape FROM succeeded
  ), opened AS (
    INSERT INTO open_deliveries (
      event_seq, endpoint_seq, serial, bytes, response_status, last_error, failure_code, failure_details, body_shape,
      ${WAITING_COLUMNS}
    )
    SELECT event, endpoint, last_serial + 1, bytes, response_status, last_error, failure_code, failure_details, body_shape,
      ${waitingValues('parked', '$2')}
    FROM reopened
  )
  SELECT position, endpoint, encode(key, 'hex') FROM reopened`,
});

type Found = { serial: number | null; active: boolean; ordered: boolean; isCancelled: boolean | null } & (
  DeliveryKey | { endpoint: null }
);

/** Gives a result for each, in the same order. */
export async function replayDeliveries(db: EntityManager, replays: Replay[]): Promise<ReplayResult[]> {
  const requests = replays.map((replay, position) => ({ ...replay, position }));
  const { found, reopened } = await db.transaction(async (transaction) => {
    await holdPartitions(transaction);
    const found = await transaction.query<Found[]>(FIND, [JSON.stringify(requests)]);
    const wanted = found.flatMap((row, position) =>
      row.endpoint !== null && row.active ? { ...row, position } : [],
    );
    return { found, reopened: await reopenDeliveries(transaction, wanted) };
  });
  return found.map(({ endpoint, active, serial, isCancelled }, position) => {
    if (endpoint === null) return 'no such delivery';
    if (isCancelled) return 'event cancelled';
    if (!active) return 'disabled';
    return serial === null || reopened.has(position) ? 'queued' : 'already replayed';
  });
}

interface Wanted extends DeliveryKey {
  /** Null takes the delivery whatever its status. Otherwise it must still be dead, or of the `kind` that is given. */
  serial: number | null;
  kind?: RecoveryKind;
  ordered: boolean;
  position: number;
}

/** Gives the positions of those that had finished, and are now open again. */
export async function reopenDeliveries(
  transaction: EntityManager,
  wanted: Wanted[],
  place: 'at the tail' | 'by event' = 'at the tail',
): Promise<Set<number>> {
  const ordered = wanted.filter((row) => row.ordered).map(({ endpoint }) => endpoint);
  await excludeErasure(transaction);
  await excludeCancelling(
    transaction,
    wanted.map(({ event }) => event),
  );
  await lockOrder(transaction, ordered);
  const now = new Date();
  const parameters = [JSON.stringify(wanted), now];
  await transaction.query(MAKE_DUE, parameters);
  const shapes = await presentShapes(transaction, [...new Set(wanted.map(({ endpoint }) => endpoint))]);
  const reopened = await REOPEN.run(transaction, [...parameters, JSON.stringify(shapes)]);
  if (place === 'by event') await sortLines(transaction, reopened, now);
  await releaseNext(transaction, reopened);
  return new Set(reopened.map(({ position }) => position));
}

/**
 * Makes the deliveries that do not exist as if they had died, for `reopenDeliveries` in the same transaction.
 * Call it under `holdPartitions`.
 */
export async function addUnsentDeliveries(
  transaction: EntityManager,
  deliveries: (DeliveryKey & { shape: BodyShape })[],
): Promise<void> {
  if (deliveries.length === 0) return;
  await excludeErasure(transaction);
  await excludeCancelling(
    transaction,
    deliveries.map(({ event }) => event),
  );
  await lockRecovery(
    transaction,
    deliveries.map(({ endpoint }) => endpoint),
  );
  await transaction.query(
    `WITH made AS (
       INSERT INTO finished_deliveries (event_seq, endpoint_seq, status, dead_reason, finished_at, body_shape)
       SELECT event, endpoint, 'dead', 'disabled', now(), shape
       FROM json_to_recordset($1) AS unsent (event bigint, endpoint int, shape text)
       WHERE (SELECT erased_at IS NULL AND cancelled_at IS NULL AND seq = ${seqOfEvent('events.tenant', 'events.id')} FROM events WHERE seq = event)
         AND (SELECT true FROM deliveries WHERE event_seq = event AND endpoint_seq = endpoint) IS NULL
       RETURNING event_seq
     ) ${countStored(`
       SELECT tenant, id, 0 AS events, 1 AS deliveries, 0 AS bytes
       FROM made, LATERAL (SELECT tenant, id FROM events WHERE seq = event_seq LIMIT 1) AS event`)}`,
    [JSON.stringify(deliveries)],
  );
}
