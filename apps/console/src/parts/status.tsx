import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { Detail } from './text-link.js';
import { DueTime } from './time.js';

type Delivery = Schemas['Delivery'];

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'quiet';

export function Status({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="status" data-tone={tone}>
      {children}
    </span>
  );
}

export const DELIVERY_STATUSES: Record<Delivery['status'], { tone: Tone; label: string }> = {
  pending: { tone: 'info', label: 'Pending' },
  retrying: { tone: 'warn', label: 'Retrying' },
  delivered: { tone: 'good', label: 'Delivered' },
  dead: { tone: 'bad', label: 'Dead' },
  cancelled: { tone: 'quiet', label: 'Cancelled' },
};

const CANCELLED: Record<NonNullable<Delivery['cancel_reason']>, string> = {
  discarded: 'Discarded',
  webhook_deleted: 'Endpoint deleted',
  internal: 'Type withdrawn',
  event_cancelled: 'Event cancelled',
  transform: 'Cancelled by script',
  test_failed: 'Test failed',
};

const HOLDS: Record<Schemas['Hold']['reason'], string> = {
  disabled: 'endpoint is disabled',
  schedule: 'scheduled',
  pause: 'endpoint is paused',
  key: 'behind an earlier event',
  own_fault: 'held by our own fault',
  retry_after: 'endpoint asked to wait',
  breaker: 'held while endpoint fails',
  rate_limit: 'queued, rate limited',
  tenant_rate_limit: 'queued, rate limited',
  queue: 'queued',
  verification: 'URL is not verified',
  fetch: 'waiting to be fetched',
  ack: 'fetched, not yet acknowledged',
};

export function DeliveryStatus({ of }: { of: Pick<Delivery, 'status' | 'cancel_reason'> }): ReactNode {
  const { tone, label } = DELIVERY_STATUSES[of.status];
  return <Status tone={tone}>{of.cancel_reason ? CANCELLED[of.cancel_reason] : label}</Status>;
}

/** A held delivery may have been due long ago, so only the end of its hold tells when it goes. */
export function nextAttemptOf({ hold, next_attempt_at }: Delivery): string | null {
  return hold ? hold.until : next_attempt_at;
}

/** A status, over what an open delivery waits for. */
export function DeliveryProgress({ of: delivery }: { of: Delivery }): ReactNode {
  const { hold } = delivery;
  const nextAttempt = nextAttemptOf(delivery);
  return (
    <>
      <DeliveryStatus of={delivery} />
      {hold && <Detail>{HOLDS[hold.reason]}</Detail>}
      {nextAttempt && (
        <Detail>
          due <DueTime of={nextAttempt} />
        </Detail>
      )}
    </>
  );
}

export type Condition = Schemas['Webhook']['condition'];

export const CONDITIONS: Record<Condition, { tone: Tone; label: string }> = {
  healthy: { tone: 'good', label: 'Active' },
  unreliable: { tone: 'warn', label: 'Unreliable' },
  failing: { tone: 'bad', label: 'Failing' },
  unverified: { tone: 'warn', label: 'Unverified' },
  paused: { tone: 'warn', label: 'Paused' },
  disabled: { tone: 'bad', label: 'Disabled' },
};

export function EndpointStatus({ of }: { of: Pick<Schemas['Webhook'], 'condition'> }): ReactNode {
  const { tone, label } = CONDITIONS[of.condition];
  return <Status tone={tone}>{label}</Status>;
}

/** As a filter's choices. */
export function labelsOf(statuses: Record<string, { label: string }>): Record<string, string> {
  return Object.fromEntries(Object.entries(statuses).map(([status, { label }]) => [status, label]));
}

const FAILURES = {
  timeout: 'Timeout',
  dns: 'DNS error',
  connection: 'No connection',
  tls: 'TLS error',
  blocked: 'Blocked',
  transform: 'Stopped by script',
};

export function AttemptStatus({ of: attempt }: { of: Schemas['Attempt'] }): ReactNode {
  return <Status tone={attempt.diagnosis ? 'bad' : 'good'}>{outcomeOf(attempt)}</Status>;
}

/** Only a URL responds with a status. */
function outcomeOf({ failure, response_status: status, diagnosis }: Schemas['Attempt']): string {
  if (failure) return FAILURES[failure];
  if (status !== null) return `HTTP ${status}`;
  return diagnosis ? 'Failed' : 'Delivered';
}
