import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource, EntityManager } from 'typeorm';
import { DAY, MINUTE, type Ticket } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  endpointsWithFetchable,
  expireUnfetched,
  fetchDeliveries,
  findUnacknowledged,
  openDatabase,
  parkDeliveries,
  prepareDatabase,
  pullParked,
  putBack,
  readBacklog,
  releaseRetries,
  replayDeliveries,
  restartAckTimeout,
  settleFetched,
  storeEvents,
  type Receipt,
  type StoredEvents,
} from '#store';

let temporary: TemporaryDatabase;
let database: DataSource;
let db: EntityManager;
let made = 0;

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
  db = database.manager;
});

afterAll(async () => {
  await database.destroy();
  await temporary.drop();
});

/** A pull endpoint, and what can be done with it. Its events' ids count from 1. */
async function addEndpoint(ordered = false) {
  const tenant = `tenant-${++made}`;
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `INSERT INTO endpoints (id, tenant, url, destination_type, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
     VALUES ($1, $1, 'pull:', 'pull', '{*}', '', true, false, 32, $2, false) RETURNING seq`,
    [tenant, ordered],
  );
  let stored = 0;
  const store = async (count: number, on = db): Promise<Ticket[]> => {
    const events = Array.from({ length: count }, () => ({
      event: {
        tenant,
        id: String(++stored),
        type: 't',
        key: Buffer.from('k'),
        body: Buffer.from('{}'),
        publishedAt: 0,
      },
      endpoints: ordered ? [] : [seq],
      ordered: ordered ? [seq] : [],
    }));
    const batch = { events, positions: [], shapes: {}, revision: 0, checksRevision: false, now: Date.now() };
    return ((await storeEvents(on, batch)) as StoredEvents).tickets;
  };
  const fetch = (limit: number, timeoutMs = MINUTE, on = db) =>
    fetchDeliveries(on, { endpoint: seq, limit, bytes: 1_000_000, timeoutMs });
  const age = async () => {
    for (const table of ['recent_events', 'lasting_events']) {
      await db.query(`UPDATE ${table} SET accepted_at = accepted_at - interval '9 days' WHERE tenant = $1`, [
        tenant,
      ]);
    }
    await db.query(
      `UPDATE open_deliveries SET due_at = due_at - interval '9 days' WHERE endpoint_seq = $1 AND fetch_id IS NULL`,
      [seq],
    );
  };
  return { seq, tenant, store, fetch, age };
}

function acknowledge(receipts: Receipt[], on = db) {
  const attempt = { url: '', startedAt: 1, durationMs: 1, result: { kind: 'delivered' } } as const;
  return settleFetched(on, receipts, (ticket) => ({
    ticket,
    attempt,
    outcome: { status: 'delivered' },
    isOrdered: ticket.isOrdered,
  }));
}

const eventsOf = (tickets: { event: number }[]) => tickets.map(({ event }) => event);

test('a pull does not read the backlog, even with plans that were made while there was none', async () => {
  const { seq, store, fetch } = await addEndpoint();
  await db.transaction(async (db) => {
    const reads = async () => {
      const [{ total }] = await db.query<[{ total: number }]>(
        `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int AS total FROM pg_class WHERE relname ~ '^open_deliveries'`,
      );
      return total;
    };
    const round = async () => {
      expect(await endpointsWithFetchable(db, [seq])).toEqual([seq]);
      const fetched = await fetch(10, MINUTE, db);
      await restartAckTimeout(db, fetched, MINUTE);
      await putBack(db, fetched.slice(5));
      await findUnacknowledged(db, { since: 0, limit: 100 });
      expect(await acknowledge(fetched, db)).toHaveLength(5);
    };
    await store(10, db);
    await round();
    await parkDeliveries(db, (await store(5000, db)).slice(2500));

    const before = await reads();
    await round();
    expect((await reads()) - before).toBeLessThan(500);
  });
});

test('a delivery that is put back keeps its turn, and its former receipt is stale', async () => {
  const { store, fetch } = await addEndpoint();
  const tickets = await store(3);
  const first = await fetch(2);
  await putBack(db, first);

  const again = await fetch(1);
  expect(eventsOf(again)).toEqual(eventsOf(tickets.slice(0, 1)));
  expect(await acknowledge(first)).toEqual([]);
});

test('of two calls with the same receipts, each receipt counts for one', async () => {
  const { store, fetch } = await addEndpoint();
  await store(200);
  const receipts = await fetch(200);

  const counted = await Promise.all([acknowledge(receipts), acknowledge(receipts.toReversed())]);
  expect(counted.flat()).toHaveLength(200);
});

test('an overdue delivery goes to no lane or consumer before its timeout is on record', async () => {
  const { seq, store, fetch } = await addEndpoint();
  await store(1);
  const overdue = await fetch(1, -1);

  await releaseRetries(db, seq, 10);
  expect(await pullParked(db, [{ endpoint: seq, limit: 10, held: [] }])).toEqual([]);
  expect(await fetch(1)).toEqual([]);
  expect(overdue).toMatchObject(await findUnacknowledged(db, { since: 0, limit: 10 }));
});

test("an unfetched backlog is put down to its receiver, and is not the installation's oldest delivery", async () => {
  const { store, age } = await addEndpoint();
  await store(1);
  await age();

  const { overdueSeconds, oldestOpenSeconds } = await readBacklog(db);
  expect(overdueSeconds.receiver).toBeGreaterThan(86_400);
  expect([overdueSeconds.nothing, oldestOpenSeconds]).toEqual([0, 0]);
});

test('a whole line expires at once, but not what is fetched, young or replayed', async () => {
  const { seq, tenant, store, fetch, age } = await addEndpoint(true);
  const expire = async () => {
    const step = {
      endpoint: seq,
      before: new Date(Date.now() - DAY),
      firstSeq: Number.MAX_SAFE_INTEGER,
      limit: 2,
    };
    for (let after: number | undefined = 0; after !== undefined;) {
      after = await expireUnfetched(db, { ...step, after });
    }
    const rows = await db.query<{ status: string }[]>(
      `SELECT coalesce(dead_reason, status) AS status FROM deliveries WHERE endpoint_seq = $1 ORDER BY event_seq`,
      [seq],
    );
    return rows.map(({ status }) => status);
  };
  await store(4);
  const head = await fetch(10);
  await age();
  await store(1);
  expect(await expire()).toEqual(['pending', 'expired', 'expired', 'expired', 'pending']);

  await replayDeliveries(db, [{ webhookId: tenant, eventId: '2' }]);
  await putBack(db, head);
  expect(await expire()).toEqual(['expired', 'pending', 'expired', 'expired', 'pending']);
  expect(await acknowledge(await fetch(10))).toMatchObject([{ ticket: { eventId: '5' } }]);
});
