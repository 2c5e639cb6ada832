import { expect, test } from '@jest/globals';
import { DataSource, type EntityManager } from 'typeorm';
import { createDatabase } from '#local-stack';
import {
  handOver,
  writeInParts,
  openDatabase,
  prepareDatabase,
  storeEvents,
  storeRejections,
  tryWriting,
} from '#store';
import { onCleanup } from '../../../test/harness/cleanup.js';
import { MIGRATIONS } from '../src/migrations/index.js';

const KEYS = [Buffer.from('key')];

async function emptyDatabase(): Promise<{ url: string; db: EntityManager }> {
  const { url, drop } = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(drop);
  const database = await openDatabase(url);
  onCleanup(() => database.destroy());
  return { url, db: database.manager };
}

async function preparedDatabase(): Promise<EntityManager> {
  const { url, db } = await emptyDatabase();
  await prepareDatabase(url, KEYS);
  return db;
}

const compressionOfBodies = (db: EntityManager) =>
  db.query(
    `SELECT DISTINCT attcompression AS method FROM pg_attribute
     WHERE attrelid IN ('recent_events'::regclass, 'lasting_events'::regclass) AND attname = 'body'`,
  );

test('every table has a primary key that logical replication can use', async () => {
  const db = await preparedDatabase();

  const tables = await db.query<{ name: string; isKeyed: boolean }[]>(
    `SELECT relname AS name, relreplident = 'd' AND EXISTS (
       SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary AND indimmediate
     ) AS "isKeyed"
     FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace`,
  );

  expect(tables.map(({ name }) => name)).toContain('handed_over');
  expect(tables.filter(({ isKeyed }) => !isKeyed)).toEqual([]);
});

test('a published database upgrades, though it has rows that are alike', async () => {
  const { url, db } = await emptyDatabase();
  await db.query('CREATE PUBLICATION everything FOR ALL TABLES');
  const migrations = MIGRATIONS.slice(0, 4);
  await (
    await new DataSource({ type: 'postgres', url, migrations, migrationsRun: true }).initialize()
  ).destroy();
  await db.query(`INSERT INTO handed_over SELECT 1, 1, 'epoch', 'epoch' FROM generate_series(1, 2);
    INSERT INTO recent_attempts SELECT 'epoch', 1, 0 FROM generate_series(1, 2)`);

  await prepareDatabase(url, KEYS);

  const request = { endpoint: 1, event: 2, serial: 0, bytes: 1, since: new Date(), until: new Date(4e12) };
  await handOver(db, [request, request]);
  expect(await db.query('SELECT event_seq FROM handed_over')).toEqual([{ event_seq: 2 }, { event_seq: 2 }]);
  expect(await db.query('DELETE FROM recent_attempts')).toEqual([[], 2]);
});

test('bodies are compressed with lz4 where Postgres has it', async () => {
  expect(await compressionOfBodies(await preparedDatabase())).toEqual([{ method: 'l' }]);
});

test('a Postgres that was built without lz4 is migrated', async () => {
  const { url, db } = await emptyDatabase();
  // Such a build leaves lz4 out of the setting's values, and refuses a column that asks for it.
  await db.query(`
    CREATE VIEW public.pg_settings AS SELECT name, array_remove(enumvals, 'lz4') AS enumvals FROM pg_catalog.pg_settings;
    ALTER DATABASE ${new URL(url).pathname.slice(1)} SET search_path = public, pg_catalog;
    CREATE FUNCTION refuse_lz4() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
      IF EXISTS (SELECT FROM pg_attribute WHERE attcompression = 'l') THEN RAISE 'compression method lz4 not supported'; END IF;
    END $$;
    CREATE EVENT TRIGGER refuse_lz4 ON ddl_command_end EXECUTE FUNCTION refuse_lz4()`);

  await prepareDatabase(url, KEYS);

  expect(await compressionOfBodies(db)).toEqual([{ method: '' }]);
  expect(await tryWriting(db)).toBeUndefined();
});

test('an event with bytes that Postgres cannot hold is refused alone', async () => {
  const db = await preparedDatabase();
  const bodies = ['"a"', '"\0"', '"c"', '"\xff"', '"e"'].map((text) => Buffer.from(text, 'latin1'));
  const events = bodies.map((body, n) => ({
    event: { tenant: 'acme', id: `evt_${n}`, type: 'any', key: null, body, publishedAt: 0 },
    endpoints: [],
    ordered: [],
  }));
  const batch = { positions: [], revision: null, checksRevision: false, shapes: {}, now: 0 };
  const refused: string[] = [];

  await writeInParts(
    events,
    async (some) => {
      await storeEvents(db, { ...batch, events: some });
    },
    ({ event }) => {
      refused.push(event.id);
      return Promise.resolve();
    },
  );

  expect(refused).toEqual(['evt_1', 'evt_3']);
  expect(await db.query('SELECT body FROM events ORDER BY seq')).toEqual([
    { body: '"a"' },
    { body: '"c"' },
    { body: '"e"' },
  ]);
});

test('a rejection is stored whatever characters its reason has', async () => {
  const db = await preparedDatabase();
  const record = {
    topic: 'events',
    partition: 0,
    offset: 0,
    timestamp: 0,
    key: null,
    value: Buffer.from('{'),
  };

  await storeRejections(db, [{ ...record, reason: 'data.\0\ud800😀 is not allowed' }]);

  expect(await db.query('SELECT reason FROM rejected_records')).toEqual([
    { reason: 'data.\uFFFD\uFFFD😀 is not allowed' },
  ]);
});
