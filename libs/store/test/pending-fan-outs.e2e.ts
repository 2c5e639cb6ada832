import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource } from 'typeorm';
import { DAY } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  addPartition,
  changeEndpoints,
  expireLasting,
  expirePartition,
  latestEndpointRevision,
  nextFanOutStep,
  openDatabase,
  prepareDatabase,
  storeEvents,
  storeFanOut,
} from '#store';

let temporary: TemporaryDatabase;
let database: DataSource;

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
  await addPartition(database.manager, 30 * DAY);
});

afterAll(async () => {
  await database.destroy();
  await temporary.drop();
});

/** A tenant with these endpoints and one pending event. */
async function pendingEvent(tenant: string, endpoints: number, types = ['*']) {
  const db = database.manager;
  await changeEndpoints(db, (transaction) =>
    transaction.query<{ seq: number }[]>(
      `INSERT INTO endpoints (id, tenant, url, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
       SELECT $1::text || n, $1, '', $3, '', true, false, 32, false, false FROM generate_series(1, $2) AS n RETURNING seq`,
      [tenant, endpoints, types],
    ),
  );
  const event = { tenant, id: 'evt', type: 't', key: null, body: Buffer.from('{}'), publishedAt: 0 };
  await storeEvents(db, {
    events: [{ event, endpoints: [], ordered: [], isPending: true }],
    positions: [],
    shapes: {},
    revision: await latestEndpointRevision(db),
    checksRevision: false,
    now: Date.now(),
  });
  return (await nextFanOutStep(db, tenant))!;
}

test('a step that several processes take, at once or from a stale view, is stored once', async () => {
  const { events, endpoints } = await pendingEvent('racing', 2);
  const delivery = { event: events[0]!.seq, endpoint: endpoints[0]!.seq, shape: null, ordered: false };
  const store = () =>
    storeFanOut(database.manager, {
      events: [delivery.event],
      from: 0,
      to: delivery.endpoint,
      deliveries: [delivery],
    });

  const results = [...(await Promise.all([store(), store(), store()])), await store()];

  expect(results.filter((tickets) => tickets)).toEqual([
    [expect.objectContaining({ event: delivery.event })],
  ]);
  expect(await nextFanOutStep(database.manager, 'racing')).toMatchObject({
    endpoints: [endpoints[1]],
    isLast: true,
  });
});

test('a step reads only a few large subscriptions', async () => {
  const types = Array.from({ length: 1000 }, (_, n) => String(n).padEnd(200, 'x'));

  const { endpoints, isLast } = await pendingEvent('large', 5, types);

  expect([endpoints.length, isLast]).toEqual([2, false]);
});

test('a pending event outlasts retention', async () => {
  const db = database.manager;
  const step = await pendingEvent('lasting', 1);
  const before = new Date(Date.now() + 365 * DAY);

  while ((await expirePartition(db, { before, limit: 1000 })).hasMore);
  await expireLasting(db, { kind: 'finished', before, after: 0, limit: 1000 });

  expect(await db.query('TABLE partitions')).toEqual([]);
  expect(await nextFanOutStep(db, 'lasting')).toEqual(step);
});
