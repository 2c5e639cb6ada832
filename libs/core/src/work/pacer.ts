import { Turns } from './turns.js';

export interface PacedWorker {
  readonly tenant: string;
  /** Called in the worker's turn. It should then ask `mayRun` before each piece of its work. */
  resume(): void;
}

/**
 * Spreads work that needs the processor over passes of the event loop, so that I/O is handled in between. A piece of
 * work has a `cost`: the fraction of one pass that it fills. While work waits, each tenant gets a whole pass in turn.
 */
export class Pacer {
  private readonly waiting = new Turns<PacedWorker>();
  /** The cost of the work that has run since the last pause. */
  private spent = 0;
  private resumed: PacedWorker | undefined;
  private isPaused = false;

  /** Whether a piece of work may run now. If not, the worker is resumed later. */
  mayRun(worker: PacedWorker, cost: number): boolean {
    if (this.spent < 1 && (!this.isPaused || worker === this.resumed)) {
      this.spent += cost;
      return true;
    }
    this.waiting.join(worker);
    if (!this.isPaused) this.pause();
    return false;
  }

  /** Resolves when one piece of work may run. If `signal` has aborted by then, it costs nothing. */
  turn(tenant: string, cost: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const worker: PacedWorker = {
        tenant,
        resume: () => {
          if (signal?.aborted || this.mayRun(worker, cost)) resolve();
        },
      };
      worker.resume();
    });
  }

  private pause(): void {
    this.isPaused = true;
    setImmediate(() => this.resumeWaiting());
  }

  private resumeWaiting(): void {
    this.spent = 0;
    let tenant: string | undefined;
    while (this.spent < 1 && !this.waiting.isEmpty) {
      this.resumed = (tenant === undefined ? undefined : this.waiting.nextOf(tenant)) ?? this.waiting.next();
      tenant = this.resumed?.tenant;
      this.resumed?.resume();
    }
    this.resumed = undefined;
    if (this.waiting.isEmpty) this.isPaused = false;
    else this.pause();
  }
}
