import type { EntityManager } from 'typeorm';
import { lockChangesBy, lockEndpointChanges } from '../sql/locks.js';
import { HAS_OPEN_DELIVERY } from '../transitions/open-deliveries.js';
import { recordScripts } from './scripts.js';
import { recordSubscriptions } from './subscriptions.js';

export interface EndpointChange {
  revision: number;
  endpointSeq: number;
}

/** Stands for the endpoint in a change to the catalogue of event types. */
export const CATALOGUE = { seq: 0 };

/**
 * Every write to `endpoints` goes through here, so that caches hear of it. The lock makes revisions commit
 * in order, and the clock keeps a restored database from using one again. `by` is the tenant whose own key asks.
 */
export function changeEndpoints<Changed extends { seq: number }[]>(
  db: EntityManager,
  change: (transaction: EntityManager) => Promise<Changed>,
  by: string | null = null,
): Promise<Changed> {
  return db.transaction(async (transaction) => {
    await lockChangesBy(transaction, by);
    await lockEndpointChanges(transaction);
    const endpoints = await change(transaction);
    const seqs = endpoints.map(({ seq }) => seq);
    await transaction.query(
      `INSERT INTO endpoint_changes (revision, endpoint_seq)
       SELECT greatest(latest, extract(epoch FROM statement_timestamp()) * 1e6) + place, seq
       FROM unnest($1::int[]) WITH ORDINALITY AS changed (seq, place),
            (SELECT max(revision) AS latest FROM endpoint_changes) AS changes`,
      [seqs],
    );
    await recordSubscriptions(transaction, seqs);
    await recordScripts(transaction, seqs);
    return endpoints;
  });
}

class Undo extends Error {}

/** Makes changes and rolls them back. It makes no revision, so it holds up no other tenant. */
export async function tryEndpointChanges(
  db: EntityManager,
  change: (transaction: EntityManager) => Promise<unknown>,
  by: string | null,
): Promise<void> {
  try {
    await db.transaction(async (transaction) => {
      await lockChangesBy(transaction, by);
      await change(transaction);
      throw new Undo();
    });
  } catch (error) {
    if (!(error instanceof Undo)) throw error;
  }
}

/** Starts with `revision` itself, if the database still knows it. */
export function endpointChangesFrom(db: EntityManager, revision: number): Promise<EndpointChange[]> {
  return db.query(
    `SELECT revision, endpoint_seq AS "endpointSeq" FROM endpoint_changes WHERE revision >= $1 ORDER BY revision`,
    [revision],
  );
}

export async function latestEndpointRevision(db: EntityManager): Promise<number> {
  const [{ revision }] = await db.query<[{ revision: number }]>(
    `SELECT max(revision) AS revision FROM endpoint_changes`,
  );
  return revision;
}

/** Null past the budget. A deleted endpoint keeps its topic until its backlog is cancelled. */
export async function freeTopicNumber(db: EntityManager, budget: number): Promise<number | null> {
  const [{ free }] = await db.query<[{ free: number | null }]>(
    `SELECT min(number) AS free FROM (
       SELECT generate_series(0, $1 - 1) AS number
       EXCEPT
       SELECT topic_number FROM endpoints
       WHERE topic_number < $1 AND (deleted_at IS NULL OR ${HAS_OPEN_DELIVERY})
     ) AS unused`,
    [budget],
  );
  return free;
}

/** Retires the old secret of each endpoint whose overlap has ended. Signing does not wait for this. */
export async function retireOldSecrets(db: EntityManager): Promise<void> {
  const due = `next_secret IS NOT NULL AND secret_activates_at <= $1`;
  const now = new Date();
  if ((await db.query<unknown[]>(`SELECT FROM endpoints WHERE ${due} LIMIT 1`, [now])).length === 0) return;
  await changeEndpoints(db, async (transaction) => {
    const [retired] = await transaction.query<[{ seq: number }[]]>(
      `UPDATE endpoints SET secret = next_secret, next_secret = NULL WHERE ${due} RETURNING seq`,
      [now],
    );
    return retired;
  });
}
