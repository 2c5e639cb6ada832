import {
  MINUTE,
  OWN_FAULT_WAIT_MS,
  SECOND,
  isScriptsDoing,
  type AttemptReport,
  type SendResult,
} from '#core';
import type { Endpoint } from '#store';

const FIRST_WINDOW = 4;
const FORGOTTEN_AFTER_MS = 30 * SECOND;
/** One event's `Retry-After` can be a day. The rest of the lane waits no longer than this. */
const LONGEST_HOLD_MS = MINUTE;
/** Timers fire late, so a lane may catch up by this much. The pace allows for it, and no second exceeds the rate. */
const CATCH_UP_MS = 25;
/** After this many faults of our own in a row the whole lane waits, so that a backlog is not gone through in vain. */
const OWN_FAULTS_TO_HOLD = 10;

type Limits = Pick<Endpoint, 'maxConcurrency' | 'rateLimit'>;

/** How hard an endpoint is pushed. It starts low, so a backlog never lands on a receiver all at once. */
export class Throttle {
  private window = FIRST_WINDOW;
  private lastAnswerAt = 0;
  private heldUntil = 0;
  private lastTurnAt = -Infinity;
  private ownFaultsInARow = 0;

  isOnHold(clock: { now(): number }): boolean {
    return this.heldUntil > 0 && clock.now() < this.heldUntil;
  }

  concurrency({ maxConcurrency }: Limits): number {
    return Math.min(Math.floor(this.window), maxConcurrency);
  }

  /** How long until the next request may start. */
  waitMs(limits: Limits, now: number): number {
    return (
      Math.max(this.heldUntil, limits.rateLimit ? this.lastTurnAt + intervalOf(limits) - CATCH_UP_MS : 0) -
      now
    );
  }

  onRequest(limits: Limits, now: number): void {
    this.lastTurnAt = Math.max(this.lastTurnAt + intervalOf(limits), now);
  }

  /** `wasFull` tells whether the window was holding work back. It grows only then. */
  onResult(
    result: SendResult,
    { maxConcurrency }: Limits,
    { wasFull, now }: { wasFull: boolean; now: number },
  ): void {
    if (isScriptsDoing(result)) return;
    if (result.kind === 'own fault') {
      if (++this.ownFaultsInARow >= OWN_FAULTS_TO_HOLD) this.holdUntil(now + OWN_FAULT_WAIT_MS);
      return;
    }
    this.ownFaultsInARow = 0;
    this.lastAnswerAt = now;
    const window = Math.min(this.window, maxConcurrency);
    if (result.kind === 'delivered') {
      this.window = wasFull ? window + 1 : window;
      return;
    }
    const holdMs = holdMsAfter(result);
    if (holdMs > 0) {
      this.holdUntil(now + holdMs);
      this.window = Math.max(window / 2, 1);
    } else if (result.kind === 'retry') {
      this.window = Math.max(window * 0.75, Math.min(window, FIRST_WINDOW));
    }
  }

  /** After a quiet spell the window starts small again, since the receiver may have scaled down. */
  onWaking(now: number): void {
    if (now - this.lastAnswerAt > FORGOTTEN_AFTER_MS) this.startOver();
  }

  /** The last owner may have sent a request at `time`. */
  onTakeOver(time: number): void {
    this.lastTurnAt = Math.max(this.lastTurnAt, time + CATCH_UP_MS);
  }

  startOver(): void {
    this.window = Math.min(this.window, FIRST_WINDOW);
  }

  private holdUntil(time: number): void {
    this.heldUntil = Math.max(this.heldUntil, time);
  }
}

/** The results of one request, from the one that says most about how hard the receiver can be pushed. */
const TELLING: SendResult['kind'][] = [
  'throttled',
  'retry',
  'delivered',
  'refused',
  'split',
  'gone',
  'own fault',
];

export function moreTelling(one: AttemptReport, other: AttemptReport): AttemptReport {
  if (isScriptsDoing(other.result)) return one;
  if (isScriptsDoing(one.result)) return other;
  return TELLING.indexOf(other.result.kind) < TELLING.indexOf(one.result.kind) ? other : one;
}

/** How long the whole lane waits because the receiver asked it to. */
export function holdMsAfter(result: SendResult): number {
  if (result.kind === 'delivered') return 0;
  return Math.min(result.waitMs || (result.kind === 'throttled' ? SECOND : 0), LONGEST_HOLD_MS);
}

function intervalOf({ rateLimit }: Limits): number {
  return rateLimit ? (SECOND + CATCH_UP_MS + 1) / rateLimit : 0;
}
