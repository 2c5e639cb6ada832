import type { Words } from './failure-diagnoses.js';
import type { FailureCode } from './failure.js';

export const HOLD_REASONS = [
  'disabled',
  'schedule',
  'ack',
  'pause',
  'verification',
  'key',
  'own_fault',
  'fetch',
  'retry_after',
  'breaker',
  'rate_limit',
  'tenant_rate_limit',
  'queue',
] as const;
export type HoldReason = (typeof HOLD_REASONS)[number];

/** What is stored of an open delivery and its endpoint. */
export interface Wait {
  state: 'ticketed' | 'parked' | 'deferred' | 'blocked' | 'scheduled' | 'fetched';
  /** Null while it is blocked. For one that is scheduled, its event's time, and for a fetched one, its deadline. */
  dueAt: Date | null;
  failureCode: FailureCode | null;
  active: boolean;
  paused: boolean;
  isPulled: boolean;
  isUnverified: boolean;
  isBreakerOpen: boolean;
  rateLimit: number | null;
  tenantRateLimit: number | null;
  /** Until when the receiver asked to be sent nothing at all. */
  heldUntil: Date | null;
}

export interface Hold {
  reason: HoldReason;
  /** Null unless its end is known and still to come. */
  until: Date | null;
}

/** What holds a delivery, and then what would free it. */
export const HOLD_WORDS: Record<HoldReason, Words> = {
  disabled: [
    'The endpoint was disabled or deleted.',
    'This delivery is about to be given up. It can be replayed if the endpoint is enabled again.',
  ],
  schedule: [
    'The event is scheduled for a later time.',
    'It goes when that time comes, and a retry does not send it sooner.',
  ],
  ack: [
    'A consumer has fetched it, and has yet to acknowledge it.',
    "If no acknowledgement comes within the endpoint's timeout, that is a failed attempt.",
  ],
  pause: ['The endpoint is paused.', 'Resume the endpoint, and this delivery goes on.'],
  verification: [
    "The endpoint's URL has yet to prove who owns it.",
    'Have it echo the challenge, and verify the endpoint. Then this delivery goes on.',
  ],
  key: [
    'It waits for an earlier event with the same ordering key.',
    'It goes once those before it are delivered or given up.',
  ],
  own_fault: [
    'This service cannot make the request.',
    'It tries again every few seconds, and uses up no retry. If this lasts, tell whoever runs this service.',
  ],
  fetch: [
    'It waits for a consumer to fetch it.',
    'Run a consumer for this endpoint. What is not fetched within the retention is given up.',
  ],
  retry_after: [
    'The endpoint asked for a wait, with a 429 or Retry-After.',
    'It goes when the wait ends. A retry by hand cuts the wait to a minute at most.',
  ],
  breaker: [
    'The endpoint keeps failing, so its deliveries are held back.',
    'One at a time is tried. Fix the endpoint, and they all go as soon as one succeeds.',
  ],
  rate_limit: [
    "It is being sent, or waits its turn under the endpoint's rate limit.",
    'A higher rate limit would shorten the wait.',
  ],
  tenant_rate_limit: [
    'It is being sent, or waits its turn under the rate limit that all endpoints of this account share.',
    'Whoever runs this service can raise that limit.',
  ],
  queue: [
    'It is being sent, or waits its turn behind other deliveries.',
    'Quicker answers, or more requests at once, would shorten the wait.',
  ],
};

/** Null if it only waits for its next retry. */
export function holdOf(wait: Wait, now: Date): Hold | null {
  const { state, dueAt, heldUntil } = wait;
  const held = (reason: HoldReason, until?: Date): Hold => ({
    reason,
    until: until && until > now ? until : null,
  });
  if (!wait.active) return held('disabled');
  if (state === 'scheduled') return held('schedule', dueAt ?? undefined);
  if (state === 'fetched') return held('ack', dueAt ?? undefined);
  if (wait.paused) return held('pause');
  if (wait.isUnverified) return held('verification');
  if (!dueAt) return held('key');
  if (wait.failureCode?.startsWith('internal.')) return held('own_fault', dueAt);
  if (wait.isPulled) return dueAt > now ? null : held('fetch');
  const isLaneHeldLonger = heldUntil !== null && heldUntil > dueAt && heldUntil > now;
  if (state === 'deferred' && dueAt > now) return held('retry_after', isLaneHeldLonger ? heldUntil : dueAt);
  if (wait.isBreakerOpen) return held('breaker');
  if (isLaneHeldLonger) return held('retry_after', heldUntil);
  if (dueAt > now) return null;
  if ((wait.tenantRateLimit ?? Infinity) < (wait.rateLimit ?? Infinity)) return held('tenant_rate_limit');
  return held(wait.rateLimit === null ? 'queue' : 'rate_limit');
}
