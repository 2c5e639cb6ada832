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

export function EndpointStatus({ of: webhook }: { of: Schemas['Webhook'] }): ReactNode {
  if (!webhook.active) return <Status tone="bad">Disabled</Status>;
  if (webhook.paused) return <Status tone="warn">Paused</Status>;
  if (webhook.failing_since) return <Status tone="bad">Failing</Status>;
  return <Status tone="good">Active</Status>;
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
