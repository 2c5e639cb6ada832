import type { EntityManager, SelectQueryBuilder } from 'typeorm';
import { Delivery, findEventSeqs, type Endpoint } from '#store';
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
