import { within } from './deadline.js';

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
    // One that has missed its deadline stands as a failure until it ends, so readings never pile up on a slow server.
    if (!this.latest || (!this.isRunning && now - this.latest.startedAt >= this.limits.keepMs)) {
      this.isRunning = true;
      const taken = this.take().finally(() => (this.isRunning = false));
      this.latest = { value: within(this.limits.waitMs, taken), startedAt: now };
    }
    return this.latest.value;
  }
}
