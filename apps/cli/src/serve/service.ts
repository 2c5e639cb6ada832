import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type { Settings } from '#core';
import type { Role } from './roles.js';

/** Twice V8's default, so that more of a delivery's garbage dies young. More is faster still, but passes 400 MB. */
const YOUNG_GENERATION_MB = 96;

/** Left alone, V8 lets garbage grow to three times the live heap. */
const HEAP_GROWTH_FLAG = '--heap-growing-percent=100';

/** For a process that Hookline starts itself. V8 counts the young generation as three semi-spaces. */
export const HEAP_FLAGS = [HEAP_GROWTH_FLAG, `--max-semi-space-size=${YOUNG_GENERATION_MB / 3}`];

export interface ServiceOptions {
  /** Read from the environment if left out, which spares the main thread the code that checks them. */
  settings?: Settings;
  roles: readonly Role[];
}

/**
 * Runs the roles until `stopSignal` resolves, then drains them. They run on a thread of their own, which is
 * the only way to size their heap however Node was started.
 */
export async function runService(
  options: ServiceOptions,
  { stopSignal, onReady }: { stopSignal: Promise<void>; onReady?: (url: string) => Promise<void> },
): Promise<void> {
  setFlagsFromString(HEAP_GROWTH_FLAG);
  const thread = new Worker(new URL('service-thread.js', import.meta.url), {
    workerData: options,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  void stopSignal.then(() => thread.postMessage('stop'));
  const ready = once(thread, 'message').then(([url]) => onReady?.(url as string));
  const exited = once(thread, 'exit');
  const [exitCode] = (await Promise.race([exited, ready.then(() => exited)])) as [number];
  if (exitCode !== 0) throw new Error(`Hookline's thread ended with code ${exitCode}.`);
}
