import type { EntityManager } from 'typeorm';
import { HOLD_WORDS, MASK, diagnose, holdOf, type DeliveryStatus } from '#core';
import { readWaits, type Attempt, type Delivery, type StoredWait } from '#store';
import type { AttemptView, DeliveryView, HoldView } from './delivery.schemas.js';

/** Reads what the open ones wait for, and gives the function that presents any of these deliveries. */
export async function presenterOf(
  db: EntityManager,
  deliveries: Delivery[],
): Promise<(delivery: Delivery) => DeliveryView> {
  const open = deliveries.filter(({ dueAt }) => dueAt !== null);
  const waits = await readWaits(
    db,
    open.map(({ eventSeq, endpointSeq }) => ({ event: eventSeq, endpoint: endpointSeq })),
  );
  const byKey = new Map(waits.map((wait) => [`${wait.event}.${wait.endpoint}`, wait]));
  return (delivery) => presentDelivery(delivery, byKey.get(`${delivery.eventSeq}.${delivery.endpointSeq}`));
}

function presentDelivery(delivery: Delivery, wait: StoredWait | undefined): DeliveryView {
  const { responseStatus, lastError: error, failureCode, failureDetails, deadReason } = delivery;
  const dueAt = wait?.state === 'scheduled' ? wait.dueAt : delivery.dueAt;
  const finishedAs = (status: DeliveryStatus): string | null =>
    delivery.status === status ? (delivery.finishedAt?.toISOString() ?? null) : null;
  return {
    tenant: delivery.event.tenant,
    webhook_id: delivery.endpoint.id,
    url: delivery.endpoint.url,
    last_attempt_url: delivery.attempts.lastUrl,
    event_id: delivery.event.id,
    event_type: delivery.event.type,
    status: delivery.status,
    response_status: delivery.responseStatus,
    attempt_count: delivery.attempts.count,
    last_error: delivery.lastError,
    diagnosis: diagnose({ responseStatus, error, failureCode, failureDetails, deadReason }),
    created_at: delivery.event.acceptedAt.toISOString(),
    delivered_at: finishedAs('delivered'),
    next_attempt_at: dueAt instanceof Date ? dueAt.toISOString() : null,
    hold: presentHold(wait),
    dead_lettered_at: finishedAs('dead'),
    dead_reason: delivery.deadReason,
    cancel_reason: cancelReasonOf(delivery),
  };
}

export function presentHold(wait: StoredWait | undefined): HoldView | null {
  const hold = wait && holdOf(wait, new Date());
  if (!hold) return null;
  const { reason, until } = hold;
  const [summary, advice] = HOLD_WORDS[reason];
  return {
    reason,
    summary,
    advice,
    until: until?.toISOString() ?? null,
    event_id: reason === 'key' ? wait.firstInLine : null,
  };
}

/** A failed test stores no reason, and nor did earlier versions. A test's event has no revision. */
function cancelReasonOf({ status, cancelReason, event, endpoint }: Delivery): DeliveryView['cancel_reason'] {
  if (status !== 'cancelled') return null;
  if (cancelReason) return cancelReason;
  if (event.revision === null) return 'test_failed';
  return endpoint.deletedAt ? 'webhook_deleted' : 'discarded';
}

export function presentAttempt(attempt: Attempt): AttemptView {
  return {
    attempted_at: attempt.attemptedAt.toISOString(),
    url: attempt.url,
    response_status: attempt.responseStatus,
    duration_ms: attempt.durationMs,
    failure: attempt.failure,
    error: attempt.error,
    diagnosis: diagnose(attempt),
    response_headers:
      attempt.exchange?.response?.map(([name, value]) => ({ name, value: value ?? MASK })) ?? null,
    response_excerpt: attempt.excerpt?.toString() ?? null,
    response_truncated: attempt.truncated,
  };
}
