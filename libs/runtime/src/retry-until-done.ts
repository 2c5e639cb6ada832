import { setTimeout as sleep } from 'node:timers/promises';
import { reasonOf, type Log } from './log.js';

const FAILURES_PER_LOG_LINE = 30;

/** Tries `work` until it succeeds, or `signal` aborts. For writes that must wait out an outage in order. */
export async function retryUntilDone<Result>(
  log: Log,
  task: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      if (failures % FAILURES_PER_LOG_LINE === 0) {
        log.warn({ reason: reasonOf(error) }, `could not ${task}; trying again`);
      }
      await sleep(Math.min(50 * 2 ** failures, 1000), undefined, { signal });
    }
  }
}
