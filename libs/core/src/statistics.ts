import { SECOND } from './duration.js';

/** What a rate of the present moment is averaged over. */
export const RATE_SPAN_MS = 30 * SECOND;

/** The upper bounds of the ranges that attempts are counted in. The last is the longest timeout. */
export const DURATION_BOUNDS_MS = [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 300_000];

/** The bound that this share of the attempts stayed within. Null if there were none. */
export function durationAt(share: number, countsByRange: number[]): number | null {
  let left = share * countsByRange.reduce((sum, count) => sum + count, 0);
  if (left === 0) return null;
  return DURATION_BOUNDS_MS[countsByRange.findIndex((count) => (left -= count) <= 0)] ?? null;
}
