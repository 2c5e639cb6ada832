import { Turns } from './turns.js';

export interface PacedWorker {
  readonly tenant: string;
  /** Called in its turn. It should ask `mayRun` again, for as many steps as it has. */
  resume(): void;
}

/**
 * Spreads work that needs the processor over turns of the event loop, so that I/O is seen to in between. A step's
 * `cost` is the part of one such turn that it takes. While work waits, each tenant gets a whole turn at a time.
 */
export class Pacer {
  private readonly waiting = new Turns<PacedWorker>();
  /** Since the last pause. */
  private spent = 0;
  private resumed: PacedWorker | undefined;
  private isPaused = false;

  /** Whether the step may run now. If not, the worker is resumed later. */
  mayRun(worker: PacedWorker, cost: number): boolean {
    if (this.spent < 1 && (!this.isPaused || worker === this.resumed)) {
      this.spent += cost;
      return true;
    }
    this.waiting.join(worker);
    if (!this.isPaused) this.pause();
    return false;
  }

  /** Resolves when one step may run. If `signal` has aborted by then, the step counts for nothing. */
  turn(tenant: string, cost: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const worker: PacedWorker = {
        tenant,
        resume: () => {
          if (signal.aborted || this.mayRun(worker, cost)) resolve();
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
