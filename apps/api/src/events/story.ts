import type { EntityManager } from 'typeorm';
import {
  Budget,
  EventContent,
  STEPS_PER_REQUEST,
  attemptInTurns,
  groupBy,
  inTurns,
  matching,
  versionToMatchIn,
  type Steps,
} from '#core';
import {
  fanOutProgress,
  isInternalEvent,
  subscriptionsAt,
  type PastSubscription,
  type StoredEvent,
} from '#store';
import { loadAttempts, selectDeliveries } from '../deliveries/deliveries-query.js';
import { presentAttempt, presenterOf } from '../deliveries/present.js';
import { OMISSIONS, presentEvent, type EventStory, type Omission } from './event.schemas.js';

/** An event's story, but for why some webhooks were not sent it. */
interface StoredStory {
  event: StoredEvent;
  deliveries: EventStory['deliveries'];
  isMatching: boolean;
  isInternal: boolean;
  /** The webhooks that have no delivery, as they were at the time. It leaves out any that may still get one. */
  omitted: PastSubscription[];
}

export async function readStory(db: EntityManager, event: StoredEvent): Promise<StoredStory> {
  const { seq, tenant, revision, erasedAt } = event;
  const deliveries = await selectDeliveries(db).where('delivery.eventSeq = :seq', { seq }).getMany();
  const present = await presenterOf(db, deliveries);
  const attemptsByEndpoint = groupBy(await loadAttempts(db, seq), ({ endpointSeq }) => endpointSeq);
  const reached = new Set(deliveries.map(({ endpointSeq }) => endpointSeq));
  const matchedTo = await fanOutProgress(db, seq);
  const subscriptions = erasedAt
    ? []
    : await subscriptionsAt(db, tenant, revision ?? Number.MAX_SAFE_INTEGER);
  return {
    event,
    deliveries: deliveries.reverse().map((delivery) => ({
      ...present(delivery),
      attempts: (attemptsByEndpoint.get(delivery.endpointSeq) ?? []).map(presentAttempt),
    })),
    isMatching: matchedTo !== undefined,
    isInternal: await isInternalEvent(db, seq),
    omitted: subscriptions.filter((past) => !reached.has(past.seq) && past.seq <= (matchedTo ?? Infinity)),
  };
}

/** It matches the event again, which can be slow, so call it outside any transaction. */
export async function tellStory({
  event,
  deliveries,
  isMatching,
  isInternal,
  omitted,
}: StoredStory): Promise<Omit<EventStory, 'tags'>> {
  const content = new EventContent(event.type, Buffer.from(event.body), event.channels);
  const forFilters = new Budget(STEPS_PER_REQUEST);
  const notSent: EventStory['not_sent'] = [];
  const sharedReason = event.revision === null ? 'test' : isInternal ? 'internal' : undefined;
  function* explain(): Steps<void> {
    for (const past of omitted.slice(notSent.length)) {
      const omission = sharedReason ?? (yield* omissionOf(past, content, !forFilters.isUsedUp));
      const reason = omission === 'expired' && event.cancelledAt ? 'cancelled' : omission;
      notSent.push({ webhook_id: past.id, url: past.url, reason, explanation: OMISSIONS[reason] });
    }
  }
  await attemptInTurns(event.tenant, explain(), forFilters);
  if (notSent.length < omitted.length) await inTurns(event.tenant, explain());

  return {
    ...presentEvent(event),
    key: event.key?.toString() ?? null,
    channels: event.channels ?? [],
    payload: event.erasedAt ? null : event.body,
    erased_at: event.erasedAt?.toISOString() ?? null,
    internal: isInternal,
    matching: isMatching,
    deliveries,
    not_sent: notSent,
  };
}

/** A filter that is not run is taken to be the reason if there is no other, since only retention could be instead. */
function* omissionOf(past: PastSubscription, content: EventContent, hasBudget: boolean): Steps<Omission> {
  if (!past.existed) return 'created_later';
  if (past.isForgotten) return 'unknown';
  // The transforms that made what a pinned filter read may have been edited since.
  const runsFilter = hasBudget && !versionToMatchIn(past, content);
  const mismatch = yield* matching(runsFilter ? past : { ...past, filter: null }, content);
  return mismatch ?? (past.filter && !runsFilter ? 'filter' : 'expired');
}
