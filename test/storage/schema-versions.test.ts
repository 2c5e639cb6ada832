import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import pg from 'pg';
import { DAY } from '#core';
import { createDatabase } from '#local-stack';
import { addPartition, openDatabase, prepareDatabase, readSchemaState, tryWriting } from '#store';
import { ONLINE_MIGRATIONS } from '../../libs/store/src/migrations/online.js';
import type { OnlineMigration } from '../../libs/store/src/schema/online-migration.js';
import { eventually, installHookline, onCleanup, runCommand, temporaryDirectory } from '../harness/index.js';
import { breachesOf, brokenQueries } from './migration-rule.js';
import { BOTH_VALID, NEXT_VERSION, SAMPLE, SAMPLE_INDEXES } from './sample-migration.js';

const KEYS = [Buffer.from('key')];
const MIGRATION_LOCK = 0x686b0001;
const WITH_SAMPLE = [...ONLINE_MIGRATIONS, SAMPLE];

async function databaseWith(migrations: OnlineMigration[]) {
  const { url, drop } = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(drop);
  await prepareDatabase(url, KEYS, { migrations });
  const database = await openDatabase(url);
  onCleanup(() => database.destroy());
  await addPartition(database.manager, 30 * DAY);
  return { url, db: database.manager };
}

async function openTransaction(url: string, sql: string): Promise<pg.Client> {
  const client = new pg.Client(url);
  await client.connect();
  onCleanup(() => client.end());
  await client.query(`BEGIN; ${sql}`);
  return client;
}

test('every migration keeps the rule in docs/contributing.md', async () => {
  const { url, db } = await databaseWith([]);

  for (const migration of WITH_SAMPLE) {
    expect([migration.name, await breachesOf(db, url, migration)]).toEqual([migration.name, []]);
  }

  // The next release may add a column to any table, while this one has plans for the old shape.
  const tables = await db.query<{ name: string }[]>(
    `SELECT relname AS name FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`,
  );
  await db.query(tables.map(({ name }) => `ALTER TABLE ${name} ADD spare_of_${name} integer`).join(';'));
  expect(await brokenQueries(db)).toEqual([]);
});

test('the check finds each way to break the rule', async () => {
  const { url, db } = await databaseWith(ONLINE_MIGRATIONS);
  await db.query(`CREATE TABLE old (a int, b int, c int, d int DEFAULT 1)`);
  let version = NEXT_VERSION;
  const check = async (sql: string, usableFrom?: number) =>
    (
      await breachesOf(db, url, {
        version: version++,
        name: 'bad',
        usableFrom,
        steps: [{ kind: 'alter', sql }],
      })
    ).join();

  expect(await check('CREATE INDEX ON old (a)')).toContain('goes through the rows of old');
  expect(await check('UPDATE old SET a = 1')).toContain('goes through the rows of old');
  expect(await check('ALTER TABLE old ADD e float DEFAULT random()')).toContain(
    'goes through the rows of old',
  );
  expect(await check('ALTER TABLE old RENAME b TO bb')).toContain('takes away the column old.b');
  expect(await check('ALTER TABLE old ALTER d DROP DEFAULT')).toContain('takes away the default of old.d');
  expect(await check('ALTER TABLE old ADD f int NOT NULL')).toContain('adds the required column old.f');
  expect(await check('ALTER TABLE old ADD CHECK (a > 0) NOT VALID')).toContain('adds the constraint');
  expect(await check('ALTER TABLE old DROP c', 1)).toBe('');
  expect(await check('ALTER TABLE old DROP bb', version)).toContain('shuts out the previous release');
  expect(await check('ALTER TABLE open_deliveries ADD event int')).toMatch(
    /breaks the routine .* is ambiguous/,
  );
});

test('a migration gives way to writes, goes on after being cut off, and can be run twice at once', async () => {
  const { url, db } = await databaseWith(ONLINE_MIGRATIONS);
  await db.query(`INSERT INTO lasting_events (seq, tenant, id, type, body)
    SELECT n, 'acme', n, 'any', '{}' FROM generate_series(1, 2500) AS n`);
  const reports: string[] = [];
  const migrate = () =>
    prepareDatabase(url, KEYS, { migrations: WITH_SAMPLE, report: (text) => reports.push(text) });
  const reader = await openTransaction(url, 'SELECT FROM lasting_events LIMIT 1');
  // A build waits for a snapshot that is older than it.
  const dump = await openTransaction(url, 'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1');

  const cutOff = migrate().catch(String);
  await eventually(() => expect(reports.join()).toContain('Waiting for a lock'));
  expect(await tryWriting(db)).toBeUndefined();
  await reader.query('COMMIT');
  await eventually(async () =>
    expect(
      await db.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_progress_create_index
        WHERE datname = current_database() AND phase = 'waiting for old snapshots'`),
    ).toHaveLength(1),
  );
  expect(await cutOff).toContain('measure-bodies, step 3 of 5 (index) failed');
  expect(await readSchemaState(db)).toMatchObject({ fit: 'usable', unfinished: { name: SAMPLE.name } });
  await dump.query('COMMIT');

  await Promise.all([migrate(), migrate()]);
  expect(await db.query(SAMPLE_INDEXES)).toEqual(BOTH_VALID);
  expect(await db.query('SELECT DISTINCT sample_bytes FROM events JOIN lasting_events USING (seq)')).toEqual([
    { sample_bytes: 2 },
  ]);

  // With nothing pending, neither version waits for a lock.
  await openTransaction(
    url,
    `SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}, 0); LOCK schema_versions, migrations, encryption_keys IN EXCLUSIVE MODE`,
  );
  expect(await migrate()).toMatchObject({ applied: [] });
  expect(await prepareDatabase(url, KEYS)).toMatchObject({ applied: [], schema: { version: NEXT_VERSION } });
});

test('a database that is half restored is refused, and not migrated', async () => {
  const { url, db } = await databaseWith([]);
  // pg_restore fills tables in the order of their names, so the events come between `migrations` and this one.
  await db.query('DELETE FROM schema_versions');

  await expect(prepareDatabase(url, KEYS, { migrations: WITH_SAMPLE })).rejects.toThrow('being restored');
  expect(await db.query('TABLE schema_versions')).toEqual([]);
});

test('a process refuses a schema that is too old or too new, at start and while it runs', async () => {
  const hookline = await installHookline();
  const refusal = (text: string) => ({ exitCode: 1, stderr: expect.stringContaining(text) });
  expect(await runCommand(['serve'], { ...hookline.settings, HOOKLINE_AUTO_MIGRATE: 'false' })).toMatchObject(
    refusal('Run `hookline migrate`'),
  );
  const DATABASE_URL_FILE = join(await temporaryDirectory(), 'url');
  await writeFile(DATABASE_URL_FILE, hookline.databaseUrl);
  const running = await hookline.start(['api'], { DATABASE_URL: undefined, DATABASE_URL_FILE });
  const restored = await databaseWith(ONLINE_MIGRATIONS);
  await expect(
    prepareDatabase(restored.url, KEYS, { migrations: WITH_SAMPLE, mayMigrate: false }),
  ).rejects.toThrow('too old for Hookline');

  const ended = running.ended();
  await hookline.sql(`INSERT INTO schema_versions VALUES ($1 + 1, 'drop-a-column', $1, '9.0.0')`, [
    NEXT_VERSION,
  ]);

  expect(await ended).toBe(1);
  expect(running.log.at(-1)).toMatch(/too new for Hookline .* drop-a-column, from Hookline 9.0.0/);
  await expect(prepareDatabase(hookline.databaseUrl, KEYS)).rejects.toThrow('too new');
});
