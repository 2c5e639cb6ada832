import type { InboxHandler, WorkerSettings } from './inbox-options.js';
import type { InboxClient, InboxPool } from './inbox-pool.js';
import type { HandlerRun, ClaimedRun, InboxTable } from './inbox-table.js';
import { webhookOf } from './webhook.js';

/** Lets the worker's own timeout, which has the clearer message, come before Postgres's. */
const SERVER_TIMEOUT_MARGIN_MS = 1000;

/** Runs single attempts, each in a transaction of its own. */
export class InboxProcessor<Event, Client extends InboxClient> {
  constructor(
    private readonly pool: InboxPool<Client>,
    private readonly table: InboxTable,
    private readonly handle: InboxHandler<Event, Client>,
    private readonly settings: WorkerSettings,
  ) {}

  /** Returns false if nothing was due. */
  async processNext(takesInterrupted: boolean): Promise<boolean> {
    let claimed: ClaimedRun | undefined;
    try {
      await this.withClient(async (client, signal) => {
        claimed = await this.table.claim(client, takesInterrupted);
        if (claimed && !claimed.isAbandoned) await this.run(claimed, client, signal);
      });
    } catch (error) {
      if (!claimed) throw error;
      await this.fail(claimed, error);
    }
    if (claimed?.isAbandoned) await this.fail(claimed, new Error('The worker stopped during the attempt.'));
    return claimed !== undefined;
  }

  private async run(claimed: HandlerRun, client: Client, signal: AbortSignal): Promise<void> {
    // Postgres frees the row by itself if this process freezes, or leaves a statement running.
    const limit = this.settings.timeoutMs + SERVER_TIMEOUT_MARGIN_MS;
    await client.query(
      `BEGIN; SET LOCAL statement_timeout = ${limit}; SET LOCAL idle_in_transaction_session_timeout = ${limit}`,
    );
    const body = await this.table.lock(client, claimed);
    if (body !== undefined) {
      const { id, attempt } = claimed;
      await this.handle(webhookOf(id, JSON.parse(body), body), { client, attempt, signal });
      await this.table.markDone(client, claimed);
    }
    await client.query('COMMIT');
  }

  /**
   * Any failure closes the connection, which rolls back. After a mere ROLLBACK, a handler that is still
   * running could write outside the transaction, or inside the next webhook's.
   */
  private async withClient(work: (client: Client, signal: AbortSignal) => Promise<void>): Promise<void> {
    const { timeoutMs } = this.settings;
    const client = await this.pool.connect();
    const controller = new AbortController();
    const abort = (error: Error): void => controller.abort(error);
    const aborted = new Promise<never>((_, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason as Error));
    });
    const timer = setTimeout(() => abort(new Error(`The attempt took over ${timeoutMs} ms.`)), timeoutMs);
    client.on('error', abort);
    try {
      await Promise.race([aborted, work(client, controller.signal)]);
      client.release();
    } catch (error) {
      client.release(true);
      throw error;
    } finally {
      clearTimeout(timer);
      client.off('error', abort);
    }
  }

  private async fail({ id, attempt, isAbandoned }: ClaimedRun, error: unknown): Promise<void> {
    const retryInMs = this.settings.retryDelaysMs[attempt - 1];
    try {
      await this.table.markFailed(
        { id, attempt },
        { error: String(error), interrupted: isAbandoned, retryInMs },
      );
    } finally {
      this.settings.onError(error, { id, attempt, isSetAside: retryInMs === undefined });
    }
  }
}
