import { DAY, SECOND } from '../duration.js';

/** The state of an endpoint's secret rotation. */
export interface Rotation {
  /** The staged secret, encrypted. It stays in this field for a few seconds after it has become the only secret. */
  nextSecret: Buffer | null;
  /** When the latest secret became, or will become, the only one. */
  secretActivatesAt: Date | null;
}

/** Whether two secrets are in use. */
export function isStaged({ nextSecret, secretActivatesAt }: Rotation, now: number): boolean {
  return nextSecret !== null && now < (secretActivatesAt?.getTime() ?? Infinity);
}

/** Until a day after activation, a 401 or 403 may only mean that the receiver is still changing over. */
export function isChangingSecrets({ nextSecret, secretActivatesAt }: Rotation, now: number): boolean {
  return secretActivatesAt ? now < secretActivatesAt.getTime() + DAY : nextSecret !== null;
}

/** Covers the time that a process takes to hear of a change, and clocks that differ. */
const SETTLING_MS = 10 * SECOND;

interface History extends Rotation {
  /** When its secrets, format or custom headers last changed. */
  requestChangedAt: Date | null;
}

/** Whether a request made at `time` may have used the endpoint's settings from before their latest change. */
export function isUnsettled({ requestChangedAt }: History, time: number): boolean {
  return requestChangedAt !== null && time < requestChangedAt.getTime() + SETTLING_MS;
}

/** Whether the endpoint, as it is now, gives the very request that was made at `time`. */
export function canRebuildRequest(endpoint: History, time: number): boolean {
  const { nextSecret, secretActivatesAt } = endpoint;
  const usedRetiredSecret = nextSecret === null && time < (secretActivatesAt?.getTime() ?? 0);
  return !usedRetiredSecret && !isUnsettled(endpoint, time);
}
