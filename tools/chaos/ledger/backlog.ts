import type { Database } from '../installation/database.js';
import { untilClear } from '../../rig/until.js';
import type { Entry, Ledger } from './ledger.js';

/** An event that got a 202 this long ago and is not in Postgres will never appear. The `lost` check reports it. */
const GONE_AFTER_MS = 5000;

/** The published events that Hookline has yet to finish, as Postgres tells it. */
export class Backlog {
  private unfinished: Entry[] = [];
  private nextIndex = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly database: Database,
    private readonly signal: AbortSignal,
  ) {}

  /** Waits until all that is published by now is finished. Publishing goes on meanwhile. */
  async settle(): Promise<void> {
    this.takeNewEvents();
    await untilClear(async () => {
      await this.dropFinished();
      const [oldest] = this.unfinished;
      if (!oldest) return false;
      const state = oldest.acknowledged ? 'acknowledged' : 'unacknowledged';
      return `${this.unfinished.length} events are unfinished, from ${oldest.id} (${oldest.route}, ${state})`;
    }, this.signal);
  }

  /** Notes what is saved by now, and so must never be sent again. */
  async update(): Promise<void> {
    this.takeNewEvents();
    await this.dropFinished();
  }

  private takeNewEvents(): void {
    this.unfinished = this.unfinished.concat(this.ledger.entries.slice(this.nextIndex));
    this.nextIndex = this.ledger.entries.length;
  }

  private async dropFinished(): Promise<void> {
    const acknowledged = this.unfinished.filter((entry) => entry.acknowledged);
    const askedAt = performance.now();
    const states = await this.database.statesOf(acknowledged);
    const now = performance.now();
    for (const entry of acknowledged) if (states.get(entry.id) === 'finished') entry.savedAt = now;
    const gone = new Set(
      acknowledged.filter(
        (entry) => !states.has(entry.id) && (entry.deletedFrom ?? isLongAccepted(entry, askedAt)),
      ),
    );
    this.unfinished = this.unfinished.filter((entry) => entry.savedAt === undefined && !gone.has(entry));
  }
}

function isLongAccepted({ route, acknowledged }: Entry, now: number): boolean {
  return route === 'http' && now - (acknowledged?.at ?? now) > GONE_AFTER_MS;
}
