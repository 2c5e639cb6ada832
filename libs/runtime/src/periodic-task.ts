import { reasonOf, type Log } from './log.js';

/** Returns true when there is more to do at once. */
export type PeriodicWork = () => Promise<boolean | undefined> | Promise<void>;

/** Work that repeats in the background, one run at a time. A failed run is logged, and the next one goes ahead. */
export class PeriodicTask {
  private stopped = false;
  private wake: (() => void) | undefined;
  private lastFailure: string | undefined;
  private running: Promise<void> | undefined;

  constructor(
    private readonly log: Log,
    private readonly task: string,
    private readonly intervalMs: number,
    private readonly work: PeriodicWork,
  ) {}

  /** Why the latest run failed, if it did. */
  get failure(): string | undefined {
    return this.lastFailure;
  }

  start(): void {
    this.running ??= this.repeat();
  }

  /** Starts the next run now, if it is resting. */
  hurry(): void {
    this.wake?.();
  }

  /** Waits for the run in progress. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.wake?.();
    await this.running;
  }

  private async repeat(): Promise<void> {
    while (!this.stopped) {
      const hasMore = await this.runOnce();
      if (!hasMore) await this.rest();
    }
  }

  private async runOnce(): Promise<boolean> {
    try {
      const hasMore = await this.work();
      this.lastFailure = undefined;
      return hasMore === true;
    } catch (error) {
      const reason = reasonOf(error);
      if (reason !== this.lastFailure) this.log.warn({ reason }, `could not ${this.task}`);
      this.lastFailure = reason;
      return false;
    }
  }

  private async rest(): Promise<void> {
    if (this.stopped) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      timer = setTimeout(resolve, this.intervalMs);
    });
    clearTimeout(timer);
  }
}
