import { pause } from '../../pause.js';
import { messageOf, type Refusal } from '../errors.js';
import type { Publisher } from '../publisher.js';
import { within } from '../within.js';
import { readOldest, settle } from './backlog.js';
import type { Queryable } from './database.js';
import { Lease } from './lease.js';

const QUERY_TIMEOUT_MS = 30_000;
const PAUSE_AFTER_FAILURE_MS = 1000;
/** The relay rests after a small batch, since reading after each commit would cost the database more than the commits do. */
const SMALL_BATCH = { events: 200, restMs: 40 };

export interface RelayOptions {
  /** A pg pool or a TypeORM data source. */
  database: Queryable;
  publisher: Pick<Publisher, 'send'>;
  /** How often an empty outbox is read. 100 ms unless set. */
  pollMs?: number;
  /** How long a relay may be silent before another takes over. 10 s unless set. */
  leaseMs?: number;
  /** Told of each failure and each refused event. `console` unless set. */
  logger?: { error(message: string): void };
  /** Called once a refused event is set aside. */
  onRefused?: (refusal: Omit<Refusal, 'index'>) => unknown;
}

/**
 * Sends an outbox's events, oldest first, and removes each only once it is stored. Hookline drops repeats, so
 * order holds even if two relays send at once, as when a frozen one wakes. The lease only saves that work.
 */
export class OutboxRelay {
  private readonly database: Queryable;
  private readonly lease: Lease;
  private running: { stopping: AbortController; ended: Promise<void> } | undefined;

  constructor(private readonly options: RelayOptions) {
    this.database = {
      query: (sql, values) => within(QUERY_TIMEOUT_MS, () => options.database.query(sql, values)),
    };
    this.lease = new Lease(this.database, options.leaseMs ?? 10_000);
  }

  start(): void {
    if (this.running) return;
    const stopping = new AbortController();
    this.running = { stopping, ended: this.run(stopping.signal) };
  }

  /** Abandons a send that is under way. Its events stay in the outbox. */
  async stop(): Promise<void> {
    this.running?.stopping.abort();
    await this.running?.ended;
    this.running = undefined;
  }

  private async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const restMs = await this.relayBatch(signal).catch(async (error: unknown) => {
        if (signal.aborted) return 0;
        this.report(`The outbox's relay failed, and will try again: ${messageOf(error)}`);
        // The fault may be this process's alone.
        await this.releaseLease();
        return PAUSE_AFTER_FAILURE_MS;
      });
      if (restMs > 0) await pause(restMs, signal).catch(() => undefined);
    }
    await this.releaseLease();
  }

  /** Gives how long to rest before the next. */
  private async relayBatch(signal: AbortSignal): Promise<number> {
    const { publisher, pollMs = 100 } = this.options;
    const events = (await this.lease.isHeld()) ? await readOldest(this.database) : [];
    if (events.length === 0) return Math.max(pollMs, 1);
    const refusals = await publisher.send(events, signal);
    await settle(this.database, events, refusals);
    for (const refusal of refusals) void this.announce(refusal);
    return events.length < SMALL_BATCH.events ? Math.min(SMALL_BATCH.restMs, pollMs) : 0;
  }

  private async announce({ id, status, reason }: Refusal): Promise<void> {
    this.report(`Event ${id} was refused, and stays in hookline_outbox: ${reason}`);
    try {
      await this.options.onRefused?.({ id, status, reason });
    } catch (error) {
      this.report(`onRefused failed for event ${id}: ${messageOf(error)}`);
    }
  }

  private async releaseLease(): Promise<void> {
    // A lease that cannot be given back runs out.
    await this.lease.release().catch(() => undefined);
  }

  private report(message: string): void {
    (this.options.logger ?? console).error(message);
  }
}
