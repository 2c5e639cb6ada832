import type { EntityManager } from 'typeorm';
import { EventContent, groupBy, mismatchOf } from '#core';
import { Attempt, subscriptionsAt, type PastSubscription, type StoredEvent } from '#store';
import { selectDeliveries } from '../deliveries/deliveries-query.js';
import { presentAttempt, presentDelivery } from '../deliveries/present.js';
import { OMISSIONS, presentEvent, type EventStory, type Omission } from './event.schemas.js';

/** What happened to an event. Why a webhook was not sent it is judged by what that webhook was at the time. */
export async function storyOf(db: EntityManager, event: StoredEvent): Promise<EventStory> {
  const { seq, tenant, revision, erasedAt } = event;
  const deliveries = await selectDeliveries(db).where('delivery.eventSeq = :seq', { seq }).getMany();
  const attempts = await db.find(Attempt, { where: { eventSeq: seq }, order: { attemptedAt: 'ASC' } });
  const attemptsByEndpoint = groupBy(attempts, ({ endpointSeq }) => endpointSeq);
  const reached = new Set(deliveries.map(({ endpointSeq }) => endpointSeq));

  const subscriptions = erasedAt
    ? []
    : await subscriptionsAt(db, tenant, revision ?? Number.MAX_SAFE_INTEGER);
  const content = new EventContent(event.type, Buffer.from(event.body));
  const omissionOf = (past: PastSubscription): Omission => {
    if (revision === null) return 'test';
    return past.existed ? (mismatchOf(past, content) ?? 'expired') : 'created_later';
  };

  return {
    ...presentEvent(event),
    key: event.key?.toString() ?? null,
    payload: erasedAt ? null : event.body,
    erased_at: erasedAt?.toISOString() ?? null,
    deliveries: deliveries.reverse().map((delivery) => ({
      ...presentDelivery(delivery),
      attempts: (attemptsByEndpoint.get(delivery.endpointSeq) ?? []).map(presentAttempt),
    })),
    not_sent: subscriptions
      .filter((past) => !reached.has(past.seq))
      .map((past) => {
        const reason = omissionOf(past);
        return { webhook_id: past.id, url: past.url, reason, explanation: OMISSIONS[reason] };
      }),
  };
}
