import pg from 'pg';
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { readDatabaseUrl } from '../connection/database-url.js';

export interface IndexDefinition {
  name: string;
  table: string;
  /** What follows the table in CREATE INDEX, such as `(tenant, seq) WHERE key IS NOT NULL`. */
  on: string;
}

/** It is `broken` if a build was cut off. */
export type IndexState = 'ready' | 'building' | 'broken' | 'missing';

export async function indexState(db: EntityManager, { name, table }: IndexDefinition): Promise<IndexState> {
  const [{ state }] = await db.query<[{ state: IndexState }]>(
    `SELECT CASE
       WHEN (SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass($1)) THEN 'ready'
       WHEN EXISTS (
         SELECT FROM pg_stat_progress_create_index WHERE datname = current_database() AND relid = to_regclass($2)
       ) THEN 'building'
       WHEN to_regclass($1) IS NULL THEN 'missing' ELSE 'broken'
     END AS state`,
    [name, table],
  );
  return state;
}

/**
 * Builds the index while rows are read and written. That cannot be done in a transaction or within the pool's
 * timeouts, so it has a connection of its own. After `signal`, Postgres goes on alone.
 */
export async function buildIndex(
  databaseUrl: string,
  { name, table, on }: IndexDefinition,
  state: 'broken' | 'missing',
  signal?: AbortSignal,
): Promise<void> {
  const { url, ssl } = readDatabaseUrl(databaseUrl);
  const client = new pg.Client({
    connectionString: url,
    ssl,
    keepAlive: true,
    connectionTimeoutMillis: 5 * SECOND,
  });
  // The query that is under way gets the same error.
  client.on('error', () => undefined);
  const leave = (): void => void client.end();
  signal?.addEventListener('abort', leave);
  try {
    await client.connect();
    // Not behind a pooler, which would pass the setting on to its other clients. There the process ids differ.
    await client.query(
      `SELECT set_config('statement_timeout', '0', false) WHERE pg_backend_pid() = $1::bigint`,
      [(client as pg.Client & { processID: number | null }).processID],
    );
    if (state === 'broken') await client.query(`DROP INDEX CONCURRENTLY IF EXISTS ${name}`);
    await client.query(`CREATE INDEX CONCURRENTLY IF NOT EXISTS ${name} ON ${table} ${on}`);
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    signal?.removeEventListener('abort', leave);
    await client.end();
  }
}
