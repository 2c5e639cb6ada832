import { MigrationExecutor, type DataSource, type EntityManager, type QueryRunner } from 'typeorm';
import { InvalidSettings } from '#core';
import { connectPatiently } from './connection/connect-patiently.js';
import { dataSourceFor } from './database.js';
import { OLDEST_POSTGRES, inspectServer, storedKeyIds, type ServerFacts } from './inspect-database.js';
import { lockMigrations } from './sql/locks.js';
import { coversEncryptionKeys } from './endpoints/encryption-keys.js';
import { ONLINE_MIGRATIONS } from './migrations/online.js';
import { applyOnline } from './schema/apply-online.js';
import type { OnlineMigration, Progress } from './schema/online-migration.js';
import {
  UnusableSchema,
  isBeyondMigrating,
  readSchemaState,
  type SchemaState,
} from './schema/schema-state.js';
import { Routine } from './sql/routine.js';

export interface PrepareOptions {
  /** If false, a database with pending migrations is refused. */
  mayMigrate?: boolean;
  report?: Progress;
  migrations?: OnlineMigration[];
}

/**
 * Applies pending migrations, installs this version's routines, and refuses a database that this process could not use
 * correctly. With nothing to do, it only reads. @throws UnusableSchema
 */
export async function prepareDatabase(
  url: string,
  encryptionKeyIds: Buffer[],
  { mayMigrate = true, report = () => undefined, migrations = ONLINE_MIGRATIONS }: PrepareOptions = {},
): Promise<{ applied: string[]; schema: SchemaState }> {
  // Connections of its own, since a migration may be silent for longer than the pool allows.
  const database = await connectPatiently(() => connectToWrite(url));
  const db = database.manager;
  try {
    checkServer(await inspectServer(db));
    const found = await readSchemaState(db, migrations);
    if (isBeyondMigrating(found) || (found.fit !== 'usable' && !mayMigrate)) throw new UnusableSchema(found);

    const online = migrations.filter(({ version }) => version > found.version);
    if (found.pending.length > online.length || (await storedKeyIds(db)).length === 0) {
      await underMigrationLock(db, (transaction) => applyBaseline(transaction, encryptionKeyIds));
    } else await checkEncryptionKeys(db, encryptionKeyIds);
    for (const migration of online) await applyOnline(db, url, migration, report);

    const schema = found.fit === 'usable' ? found : await readSchemaState(db, migrations);
    if (schema.fit !== 'usable') throw new UnusableSchema(schema);
    if ((await Routine.missing(db)).length > 0) {
      await underMigrationLock(db, (transaction) => Routine.installMissing(transaction));
    }
    return { applied: found.pending, schema };
  } finally {
    await database.destroy();
  }
}

function underMigrationLock(
  db: EntityManager,
  work: (transaction: EntityManager) => Promise<void>,
): Promise<void> {
  return db.transaction(async (transaction) => {
    await transaction.query('SET LOCAL statement_timeout = 0');
    await lockMigrations(transaction);
    await work(transaction);
  });
}

/** With the wrong key, all of it is rolled back. */
async function applyBaseline(transaction: EntityManager, keyIds: Buffer[]): Promise<void> {
  const { dataSource, queryRunner } = transaction;
  if (!(await inspectServer(transaction)).hasLz4 && queryRunner) leaveOutLz4(queryRunner);
  await new MigrationExecutor(dataSource, queryRunner).executePendingMigrations();
  await transaction.query(
    `INSERT INTO encryption_keys SELECT $1 WHERE NOT EXISTS (SELECT FROM encryption_keys)`,
    [keyIds[0]],
  );
  await checkEncryptionKeys(transaction, keyIds);
}

/** A read-only server counts as out of reach, since it may be about to be promoted. */
async function connectToWrite(url: string): Promise<DataSource> {
  const database = await dataSourceFor(url).initialize();
  try {
    if ((await inspectServer(database.manager)).isReadOnly) {
      throw new Error('the connection is read-only. Name the primary server');
    }
    return database;
  } catch (error) {
    await database.destroy();
    throw error;
  }
}

/** Migrations ask for lz4, which is optional in a build of Postgres. Without it, a column gets the default compression. */
function leaveOutLz4(runner: QueryRunner): void {
  const run = runner.query.bind(runner) as (sql: string, ...rest: unknown[]) => Promise<unknown>;
  const query: typeof run = (sql, ...rest) =>
    run(sql.replaceAll('COMPRESSION lz4', 'COMPRESSION default'), ...rest);
  Object.assign(runner, { query });
}

function checkServer({ encoding, majorVersion }: ServerFacts): void {
  if (majorVersion < OLDEST_POSTGRES) {
    throw new InvalidSettings(`DATABASE_URL must name a server of Postgres ${OLDEST_POSTGRES} or later.`);
  }
  if (encoding !== 'UTF8') {
    throw new InvalidSettings(`DATABASE_URL names a database encoded as ${encoding}. It must be UTF8.`);
  }
}

async function checkEncryptionKeys(db: EntityManager, keyIds: Buffer[]): Promise<void> {
  if (!(await coversEncryptionKeys(db, keyIds))) {
    throw new InvalidSettings(
      "HOOKLINE_ENCRYPTION_KEY is not the key that this database's secrets are encrypted with. " +
        'Until a rotation has finished, give the old one as HOOKLINE_OLD_ENCRYPTION_KEY.',
    );
  }
}
