import { MigrationExecutor, type EntityManager } from 'typeorm';
import { InvalidSettings } from '#core';
import { connectPatiently } from './connect-patiently.js';
import { dataSourceFor } from './database.js';
import { OLDEST_POSTGRES, inspectServer } from './inspect-database.js';
import { lockMigrations } from './locks.js';
import { coversEncryptionKeys } from './queries/encryption-keys.js';
import { Routine } from './routine.js';

/** Applies migrations under a lock, and refuses a database that this process could not use correctly. */
export async function prepareDatabase(url: string, encryptionKeyIds: Buffer[]): Promise<void> {
  // A connection of its own, since a migration may be silent for longer than the pool allows.
  const database = await connectPatiently(() => dataSourceFor(url).initialize());
  try {
    await database.transaction(async (db) => {
      await db.query('SET LOCAL statement_timeout = 0');
      await lockMigrations(db);
      await checkServer(db);
      await new MigrationExecutor(database, db.queryRunner).executePendingMigrations();
      await Routine.installAll(db);
      await checkEncryptionKeys(db, encryptionKeyIds);
    });
  } finally {
    await database.destroy();
  }
}

async function checkServer(db: EntityManager): Promise<void> {
  const { encoding, majorVersion } = await inspectServer(db);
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
