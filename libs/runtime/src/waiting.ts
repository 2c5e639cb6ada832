import { setTimeout as sleep } from 'node:timers/promises';
import { reasonOf, type Log } from './log.js';

/** Rejects if `work` has not settled in time. The work itself goes on. */
export async function within<Result>(ms: number, work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${ms} ms`)), ms);
  });
  try {
    return await Promise.race([work, deadline]);
  } finally {
    clearTimeout(timer);
  }
}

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

/** A costly reading, taken on demand. Callers share its result, or its failure, for `keepMs` from its start. */
export class SharedReading<Value> {
  private latest: { value: Promise<Value>; startedAt: number } | undefined;
  private isRunning = false;

  constructor(
    private readonly limits: { keepMs: number; waitMs: number },
    private readonly take: () => Promise<Value>,
  ) {}

  get(): Promise<Value> {
    const now = performance.now();
    // A reading that timed out is served as a failure until it ends, so readings never pile up on a slow server.
    if (!this.latest || (!this.isRunning && now - this.latest.startedAt >= this.limits.keepMs)) {
      this.isRunning = true;
      const taken = this.take().finally(() => (this.isRunning = false));
      this.latest = { value: within(this.limits.waitMs, taken), startedAt: now };
    }
    return this.latest.value;
  }
}
