import type { Queryable } from './inbox-pool.js';
import { quoteTable } from './inbox-schema.js';

export interface HandlerRun {
  id: string;
  /** Counted from 1. */
  attempt: number;
}

export interface ClaimedRun extends HandlerRun {
  /** The attempt was begun by a worker that is gone, and only its failure is left to record. */
  isAbandoned: boolean;
}

export interface Failure {
  error: string;
  interrupted: boolean;
  /** Without one, the webhook is set aside. */
  retryInMs: number | undefined;
}

export interface FailedWebhook {
  id: string;
  body: string;
  attempts: number;
  lastError: string;
  receivedAt: Date;
  failedAt: Date;
}

const REMOVAL_BATCH = 1000;

/** The inbox's queries. */
export class InboxTable {
  private readonly table: string;

  constructor(
    private readonly pool: Queryable,
    name: string,
  ) {
    this.table = quoteTable(name);
  }

  /** Gives the number of new ids. Rows go in by id, so that batches that overlap cannot deadlock. */
  async insert(webhooks: readonly { id: string; body: string }[]): Promise<number> {
    const { rows } = await this.pool.query(
      `INSERT INTO ${this.table} (id, body)
       SELECT id, body FROM unnest($1::text[], $2::text[]) AS given (id, body) ORDER BY id
       ON CONFLICT (id) DO NOTHING RETURNING id`,
      [webhooks.map(({ id }) => id), webhooks.map(({ body }) => body)],
    );
    return rows.length;
  }

  /**
   * Commits the attempt's count before it runs, so that one that crashes the process counts too. The worker
   * has a second to lock the row; after that, a running row with no lock has lost its worker.
   */
  async claim(client: Queryable, takesInterrupted: boolean): Promise<ClaimedRun | undefined> {
    const { rows } = await client.query(
      `WITH due AS (
         SELECT id, status = 'running' AS abandoned FROM ${this.table}
         WHERE status IN ('pending', 'running') AND due_at <= now() AND ($1 OR NOT interrupted)
         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
       )
       UPDATE ${this.table} inbox
       SET status = 'running', attempts = attempts + (NOT abandoned)::int, due_at = now() + interval '1 second'
       FROM due WHERE inbox.id = due.id
       RETURNING inbox.id, attempts AS attempt, abandoned AS "isAbandoned"`,
      [takesInterrupted],
    );
    return rows[0] as ClaimedRun | undefined;
  }

  /** Gives the body, unless the claim was lost. An update here would make a duplicate's insert wait. */
  async lock(transaction: Queryable, { id, attempt }: HandlerRun): Promise<string | undefined> {
    const { rows } = await transaction.query(
      `SELECT body FROM ${this.table} WHERE id = $1 AND attempts = $2 AND status = 'running' FOR UPDATE`,
      [id, attempt],
    );
    return (rows[0] as { body: string } | undefined)?.body;
  }

  async markDone(transaction: Queryable, { id }: HandlerRun): Promise<void> {
    await transaction.query(
      `UPDATE ${this.table} SET status = 'done', body = NULL, last_error = NULL, finished_at = now()
       WHERE id = $1`,
      [id],
    );
  }

  /** The attempt's own account replaces another worker's guess that it was interrupted, never the reverse. */
  async markFailed({ id, attempt }: HandlerRun, { error, interrupted, retryInMs }: Failure): Promise<void> {
    await this.pool.query(
      `UPDATE ${this.table}
       SET last_error = $3, interrupted = $4,
           status = CASE WHEN $5::float8 IS NULL THEN 'failed' ELSE 'pending' END,
           finished_at = CASE WHEN $5 IS NULL THEN now() END,
           due_at = now() + coalesce($5, 0) * interval '1 millisecond'
       WHERE id = $1 AND attempts = $2 AND (status = 'running' OR (status <> 'done' AND NOT $4))`,
      [id, attempt, error.replaceAll('\0', ''), interrupted, retryInMs ?? null],
    );
  }

  async listFailed(after: string, limit: number): Promise<FailedWebhook[]> {
    const { rows } = await this.pool.query(
      `SELECT id, body, attempts, last_error AS "lastError", received_at AS "receivedAt", finished_at AS "failedAt"
       FROM ${this.table} WHERE status = 'failed' AND id > $1 ORDER BY id LIMIT $2`,
      [after, limit],
    );
    return rows as FailedWebhook[];
  }

  async reopen(id: string): Promise<boolean> {
    const { rows } = await this.pool.query(
      `UPDATE ${this.table} SET status = 'pending', attempts = 0, due_at = now(), finished_at = NULL
       WHERE id = $1 AND status = 'failed' RETURNING id`,
      [id],
    );
    return rows.length > 0;
  }

  /** Removes one batch, and says whether there may be more. */
  async removeDone(olderThanMs: number): Promise<boolean> {
    const { rows } = await this.pool.query(
      `DELETE FROM ${this.table} WHERE id IN (
         SELECT id FROM ${this.table}
         WHERE status = 'done' AND finished_at < now() - $1::float8 * interval '1 millisecond'
         LIMIT ${REMOVAL_BATCH} FOR UPDATE SKIP LOCKED
       ) RETURNING id`,
      [olderThanMs],
    );
    return rows.length === REMOVAL_BATCH;
  }
}
