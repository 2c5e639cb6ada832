import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../scenarios.js';
import { eventMaker } from './events.js';
import type { Ledger, Range } from './ledger.js';
import type { Target } from './targets.js';

/** Half of what a Kafka broker takes in one batch by default. */
const MAX_BYTES_PER_CALL = 500_000;

export class Publisher {
  private readonly makeEvent: ReturnType<typeof eventMaker>;

  constructor(
    private readonly plan: Plan,
    private readonly target: Target,
    private readonly ledger: Ledger,
  ) {
    this.makeEvent = eventMaker(plan);
  }

  publishAsPlanned(range: Range, deadline: number): Promise<void> {
    return this.plan.rate > 0 ? this.pace(range) : this.flood(range, deadline);
  }

  /** Publishes as fast as the target accepts, until the deadline at the latest. */
  private async flood({ from, to }: Range, deadline: number): Promise<void> {
    const fitting = Math.floor(MAX_BYTES_PER_CALL / this.plan.bytes);
    const eventsPerCall = Math.max(1, Math.min(this.target.eventsPerCall, fitting));
    let next = from;
    const publishInTurn = async (): Promise<void> => {
      while (next < to && performance.now() < deadline) {
        const range = { from: next, to: Math.min(next + eventsPerCall, to) };
        next = range.to;
        await this.publish(range);
      }
    };
    await Promise.all(Array.from({ length: this.target.callsAtOnce }, publishInTurn));
  }

  /** Publishes by the clock and waits for no call, so that a stall shows up in the delays. */
  private async pace({ from, to }: Range): Promise<void> {
    const start = performance.now();
    const calls: Promise<unknown>[] = [];
    for (let sequence = from; sequence < to; sequence++) {
      const earlyMs = start + ((sequence - from) * 1000) / this.plan.rate - performance.now();
      if (earlyMs >= 1) await sleep(earlyMs);
      calls.push(this.publish({ from: sequence, to: sequence + 1 }));
    }
    await Promise.all(calls);
  }

  private publish(range: Range): Promise<unknown> {
    this.ledger.notePublished(range);
    const events = Array.from({ length: range.to - range.from }, (_, i) => this.makeEvent(range.from + i));
    return this.target.publish(events);
  }
}
