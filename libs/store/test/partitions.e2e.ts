import { afterEach, beforeEach, expect, test } from '@jest/globals';
import type { DataSource, EntityManager } from 'typeorm';
import { DAY, type Outcome, type Ticket } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  addPartition,
  addUnsentDeliveries,
  expirePartition,
  loadDeliveries,
  openDatabase,
  parkDeliveries,
  prepareDatabase,
  recordAttempts,
  replayDeliveries,
  storeEvents,
  storeRejections,
} from '#store';

let temporary: TemporaryDatabase;
let database: DataSource;
let endpoint: number;
let made = 0;

beforeEach(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
  await addPartition(database.manager, 30 * DAY);
  [{ endpoint }] = await database.query<[{ endpoint: number }]>(
    `INSERT INTO endpoints (id, tenant, url, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
     VALUES ('wh', 'acme', '', '{*}', '', true, false, 32, false, false) RETURNING seq AS endpoint`,
  );
});

afterEach(async () => {
  await database.destroy();
  await temporary.drop();
});

async function accept(db: EntityManager, count: number, { isOrdered = false } = {}): Promise<Ticket[]> {
  const events = Array.from({ length: count }, () => ({
    event: {
      tenant: 'acme',
      id: `event-${++made}`,
      type: 't',
      key: Buffer.from(String(made)),
      body: Buffer.from('{}'),
      publishedAt: 0,
    },
    endpoints: isOrdered ? [] : [endpoint],
    ordered: isOrdered ? [endpoint] : [],
  }));
  const batch = { events, positions: [], shapes: {}, revision: 0, checksRevision: false, now: Date.now() };
  const stored = await storeEvents(db, batch);
  if (typeof stored === 'string') throw new Error(stored);
  return stored.tickets;
}

function record(db: EntityManager, tickets: Ticket[], outcome: Outcome = { status: 'delivered' }) {
  const attempt = { url: '', startedAt: ++made, durationMs: 1, result: { kind: 'delivered' } } as const;
  return recordAttempts(
    db,
    tickets.map((ticket) => ({ ticket, attempt, outcome, isOrdered: false })),
  );
}

const expireSome = (limit = 1000) =>
  expirePartition(database.manager, { before: new Date(Date.now() + 365 * DAY), limit });

const countOf = async (table: string) =>
  (await database.query<[{ count: number }]>(`SELECT count(*) FROM ${table}`))[0].count;

test('plans that were made while the tables were empty still look rows up by key once they are full', async () => {
  await database.query('VACUUM ANALYZE');
  // One transaction keeps one connection's plans, and keeps autovacuum from seeing the rows.
  await database.transaction(async (db) => {
    const work = async () => {
      const tickets = await accept(db, 2);
      const eventId = `event-${made}`;
      await loadDeliveries(db, [{ ticket: tickets[0]!, parked: false }]);
      await parkDeliveries(db, tickets);
      await record(db, tickets);
      await record(db, tickets);
      await replayDeliveries(db, [{ webhookId: 'wh', eventId }]);
      await record(db, await accept(db, 1, { isOrdered: true }), { status: 'waiting' });
      const subject = { tenant: 'acme', id: eventId };
      const place = { topic: 't', partition: 0, offset: made, timestamp: 0 };
      await storeRejections(db, [{ ...place, reason: '', key: null, value: Buffer.from('?'), subject }]);
    };
    // Blocks, since a scan of a whole index can return a single row.
    const blocksRead = async () => {
      const [{ blocks }] = await db.query<[{ blocks: number }]>(
        `SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::int AS blocks FROM pg_class
         WHERE relname ~ '^(open_deliveries|recent_events|first_successes)'`,
      );
      return blocks;
    };
    const blocksOfWork = async () => {
      const before = await blocksRead();
      await work();
      return (await blocksRead()) - before;
    };
    await work();
    await record(db, (await accept(db, 2000)).slice(1000));
    const amongFew = await blocksOfWork();
    await record(db, (await accept(db, 30_000)).slice(15_000));

    expect(await blocksOfWork()).toBeLessThan(amongFew * 1.5);
  });
});

test('after a retention was cut, a step is bounded by the deliveries that came since', async () => {
  const db = database.manager;
  await record(db, await accept(db, 1));
  await addPartition(db, DAY);
  const later = await accept(db, 50);

  await expireSome(10);

  expect(await db.query('SELECT cleared_to FROM partitions')).toEqual([{ cleared_to: later[10]!.event + 1 }]);
});

test('an event that retention has passed gains no delivery, which would outlast it', async () => {
  const db = database.manager;
  const [ticket] = await accept(db, 1);
  const eventId = `event-${made}`;
  await record(db, [ticket!]);
  await expireSome();
  expect(await countOf('events')).toBe(1);

  expect(await replayDeliveries(db, [{ webhookId: 'wh', eventId }])).toEqual(['no such delivery']);
  await db.transaction((transaction) =>
    addUnsentDeliveries(transaction, [{ event: ticket!.event, endpoint: endpoint + 1, shape: null }]),
  );

  await expireSome();
  expect([await countOf('events'), await countOf('deliveries')]).toEqual([0, 0]);
});

test('a step waits for a replay, and keeps the event that it reopened', async () => {
  const [ticket] = await accept(database.manager, 1);
  const eventId = `event-${made}`;
  await record(database.manager, [ticket!]);

  const { step } = await database.transaction(async (db) => {
    await replayDeliveries(db, [{ webhookId: 'wh', eventId }]);
    const step = expireSome();
    const waiting = `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    while ((await countOf(waiting)) === 0);
    return { step };
  });

  await step;
  await expireSome();
  expect(await database.query('SELECT id FROM lasting_events')).toEqual([{ id: eventId }]);
  expect([await countOf('partitions'), await countOf('event_ids')]).toEqual([0, 1]);
});

test('on a former logical subscriber, a partition that is only listed expires row by row', async () => {
  const db = database.manager;
  const [{ first }] = await db.query<[{ first: number }]>('SELECT first_seq AS first FROM partitions');
  for (const table of ['recent_events', 'first_successes']) {
    await db.query(`DROP TABLE ${table}_${first}; CREATE TABLE all_${table} PARTITION OF ${table} DEFAULT`);
  }
  await record(db, (await accept(db, 5)).slice(1));

  while ((await expireSome(2)).hasMore);

  expect(await Promise.all(['partitions', 'events', 'deliveries'].map(countOf))).toEqual([0, 1, 1]);
  await addPartition(db, 30 * DAY);
  expect(await countOf('partitions')).toBe(1);
});
