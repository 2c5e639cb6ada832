import type { EntityManager, SelectQueryBuilder } from 'typeorm';
import { Attempt, Delivery, findEventSeqs, type DeliveryKey, type Endpoint, type Sight } from '#store';
import { Problem } from '../http/problem.js';

export const NO_SUCH_DELIVERY = 'this endpoint has no delivery of an event with this id';

/** Deliveries with as much of their events and endpoints as is shown, newest first. */
export function selectDeliveries(db: EntityManager): SelectQueryBuilder<Delivery> {
  return db
    .createQueryBuilder(Delivery, 'delivery')
    .withDeleted()
    .innerJoin('delivery.event', 'event')
    .innerJoin('delivery.endpoint', 'endpoint')
    .addSelect(['event.seq', 'event.id', 'event.type', 'event.tenant', 'event.acceptedAt', 'event.revision'])
    .addSelect(['endpoint.seq', 'endpoint.id', 'endpoint.url', 'endpoint.deletedAt'])
    .orderBy({ 'delivery.eventSeq': 'DESC', 'delivery.endpointSeq': 'DESC' });
}

// These stand in for the two views. The planner prices a lookup as one in every partition, and would sooner read them all.
const DELIVERIES_BY_KEY = `
  SELECT found.* FROM unnest(CAST(:events AS bigint[]), CAST(:endpoints AS int[])) AS wanted (event, endpoint),
    LATERAL (SELECT * FROM deliveries WHERE event_seq = event AND endpoint_seq = endpoint OFFSET 0) AS found`;
const EVENTS_BY_KEY = `
  SELECT found.* FROM (SELECT DISTINCT unnest(CAST(:events AS bigint[]))) AS wanted (event),
    LATERAL (SELECT * FROM events WHERE seq = event OFFSET 0) AS found`;

export function loadDeliveries(db: EntityManager, keys: DeliveryKey[]): Promise<Delivery[]> {
  return selectDeliveries(db)
    .addCommonTableExpression(DELIVERIES_BY_KEY, 'deliveries')
    .addCommonTableExpression(EVENTS_BY_KEY, 'events')
    .setParameters({
      events: keys.map(({ event }) => event),
      endpoints: keys.map(({ endpoint }) => endpoint),
    })
    .getMany();
}

/** With its event's body. */
export async function findDelivery(
  db: EntityManager,
  { seq, tenant }: Endpoint,
  eventId: string,
  sight: Sight,
): Promise<Delivery> {
  const [eventSeq = 0] = await findEventSeqs(db, eventId, tenant, sight);
  const delivery = await selectDeliveries(db)
    .addSelect('event.body')
    .where({ eventSeq, endpointSeq: seq })
    .getOne();
  if (!delivery) throw new Problem(404, NO_SUCH_DELIVERY);
  return delivery;
}

const SHOWN_ATTEMPTS = { bytes: 4 * 1024 * 1024, bytesEach: 512 };

// Stands in for the view. Each delivery's latest attempt comes first, then each one's second latest, and so on.
const LATEST_ATTEMPTS = `
  SELECT * FROM (
    SELECT *, sum(bytes) OVER (ORDER BY age, endpoint_seq) AS bytes_so_far FROM (
      SELECT *, row_number() OVER (PARTITION BY endpoint_seq ORDER BY attempted_at DESC) AS age,
        ${SHOWN_ATTEMPTS.bytesEach} + octet_length(url) + coalesce(length(excerpt), 0)
          + coalesce(octet_length(CAST(exchange AS text)), 0) AS bytes
      FROM attempts WHERE event_seq = :event AND (CAST(:endpoint AS int) IS NULL OR endpoint_seq = :endpoint)
    ) AS ranked
  ) AS sized WHERE bytes_so_far <= ${SHOWN_ATTEMPTS.bytes}`;

/** An event's attempts, at one endpoint or at all, oldest first. The oldest are left out if they would not fit an answer. */
export function loadAttempts(
  db: EntityManager,
  event: number,
  endpoint: number | null = null,
): Promise<Attempt[]> {
  return db
    .createQueryBuilder(Attempt, 'attempt')
    .addCommonTableExpression(LATEST_ATTEMPTS, 'attempts')
    .setParameters({ event, endpoint })
    .orderBy('attempt.attemptedAt')
    .getMany();
}
