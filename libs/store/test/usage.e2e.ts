import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource, EntityManager } from 'typeorm';
import { DAY, DURATION_BOUNDS_MS, type AttemptReport, type Outcome, type Ticket } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  addPartition,
  addUnsentDeliveries,
  eraseEvents,
  expireLasting,
  expirePartition,
  foldCounts,
  openDatabase,
  prepareDatabase,
  readRates,
  readStatistics,
  readUsage,
  recordAttempts,
  replayDeliveries,
  storeEvents,
  storeFanOut,
  tryWriting,
  type AttemptResult,
  type EventToStore,
  type StoredEvents,
} from '#store';

const MONTH = new Date().toISOString().slice(0, 7);
const FAILED = { kind: 'retry', failure: { code: 'http.status', message: '500' }, waitMs: 0 } as const;
const DELIVERED = { status: 'delivered' } as const;

let temporary: TemporaryDatabase;
let database: DataSource;
let db: EntityManager;
let clock = Date.now();

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
  db = database.manager;
  await addPartition(db, 30 * DAY);
});

afterAll(async () => {
  await database.destroy();
  await temporary.drop();
});

async function addEndpoint(tenant: string, id = tenant): Promise<number> {
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `INSERT INTO endpoints (id, tenant, url, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
     VALUES ($2, $1, 'http://receiver.test', '{*}', '', true, false, 32, false, false) RETURNING seq`,
    [tenant, id],
  );
  return seq;
}

/** Each event has 10 bytes. */
async function store(tenant: string, ids: string[], routing: Partial<EventToStore> = {}, on = db) {
  const event = { tenant, type: 't', key: Buffer.from('k'), body: Buffer.from('{"é":"a"}'), publishedAt: 0 };
  const events = ids.map((id) => ({ event: { ...event, id }, endpoints: [], ordered: [], ...routing }));
  const batch = { events, positions: [], shapes: {}, revision: 0, checksRevision: false, now: Date.now() };
  return (await storeEvents(on, batch)) as StoredEvents;
}

function resultOf(ticket: Ticket, outcome: Outcome, attempt: Partial<AttemptReport> = {}): AttemptResult {
  const result = outcome.status === 'delivered' ? ({ kind: 'delivered' } as const) : FAILED;
  return {
    ticket,
    outcome,
    isOrdered: false,
    attempt: { url: '', startedAt: ++clock, durationMs: 1, result, ...attempt },
  };
}

const fold = (limit = 1000) => foldCounts(db, { since: new Date(0), limit });

/** As events, deliveries, attempts and bytes. It must read the same before and after a fold. */
async function usageOf(tenant: string, month = MONTH): Promise<number[] | undefined> {
  const before = await readUsage(db, month, tenant);
  await fold();
  expect((await readUsage(db, month, tenant)).tenants).toEqual(before.tenants);
  const [used] = before.tenants;
  return used && [used.events, used.deliveries, used.attempts, used.bytes];
}

async function statisticsOf(tenant: string) {
  const period = { step: 'day', since: new Date(0), until: new Date(clock + DAY) } as const;
  return (await readStatistics(db, [`tenant:${tenant}`], period))[0];
}

test('an event counts once, however often and at once it is stored, and not if that is rolled back', async () => {
  const routing = {
    endpoints: [await addEndpoint('repeats')],
    ordered: [await addEndpoint('repeats', 'r2')],
  };

  await Promise.all([1, 2, 3].map(() => store('repeats', ['a', 'a', 'b'], routing)));
  await store('repeats', ['b', 'c']);
  expect(await tryWriting(db)).toBeUndefined();

  expect(await usageOf('repeats')).toEqual([3, 4, 0, 30]);
  expect(await readUsage(db, MONTH)).toMatchObject({ tenants: [{ tenant: 'repeats' }], countedSince: null });
});

test('deliveries that a later fan-out or a recovery makes count once', async () => {
  const [first, second] = [await addEndpoint('later'), await addEndpoint('later', 'l2')];
  const event = (await store('later', ['a'], { isPending: true })).seqs[0]!;
  expect(await usageOf('later')).toEqual([1, 0, 0, 10]);

  for (let round = 0; round < 2; round++) {
    const deliveries = [{ event, endpoint: first, shape: null, ordered: false }];
    await storeFanOut(db, { events: [event], from: 0, to: null, deliveries });
    await db.transaction((db) => addUnsentDeliveries(db, [{ event, endpoint: second, shape: null }]));
  }

  expect(await usageOf('later')).toEqual([1, 2, 0, 10]);
});

test('each attempt counts once, though its result is written twice, comes late or follows a replay', async () => {
  const { tickets } = await store('twice', ['a', 'b', 'c', 'd'], { endpoints: [await addEndpoint('twice')] });
  const [a, b, c, d] = tickets as [Ticket, Ticket, Ticket, Ticket];
  const earlier = { url: '', startedAt: ++clock, durationMs: 1, result: FAILED };
  const results = [
    resultOf(a, DELIVERED),
    resultOf(b, { status: 'dead', reason: 'refused' }),
    resultOf(c, { status: 'waiting' }),
    resultOf(d, DELIVERED, { earlier }),
  ];
  await recordAttempts(db, results);
  await recordAttempts(db, results);
  const late = resultOf(a, DELIVERED);
  await recordAttempts(db, [late, late]);
  await replayDeliveries(db, [{ webhookId: 'twice', eventId: 'a' }]);
  await recordAttempts(db, [...results, resultOf({ ...a, serial: 2 }, DELIVERED)]);

  expect((await readRates(db)).delivered * 30).toBeCloseTo(4);
  expect(await usageOf('twice')).toEqual([4, 4, 7, 40]);
  expect(await db.query('SELECT FROM attempts WHERE endpoint_seq = $1', [a.endpoint])).toHaveLength(7);
  // The try whose token was rejected says nothing of the receiver's health.
  expect(await statisticsOf('twice')).toMatchObject({ delivered: 4, failed: 2, dead: 1, durationMs: 6 });
  expect((await readRates(db)).delivered * 30).toBeCloseTo(4);
});

test('tests, notices and what was never sent are no usage, and of those only notices are in the statistics', async () => {
  const ids = ['hookline_test_1', 'hookline_notice', 'scripted', 'faulty'];
  const { tickets } = await store('own', ids, { endpoints: [await addEndpoint('own')] });
  const results = [
    resultOf(tickets[0]!, DELIVERED),
    resultOf(tickets[1]!, DELIVERED),
    resultOf(
      tickets[2]!,
      { status: 'dead', reason: 'transform' },
      { result: { ...FAILED, kind: 'script failed' } },
    ),
    resultOf(tickets[3]!, { status: 'waiting' }, { result: { ...FAILED, kind: 'own fault' } }),
  ];

  await recordAttempts(
    db,
    results.map((result, index) => ({ ...result, eventId: ids[index] })),
  );

  expect(await usageOf('own')).toEqual([2, 2, 0, 20]);
  expect(await statisticsOf('own')).toMatchObject({ delivered: 1, failed: 0, dead: 0 });
});

test('an attempt counts in the first range that its duration is within, or else the last', async () => {
  const durations = [0, 5, 6, 300_000, 300_001];
  const { tickets } = await store('ranges', durations.map(String), {
    endpoints: [await addEndpoint('ranges')],
  });

  await recordAttempts(
    db,
    tickets.map((ticket, index) => resultOf(ticket, DELIVERED, { durationMs: durations[index] })),
  );
  await fold();

  const byBound: Record<number, number> = { 5: 2, 10: 1, 300_000: 2 };
  expect((await statisticsOf('ranges'))?.durations).toEqual(
    DURATION_BOUNDS_MS.map((bound) => byBound[bound] ?? 0),
  );
});

test('folds that run at once, beside writers, lose and double nothing', async () => {
  await Promise.all(Array.from({ length: 30 }, (_, n) => store('racing', [String(n)]).then(() => fold(2))));

  expect(await usageOf('racing')).toEqual([30, 0, 0, 300]);
});

test('usage outlasts erasure and retention', async () => {
  const { tickets } = await store('gone', ['erased', 'expired'], { endpoints: [await addEndpoint('gone')] });
  await recordAttempts(
    db,
    tickets.map((ticket) => resultOf(ticket, DELIVERED)),
  );

  await db.transaction((db) => eraseEvents(db, [tickets[0]!.event]));
  const before = new Date(Date.now() + 365 * DAY);
  while ((await expirePartition(db, { before, limit: 1000 })).hasMore);
  await expireLasting(db, { kind: 'finished', before, after: 0, limit: 1000 });

  expect(await db.query(`SELECT FROM events WHERE tenant = 'gone'`)).toEqual([]);
  expect(await usageOf('gone')).toEqual([2, 2, 2, 20]);
});

test('a month ends in UTC, closes only once its counts are folded, and never changes after that', async () => {
  const storeAt = async (id: string, time: string) => {
    await store('closing', [id]);
    await db.query('UPDATE pending_counts SET at = $1 WHERE seq = (SELECT max(seq) FROM pending_counts)', [
      time,
    ]);
  };
  await db.query(`UPDATE usage_period SET first_open_month = '2020-01-01'`);
  await storeAt('a', '2020-01-01T00:00:00Z');
  await storeAt('b', '2020-01-31T23:59:59.999Z');
  await storeAt('c', '2020-02-01T00:00:00Z');

  await fold(1);
  expect(await readUsage(db, '2020-01')).toMatchObject({ isClosed: false, tenants: [{ events: 2 }] });
  await fold();
  const closed = await readUsage(db, '2020-01');
  expect(closed).toMatchObject({ isClosed: true, tenants: [{ events: 2 }] });

  await storeAt('straggler', '2020-01-31T23:59:59Z');
  expect(await usageOf('closing')).toEqual([1, 0, 0, 10]);
  expect(await readUsage(db, '2020-01')).toEqual(closed);
  expect(await usageOf('closing', '2020-02')).toEqual([1, 0, 0, 10]);
  expect((await readUsage(db, MONTH)).isClosed).toBe(false);
});
