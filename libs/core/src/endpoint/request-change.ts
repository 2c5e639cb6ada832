import { SECOND } from '../duration.js';
import type { Rotation } from './rotation.js';

/** Covers the time that a process takes to hear of a change, and clocks that differ. */
const SETTLING_MS = 10 * SECOND;

interface History extends Rotation {
  /** When its secrets, format or custom headers last changed. */
  requestChangedAt: Date | null;
}

/** Whether a request made at `time` may predate the endpoint's latest change, as its sender knew it. */
export function isUnsettled({ requestChangedAt }: History, time: number): boolean {
  return requestChangedAt !== null && time < requestChangedAt.getTime() + SETTLING_MS;
}

/** Whether the endpoint, as it is now, gives the very request that was made at `time`. */
export function canRebuildRequest(endpoint: History, time: number): boolean {
  const { nextSecret, secretActivatesAt } = endpoint;
  const usedRetiredSecret = nextSecret === null && time < (secretActivatesAt?.getTime() ?? 0);
  return !usedRetiredSecret && !isUnsettled(endpoint, time);
}
