import { diagnose, type DeliveryStatus } from '#core';
import type { Attempt, Delivery } from '#store';
import { MASK } from '../webhooks/webhook.schemas.js';
import type { AttemptView, DeliveryView } from './delivery.schemas.js';

export function presentDelivery(delivery: Delivery): DeliveryView {
  const { responseStatus, lastError: error, failureCode, failureDetails, deadReason } = delivery;
  const finishedAs = (status: DeliveryStatus): string | null =>
    delivery.status === status ? (delivery.finishedAt?.toISOString() ?? null) : null;
  return {
    tenant: delivery.event.tenant,
    webhook_id: delivery.endpoint.id,
    url: delivery.endpoint.url,
    event_id: delivery.event.id,
    event_type: delivery.event.type,
    status: delivery.status,
    response_status: delivery.responseStatus,
    attempt_count: delivery.attemptCount,
    last_error: delivery.lastError,
    diagnosis: diagnose({ responseStatus, error, failureCode, failureDetails, deadReason }),
    created_at: delivery.event.acceptedAt.toISOString(),
    delivered_at: finishedAs('delivered'),
    next_attempt_at: delivery.dueAt instanceof Date ? delivery.dueAt.toISOString() : null,
    dead_lettered_at: finishedAs('dead'),
    dead_reason: delivery.deadReason,
  };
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
