import type { AdminClient } from './admin-client.js';
import { outlast, type OutageOptions } from './outlast.js';
import { pause } from './pause.js';

const MOST_PER_CALL = 1000;
const CALL_TIMEOUT_MS = 30_000;
const TIME_TO_CLOSE_MS = 10_000;
const CATCH_UP_PAUSE_MS = 10;

interface Options extends Pick<OutageOptions, 'longestOutageMs'> {
  onError: (error: unknown, eventId: string) => void;
  /** Hookline refused a call, or was away for too long. */
  onFailure: (error: unknown) => void;
}

type Handled = [receipt: string, eventId: string];

/** Acknowledges receipts one call at a time. Those that come during a call form the next. */
export class Acknowledger {
  private readonly queue: Handled[] = [];
  private readonly giveUp = new AbortController();
  private sending: Promise<void> | undefined;

  constructor(
    private readonly client: AdminClient,
    private readonly webhookId: string,
    private readonly options: Options,
  ) {}

  add(receipt: string, eventId: string): void {
    this.queue.push([receipt, eventId]);
    this.sending ??= this.sendQueue();
  }

  /** Resolves once what is left fits in one call. */
  async caughtUp(signal: AbortSignal): Promise<void> {
    while (this.queue.length > MOST_PER_CALL) await pause(CATCH_UP_PAUSE_MS, signal);
  }

  /** Sends what is left, unless Hookline stays away. */
  async close(): Promise<void> {
    const reason = new Error(
      'Stopped before Hookline could be told of the last handled events, so they will come again.',
    );
    const timer = setTimeout(() => this.giveUp.abort(reason), TIME_TO_CLOSE_MS);
    await this.sending;
    clearTimeout(timer);
  }

  private async sendQueue(): Promise<void> {
    await pause(0);
    while (this.queue.length > 0) {
      await this.send(this.queue.splice(0, MOST_PER_CALL)).catch(this.options.onFailure);
    }
    this.sending = undefined;
  }

  private async send(batch: Handled[]): Promise<void> {
    const { longestOutageMs, onError } = this.options;
    const { signal } = this.giveUp;
    const call = {
      path: { id: this.webhookId },
      body: { receipts: batch.map(([receipt]) => receipt) },
      signal,
      timeoutMs: CALL_TIMEOUT_MS,
    };
    const { data } = await outlast(() => this.client.post('/api/webhooks/{id}/ack', call), {
      signal,
      longestOutageMs,
    });
    const stale = new Set(data.stale);
    for (const [receipt, eventId] of batch) {
      if (!stale.has(receipt)) continue;
      onError(
        new Error("Its receipt was stale, so it may come again. Is the webhook's timeout long enough?"),
        eventId,
      );
    }
  }
}
