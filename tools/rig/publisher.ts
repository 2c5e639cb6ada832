import { setTimeout as sleep } from 'node:timers/promises';

/** Decides when events are published. `send` makes the next `count` events and sends them. */
export class Publisher {
  /** The rate of `pace`. It may be changed at any time, and 0 ends the pacing. */
  perSecond = 0;

  constructor(private readonly send: (count: number) => unknown) {}

  /** Publishes as fast as the calls return, until the deadline at the latest. */
  async flood(
    events: number,
    eventsPerCall: number,
    callsAtOnce: number,
    deadline = Infinity,
  ): Promise<void> {
    let left = events;
    const sendInTurn = async (): Promise<void> => {
      while (left > 0 && performance.now() < deadline) {
        const count = Math.min(left, eventsPerCall);
        left -= count;
        await this.send(count);
      }
    };
    await Promise.all(Array.from({ length: callsAtOnce }, sendInTurn));
  }

  /** Publishes by the clock and waits for no call, so that a stall does not lower the load. */
  async pace(events: number, shortestPauseMs = 1): Promise<void> {
    const calls: unknown[] = [];
    for (let dueAt = performance.now(); calls.length < events; dueAt += 1000 / this.perSecond) {
      const earlyMs = dueAt - performance.now();
      if (earlyMs >= 1) await sleep(Math.max(earlyMs, shortestPauseMs));
      if (this.perSecond === 0) break;
      calls.push(this.send(1));
    }
    await Promise.all(calls);
  }
}
