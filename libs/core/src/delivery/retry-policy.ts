import { SECOND, millisecondsOf } from '../duration.js';
import type { Settings } from '../settings.js';
import { RETRY_PARTITIONS } from '../topics.js';
import type { SendResult } from './send-result.js';

/** How long a delivery waits after a fault of Hookline's own. */
export const OWN_FAULT_WAIT_MS = 5 * SECOND;

export const DELIVERY_STATUSES = ['pending', 'retrying', 'delivered', 'dead', 'cancelled'] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

export const DEAD_REASONS = ['exhausted', 'refused', 'disabled', 'transform', 'expired'] as const;
export type DeadReason = (typeof DEAD_REASONS)[number];

/** A partition of a backoff step's topic. Each has one fixed delay, so its tickets fall due in order. */
export interface Tier {
  step: string;
  partition: number;
}

export type Outcome =
  | { status: 'delivered' | 'cancelled' }
  | { status: 'dead'; reason: DeadReason }
  /** With no tier, the delivery waits in Postgres. Nothing sends one that `isDeferred` early. */
  | { status: 'retrying'; stepsUsed: number; dueAt: number; tier: Tier | null; isDeferred: boolean }
  /** A failed probe leaves its delivery waiting as it was. */
  | { status: 'waiting' };

/** Why a delivery is sent in spite of an open breaker: to see whether the endpoint is back, or its time has run out. */
export type Exemption = 'probe' | 'last attempt';

export interface RetryContext {
  exemption?: Exemption;
  isOrdered?: boolean;
  stepsUsed: number;
  /** The endpoint's own, if it has one. */
  schedule?: string[] | null;
  retryClientErrors: boolean;
  isChangingSecrets?: boolean;
  now: number;
}

export class RetryPolicy {
  constructor(
    private readonly settings: Pick<Settings, 'retrySchedule' | 'retryJitter'>,
    private readonly random: () => number = Math.random,
  ) {}

  outcomeOf(
    result: SendResult,
    { exemption, isOrdered, stepsUsed, schedule, retryClientErrors, isChangingSecrets, now }: RetryContext,
  ): Outcome {
    if (result.kind === 'delivered') return { status: 'delivered' };
    if (result.kind === 'cancelled') return { status: 'cancelled' };
    if (result.kind === 'script failed') return { status: 'dead', reason: 'transform' };
    if (result.kind === 'gone') return { status: 'dead', reason: 'refused' };
    if (result.kind === 'split') {
      return { status: 'retrying', stepsUsed, dueAt: now, tier: null, isDeferred: false };
    }
    const isExcused = retryClientErrors || (isChangingSecrets === true && result.isUnauthorized === true);
    const isFinal = result.kind === 'refused' && !isExcused;
    // A receiver that is down can refuse everything, so a refused probe waits too. An ordered one does not,
    // since it would block the later events of its key, which could close the breaker.
    if (exemption === 'probe' && !(isFinal && isOrdered)) return { status: 'waiting' };
    if (result.kind === 'own fault') {
      return { status: 'retrying', stepsUsed, dueAt: now + OWN_FAULT_WAIT_MS, tier: null, isDeferred: true };
    }
    if (isFinal) return { status: 'dead', reason: 'refused' };
    const step = this.scheduleOf(schedule)[stepsUsed];
    if (step === undefined || exemption === 'last attempt') return { status: 'dead', reason: 'exhausted' };

    const tier = { step, partition: Math.floor(this.random() * RETRY_PARTITIONS) };
    const backoff = this.delayOf(tier);
    const isDeferred = result.waitMs > backoff;
    // Only the operator's steps have topics, or tenants could have any number made.
    const hasTopic = this.settings.retrySchedule.includes(step);
    return {
      status: 'retrying',
      stepsUsed: stepsUsed + 1,
      dueAt: now + Math.max(backoff, result.waitMs),
      tier: hasTopic && !isDeferred ? tier : null,
      isDeferred,
    };
  }

  /** For each count of steps used, from none to all: the longest that the rest of the schedule can take. */
  remainingMs(schedule?: string[] | null): number[] {
    const delays = this.scheduleOf(schedule).map((step) =>
      this.delayOf({ step, partition: RETRY_PARTITIONS - 1 }),
    );
    return [...delays, 0].map((_, used) => delays.slice(used).reduce((sum, delay) => sum + delay, 0));
  }

  scheduleOf(own?: string[] | null): string[] {
    return own ?? this.settings.retrySchedule;
  }

  private delayOf({ step, partition }: Tier): number {
    const { from, to } = this.settings.retryJitter;
    const percent = from + ((to - from) * partition) / (RETRY_PARTITIONS - 1);
    return Math.round(millisecondsOf(step) * (1 + percent / 100));
  }
}
