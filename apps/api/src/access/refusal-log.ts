import { MINUTE } from '#core';
import type { Log } from '#runtime';

const MOST_LINES = 10;

interface Refusal {
  address: string;
  reason: string;
}

/** Logs what anyone can cause at will: in a minute, one line for each of ten addresses and reasons, then a count of the rest. */
export class RefusalLog {
  private readonly logged = new Set<string>();
  private unlogged = 0;

  constructor(
    private readonly log: Pick<Log, 'warn'>,
    private readonly messages: { one: string; rest: string },
  ) {}

  add(refusal: Refusal, details: object = {}): void {
    if (this.logged.size === 0) setTimeout(() => this.endMinute(), MINUTE).unref();
    const kind = `${refusal.address} ${refusal.reason}`;
    if (this.logged.has(kind) || this.logged.size === MOST_LINES) {
      this.unlogged++;
    } else {
      this.logged.add(kind);
      this.log.warn({ ...refusal, ...details }, this.messages.one);
    }
  }

  private endMinute(): void {
    if (this.unlogged > 0) this.log.warn({ count: this.unlogged }, this.messages.rest);
    this.logged.clear();
    this.unlogged = 0;
  }
}
