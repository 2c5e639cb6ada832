import { workerSettings, type InboxHandler, type WorkerSettings } from './inbox-options.js';
import type { InboxClient, InboxPool } from './inbox-pool.js';
import { InboxProcessor } from './inbox-processor.js';
import { DEFAULT_TABLE, inboxSql } from './inbox-schema.js';
import { InboxTable, type FailedWebhook } from './inbox-table.js';
import { WorkerLoops, type InboxWorker } from './inbox-worker.js';
import type { Webhook, WebhookEvent } from './webhook.js';

export { inboxSql };
export type { FailedWebhook, InboxClient, InboxHandler, InboxPool, InboxWorker, Webhook, WebhookEvent };
export type { HandlerContext } from './inbox-options.js';
export type WorkerOptions = Partial<WorkerSettings>;

/** Stores webhooks in Postgres as they come, and processes each once afterwards. */
export class Inbox<Client extends InboxClient = InboxClient> {
  private readonly tableName: string;
  private readonly table: InboxTable;
  private readonly workers = new Set<WorkerLoops>();

  constructor(
    private readonly pool: InboxPool<Client>,
    { table = DEFAULT_TABLE }: { table?: string } = {},
  ) {
    this.tableName = table;
    this.table = new InboxTable(pool, table);
  }

  /** For a service with no migrations of its own. Several processes may call it at once. */
  async createTable(): Promise<void> {
    // Statements sent together share a transaction, so the lock lasts until the last one.
    await this.pool.query(
      `SELECT pg_advisory_xact_lock(hashtext('hookline inbox')); ${inboxSql(this.tableName)}`,
    );
  }

  /** Resolves once the webhook is safe to acknowledge, with false if its id was known already. */
  async store(webhook: Pick<Webhook, 'id' | 'body'>): Promise<boolean> {
    return (await this.storeAll([webhook])) > 0;
  }

  /** Stores the events of a batch in one statement, and resolves with the number that were new. */
  async storeAll(webhooks: readonly Pick<Webhook, 'id' | 'body'>[]): Promise<number> {
    const added = await this.table.insert(webhooks);
    if (added > 0) this.wakeWorkers();
    return added;
  }

  /** Starts a worker. Any number of them, in any number of processes, can share a table. */
  work<Event = WebhookEvent>(handle: InboxHandler<Event, Client>, options: WorkerOptions = {}): InboxWorker {
    const settings = workerSettings(options);
    const processor = new InboxProcessor(this.pool, this.table, handle, settings);
    const worker = new WorkerLoops(processor, this.table, settings);
    this.workers.add(worker);
    return {
      stop: () => {
        this.workers.delete(worker);
        return worker.stop();
      },
    };
  }

  /** The webhooks that were set aside, in order of id. Give the last id as `after` for the next page. */
  failed({ after = '', limit = 100 }: { after?: string; limit?: number } = {}): Promise<FailedWebhook[]> {
    return this.table.listFailed(after, limit);
  }

  /** Gives a webhook that was set aside all its attempts again. False if there is no such webhook. */
  async retry(id: string): Promise<boolean> {
    const isReopened = await this.table.reopen(id);
    if (isReopened) this.wakeWorkers();
    return isReopened;
  }

  private wakeWorkers(): void {
    for (const worker of this.workers) worker.wake();
  }
}
