import type { Client, Pool, PoolClient } from 'pg';
import { DataSource, type EntityManager } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import { SECOND } from '#core';
import { readDatabaseUrl } from './connection/database-url.js';
import { ApiKey } from './entities/api-key.js';
import { Attempt } from './entities/attempt.js';
import { AuditEntry } from './entities/audit-entry.js';
import { Delivery } from './entities/delivery.js';
import { Endpoint } from './entities/endpoint.js';
import { EventType } from './entities/event-type.js';
import { Job } from './entities/job.js';
import { RejectedRecord } from './entities/rejected-record.js';
import { SourceGap } from './entities/source-gap.js';
import { StoredEvent } from './entities/stored-event.js';
import { Tenant } from './entities/tenant.js';
import { MIGRATIONS } from './migrations/index.js';
import { replaceReadOnlyConnections, retireIfReadOnly } from './connection/read-only-connections.js';
import { applySettings } from './connection/session-settings.js';

const POOL_SIZE = 12;
const SILENCE_LIMIT_MS = 10 * SECOND;

export function dataSourceFor(databaseUrl: string): DataSource {
  const { url, ssl } = readDatabaseUrl(databaseUrl);
  return new DataSource({
    type: 'postgres',
    url,
    entities: [
      ApiKey,
      Attempt,
      AuditEntry,
      Delivery,
      Endpoint,
      EventType,
      Job,
      RejectedRecord,
      SourceGap,
      StoredEvent,
      Tenant,
    ],
    migrations: MIGRATIONS,
    installExtensions: false,
    parseInt8: true,
    poolSize: POOL_SIZE,
    connectTimeoutMS: 5 * SECOND,
    extra: { ssl, onConnect: prepareConnection },
  });
}

async function prepareConnection(client: Client): Promise<void> {
  await applySettings(client);
  await retireIfReadOnly(client);
}

export async function openDatabase(url: string): Promise<DataSource> {
  const database = await dataSourceFor(url).initialize();
  const pool = (database.driver as PostgresDriver).master as Pool;
  dropSilentConnections(pool);
  replaceReadOnlyConnections(database, pool);
  return database;
}

/** A warning, if this many processes could want more connections than Postgres allows. */
export async function connectionShortageOf(
  db: EntityManager,
  processes: number,
): Promise<string | undefined> {
  const [{ allowed }] = await db.query<[{ allowed: number }]>(
    `SELECT current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int AS allowed`,
  );
  const wanted = processes * POOL_SIZE;
  if (wanted <= allowed) return undefined;
  return `${processes} processes may open ${wanted} connections, and Postgres allows ${allowed}. Raise max_connections, use PgBouncer or run fewer.`;
}

/** pg's own `query_timeout` fails the query, but hands the stuck connection to the next one. */
function dropSilentConnections(pool: Pool): void {
  const timers = new WeakMap<PoolClient, NodeJS.Timeout>();
  function onAnswer(this: PoolClient): void {
    timers.get(this)?.refresh();
  }
  pool.on('acquire', (client) => {
    const { stream } = (client as PoolClient & Client).connection;
    const drop = (): unknown =>
      stream.destroy(new Error(`Postgres gave no answer within ${SILENCE_LIMIT_MS} ms`));
    timers.set(client, setTimeout(drop, SILENCE_LIMIT_MS));
    client.on('drain', onAnswer);
  });
  pool.on('release', (_error, client) => {
    clearTimeout(timers.get(client));
    client.off('drain', onAnswer);
  });
}
