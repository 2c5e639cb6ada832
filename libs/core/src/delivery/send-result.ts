import { errorOf, requestedWaitMs, type Answer } from './answer.js';
import type { Exchange } from './exchange.js';
import type { Failure } from './failure.js';

/** How sending one delivery went, whatever the destination. The retry policy, throttle and breaker read only this. */
export type SendResult = { kind: 'delivered'; failure?: undefined } | FailedSend;

export interface FailedSend {
  /**
   * - `retry`: it may work later.
   * - `throttled`: the receiver asked for fewer requests.
   * - `refused`: the receiver turned this delivery down, so sending it again would not help.
   * - `split`: the receiver turned its batch down, so it goes again in a smaller one.
   * - `gone`: the receiver wants no more deliveries.
   * - `own fault`: Hookline could not send it, which says nothing about the receiver.
   * - `script failed`, `cancelled`: a script gave no body, so nothing was sent.
   */
  kind: 'retry' | 'throttled' | 'refused' | 'split' | 'gone' | 'own fault' | 'script failed' | 'cancelled';
  failure: Failure;
  /** How long the receiver asked us to wait, or 0. */
  waitMs: number;
  /** The refusal was of the signature or the credentials. */
  isUnauthorized?: boolean;
}

/** Whether a script kept the delivery from being sent. That says nothing about the receiver. */
export function isScriptsDoing({ kind }: { kind: string }): boolean {
  return kind === 'script failed' || kind === 'cancelled';
}

/** What a script's failure is called wherever an event's data must not go, since its own reason may quote that. */
export const SCRIPT_FAILED = "The endpoint's script failed.";

/** What a destination tells of one delivery. It is stored as an `Attempt`. */
export interface AttemptReport {
  url: string;
  startedAt: number;
  durationMs: number;
  result: SendResult;
  /** What the receiver said, for people to read. */
  response?: Pick<Answer, 'status' | 'excerpt' | 'truncated'>;
  exchange?: Exchange;
  /** A try just before this one, whose token the receiver rejected. It is stored too, and decides nothing. */
  earlier?: AttemptReport;
}

const RETRIED_CLIENT_ERRORS = new Set([408, 425, 429]);
export const DELIVERED: SendResult = { kind: 'delivered' };

/** The only place where an HTTP status decides what happens to a delivery. */
export function classifyAnswer(answer: Answer, now: number): SendResult {
  if (answer.failure) return { kind: 'retry', failure: answer.failure, waitMs: 0 };
  const message = errorOf(answer);
  if (message === null) return DELIVERED;
  const status = answer.status ?? 0;
  const failure: Failure = { code: 'http.status', message };
  const waitMs = requestedWaitMs(answer, now);
  if (status === 410) return { kind: 'gone', failure, waitMs };
  if (status >= 400 && status < 500 && !RETRIED_CLIENT_ERRORS.has(status)) {
    return { kind: 'refused', failure, waitMs, isUnauthorized: status === 401 || status === 403 };
  }
  return { kind: status === 429 || waitMs > 0 ? 'throttled' : 'retry', failure, waitMs };
}

/** These are about the sender or the URL, so a smaller batch would get the same. */
const NOT_ABOUT_EVENTS = new Set([401, 403, 404]);

/** What the result of a request means for each of the events in it. */
export function resultInBatch(
  result: SendResult,
  status: number | null | undefined,
  events: number,
): SendResult {
  if (events === 1 || result.kind !== 'refused' || NOT_ABOUT_EVENTS.has(status ?? 0)) return result;
  const message = `The endpoint answered ${status} to a batch of ${events} events.`;
  const failure: Failure = { code: 'http.batch_refused', message, details: { events: String(events) } };
  return { kind: 'split', failure, waitMs: 0 };
}
