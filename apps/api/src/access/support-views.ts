// What the role `support` sees of each thing that can hold or quote a payload, a response or a secret.
import { withoutQuotes, type Diagnosis } from '#core';
import type { AttemptView, DeliveryDetail, DeliveryView } from '../deliveries/delivery.schemas.js';
import type { EventStory } from '../events/event.schemas.js';
import type { JobView } from '../jobs/job.schemas.js';
import type { RejectedDetail, RejectedView } from '../rejected/rejected.schemas.js';
import type { Webhook } from '../webhooks/webhook.schemas.js';
import { HIDDEN, byField, hidden, shown } from './withholding.js';

const diagnosis = (full: Diagnosis | null): Diagnosis | null => full && withoutQuotes(full);

/** An error can quote a script, a token server or a service, so the diagnosis stands for it. */
const error = (text: string | null, item: { diagnosis: Diagnosis | null }): string | null =>
  text === null ? null : (diagnosis(item.diagnosis)?.summary ?? HIDDEN);

const attempt = byField<AttemptView>({
  ...shown('attempted_at', 'url', 'response_status', 'duration_ms', 'failure', 'response_truncated'),
  error,
  diagnosis,
  response_headers: () => null,
  response_excerpt: hidden,
});
const attempts = (all: AttemptView[]): AttemptView[] => all.map(attempt);

const OF_DELIVERY = {
  ...shown('tenant', 'webhook_id', 'url', 'last_attempt_url', 'event_id', 'event_type', 'status'),
  ...shown('response_status', 'attempt_count', 'created_at', 'delivered_at', 'next_attempt_at', 'hold'),
  ...shown('dead_lettered_at', 'dead_reason', 'cancel_reason'),
  last_error: error,
  diagnosis,
};
const deliveryOfEvent = byField<EventStory['deliveries'][number]>({ ...OF_DELIVERY, attempts });

const OF_REJECTED = {
  ...shown('id', 'topic', 'partition', 'offset', 'tenant', 'tenants', 'event_id', 'rejected_at'),
  reason: () => 'the reason is hidden, since it can quote the record',
};

const OF_SELECTION = [
  'webhook_id',
  'type',
  'since',
  'until',
  'reason',
  'response_status',
  'max_total',
  'job_id',
  'include',
];

export const SUPPORT_VIEWS = {
  delivery: byField<DeliveryView>(OF_DELIVERY),
  deliveryDetail: byField<DeliveryDetail>({
    ...OF_DELIVERY,
    restorable_until: 'shown',
    payload: hidden,
    attempts,
  }),
  story: byField<EventStory>({
    ...shown('id', 'tenant', 'type', 'test', 'accepted_at', 'deliver_at', 'cancelled_at', 'erased_at'),
    ...shown('key', 'tags', 'channels', 'internal', 'matching', 'not_sent'),
    payload: hidden,
    deliveries: (all) => all.map(deliveryOfEvent),
  }),
  rejected: byField<RejectedView>(OF_REJECTED),
  rejectedDetail: byField<RejectedDetail>({
    ...OF_REJECTED,
    withheld: 'shown',
    key_base64: () => null,
    value_base64: () => '',
    value: hidden,
    headers: () => [],
  }),
  job: byField<JobView>({
    ...shown('id', 'kind', 'tenant', 'dry_run', 'status', 'total', 'counts', 'done'),
    ...shown('created_at', 'finished_at', 'restorable_until'),
    selection: (terms) =>
      Object.fromEntries(
        Object.entries(terms)
          // A selection that has just been made still has the terms that were left out.
          .filter(([, value]: [string, unknown]) => value !== undefined)
          .map(([term, value]) => [term, OF_SELECTION.includes(term) ? value : HIDDEN]),
      ),
    // Only the refusal to pass `max_total` is in Hookline's own words.
    error: (text, { total, selection }) => (total > Number(selection.max_total) ? text : hidden(text)),
  }),
  webhook: byField<Webhook>({
    ...shown('id', 'tenant', 'external_id', 'url', 'description', 'metadata', 'contact_email', 'etag'),
    ...shown('events', 'channels', 'filter', 'deliver_from', 'api_version', 'format', 'batch'),
    ...shown('retry_schedule', 'retry_client_errors', 'max_concurrency', 'rate_limit', 'timeout', 'ordered'),
    ...shown('verified', 'active', 'disabled_reason', 'paused', 'condition', 'breaker', 'failing_since'),
    ...shown('svix_id', 'managed_by', 'dedicated_topic', 'topic', 'created_at', 'updated_at', 'deleted_at'),
    // Their credentials are masked for every role.
    ...shown('destination', 'headers', 'tls', 'auth', 'signature', 'public_key', 'staged_secret'),
    // A script can set headers, so people write tokens into it.
    transform: hidden,
  }),
};
