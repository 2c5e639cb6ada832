import { isHung, keyStride, type Plan } from '../scenarios.js';

/** The events numbered from `from` up to, but not including, `to`. */
export interface Range {
  from: number;
  to: number;
}

/** When each event was published, and which of its deliveries have arrived. */
export class Ledger {
  /** From publish to receipt, for each delivery of the present phase. */
  delaysMs: number[] = [];
  lastReceiptAt = 0;
  repeated = 0;
  outOfOrder = 0;

  private readonly publishedAt: Float64Array;
  private readonly arrived: Uint8Array;

  constructor(
    private readonly plan: Plan,
    events: number,
  ) {
    this.publishedAt = new Float64Array(events);
    this.arrived = new Uint8Array(events * plan.fanout);
  }

  /** Returns how many deliveries the phase should bring. */
  startPhase({ from, to }: Range): number {
    this.delaysMs = [];
    let expected = 0;
    for (let sequence = from; sequence < to; sequence++) {
      if (!isHung(sequence, this.plan)) expected += this.plan.fanout;
    }
    return expected;
  }

  /** Delays are counted from `at`, on the clock of `performance.now`. */
  notePublished({ from, to }: Range, at: number = performance.now()): void {
    this.publishedAt.fill(at, from, to);
  }

  /** Of the `expected` deliveries, so that a missing one counts as the slowest. Null if that share never arrived. */
  delayMsAt(share: number, expected: number): number | null {
    const sorted = Float64Array.from(this.delaysMs).sort();
    const delayMs = sorted[Math.min(Math.floor(expected * share), expected - 1)];
    return delayMs === undefined ? null : Math.round(delayMs * 10) / 10;
  }

  noteReceived(sequence: number, copy: number): void {
    const publishedAt = this.publishedAt[sequence];
    if (!publishedAt) throw new Error(`Received event ${sequence}, which was never published.`);
    const delivery = sequence * this.plan.fanout + copy;
    if (this.arrived[delivery]) {
      this.repeated++;
      return;
    }
    const stride = keyStride(this.plan);
    if (stride && this.arrived[delivery - stride * this.plan.fanout] === 0) this.outOfOrder++;
    this.arrived[delivery] = 1;
    this.lastReceiptAt = performance.now();
    this.delaysMs.push(this.lastReceiptAt - publishedAt);
  }
}
