import { Inbox, inboxSql, type InboxHandler, type WorkerOptions } from '@hookline/sdk/inbox';
import { beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import pg from 'pg';
import { createDatabase } from '#local-stack';
import { eventually, onCleanup } from '../harness/index.js';

type Handler = InboxHandler<unknown, pg.PoolClient>;

const BUILT_INBOX = new URL('../../dist/libs/sdk/src/receiving/inbox.js', import.meta.url).href;
const forever = () => new Promise(() => undefined);

let databaseUrl: string;
let pool: pg.Pool;
let inbox: Inbox<pg.PoolClient>;

beforeEach(async () => {
  const database = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(() => database.drop());
  databaseUrl = database.url;
  pool = new pg.Pool({ connectionString: databaseUrl }).on('error', () => undefined);
  onCleanup(() => pool.end());
  inbox = new Inbox(pool);
  await Promise.all([inbox.createTable(), inbox.createTable(), pool.query('CREATE TABLE effects (id text)')]);
});

const store = (id: string) => inbox.store({ id, body: '{"n": 9007199254740993}' });
const write: Handler = ({ id }, { client }) => client.query('INSERT INTO effects VALUES ($1)', [id]);

async function effects() {
  return (await pool.query<{ id: string }>('SELECT id FROM effects')).rows.map(({ id }) => id).sort();
}

const effectsBecome = (ids: string[]) => eventually(async () => expect(await effects()).toEqual(ids));

function work(handle: Handler, options: WorkerOptions = {}) {
  const worker = inbox.work(handle, {
    pollIntervalMs: 20,
    retryDelaysMs: [0],
    onError: () => undefined,
    ...options,
  });
  onCleanup(() => worker.stop());
  return worker;
}

/** Starts a process whose handler writes its effect, and then runs `rest`. */
function workInProcess(rest: string) {
  const program = `
    import pg from 'pg';
    import { Inbox } from '${BUILT_INBOX}';
    new Inbox(new pg.Pool({ connectionString: '${databaseUrl}' })).work(async ({ id }, { client, attempt }) => {
      await client.query('INSERT INTO effects VALUES ($1)', [id]);
      ${rest}
    }, { pollIntervalMs: 20, retryDelaysMs: [0] });`;
  const child = execa(process.execPath, ['--input-type=module'], { input: program, reject: false });
  onCleanup(async () => {
    child.kill('SIGKILL');
    await child;
  });
  return child;
}

function gate() {
  let open = (): void => undefined;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test('several workers process each id once, however often it is stored', async () => {
  const ids = Array.from({ length: 100 }, (_, n) => `evt_${n}`).sort();
  const workers = [work(write), work(write)];

  const stored = await Promise.all([...ids, ...ids].map(store));
  await effectsBecome(ids);

  expect(stored.filter(Boolean)).toHaveLength(ids.length);
  expect(await store('evt_0')).toBe(false);
  await Promise.all(workers.map((worker) => worker.stop()));
  expect(await effects()).toEqual(ids);
});

test('batches that overlap store each event once, with its own text', async () => {
  const bodyOf = (id: string) => `{"id": "${id}", "data": [9007199254740993, "\\"{,}\\\\", null]}`;
  const batch = Array.from({ length: 1000 }, (_, n) => `evt_${n}`).map((id) => ({ id, body: bodyOf(id) }));
  await inbox.store(batch[7]!);

  const added = await Promise.all(
    [batch, batch.toReversed(), [...batch, ...batch]].map((one) => inbox.storeAll(one)),
  );

  expect(added.reduce((sum, count) => sum + count)).toBe(999);
  const { rows } = await pool.query<{ id: string; body: string }>('SELECT id, body FROM hookline_inbox');
  expect(rows.filter(({ id, body }) => body === bodyOf(id))).toHaveLength(1000);
});

test('work starts with no poll, a duplicate does not wait for it, and stopping does', async () => {
  const [started, finish] = [gate(), gate()];
  const seen: unknown[] = [];
  const handle: Handler = async (webhook, context) => {
    seen.push(webhook.body);
    started.open();
    await finish.opened;
    await write(webhook, context);
  };
  const worker = work(handle, { pollIntervalMs: 3_600_000 });

  await store('a');
  await started.opened;
  expect(await store('a')).toBe(false);
  const stopped = worker.stop();
  finish.open();
  await stopped;

  expect(await effects()).toEqual(['a']);
  expect(seen).toEqual(['{"n": 9007199254740993}']);
});

test.each<[string, (client: pg.PoolClient) => Promise<unknown>, string]>([
  ['throws', () => Promise.reject(new Error('no\0 stock')), 'no stock'],
  ['hangs', forever, 'took over'],
  ['hangs in a query', (client) => client.query('SELECT pg_sleep(600)'), 'took over'],
  ['hides a failed query', (client) => client.query('SELECT 1/0').catch(() => undefined), 'aborted'],
  [
    'loses its connection',
    (client) => client.query('SELECT pg_terminate_backend(pg_backend_pid())'),
    'terminat',
  ],
])('a handler that %s is rolled back, set aside, listed and retried', async (_, misbehave, reason) => {
  let isMended = false;
  const handle: Handler = async (webhook, context) => {
    await write(webhook, context);
    if (webhook.id === 'bad' && !isMended) await misbehave(context.client);
  };
  await store('bad');
  await store('good');
  const worker = work(handle, { concurrency: 1, timeoutMs: reason === 'took over' ? 1000 : undefined });

  await eventually(async () => expect(await inbox.failed()).toHaveLength(1));
  await effectsBecome(['good']);
  await worker.stop();
  expect(await inbox.failed()).toMatchObject([
    { id: 'bad', attempts: 2, lastError: expect.stringContaining(reason) },
  ]);
  expect(await inbox.failed({ after: 'bad' })).toEqual([]);

  isMended = true;
  work(handle);
  expect([await inbox.retry('bad'), await inbox.retry('good')]).toEqual([true, false]);
  await effectsBecome(['bad', 'good']);
});

test('a failed attempt waits for its delay, and is reported', async () => {
  const times: number[] = [];
  const reports: unknown[] = [];
  const fail = () => {
    times.push(Date.now());
    throw new Error('no');
  };
  work(fail, { retryDelaysMs: [300], onError: (_, attempt) => reports.push(attempt) });
  await store('a');

  await eventually(() => expect(reports).toHaveLength(2));
  expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(300);
  expect(reports).toEqual([
    { id: 'a', attempt: 1, isSetAside: false },
    { id: 'a', attempt: 2, isSetAside: true },
  ]);
});

test('a handler that outlives its timeout can write no more', async () => {
  let writeLate = (): unknown => undefined;
  const handle: Handler = (webhook, context) => {
    writeLate = () => (context.signal.aborted ? write(webhook, context) : undefined);
    return forever();
  };
  work(handle, { timeoutMs: 500, retryDelaysMs: [] });
  await store('a');
  await eventually(async () => expect(await inbox.failed()).toHaveLength(1));

  await expect(writeLate()).rejects.toThrow('not queryable');
  expect(await effects()).toEqual([]);
});

test("a killed worker's webhook is processed once by another", async () => {
  await store('a');
  const child = workInProcess(`console.log('written'); await new Promise(() => {});`);
  await new Promise((resolve) => child.stdout.once('data', resolve));
  work(write);

  child.kill('SIGKILL');

  await effectsBecome(['a']);
});

test('a webhook that crashes the process is set aside, and those it interrupted are not', async () => {
  for (const id of ['a', 'b', 'poison']) await store(id);
  // All three first attempts are in flight at the first crash. Later, the other two are merely slow.
  const crashing = `
    if (attempt === 1 && (globalThis.begun = (globalThis.begun ?? 0) + 1) < 3) await new Promise(() => {});
    if (attempt === 1 || id === 'poison') process.exit(7);
    await client.query('SELECT pg_sleep(0.2)');`;

  expect(await workInProcess(crashing)).toMatchObject({ exitCode: 7 });
  expect(await workInProcess(crashing)).toMatchObject({ exitCode: 7 });
  work(write);

  await effectsBecome(['a', 'b']);
  await eventually(async () =>
    expect(await inbox.failed()).toMatchObject([
      { id: 'poison', lastError: expect.stringContaining('stopped') },
    ]),
  );
});

test('only old ids that are done are forgotten', async () => {
  const worker = work((webhook, context) =>
    webhook.id === 'bad' ? Promise.reject(new Error()) : write(webhook, context),
  );
  for (const id of ['old', 'recent', 'bad']) await store(id);
  await effectsBecome(['old', 'recent']);
  await eventually(async () => expect(await inbox.failed()).toHaveLength(1));
  await worker.stop();
  await pool.query(
    `UPDATE hookline_inbox SET finished_at = now() - interval '1 day' * CASE id WHEN 'recent' THEN 44 ELSE 46 END`,
  );

  await work(write).stop();

  expect([await store('old'), await store('recent'), await store('bad')]).toEqual([true, false, false]);
});

test('a worker outlasts trouble with Postgres, in a table that a migration makes', async () => {
  const errors: unknown[] = [];
  inbox = new Inbox(pool, { table: 'shop.order' });
  work(write, { onError: (error) => errors.push(error) });
  await eventually(() => expect(String(errors[0])).toContain('does not exist'));

  await pool.query(`CREATE SCHEMA shop; ${inboxSql('shop.order')}`);
  await store('a');

  await effectsBecome(['a']);
});

test('bad options are refused', () => {
  expect(() => new Inbox(pool, { table: 'my inbox' })).toThrow('lower-case name');
  expect(() => inbox.work(write, { concurrency: 0 })).toThrow('concurrency');
  expect(() => inbox.work(write, { retryDelaysMs: [NaN] })).toThrow('retryDelaysMs');
});

test('a handler is told which webhooks are tests', async () => {
  const marks: Record<string, unknown> = {};
  await Promise.all([store('hookline_test_1'), store('evt_1')]);

  work(({ id, test }) => (marks[id] = test ?? false));

  await eventually(() => expect(marks).toEqual({ hookline_test_1: true, evt_1: false }));
});
