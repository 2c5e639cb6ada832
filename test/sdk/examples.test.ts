import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import pg from 'pg';
import { createDatabase } from '#local-stack';
import { eventually, onCleanup, startHookline } from '../harness/index.js';

const ORDERS = Array.from({ length: 200 }, (_, n) => `ord_${String(n).padStart(3, '0')}`);

async function startExample(name: string, env: Record<string, string>) {
  const program = fileURLToPath(new URL(`../../dist/examples/${name}/main.js`, import.meta.url));
  const child = execa(process.execPath, [program], { env, extendEnv: false, reject: false, all: true });
  const kill = async () => {
    child.kill('SIGKILL');
    await child;
  };
  onCleanup(kill);
  let output = '';
  child.all.on('data', (chunk: Buffer) => (output += chunk.toString()));
  await eventually(() => expect(output).toMatch(/http:\S+\n/));
  return { url: /http:\S+/.exec(output)![0], kill };
}

async function ownDatabase() {
  const database = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(() => database.drop());
  const client = new pg.Client(database.url);
  await client.connect();
  onCleanup(() => client.end());
  const column = async (text: string) =>
    (await client.query<unknown[]>({ text, rowMode: 'array' })).rows.flat();
  const waiters = (lock: string) => `SELECT pid FROM pg_locks WHERE NOT granted AND ${lock}
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

  /** Stalls these writes, kills the process once it is in the middle of one, and lets none of them finish. */
  async function killDuring(write: string, cause: () => Promise<unknown>, kill: () => Promise<void>) {
    await client.query(`
      SELECT pg_advisory_lock(1);
      CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RAISE EXCEPTION ''killed''; END';
      CREATE TRIGGER stall AFTER ${write} FOR EACH ROW EXECUTE FUNCTION stall()`);
    await cause();
    await eventually(async () => expect(await column(waiters("locktype = 'advisory'"))).not.toEqual([]));
    await kill();
    await client.query('SELECT pg_advisory_unlock(1); DROP FUNCTION stall CASCADE');
  }
  return { url: database.url, column, killDuring };
}

test('every order is processed exactly once, though both examples are killed midway', async () => {
  const [hookline, shop, warehouse] = await Promise.all([
    startHookline({ HOOKLINE_RETRY_SCHEDULE: Array(10).fill('2s').join() }),
    ownDatabase(),
    ownDatabase(),
  ]);
  const tenant = hookline.tenant();
  const endpoint = await tenant.subscribe('http://127.0.0.1/not-started');
  const startReceiver = async () => {
    const env = { DATABASE_URL: warehouse.url, PORT: '0', WEBHOOK_SECRET: endpoint.secret };
    const receiver = await startExample('receiver', env);
    await endpoint.update({ url: receiver.url });
    return receiver;
  };
  const startService = () =>
    startExample('order-service', {
      DATABASE_URL: shop.url,
      PORT: '0',
      HOOKLINE_URL: hookline.processes[0]!.url,
      HOOKLINE_API_KEY: hookline.adminKey,
      TENANT: tenant.name,
    });
  const receiver = await startReceiver();
  let service = await startService();
  const place = (orders: string[]) =>
    Promise.all(
      orders.map((id) =>
        fetch(service.url, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ order_id: id, total: 4200 }),
        }).then(({ status }) => expect(status).toBe(201)),
      ),
    );
  const processed = () => warehouse.column('SELECT order_id FROM processed_orders ORDER BY order_id');

  await place(ORDERS.slice(0, 50));
  await eventually(async () => expect(await processed()).toHaveLength(50));

  // Hookline has the events, and the outbox does not know yet.
  await shop.killDuring('DELETE ON hookline_outbox', () => place(ORDERS.slice(50, 100)), service.kill);
  expect(await shop.column('SELECT position FROM hookline_outbox')).not.toEqual([]);
  service = await startService();

  // The receiver has acknowledged an order and written its row, and has not committed.
  await warehouse.killDuring(
    'INSERT ON processed_orders',
    () => place(ORDERS.slice(100, 150)),
    receiver.kill,
  );
  expect((await processed()).length).toBeLessThanOrEqual(100);
  await startReceiver();
  await place(ORDERS);

  await eventually(async () => {
    expect(await shop.column('SELECT position FROM hookline_outbox')).toEqual([]);
    expect(await endpoint.deliveries('delivered')).toHaveLength(ORDERS.length);
    expect(new Set(await processed()).size).toBe(ORDERS.length);
  });
  expect(await processed()).toEqual(ORDERS);
});
