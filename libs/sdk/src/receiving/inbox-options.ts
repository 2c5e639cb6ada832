import type { Webhook } from './webhook.js';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export interface HandlerContext<Client> {
  /** In the transaction that marks the webhook done. Do not commit, roll back or release it. */
  client: Client;
  /** Counted from 1. */
  attempt: number;
  /** Aborted when the attempt times out or loses its connection. */
  signal: AbortSignal;
}

export type InboxHandler<Event, Client> = (
  webhook: Webhook<Event>,
  context: HandlerContext<Client>,
) => unknown;

export interface WorkerSettings {
  /** Handlers at once. Each holds one of the pool's connections. */
  concurrency: number;
  timeoutMs: number;
  /** The wait after each failed attempt. A failure with no wait left sets the webhook aside. */
  retryDelaysMs: readonly number[];
  /** How often an idle worker looks for retries, and for what other processes have stored. */
  pollIntervalMs: number;
  /** How long the id of a processed webhook is remembered. */
  retentionMs: number;
  /** Told of each failed attempt, and of the worker's own trouble with Postgres, which has no `attempt`. */
  onError: (error: unknown, attempt?: { id: string; attempt: number; isSetAside: boolean }) => void;
}

export function workerSettings({
  concurrency = 4,
  timeoutMs = 30 * SECOND,
  retryDelaysMs = [SECOND, 5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE, HOUR, 6 * HOUR],
  pollIntervalMs = SECOND,
  // Longer than the 30 days for which Hookline can replay a delivered event by default.
  retentionMs = 45 * DAY,
  onError = (error, attempt) => console.error('Webhook inbox:', attempt ?? '', error),
}: Partial<WorkerSettings>): WorkerSettings {
  requireWithin('concurrency', concurrency, 1, 1000);
  requireWithin('timeoutMs', timeoutMs, 1, DAY);
  requireWithin('pollIntervalMs', pollIntervalMs, 1, DAY);
  requireWithin('retentionMs', retentionMs, 1, 36_500 * DAY);
  for (const delay of retryDelaysMs) requireWithin('retryDelaysMs', delay, 0, 365 * DAY);
  return { concurrency, timeoutMs, retryDelaysMs, pollIntervalMs, retentionMs, onError };
}

function requireWithin(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new RangeError(`${name} must be a whole number from ${least} to ${most}, not ${value}.`);
}
