import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import type { DataSource, EntityManager } from 'typeorm';
import { MINUTE, SECOND, type Ticket } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  countOpen,
  endpointsWithDueDeliveries,
  keepFloors,
  openDatabase,
  parkDeliveries,
  parkOverdue,
  prepareDatabase,
  pullParked,
  readBacklog,
  recordAttempts,
  releaseRetries,
  replacePosition,
  storeEvents,
  storedPosition,
  type EventsToStore,
  type StoredEvents,
} from '#store';

let temporary: TemporaryDatabase;
let database: DataSource;
let db: EntityManager;
let holder: pg.Client;
let made = 0;

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
  db = database.manager;
  holder = new pg.Client(temporary.url);
  await holder.connect();
  await holder.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
  // A snapshot's age is counted in transactions.
  await db.query(`DO $$ BEGIN FOR n IN 1..1000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$`);
});

afterAll(async () => {
  await holder.end();
  await database.destroy();
  await temporary.drop();
});

async function addEndpoint(): Promise<number> {
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `INSERT INTO endpoints (id, tenant, url, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
     VALUES ($1, $1, '', '{*}', '', true, false, 32, false, false) RETURNING seq`,
    [`endpoint-${++made}`],
  );
  return seq;
}

async function store(
  db: EntityManager,
  { count = 1, endpoints = [] as number[], ordered = [] as number[] },
  changes: Partial<EventsToStore> = {},
): Promise<Ticket[]> {
  const event = { tenant: 't', type: 't', key: Buffer.from('k'), body: Buffer.from('{}'), publishedAt: 0 };
  const events = Array.from({ length: count }, () => ({
    event: { ...event, id: String(++made) },
    endpoints,
    ordered,
  }));
  const batch = { events, positions: [], shapes: {}, revision: 0, checksRevision: false, now: Date.now() };
  return ((await storeEvents(db, { ...batch, ...changes })) as StoredEvents).tickets;
}

const attempt = { url: '', startedAt: 1, durationMs: 1, result: { kind: 'delivered' } } as const;

function deliver(db: EntityManager, tickets: Ticket[]): Promise<Ticket[]> {
  return recordAttempts(
    db,
    tickets.map((ticket) => ({ ticket, attempt, outcome: { status: 'delivered' }, isOrdered: true })),
  );
}

/** The rows and index entries that some work reads. */
function readsOf(work: (db: EntityManager) => Promise<unknown>): Promise<number> {
  return db.transaction(async (db) => {
    const total = async () => {
      const [{ reads }] = await db.query<[{ reads: number }]>(
        `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int AS reads FROM pg_class
         WHERE relname ~ '^(open_deliveries|source_positions|line_floors|pending_fan_outs)'`,
      );
      return reads;
    };
    const before = await total();
    await work(db);
    return (await total()) - before;
  });
}

test('an ordered delivery does not read the ones before it, whether or not its line was empty', async () => {
  const ordered = [await addEndpoint()];
  const twoDeliveries = async (db: EntityManager) => {
    const second = await deliver(db, await store(db, { count: 2, ordered }));
    expect(second).toHaveLength(1);
    expect(await deliver(db, second)).toEqual([]);
  };
  for (let round = 0; round < 200; round++) await twoDeliveries(db);

  // Without floors, each of its three searches would read 800 entries.
  expect(await readsOf(twoDeliveries)).toBeLessThan(300);
});

test("a batch of ordered events reads their key's former pending events once", async () => {
  const ordered = [await addEndpoint()];
  await db.query(`
    INSERT INTO pending_fan_outs (event_seq, place, revision, tenant, line)
    SELECT n, n, 0, 't', sha256('t\\000k') FROM generate_series(1, 1000) AS n;
    DELETE FROM pending_fan_outs`);

  expect(await readsOf((db) => store(db, { count: 20, ordered }))).toBeLessThan(1100);
  await db.query('TRUNCATE pending_fan_outs; DELETE FROM open_deliveries');
});

test("moving a source's position does not read its earlier versions", async () => {
  const place = { topic: 'events', partition: 0, mark: null };
  const position = { ...place, offset: 0, logId: null, historyEnd: 0 };
  await replacePosition(db, undefined, { position, gaps: [] });
  const move = (db: EntityManager, offset: number) =>
    store(
      db,
      { count: 0 },
      { positions: [{ ...place, offset, knownVersion: offset - 1, newVersion: offset }] },
    );
  for (let offset = 1; offset < 200; offset++) await move(db, offset);

  expect(await readsOf((db) => move(db, 200))).toBeLessThan(10);
  expect(await storedPosition(db, place)).toMatchObject({ offset: 200, historyEnd: 0 });
});

test('looking for work reads no finished delivery, and finds every open one', async () => {
  const [busy, behind] = [await addEndpoint(), await addEndpoint()];
  const waiting = await store(db, { endpoints: [behind] }, { now: Date.now() - 10 * MINUTE });
  const finished = await store(db, { count: 5000, endpoints: [busy] }, { now: Date.now() - 5 * MINUTE });
  await parkDeliveries(db, finished);
  await deliver(db, finished);
  await keepFloors(db, 0);

  const reads = await readsOf(async (db) => {
    const time = Date.now();
    expect(await endpointsWithDueDeliveries(db, { parked: false, time })).toEqual([behind]);
    expect(await parkOverdue(db, { endpoints: [busy, behind], time, limit: 10 })).toBe(1);
    expect(await endpointsWithDueDeliveries(db, { parked: true, time })).toEqual([behind]);
    const pulls = [busy, behind].map((endpoint) => ({ endpoint, limit: 10, held: [] }));
    expect(await pullParked(db, pulls)).toEqual(waiting);
    expect(await countOpen(db, [busy, behind])).toEqual(new Map([[behind, 1]]));
    expect((await readBacklog(db)).overdueSeconds.nothing).toBeGreaterThanOrEqual(600);
  });
  // What remains is the last two seconds of the first test.
  expect(reads).toBeLessThan(2500);
});

test('judging why a delivery is overdue does not read those that its endpoint has finished', async () => {
  const endpoints = [await addEndpoint()];
  await deliver(db, await store(db, { count: 5000, endpoints }, { now: Date.now() - 5 * MINUTE }));
  await store(db, { endpoints }, { now: Date.now() - MINUTE });
  await keepFloors(db, 2 * MINUTE);

  expect(await readsOf(readBacklog)).toBeLessThan(2500);
});

test('a delivery that was stored below the floor is found by looking back', async () => {
  const endpoint = await addEndpoint();
  await keepFloors(db, 0);
  const late = await store(db, { endpoints: [endpoint] }, { now: Date.now() - 30 * SECOND });
  await parkDeliveries(db, late);

  await keepFloors(db, MINUTE);
  await keepFloors(db, 0);

  expect(await pullParked(db, [{ endpoint, limit: 10, held: [] }])).toEqual(late);
});

/** A retry of an event that was accepted an hour ago. */
async function oldRetry(): Promise<Ticket> {
  const endpoint = await addEndpoint();
  const ticket = (await store(db, { endpoints: [endpoint] }))[0]!;
  await db.query(`UPDATE lasting_events SET accepted_at = now() - interval '1 hour' WHERE seq = $1`, [
    ticket.event,
  ]);
  const outcome = { status: 'retrying', stepsUsed: 1, dueAt: Date.now() + MINUTE, tier: null } as const;
  await recordAttempts(db, [{ ticket, attempt, outcome, isOrdered: false }]);
  await db.query(`UPDATE open_deliveries SET state = 'ticketed' WHERE endpoint_seq = $1`, [endpoint]);
  return { ...ticket, serial: 1 };
}

test('a retry that is released early stays above the floor', async () => {
  const retry = await oldRetry();
  await keepFloors(db, 0);

  await releaseRetries(db, retry.endpoint, 10);

  expect(await pullParked(db, [{ endpoint: retry.endpoint, limit: 10, held: [] }])).toEqual([retry]);
});

test('a retry that is being released while the first floors are set stays above them', async () => {
  const retry = await oldRetry();
  await db.query('DELETE FROM scan_floors');
  const waits = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;

  let kept: Promise<unknown> | undefined;
  await db.transaction(async (transaction) => {
    await releaseRetries(transaction, retry.endpoint, 10);
    kept = keepFloors(db, 0);
    // Until the floors are set, or wait for this transaction.
    while ((await db.query<unknown[]>(`SELECT FROM scan_floors UNION ALL ${waits}`)).length === 0);
  });
  await kept;

  expect(await pullParked(db, [{ endpoint: retry.endpoint, limit: 10, held: [] }])).toEqual([retry]);
});
