import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for a condition, and tells whether it came true in time. */
export async function until(
  isMet: () => boolean | Promise<boolean>,
  timeoutMs: number,
  pollMs = 10,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!(await isMet())) {
    if (performance.now() >= deadline) return false;
    await sleep(pollMs);
  }
  return true;
}
