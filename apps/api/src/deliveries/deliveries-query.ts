import type { EntityManager, SelectQueryBuilder } from 'typeorm';
import { Delivery } from '#store';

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
