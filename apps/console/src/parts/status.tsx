import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'quiet';

export function Status({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="status" data-tone={tone}>
      {children}
    </span>
  );
}

export const DELIVERY_STATUSES: Record<Schemas['Delivery']['status'], { tone: Tone; label: string }> = {
  pending: { tone: 'info', label: 'Pending' },
  retrying: { tone: 'warn', label: 'Retrying' },
  delivered: { tone: 'good', label: 'Delivered' },
  dead: { tone: 'bad', label: 'Dead' },
  cancelled: { tone: 'quiet', label: 'Cancelled' },
};

export function DeliveryStatus({ of }: { of: Pick<Schemas['Delivery'], 'status'> }): ReactNode {
  const { tone, label } = DELIVERY_STATUSES[of.status];
  return <Status tone={tone}>{label}</Status>;
}

export type Condition = Schemas['Webhook']['condition'];

export const CONDITIONS: Record<Condition, { tone: Tone; label: string }> = {
  healthy: { tone: 'good', label: 'Active' },
  unreliable: { tone: 'warn', label: 'Unreliable' },
  failing: { tone: 'bad', label: 'Failing' },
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
};

export function AttemptStatus({ of: attempt }: { of: Schemas['Attempt'] }): ReactNode {
  return (
    <Status tone={attempt.diagnosis ? 'bad' : 'good'}>
      {attempt.failure ? FAILURES[attempt.failure] : `HTTP ${String(attempt.response_status)}`}
    </Status>
  );
}
