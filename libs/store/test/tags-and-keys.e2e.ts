import { hash } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource } from 'typeorm';
import { DAY } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  addPartition,
  buildKeyIndex,
  expireLasting,
  expirePartition,
  keyIndexState,
  openDatabase,
  prepareDatabase,
  searchEvents,
  type EventTerms,
} from '#store';
import { eventually } from '../../../test/harness/eventually.js';
import { asRetentionStep } from '../src/sql/locks.js';

const COUNT = 6000;

let temporary: TemporaryDatabase;
let database: DataSource;
let first: number;

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
  await addPartition(database.manager, 30 * DAY);
  [{ first }] = await database.query<[{ first: number }]>('SELECT first_seq AS first FROM partitions');
  for (const [table, from, to] of [
    ['lasting_events', -COUNT, -1],
    ['recent_events', 0, COUNT - 1],
  ]) {
    await database.query(
      `INSERT INTO ${table} (seq, tenant, id, type, body, key, tags)
       SELECT $1::bigint + n, 'acme', n, 't', '{}', convert_to('pay_' || abs(n), 'UTF8'), ARRAY['all', 'customer:' || abs(n)]
       FROM generate_series(${from}, ${to}) AS n`,
      [first],
    );
  }
});

afterAll(async () => {
  await database.destroy();
  await temporary.drop();
});

const tagged = (tag: string) => ({ tagSha256: hash('sha256', tag) });

async function find(terms: EventTerms, db = database.manager): Promise<number[]> {
  const found: number[] = [];
  for (let cursor; cursor !== null;) {
    const page = await searchEvents(db, { ...terms, cursor, limit: 50 });
    found.push(...page.keys.map(({ event }) => event - first));
    cursor = page.cursor;
  }
  return found;
}

test.each([
  ['a rare key', { key: 'pay_7' }],
  ['an absent key', { key: 'pay_x' }],
  ['a rare tag', tagged('customer:7')],
  ['a common tag', tagged('all')],
  ['an absent tag', tagged('none')],
])('a page for %s reads about as many rows as it gives', async (_, terms) => {
  await database.transaction(async (db) => {
    const rowsRead = async () =>
      (
        await db.query<[{ rows: number }]>(
          `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint AS rows FROM pg_class WHERE relname ~ 'event'`,
        )
      )[0].rows;
    const before = await rowsRead();
    await searchEvents(db, { ...terms, limit: 50 });
    expect((await rowsRead()) - before).toBeLessThan(200);
  });
});

test('a history with no index of keys is searched in full, and gets one even after a build that was cut off', async () => {
  const db = database.manager;
  const { signal } = new AbortController();
  await db.query('DROP INDEX lasting_events_by_key');
  expect(await keyIndexState(db)).toBe('missing');
  expect(await find({ key: 'pay_5000' })).toEqual([5000, -5000]);

  await expect(
    db.query('CREATE UNIQUE INDEX CONCURRENTLY lasting_events_by_key ON lasting_events (tenant)'),
  ).rejects.toThrow('could not create unique index');
  expect(await keyIndexState(db)).toBe('broken');
  await buildKeyIndex(temporary.url, 'broken', signal);

  expect(await keyIndexState(db)).toBe('ready');
  expect(await find({ key: 'pay_5000' })).toEqual([5000, -5000]);
});

test('an event that outlasts its partition is still found, and tags go when their events do', async () => {
  const db = database.manager;
  const before = new Date(Date.now() + 365 * DAY);
  const expireRest = () => expireLasting(db, { kind: 'finished', before, after: 0, limit: 2 * COUNT });
  await db.query(
    `INSERT INTO pending_fan_outs (event_seq, place, revision, tenant) VALUES ($1, 1, 0, 'acme')`,
    [first + 7],
  );

  while ((await expirePartition(db, { before, limit: COUNT })).hasMore);
  await expireRest();

  expect([await find(tagged('all')), await find({ key: 'pay_7' })]).toEqual([[7], [7]]);
  expect(await db.query('SELECT count(*) FROM event_tags')).toEqual([{ count: 2 }]);
  await db.query('DELETE FROM pending_fan_outs');
  await expireRest();
  expect(await db.query('SELECT count(*) FROM event_tags')).toEqual([{ count: 0 }]);
});

test('a step of retention waits for one that is under way, and is not skipped', async () => {
  const [{ seq }] = await database.query<[{ seq: number }]>(
    `INSERT INTO lasting_events (seq, accepted_at, tenant, id, type, body)
     VALUES (1, now() - interval '2 days', 'acme', 'waited', 't', '{}') RETURNING seq`,
  );
  const expiry = { kind: 'finished', before: new Date(Date.now() - DAY), after: seq - 1, limit: 10 } as const;
  const isWaiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;

  const { second } = await asRetentionStep(database.manager, async () => {
    const second = expireLasting(database.manager, expiry);
    await eventually(async () => expect(await database.query(isWaiting)).toHaveLength(1));
    return { second };
  });

  expect(await second).toMatchObject({ removed: 1 });
});
