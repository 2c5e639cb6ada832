import { LRUCache } from 'lru-cache';

interface Run<Result> {
  result: Promise<Result>;
  stop: AbortController;
  waiters: number;
}

/** Does a piece of work once for all who ask for it, together or soon after. It stops once they have all left. */
export class SharedResults<Result extends object> {
  private readonly running = new Map<string, Run<Result>>();
  private readonly done: LRUCache<string, Result>;

  constructor(limits: { bytes: number; keptMs: number; bytesOf: (result: Result) => number }) {
    this.done = new LRUCache({ maxSize: limits.bytes, sizeCalculation: limits.bytesOf, ttl: limits.keptMs });
  }

  async get(
    key: string,
    work: (signal: AbortSignal) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    signal?.throwIfAborted();
    const known = this.done.get(key);
    if (known) return known;
    const run = this.running.get(key) ?? this.start(key, work);
    run.waiters++;
    if (!signal) return run.result;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal.reason as Error);
        if (--run.waiters > 0) return;
        this.forget(key, run);
        run.stop.abort();
      };
      signal.addEventListener('abort', leave, { once: true });
      void run.result.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave));
    });
  }

  private start(key: string, work: (signal: AbortSignal) => Promise<Result>): Run<Result> {
    const stop = new AbortController();
    const result = work(stop.signal)
      .then((made) => {
        this.done.set(key, made);
        return made;
      })
      .finally(() => this.forget(key, run));
    const run: Run<Result> = { result, stop, waiters: 0 };
    this.running.set(key, run);
    return run;
  }

  private forget(key: string, run: Run<Result>): void {
    if (this.running.get(key) === run) this.running.delete(key);
  }
}
