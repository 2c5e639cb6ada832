import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import {
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  issueKey,
  issuePortalToken,
  never,
  onCleanup,
  startReceiver,
} from '../harness/index.js';

const URL_UNUSED = 'http://127.0.0.1:9/hook';
const MIB = 1024 * 1024;
const STUCK_ON_STATISTICS = `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ 'FROM statistics' AND query !~ 'DELETE'`;

let hookline: Hookline;
let port: number;

beforeAll(async () => {
  hookline = await installHookline({
    HOOKLINE_TENANT_RATE_LIMIT: '1000',
    HOOKLINE_RETENTION: '100s',
    HOOKLINE_TOPIC_BUDGET: '64',
  });
  port = Number(new URL((await hookline.start(['api', 'retry'])).url).port);
});

/** About 250 kB, which does not compress. */
function manyTypes(): string[] {
  return Array.from({ length: 1000 }, () => randomBytes(125).toString('hex'));
}

async function countOf(rows: string, values: unknown[] = []): Promise<number> {
  return Number((await hookline.sql<{ count: string }>(`SELECT count(*) FROM ${rows}`, values))[0]!.count);
}

/** Holds a lock until the returned function is called. */
async function holding(statement: string): Promise<() => Promise<void>> {
  const client = new pg.Client(hookline.databaseUrl);
  await client.connect();
  await client.query(`BEGIN; ${statement}`);
  return () => client.end();
}

async function sendHeaders(text: string): Promise<Socket> {
  const socket = connect(port, '127.0.0.1');
  onCleanup(() => void socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}

test("a tenant's stuck calls take two connections, and only its own excess is refused", async () => {
  const [busy, calm] = [await issuePortalToken(hookline, 'busy'), await issuePortalToken(hookline, 'calm')];
  const release = await holding('LOCK notices, statistics');
  const statuses: number[] = [];
  const calls = Array.from({ length: 210 }, async () => {
    const response = await busy.api.request('GET', '/api/statistics');
    statuses.push(response.status);
    return response;
  });
  await eventually(() => expect(statuses).toEqual([429, 429]));

  await eventually(async () => expect(await countOf(STUCK_ON_STATISTICS)).toBe(2));
  await calm.api.call(200, 'GET', '/api/webhooks');
  await hookline.tenant('busy').post();
  await release();

  const refused = (await Promise.all(calls)).filter(({ status }) => status !== 200);
  expect(refused.map(({ headers }) => headers.get('retry-after'))).toEqual(['1', '1']);
});

test("an operator's many calls at once all wait their turn, and leave a place for tenants", async () => {
  const calm = await issuePortalToken(hookline, 'calm');
  const release = await holding('LOCK statistics');
  const calls = Array.from({ length: 300 }, () => hookline.api.request('GET', '/api/statistics'));

  await eventually(async () => expect(await countOf(STUCK_ON_STATISTICS)).toBe(4));
  await calm.api.call(200, 'GET', '/api/webhooks');
  await release();

  expect((await Promise.all(calls)).filter(({ status }) => status !== 200)).toEqual([]);
});

test.each(['portal', 'operator'])(
  'with a %s key, test sends past 8 wait, hold up nothing else, and end when their callers leave',
  async (role) => {
    const [tenant, receiver] = [hookline.tenant(), await startReceiver(never)];
    const webhook = await tenant.subscribe(receiver.url);
    const other = await hookline.subscriber();
    const portal = await issuePortalToken(hookline, tenant.name);
    const [key, api] = role === 'portal' ? [portal.key, portal.api] : [hookline.adminKey, hookline.api];
    const call = `POST ${webhook.path}/test HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${key}\r\n\r\n`;
    const leaving = await sendHeaders(call.repeat(12));
    await receiver.received(8);

    const waiting = Array.from({ length: 20 }, () => api.call(200, 'POST', `${webhook.path}/test`));
    await api.call(200, 'GET', webhook.path);
    await hookline.api.call(200, 'POST', `${other.endpoint.path}/test`);
    expect(receiver.requests).toHaveLength(8);
    receiver.answer = 200;
    leaving.destroy();

    await Promise.all(waiting);
    expect(receiver.requests).toHaveLength(28);
    expect(await webhook.deliveries('cancelled')).toHaveLength(8);
  },
);

test('a wrong key is refused before its body is read', async () => {
  const socket = await sendHeaders(
    `POST /api/events HTTP/1.1\r\nHost: a\r\nContent-Length: ${8 * MIB}\r\n\r\n`,
  );

  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 401/);
});

test('a caller that leaves gives back its places, even those of pipelined calls', async () => {
  const { api, key } = await issuePortalToken(hookline, 'leaving');
  const release = await holding('LOCK backlog_peaks');
  const call = `GET /api/statistics HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${key}\r\n\r\n`;
  const socket = await sendHeaders(call.repeat(20));
  const stuck = `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query !~ 'INSERT|DELETE'`;
  await eventually(async () => expect(await countOf(stuck)).toBeGreaterThanOrEqual(2));

  socket.destroy();
  await release();

  await api.call(200, 'GET', '/api/me');
});

test("a tenant's dry run does not wait for the lock that changes to webhooks take", async () => {
  const { api } = await issueKey(hookline, 'admin', { tenant: 'trying' });
  const webhooks = [{ url: URL_UNUSED, events: ['*'], secret: 'a-secret-that-is-long' }];
  const release = await holding(`SELECT pg_advisory_xact_lock(x'686b0002'::int, 0)`);

  const answer = await api.call(200, 'POST', '/api/webhooks/import', { webhooks, dry_run: true });

  await release();
  expect(answer).toEqual({ data: [{ result: 'created', id: null }] });
});

test('large webhooks come in short pages, and cannot grow past the allowance', async () => {
  const tenant = hookline.tenant();
  const large = [];
  for (let count = 0; count < 6; count++) {
    large.push(await tenant.subscribe(URL_UNUSED, { events: manyTypes() }));
  }
  const pages = await hookline.api.pages('/api/webhooks', { tenant: tenant.name });
  expect(pages.map(({ length }) => length)).toEqual([5, 1]);

  await hookline.sql('UPDATE endpoints SET extra_bytes = $1 WHERE id = $2', [20 * MIB, large[0]!.id]);
  const path = `/api/webhooks/${large[1]!.id}`;
  const another = { tenant: tenant.name, url: URL_UNUSED, events: manyTypes() };
  expectProblem(await hookline.api.request('POST', '/api/webhooks', another), 409);
  expectProblem(await hookline.api.request('PATCH', path, { metadata: { more: 'text' } }), 409);
  await hookline.api.call(200, 'PATCH', path, { url: `${URL_UNUSED}/longer`, events: manyTypes().slice(1) });
  await tenant.subscribe(URL_UNUSED);
});

test("old subscriptions are forgotten past a tenant's allowance, and an event's story says so", async () => {
  const tenant = hookline.tenant();
  const { api } = await issuePortalToken(hookline, tenant.name);
  const before = await tenant.post();
  const [changing, steady] = [
    await tenant.subscribe(URL_UNUSED, { events: ['first'] }),
    await tenant.subscribe(URL_UNUSED, { events: ['first'] }),
  ];
  const early = await tenant.post();
  let late = '';
  for (let count = 0; count < 12; count++) {
    if (count === 11) late = await tenant.post();
    await api.call(200, 'PATCH', `/api/webhooks/${changing.id}`, { events: manyTypes() });
  }
  const versions = `subscriptions WHERE endpoint_seq IN (SELECT seq FROM endpoints WHERE tenant = $1)`;
  expect(await countOf(versions, [tenant.name])).toBe(14);

  // Revisions are microseconds, so this makes it all two minutes old.
  for (const rows of [versions, 'recent_events WHERE tenant = $1', 'lasting_events WHERE tenant = $1']) {
    await hookline.sql(`UPDATE ${rows.replace('WHERE', 'SET revision = revision - 120e6 WHERE')}`, [
      tenant.name,
    ]);
  }

  await eventually(async () => expect(await countOf(versions, [tenant.name])).toBe(11));
  const reasonsFor = async (id: string) => {
    interface Story {
      data: { not_sent: { webhook_id: string; reason: string }[] };
    }
    const { not_sent } = (await api.call<Story>(200, 'GET', `/api/events/${id}`)).data;
    return [changing, steady].map(({ id }) => not_sent.find(({ webhook_id }) => webhook_id === id)?.reason);
  };
  expect(await reasonsFor(before)).toEqual(['created_later', 'created_later']);
  expect(await reasonsFor(early)).toEqual(['unknown', 'type']);
  expect(await reasonsFor(late)).toEqual(['type', 'type']);
});

test('a delivery with very many attempts shows the latest, and only the operator can retry it', async () => {
  const tenant = hookline.tenant();
  const { api } = await issuePortalToken(hookline, tenant.name);
  const webhook = await tenant.subscribe(URL_UNUSED);
  const event = await tenant.post();
  await hookline.sql(
    `INSERT INTO separate_attempts (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, excerpt)
     SELECT event_seq, endpoint_seq, to_timestamp(n), n, 500, true, url, convert_to(repeat('x', 4096), 'UTF8')
     FROM deliveries JOIN endpoints ON seq = endpoint_seq, generate_series(1, 1000) AS n WHERE id = $1`,
    [webhook.id],
  );
  interface Delivery {
    attempt_count: number;
    attempts: { duration_ms: number }[];
  }
  const path = `/api/webhooks/${webhook.id}/deliveries/${event}`;

  const { data } = await api.call<{ data: Delivery }>(200, 'GET', path);
  const story = await api.call<{ data: { deliveries: Delivery[] } }>(200, 'GET', `/api/events/${event}`);

  expect([data.attempt_count, data.attempts.length, data.attempts.at(-1)?.duration_ms]).toEqual([
    1000, 905, 1000,
  ]);
  expect(story.data.deliveries[0]!.attempts).toHaveLength(905);
  expectProblem(await api.request('POST', `${path}/retry`), 409);
  await hookline.api.call(202, 'POST', `${path}/retry`);
});

test('a tenant gets 16 topics, unless the operator gives it more', async () => {
  const tenant = hookline.tenant();
  const webhooks = Array.from({ length: 18 }, (_, n) => ({
    tenant: tenant.name,
    url: `${URL_UNUSED}/${n}`,
    events: ['*'],
    secret: 'a-secret-that-is-long',
    dedicated_topic: n === 17 || undefined,
  }));

  await hookline.api.call(200, 'POST', '/api/webhooks/import', { webhooks });

  const shared = await hookline.sql('SELECT url FROM endpoints WHERE tenant = $1 AND topic_number IS NULL', [
    tenant.name,
  ]);
  expect(shared).toEqual([{ url: `${URL_UNUSED}/16` }]);
});
