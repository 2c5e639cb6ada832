import type { EntityManager, SelectQueryBuilder } from 'typeorm';
import { Delivery, findEventSeqs, type DeliveryKey, type Endpoint } from '#store';
import { Problem } from '../http/problem.js';

export const NO_SUCH_DELIVERY = 'this webhook has no delivery of an event with this id';

/** Deliveries with as much of their events and endpoints as is shown, newest first. */
export function selectDeliveries(db: EntityManager): SelectQueryBuilder<Delivery> {
  return db
    .createQueryBuilder(Delivery, 'delivery')
    .withDeleted()
    .innerJoin('delivery.event', 'event')
    .innerJoin('delivery.endpoint', 'endpoint')
    .addSelect(['event.seq', 'event.id', 'event.type', 'event.tenant', 'event.acceptedAt'])
    .addSelect(['endpoint.seq', 'endpoint.id', 'endpoint.url'])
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
): Promise<Delivery> {
  const [eventSeq = 0] = await findEventSeqs(db, eventId, tenant);
  const delivery = await selectDeliveries(db)
    .addSelect('event.body')
    .where({ eventSeq, endpointSeq: seq })
    .getOne();
  if (!delivery) throw new Problem(404, NO_SUCH_DELIVERY);
  return delivery;
}
