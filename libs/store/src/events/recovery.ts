import type { EntityManager } from 'typeorm';
import type { RecoveryKind } from '../entities/job.js';
import { Parameters } from '../sql/parameters.js';
import type { DeliveryKey } from '../transitions/open-deliveries.js';
import { deliveryTest, type DeliveryTerms } from '../search/search-deliveries.js';
import { eventTest } from '../search/search-events.js';
import { blockedOf } from '../upkeep/floors.js';
import { isInternal } from './internal-events.js';

const BODY_BYTES_PER_STEP = 8 * 1024 * 1024;

/** A row that a step of a job looked at. */
export interface Candidate extends DeliveryKey {
  /** The serial of the delivery, or 0 if there is none. */
  serial: number;
  matches: boolean;
  /** Only in a recovery. */
  kind?: RecoveryKind;
}

export interface Step {
  after: number;
  limit: number;
}

export async function endpointsWithDeliveries(
  db: EntityManager,
  status: 'dead' | 'cancelled',
  { tenant, webhookId, active }: { tenant?: string; webhookId?: string; active?: true },
): Promise<number[]> {
  const parameters = new Parameters();
  const rows = await db.query<{ seq: number }[]>(
    `SELECT seq FROM endpoints
     WHERE deleted_at IS NULL AND ${parameters.where({ 'tenant = ?': tenant, 'id = ?': webhookId, 'active = ?': active })}
       AND (SELECT true FROM finished_deliveries WHERE endpoint_seq = seq AND status = '${status}' LIMIT 1)`,
    parameters.values,
  );
  return rows.map(({ seq }) => seq);
}

/** An endpoint's next dead deliveries, oldest first. */
export function nextDeadLetters(
  db: EntityManager,
  { endpoint, ...terms }: DeliveryTerms & { endpoint: number },
  { after, limit }: Step,
): Promise<Candidate[]> {
  const { type, tagSha256, keySha256 } = terms;
  const parameters = new Parameters();
  return db.query(
    `SELECT event, endpoint, serial, (${deliveryTest(parameters, terms)} AND ${eventTest(parameters, { tagSha256, keySha256, type })}) IS TRUE AS matches
     FROM (
       SELECT event_seq AS event, endpoint_seq AS endpoint, * FROM deliveries
       WHERE endpoint_seq = ${parameters.add(endpoint)} AND status = 'dead' AND event_seq > ${parameters.add(after)}
       ORDER BY event_seq LIMIT ${limit}
     ) AS candidate ORDER BY event`,
    parameters.values,
  );
}

/** An endpoint's next cancelled deliveries, oldest first, marking those that this job discarded. */
export function nextDiscarded(
  db: EntityManager,
  { endpoint, jobId }: { endpoint: number; jobId?: string },
  { after, limit }: Step,
): Promise<Candidate[]> {
  return db.query(
    `SELECT event_seq AS event, endpoint_seq AS endpoint, serial, (discarded_by = $2) IS TRUE AS matches
     FROM finished_deliveries WHERE endpoint_seq = $1 AND status = 'cancelled' AND event_seq > $3
     ORDER BY event_seq LIMIT $4`,
    [endpoint, jobId, after, limit],
  );
}

export interface Recoverable extends Candidate {
  kind: RecoveryKind;
  type: string;
  channels: string[] | null;
  acceptedAt: Date;
  /** When its delivery died, if the event was scheduled. */
  scheduledDiedAt: Date | null;
  /** Only if it was asked for, and the event has no delivery here. */
  body: string | null;
}

/** The earliest scheduled event below `before` whose delivery to the endpoint has died since a time. */
export async function firstScheduledDeadSince(
  db: EntityManager,
  { endpoint, since, before }: { endpoint: number; since: Date; before: number },
): Promise<number | undefined> {
  const [first] = await db.query<{ seq: number }[]>(
    `SELECT event_seq AS seq FROM finished_deliveries
     WHERE endpoint_seq = $1 AND status = 'dead' AND finished_at >= $2 AND event_seq < $3
       AND (SELECT deliver_at FROM events WHERE seq = event_seq LIMIT 1) IS NOT NULL
     ORDER BY event_seq LIMIT 1`,
    [endpoint, since, before],
  );
  return first?.seq;
}

const IS_PENDING = `((SELECT true FROM pending_fan_outs WHERE event_seq = seq) IS TRUE)`;

/**
 * A tenant's next events, marking those that a recovery could send to the endpoint. Before `keptSince`, having no
 * delivery can also mean that retention has removed one that was delivered. An event whose fan-out is pending is left
 * to that. A delivery that ended after `startedAt` has been tried since the recovery began, and a test has no revision.
 */
export function nextRecoverable(
  db: EntityManager,
  wanted: { tenant: string; endpoint: number; keptSince: Date; startedAt: Date; withBodies: boolean },
  { after, limit }: Step,
): Promise<Recoverable[]> {
  return db.query(
    `SELECT * FROM (
       SELECT seq AS event, $2::int AS endpoint, coalesce(serial, 0) AS serial, type, channels, accepted_at AS "acceptedAt",
         CASE WHEN kind = 'dead' AND deliver_at IS NOT NULL THEN finished_at END AS "scheduledDiedAt",
         kind, CASE kind
           WHEN 'unsent' THEN accepted_at >= $3 AND revision IS NOT NULL AND erased_at IS NULL AND cancelled_at IS NULL AND NOT ${IS_PENDING}
           WHEN 'dead' THEN finished_at <= $7
           WHEN 'waiting' THEN revision IS NOT NULL AND (deliver_at > now()) IS NOT TRUE
           WHEN 'delivered' THEN finished_at <= $7 AND accepted_at >= $3 AND revision IS NOT NULL
           ELSE false
         END AND NOT ${isInternal('next')} AS matches,
         CASE WHEN $4 AND status IS NULL THEN body END AS body,
         sum(octet_length(body)) OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
       FROM (SELECT * FROM events WHERE tenant <= $1 AND (tenant, seq) > ($1, $5) ORDER BY tenant, seq LIMIT $6) AS next
       LEFT JOIN LATERAL (
         SELECT serial, status, finished_at FROM deliveries WHERE event_seq = seq AND endpoint_seq = $2 LIMIT 1
       ) AS made ON true,
       LATERAL (
         SELECT CASE WHEN status IN ('pending', 'retrying') THEN 'waiting' ELSE coalesce(status, 'unsent') END AS kind
       ) AS sorted
     ) AS sized WHERE NOT $4 OR coalesce(bytes_before, 0) < ${BODY_BYTES_PER_STEP} ORDER BY event`,
    [wanted.tenant, wanted.endpoint, wanted.keptSince, wanted.withBodies, after, limit, wanted.startedAt],
  );
}

/**
 * How many of an endpoint's parked deliveries are due or in line, up to `most` of each. The lines count only while
 * something is due, so that one stuck key holds up no other.
 */
export async function countWaiting(db: EntityManager, endpoint: number, most: number): Promise<number> {
  const [{ count }] = await db.query<[{ count: number }]>(
    `SELECT CASE WHEN count(*) = 0 THEN 0 ELSE count(*) + (
       SELECT count(*) FROM (${blockedOf('$1')} LIMIT $3) AS blocked
     ) END AS count FROM (
       SELECT FROM open_deliveries WHERE parked AND endpoint_seq = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3
     ) AS due`,
    [endpoint, new Date(), most],
  );
  return count;
}
