import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type { Settings } from '#core';
import { HEAP_GROWTH_FLAG, YOUNG_GENERATION_MB } from './heap.js';
import type { Role } from './roles.js';

export interface ServiceOrder {
  /** Read from the environment if left out, which spares the main thread the code that checks them. */
  settings?: Settings;
  roles: readonly Role[];
}

/**
 * Runs the roles until `stopSignal` resolves, then drains them. They run on a thread of their own, which is
 * the only way to size their heap however Node was started.
 */
export async function runService(
  order: ServiceOrder,
  { stopSignal, onReady }: { stopSignal: Promise<void>; onReady?: (url: string) => Promise<void> },
): Promise<void> {
  setFlagsFromString(HEAP_GROWTH_FLAG);
  const thread = new Worker(new URL('service-thread.js', import.meta.url), {
    workerData: order,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  void stopSignal.then(() => thread.postMessage('stop'));
  const ready = once(thread, 'message').then(([url]) => onReady?.(url as string));
  const exited = once(thread, 'exit');
  const [exitCode] = (await Promise.race([exited, ready.then(() => exited)])) as [number];
  if (exitCode !== 0) throw new Error(`Hookline's thread ended with code ${exitCode}.`);
}
