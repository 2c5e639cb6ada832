import { Turns } from './turns.js';

export interface PacedWorker {
  readonly tenant: string;
  /** Called in the worker's turn. It should then ask `mayRun` before each piece of its work. */
  resume(): void;
}

/** Tenants count as competing for this long after one's work has followed another's. */
const CONTEST_MS = 250;

/**
 * Spreads work that needs the processor over passes of the event loop, so that I/O is handled in between. A piece of
 * work has a `cost`: the fraction of one pass that it fills. While work waits, tenants take turns.
 */
export class Pacer {
  private readonly waiting = new Turns<PacedWorker>();
  /** The cost of the work that has run since the last pause. */
  private spent = 0;
  private readonly spentByTenant = new Map<string, number>();
  private resumed: PacedWorker | undefined;
  private isPaused = false;
  private lastTenant: string | undefined;
  private contestEndsAt = 0;

  /**
   * `share` is how much of a pass one tenant may fill while tenants compete. Short passes get the others through
   * sooner, but cost more, so a tenant that is alone may fill the whole.
   */
  constructor(private readonly share = 1) {}

  /** Whether a piece of work may run now. If not, the worker is resumed later. */
  mayRun(worker: PacedWorker, cost: number): boolean {
    const { tenant } = worker;
    if (tenant !== (this.lastTenant ?? tenant)) this.contestEndsAt = Date.now() + CONTEST_MS;
    this.lastTenant = tenant;
    if (this.hasRoomFor(tenant) && (worker === this.resumed || this.waiting.countOf(tenant) === 0)) {
      this.spent += cost;
      this.spentByTenant.set(tenant, (this.spentByTenant.get(tenant) ?? 0) + cost);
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

  private hasRoomFor(tenant: string): boolean {
    if (this.spent >= 1) return false;
    return (this.spentByTenant.get(tenant) ?? 0) < this.share || Date.now() >= this.contestEndsAt;
  }

  private pause(): void {
    this.isPaused = true;
    setImmediate(() => this.resumeWaiting());
  }

  private resumeWaiting(): void {
    const { waiting } = this;
    this.spent = 0;
    this.spentByTenant.clear();
    // A tenant that has had its share goes to the back, so once it is first again, all have had theirs.
    for (let tenant; (tenant = waiting.first?.tenant) !== undefined && this.hasRoomFor(tenant);) {
      while (this.hasRoomFor(tenant) && (this.resumed = waiting.nextOf(tenant))) this.resumed.resume();
    }
    this.resumed = undefined;
    if (waiting.isEmpty) this.isPaused = false;
    else this.pause();
  }
}
