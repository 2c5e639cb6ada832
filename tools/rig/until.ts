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

/** Waits until `obstacle` describes none. If the time runs out, its last description is the error. */
export async function untilClear(
  obstacle: () => Promise<string | false> | string | false,
  signal: AbortSignal,
): Promise<void> {
  let found: string | false = false;
  const isClear = async (): Promise<boolean> => {
    signal.throwIfAborted();
    return !(found = await obstacle());
  };
  if (!(await until(isClear, 90_000, 250))) throw new Error(`after 90 s, ${String(found)}`);
}
