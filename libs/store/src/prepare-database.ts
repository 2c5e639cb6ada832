import { MigrationExecutor, type DataSource, type EntityManager, type QueryRunner } from 'typeorm';
import { InvalidSettings } from '#core';
import { connectPatiently } from './connection/connect-patiently.js';
import { dataSourceFor } from './database.js';
import { OLDEST_POSTGRES, inspectServer, type ServerFacts } from './inspect-database.js';
import { lockMigrations } from './sql/locks.js';
import { coversEncryptionKeys } from './endpoints/encryption-keys.js';
import { Routine } from './sql/routine.js';

/** Applies migrations under a lock, and refuses a database that this process could not use correctly. */
export async function prepareDatabase(url: string, encryptionKeyIds: Buffer[]): Promise<void> {
  // A connection of its own, since a migration may be silent for longer than the pool allows.
  const database = await connectPatiently(() => connectToWrite(url));
  try {
    await database.transaction(async (db) => {
      await db.query('SET LOCAL statement_timeout = 0');
      await lockMigrations(db);
      const server = await inspectServer(db);
      checkServer(server);
      if (!server.hasLz4 && db.queryRunner) leaveOutLz4(db.queryRunner);
      await new MigrationExecutor(database, db.queryRunner).executePendingMigrations();
      await Routine.installAll(db);
      await checkEncryptionKeys(db, encryptionKeyIds);
    });
  } finally {
    await database.destroy();
  }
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
  await db.query(`INSERT INTO encryption_keys SELECT $1 WHERE NOT EXISTS (SELECT FROM encryption_keys)`, [
    keyIds[0],
  ]);
  if (!(await coversEncryptionKeys(db, keyIds))) {
    throw new InvalidSettings(
      "HOOKLINE_ENCRYPTION_KEY is not the key that this database's secrets are encrypted with. " +
        'Until a rotation has finished, give the old one as HOOKLINE_OLD_ENCRYPTION_KEY.',
    );
  }
}
