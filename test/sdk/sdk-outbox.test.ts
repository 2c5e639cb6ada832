import { type EncodedEvent, HttpPublisher, InvalidEventError } from '@hookline/sdk';
import { KafkaPublisher } from '@hookline/sdk/kafka';
import {
  CREATE_OUTBOX_SQL,
  DROP_OUTBOX_SQL,
  NotInTransactionError,
  Outbox,
  OutboxRelay,
  type RelayOptions,
} from '@hookline/sdk/outbox';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import pg from 'pg';
import {
  eventually,
  expectInOrder,
  type Hookline,
  keysInTurn,
  onCleanup,
  startHookline,
} from '../harness/index.js';

let hookline: Hookline;
let pool: pg.Pool;
let publisher: HttpPublisher;
let logged: string[];
const outbox = new Outbox();

beforeAll(async () => {
  hookline = await startHookline();
  pool = new pg.Pool({ connectionString: hookline.databaseUrl });
  onCleanup(() => pool.end());
  publisher = new HttpPublisher({ url: hookline.processes[0]!.url, key: hookline.adminKey });
});

beforeEach(async () => {
  logged = [];
  await pool.query(DROP_OUTBOX_SQL);
  await Promise.all([pool.query(CREATE_OUTBOX_SQL), pool.query(CREATE_OUTBOX_SQL)]);
});

function startRelay(options: Partial<RelayOptions> = {}) {
  const logger = { error: (line: string) => logged.push(line) };
  const relay = new OutboxRelay({ database: pool, publisher, pollMs: 10, leaseMs: 500, logger, ...options });
  relay.start();
  onCleanup(() => relay.stop());
  return relay;
}

async function begin(mode = '') {
  const client = new pg.Client(hookline.databaseUrl);
  await client.connect();
  onCleanup(() => client.end());
  await client.query(`BEGIN ${mode}`);
  return client;
}

async function commit(events: Parameters<Outbox['publishAll']>[1]) {
  const client = await begin();
  await outbox.publishAll(client, events);
  await client.query('COMMIT');
}

const rows = async () => (await pool.query<{ refusal: string }>('SELECT refusal FROM hookline_outbox')).rows;
const emptied = () => eventually(async () => expect(await rows()).toHaveLength(0));

async function orderedSubscriber() {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { ordered: true });
  const event = (id: string, key = 'ord_1') => ({
    tenant: tenant.name,
    type: 'order.completed',
    id,
    key,
    data: {},
  });
  const events = (count: number) => keysInTurn(count, 4).map((key, n) => event(`evt_${n}`, key));
  return { receiver, endpoint, event, events };
}

test('what is rolled back is never sent, and what commits after later events were sent still is', async () => {
  const { endpoint, event } = await orderedSubscriber();
  startRelay();
  const [late, undone] = [await begin(), await begin()];
  await outbox.publish(late, event('late'));
  await late.query('SAVEPOINT part');
  await outbox.publish(late, event('undone-part'));
  await late.query('ROLLBACK TO part');
  await outbox.publish(undone, event('undone'));
  await commit([event('early')]);
  await emptied();
  await undone.query('ROLLBACK');
  await late.query('COMMIT');
  await emptied();
  expect(await endpoint.eventIds()).toEqual(['early', 'late']);
});

test.each(['READ COMMITTED', 'SERIALIZABLE'])(
  "under %s, a key's order is that of the commits",
  async (level) => {
    const { receiver, event } = await orderedSubscriber();
    const [slow, quick] = [await begin(`ISOLATION LEVEL ${level}`), await begin(`ISOLATION LEVEL ${level}`)];
    await outbox.publish(slow, event('third'));
    await outbox.publishAll(quick, [event('first'), event('second')]);
    await outbox.publish(slow, event('fourth'));
    await quick.query('COMMIT');
    await slow.query('COMMIT');
    startRelay();
    await receiver.received(4);
    expect(receiver.ids).toEqual(['first', 'second', 'third', 'fourth']);
  },
);

test('nothing is stored through a pool, outside a transaction, or by a publish that a rollback overtakes', async () => {
  const event = { tenant: 'acme', type: 'order.completed', data: {} };
  await expect(outbox.publish(pool, event)).rejects.toThrow(NotInTransactionError);
  const client = await begin();
  const overtaken = outbox.publish(client, event);
  await Promise.all([expect(overtaken).rejects.toThrow(NotInTransactionError), client.query('ROLLBACK')]);
  await expect(outbox.publish(client, event)).rejects.toThrow(NotInTransactionError);
  expect(await rows()).toEqual([]);
});

test('an invalid event fails at publish and spares the transaction, and awkward data keeps its bytes', async () => {
  const { receiver, event } = await orderedSubscriber();
  const client = await begin();
  await expect(outbox.publish(client, event('not valid '))).rejects.toThrow(InvalidEventError);
  await outbox.publish(client, { ...event('awkward', '\0'), data: { z: 2n ** 64n, a: '\0\ud800"\\é' } });
  await client.query('COMMIT');
  startRelay();
  const [request] = await receiver.received(1);
  expect(request!.body.toString()).toContain(String.raw`{"z":18446744073709551616,"a":"\u0000\ud800\"\\é"}`);
});

test('a refused event is kept and reported, blocks nothing, and can be mended and sent', async () => {
  const { endpoint, event } = await orderedSubscriber();
  const refusals: unknown[] = [];
  await commit([event('used'), { ...event('used'), data: 'other' }, event('next')]);
  startRelay({ onRefused: (refusal) => refusals.push(refusal) });
  await eventually(() => expect(refusals).toMatchObject([{ id: 'used', status: 409 }]));
  expect(await rows()).toEqual([{ refusal: expect.stringMatching(/^409: /) }]);
  expect(logged).toEqual([expect.stringContaining('Event used was refused')]);

  await pool.query(
    `UPDATE hookline_outbox SET event = replace(event::text, 'used', 'new')::json, refusal = NULL`,
  );
  await emptied();
  expect(await endpoint.eventIds()).toEqual(['used', 'next', 'new']);
});

test('a frozen relay holds no transaction, is replaced, and does no harm when it wakes', async () => {
  const { receiver, endpoint, events } = await orderedSubscriber();
  const all = events(40);
  await commit(all.slice(0, 20));
  let wake: (() => void) | undefined;
  let hasSent = false;
  const send = async (batch: readonly EncodedEvent[]) => {
    await new Promise<void>((resolve) => (wake = resolve));
    return publisher.send(batch).finally(() => (hasSent = true));
  };
  startRelay({ publisher: { send } });
  await eventually(() => expect(wake).toBeDefined());
  const locks = await pool.query(`SELECT FROM pg_locks JOIN pg_database ON database = oid
    WHERE datname = current_database() AND relation = 'hookline_outbox'::regclass`);
  expect(locks.rowCount).toBe(0);

  startRelay();
  await emptied();
  await commit(all.slice(20));
  await receiver.received(40);
  wake!();
  await eventually(() => expect(hasSent).toBe(true));
  expect(await endpoint.eventIds()).toHaveLength(40);
  expectInOrder(receiver, all);
});

test('a relay that cannot send says so, and gives way to one that can', async () => {
  const { receiver, events } = await orderedSubscriber();
  await commit(events(4));
  startRelay({ publisher: new HttpPublisher({ url: hookline.processes[0]!.url, key: 'wrong' }) });
  await eventually(() => expect(logged).toContainEqual(expect.stringContaining('will try again')));
  expect(await rows()).toHaveLength(4);
  startRelay();
  await receiver.received(4);
  expectInOrder(receiver, events(4));
});

test('stopping does not wait for a hung send, and keeps its events', async () => {
  let sends = 0;
  const done = () => Promise.resolve();
  const kafka = {
    producer: () => ({ connect: done, disconnect: done, send: () => new Promise(() => sends++) }),
  };
  await commit([{ tenant: 'acme', type: 'order.completed', data: {} }]);
  const relay = startRelay({
    publisher: new KafkaPublisher({ kafka, topic: 'events', timeoutMs: 600_000 }),
  });
  await eventually(() => expect(sends).toBe(1));
  await relay.stop();
  expect(await rows()).toEqual([{ refusal: null }]);
});

test('several relays send in batches, with no session to rely on, as behind PgBouncer', async () => {
  const { name: tenant } = hookline.tenant();
  await commit(keysInTurn(2500, 4).map((key) => ({ tenant, type: 'order.completed', key, data: {} })));
  const database = new pg.Pool({ connectionString: hookline.databaseUrl, maxUses: 1 });
  onCleanup(() => database.end());
  const batches: number[] = [];
  const send = (batch: readonly EncodedEvent[]) => {
    batches.push(batch.length);
    return publisher.send(batch);
  };
  for (let n = 0; n < 3; n++) startRelay({ database, publisher: { send }, leaseMs: 120_000 });
  await emptied();
  expect(batches).toEqual([1000, 1000, 500]);
  expect(await hookline.sql('SELECT count(*)::int FROM events WHERE tenant = $1', [tenant])).toEqual([
    { count: 2500 },
  ]);
});
