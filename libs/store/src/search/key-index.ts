// The index of events by key. A short key is indexed as it is, which costs no hash and keeps keys that were made
// one after another on the same page. A long one could be too large for an index.
import pg from 'pg';
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { readDatabaseUrl } from '../connection/database-url.js';

/** SQL for what the index holds of a key. */
export function indexedKey(key: string): string {
  return `(CASE WHEN length(${key}) <= 64 THEN ${key} ELSE sha256(${key}) END)`;
}

const INDEX = 'lasting_events_by_key';

/** An upgrade leaves a long history without it. It is `broken` if a build was cut off. */
export type KeyIndexState = 'ready' | 'building' | 'broken' | 'missing';

export async function keyIndexState(db: EntityManager): Promise<KeyIndexState> {
  const [{ state }] = await db.query<[{ state: KeyIndexState }]>(`
    SELECT CASE
      WHEN (SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('${INDEX}')) THEN 'ready'
      WHEN EXISTS (
        SELECT FROM pg_stat_progress_create_index WHERE datname = current_database() AND relid = 'lasting_events'::regclass
      ) THEN 'building'
      WHEN to_regclass('${INDEX}') IS NULL THEN 'missing' ELSE 'broken'
    END AS state`);
  return state;
}

/**
 * Builds the index while events are read and written. That cannot be done in a transaction or within the pool's
 * timeouts, so it has a connection of its own. After `signal`, Postgres goes on alone.
 */
export async function buildKeyIndex(
  databaseUrl: string,
  state: 'broken' | 'missing',
  signal: AbortSignal,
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
  signal.addEventListener('abort', leave);
  try {
    await client.connect();
    // A pooler makes up the process id, and would pass the setting on to its other clients.
    await client.query(
      `SELECT set_config('statement_timeout', '0', false) WHERE pg_backend_pid() = $1::bigint`,
      [(client as pg.Client & { processID: number | null }).processID],
    );
    if (state === 'broken') await client.query(`DROP INDEX CONCURRENTLY IF EXISTS ${INDEX}`);
    await client.query(
      `CREATE INDEX CONCURRENTLY IF NOT EXISTS ${INDEX} ON lasting_events (${indexedKey('key')}, seq) WHERE key IS NOT NULL`,
    );
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    signal.removeEventListener('abort', leave);
    await client.end();
  }
}
