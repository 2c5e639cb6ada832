import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 90_000;
const POLL_MS = 250;

/** Polls until `obstacle` names none. If patience runs out first, the last obstacle is the error. */
export async function untilClear(
  obstacle: () => Promise<string | false> | string | false,
  signal: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  for (let found = await obstacle(); found; found = await obstacle()) {
    if (performance.now() > deadline) throw new Error(`after ${PATIENCE_MS / 1000} s, ${found}`);
    await sleep(POLL_MS, undefined, { signal });
  }
}
