import type { LaneServices } from './lane-services.js';
import type { WorkQueue } from './work-queue.js';

/** A lane reserves at most this part of a second's deliveries at a time, and then its tenant's other lanes have a turn. */
const TURNS_PER_SECOND = 10;

/**
 * The deliveries that one lane may send under one rate limit of its tenant. An item needs a token before it gets a
 * slot, so none is held while the lane waits. The token is spent only when the item is sent.
 */
export class Allowance {
  private tokens = 0;
  /** `reserving` until Postgres answers, and then the time from which the reserved tokens may be used. */
  private turn: 'none' | 'reserving' | { tokens: number; at: number } = 'none';

  /** `resumeAt` has the lane look at its work again at a time. */
  constructor(
    readonly rate: number,
    private readonly tenant: string,
    private readonly work: WorkQueue,
    private readonly services: Pick<LaneServices, 'clock' | 'tenantRates'>,
    private readonly resumeAt: (time: number) => void,
  ) {}

  /** The tokens that no item with a slot has a claim on. */
  get unclaimed(): number {
    return this.tokens - this.work.loading - this.work.loaded.length;
  }

  /** Whether it has enough for the next request. A batch holds no more than a second's deliveries. */
  covers(batchSize: number): boolean {
    return this.unclaimed >= Math.min(batchSize, this.queued, this.rate);
  }

  /** Takes in a turn that has come, and asks for another if the next request needs it. */
  replenish(batchSize: number, hasBacklog: boolean): void {
    const { clock, tenantRates } = this.services;
    if (this.turn === 'reserving') return;
    if (this.turn !== 'none') {
      if (this.turn.at > clock.now()) return this.resumeAt(this.turn.at);
      this.tokens += this.turn.tokens;
      this.turn = 'none';
    }
    if (this.covers(batchSize)) return;
    const needed = hasBacklog ? Infinity : this.queued - this.unclaimed;
    const tokens = Math.min(needed, Math.ceil(this.rate / TURNS_PER_SECOND));
    this.turn = 'reserving';
    tenantRates.reserve({
      tenant: this.tenant,
      tokens,
      onReserved: (waitMs) => {
        this.turn = { tokens, at: clock.now() + waitMs };
        this.resumeAt(this.turn.at);
      },
    });
  }

  spend(deliveries: number): void {
    this.tokens -= deliveries;
  }

  /** Tokens that idle lanes kept would add up to a burst. */
  forfeit(): void {
    this.tokens = 0;
    if (typeof this.turn === 'object' && this.turn.at <= this.services.clock.now()) this.turn = 'none';
  }

  private get queued(): number {
    return this.work.live.length + this.work.pulled.length;
  }
}
