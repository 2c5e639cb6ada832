import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource, EntityManager } from 'typeorm';
import { HOUR } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import {
  addUnsentDeliveries,
  cancelEvent,
  closeAbandoned,
  countOpen,
  countScheduled,
  discardDeadLetters,
  endpointsWithDueDeliveries,
  expireLasting,
  openDatabase,
  parkOverdue,
  prepareDatabase,
  pullExempt,
  pullParked,
  readBacklog,
  releaseRetries,
  releaseScheduled,
  replayDeliveries,
  restoreDeadLetters,
  storeEvents,
  storeFanOut,
} from '#store';

let temporary: TemporaryDatabase;
let database: DataSource;
let db: EntityManager;
let made = 0;

const TIME = Date.now() + HOUR;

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

const fallDue = (now = TIME, limit = 1000) => releaseScheduled(db, { now, limit });

/** A new tenant's only endpoint. */
async function newEndpoint({ ordered = false } = {}) {
  const name = `name-${++made}`;
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `INSERT INTO endpoints (id, tenant, url, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
     VALUES ($1, $1, '', '{*}', '', true, false, 32, $2, false) RETURNING seq`,
    [name, ordered],
  );
  const setActive = (active: boolean) =>
    db.query('UPDATE endpoints SET active = $2, updated_at = now() WHERE seq = $1', [seq, active]);
  return {
    seq,
    /** Takes each event's time by its id. */
    async accept(times: Record<string, number | undefined>, isPending?: true) {
      const event = {
        tenant: name,
        type: 't',
        key: Buffer.from('k'),
        body: Buffer.from('{}'),
        publishedAt: 0,
      };
      const events = Object.entries(times).map(([id, deliverAt]) => ({
        event: { ...event, id, deliverAt },
        endpoints: ordered || isPending ? [] : [seq],
        ordered: ordered && !isPending ? [seq] : [],
        isPending,
      }));
      const batch = {
        events,
        positions: [],
        shapes: {},
        revision: 0,
        checksRevision: false,
        now: Date.now(),
      };
      const stored = await storeEvents(db, batch);
      if (typeof stored === 'string') throw new Error(stored);
      return { event: stored.seqs[0]!, tickets: stored.tickets };
    },
    fanOut: (event: number) =>
      storeFanOut(db, {
        events: [event],
        from: 0,
        to: null,
        deliveries: [{ event, endpoint: seq, shape: null, ordered }],
      }),
    async disableAndEnable() {
      await setActive(false);
      await closeAbandoned(db, { since: 0, limit: 100 });
      await setActive(true);
    },
    replay: async (eventId: string) => (await replayDeliveries(db, [{ webhookId: name, eventId }]))[0],
    /** In the order of their line. */
    async states() {
      const rows = await db.query<{ line: string }[]>(
        `SELECT id || ' ' || coalesce(state::text, cancel_reason, deliveries.status) AS line
         FROM deliveries JOIN events ON seq = event_seq LEFT JOIN open_deliveries USING (event_seq, endpoint_seq)
         WHERE endpoint_seq = $1 ORDER BY order_place, event_seq`,
        [seq],
      );
      return rows.map(({ line }) => line);
    },
  };
}

test.each([false, true])('nothing but its time sends a scheduled delivery (ordered: %s)', async (ordered) => {
  const endpoint = await newEndpoint({ ordered });
  const { seq } = endpoint;
  expect((await endpoint.accept({ a: TIME })).tickets).toEqual([]);
  expect(await endpoint.fanOut((await endpoint.accept({ wide: TIME }, true)).event)).toEqual([]);

  await endpoint.disableAndEnable();
  expect(await endpoint.states()).toEqual(['a dead', 'wide dead']);
  for (const id of ['a', 'wide', 'a']) await endpoint.replay(id);
  await releaseRetries(db, seq, 100);
  await parkOverdue(db, { endpoints: [seq], time: TIME + HOUR, limit: 100 });
  await expireLasting(db, { kind: 'finished', before: new Date(TIME), after: 0, limit: 1000 });
  await fallDue(TIME - 1);

  const pull = { endpoint: seq, limit: 10, held: [] };
  expect(await pullParked(db, [pull])).toEqual([]);
  expect(await pullExempt(db, [{ ...pull, breakerOpenedAt: new Date(0), wantsProbe: true }], [0])).toEqual(
    [],
  );
  expect(await endpointsWithDueDeliveries(db, { parked: true, time: TIME + HOUR })).not.toContain(seq);
  expect(await endpoint.states()).toEqual(['a scheduled', 'wide scheduled']);
  expect([await countScheduled(db), (await countOpen(db, [seq])).size]).toEqual([2, 0]);
  expect(await readBacklog(db)).toMatchObject({ overdueSeconds: { nothing: 0 }, oldestOpenSeconds: 0 });

  await fallDue();
  expect(await endpoint.states()).toEqual(['a parked', ordered ? 'wide blocked' : 'wide parked']);
});

test('it joins its line only when due, by its time, however many processes release it', async () => {
  const endpoint = await newEndpoint({ ordered: true });
  const { tickets } = await endpoint.accept({
    last: TIME,
    b: TIME - 1,
    c: TIME - 1,
    now: undefined,
    past: 1,
  });
  expect(tickets).toHaveLength(1);

  await Promise.all([1, 2, 3].map(() => fallDue(TIME, 1)));

  expect(await endpoint.states()).toEqual([
    'now ticketed',
    'past blocked',
    'b blocked',
    'c blocked',
    'last blocked',
  ]);
});

test("one tenant's many do not keep another's waiting, though they fell due first", async () => {
  const [busy, quiet] = [await newEndpoint(), await newEndpoint()];
  await busy.accept(Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`e${n}`, TIME - 1])));
  await quiet.accept({ a: TIME });

  expect(await fallDue(TIME, 10)).toBe(true);

  expect(await quiet.states()).toEqual(['a parked']);
  expect(await countScheduled(db)).toBe(45);
  while (await fallDue(TIME, 10));
  expect(await countScheduled(db)).toBe(0);
});

test('nothing brings back a cancelled event, even one that had died and been discarded', async () => {
  const [endpoint, other] = [await newEndpoint(), await newEndpoint()];
  const { event } = await endpoint.accept({ a: TIME });
  const letter = { event, endpoint: endpoint.seq };
  await endpoint.disableAndEnable();
  await discardDeadLetters(db, [letter]);

  const cancelled = await cancelEvent(db, event);

  expect(cancelled).toMatchObject({ deliverAt: new Date(TIME) });
  expect(await cancelEvent(db, event, new Date(TIME + 1))).toEqual(cancelled);
  expect(await restoreDeadLetters(db, [letter])).toBe(0);
  expect(await endpoint.replay('a')).toBe('event cancelled');
  await db.transaction((db) => addUnsentDeliveries(db, [{ event, endpoint: other.seq, shape: null }]));
  await fallDue();
  expect([await endpoint.states(), await other.states()]).toEqual([['a event_cancelled'], []]);
});

test.each(['falling due', 'a fan-out', 'a replay'])(
  'a cancel that races with %s is whole or refused',
  async (rival) => {
    for (let round = 0; round < 8; round++) {
      const endpoint = await newEndpoint({ ordered: round % 2 === 0 });
      const { event } = await endpoint.accept({ a: TIME }, rival === 'a fan-out' || undefined);
      if (rival === 'a replay') await endpoint.disableAndEnable();
      const compete = async () => {
        // Each round, it starts at a later statement of the cancel.
        for (let trip = 0; trip < round; trip++) await db.query('SELECT');
        await (rival === 'falling due'
          ? fallDue()
          : rival === 'a replay'
            ? endpoint.replay('a')
            : endpoint.fanOut(event));
      };

      const [result] = await Promise.all([cancelEvent(db, event), compete()]);
      await endpoint.fanOut(event);
      await fallDue();

      const left = (await endpoint.states()).filter((state) => state !== 'a event_cancelled');
      expect(left).toEqual(rival === 'falling due' && result === 'too late' ? ['a parked'] : []);
    }
  },
);
