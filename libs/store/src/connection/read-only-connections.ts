// A connection stays with the server and the defaults that it began with. So one that is read-only during a
// failover would still be afterwards, and a busy pool would keep it for good.
import type { Client, DatabaseError, Pool, PoolClient } from 'pg';
import type { DataSource, EntityManager } from 'typeorm';
import { sqlStateOf } from '../errors.js';

const READ_ONLY_TRANSACTION = '25006';

/** Closing our side is not enough behind a pooler, which would keep its own connection to the server. */
const END_IF_READ_ONLY = `SELECT pg_terminate_backend(pg_backend_pid()) WHERE current_setting('transaction_read_only')::boolean`;

/** The connections to close when they are next released. */
const retired = new WeakSet<Client | PoolClient>();

/** Call on a new connection. A read-only one serves its first caller, which may only want to read. */
export async function retireIfReadOnly(client: Client): Promise<void> {
  const { rowCount } = await client.query(`SELECT WHERE current_setting('transaction_read_only')::boolean`);
  if (rowCount === 1) retired.add(client);
}

/** Once a write is refused as read-only, replaces every connection, since the others would each fail one too. */
export function replaceReadOnlyConnections(database: DataSource, pool: Pool): void {
  const open = new Set<PoolClient>();
  const onError = ({ code }: DatabaseError): void => {
    if (code !== READ_ONLY_TRANSACTION) return;
    for (const client of open) retired.add(client);
    // These take the idle connections before any caller can.
    for (let left = Math.max(pool.idleCount, 1); left > 0; left--) {
      database.query(END_IF_READ_ONLY).catch(() => undefined);
    }
  };
  // The pool's first connection was made before anything could listen for it.
  pool.on('acquire', (client) => {
    if (open.has(client)) return;
    open.add(client);
    (client as PoolClient & Client).connection.on('errorMessage', onError);
  });
  pool.on('release', (_error, client) => {
    if (retired.has(client)) void (client as PoolClient & Client).end();
  });
  pool.on('remove', (client) => open.delete(client));
}

export function isReadOnlyError(error: unknown): boolean {
  return sqlStateOf(error) === READ_ONLY_TRANSACTION;
}

/**
 * Ends the read-only connections that a pooler still keeps after a failover, and rejects if there was one. Each query
 * holds its connection for a moment, so that together they reach as many as this process can ever use at once.
 */
export async function endReadOnlyConnections(db: EntityManager): Promise<void> {
  const { poolSize = 1 } = db.dataSource.options;
  await Promise.all(
    Array.from({ length: poolSize }, () => db.query(`SELECT (${END_IF_READ_ONLY}), pg_sleep(0.2)`)),
  );
}
