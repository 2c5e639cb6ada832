import { beforeAll, expect, test } from '@jest/globals';
import { AdminClient } from '@hookline/sdk';
import { Api, type ApiResponse } from '../harness/api.js';
import {
  eventually,
  expectProblem,
  never,
  installHookline,
  issueKey,
  startReceiver,
  type Hookline,
} from '../harness/index.js';

type Answer = ApiResponse<{ data: { id: string; etag: string; secret: string } }>;

let hookline: Hookline;
/** Clients of two processes. */
let one: Api, other: Api;

beforeAll(async () => {
  hookline = await installHookline();
  const processes = await Promise.all([hookline.start(['api']), hookline.start(['api'])]);
  [one, other] = processes.map(({ url }) => new Api(() => url, hookline.adminKey)) as [Api, Api];
});

const webhookOf = (tenant: string) => ({ tenant, url: 'http://127.0.0.1:9/', events: ['*'] });
const create = (api: Api, tenant: string, key: string): Promise<Answer> =>
  api.request('POST', '/api/webhooks', webhookOf(tenant), { 'idempotency-key': key });
const countOf = async (tenant: string) => (await one.pages('/api/webhooks', { tenant })).flat().length;

test('every change declares Idempotency-Key, and every PUT and PATCH If-Match', async () => {
  interface Operation {
    parameters?: { name: string }[];
    'x-access'?: { roles: string[] };
  }
  const { paths } = await one.call<{ paths: Record<string, Record<string, Operation>> }>(
    200,
    'GET',
    '/api/openapi.json',
  );
  const lacking = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).flatMap(([method, { parameters = [], 'x-access': access }]) => {
      const names = parameters.map(({ name }) => name);
      const isChange =
        method !== 'get' && !access?.roles.includes('read') && !/\/(sign|pull|ack|check)$/.test(path);
      const isRight =
        names.includes('Idempotency-Key') === isChange &&
        (!['put', 'patch'].includes(method) || names.includes('If-Match'));
      return isRight ? [] : [`${method} ${path}`];
    }),
  );
  expect(lacking).toEqual([]);
});

test('repeats at once, in two processes, act once and get the same answer', async () => {
  const clients = hookline.processes.map(({ url }) => new AdminClient({ url, key: hookline.adminKey }));
  const answers = await Promise.all(
    [...clients, ...clients, ...clients].map((client) =>
      client.post('/api/webhooks', { body: webhookOf('at-once'), idempotencyKey: 'at once' }),
    ),
  );

  expect(new Set(answers.map((answer) => JSON.stringify(answer))).size).toBe(1);
  expect(await countOf('at-once')).toBe(1);
  expect((await one.pages('/api/audit', { tenant: 'at-once' })).flat()).toHaveLength(1);
  const again = await create(other, 'at-once', '"at once"');
  expect([again.status, again.headers.get('idempotent-replayed')]).toEqual([201, 'true']);
  expectProblem(await create(one, 'another', 'at once'), 422, 'Idempotency-Key');
});

test('a kept answer is encrypted, goes to no other key, and expires', async () => {
  const first = await create(one, 'kept', 'kept');
  const stranger = await create((await issueKey(hookline, 'admin')).api, 'kept', 'kept');

  expect(stranger.body.data.id).not.toBe(first.body.data.id);
  const rows = await hookline.sql<{ answer: Buffer }>(
    `SELECT answer FROM kept_answers WHERE tenant = 'kept'`,
  );
  expect(rows.map(({ answer }) => answer.includes('whsec_'))).toEqual([false, false]);
  await one.call(200, 'POST', '/api/encryption/rotate');
  expect((await create(other, 'kept', 'kept')).text).toBe(first.text);

  await hookline.sql(
    `UPDATE kept_answers SET created_at = now() - interval '25 hours' WHERE tenant = 'kept'`,
  );
  expect((await create(one, 'kept', 'kept')).body.data.id).not.toBe(first.body.data.id);
});

test("a revoked key's answer goes to nobody, and no payload is kept for a signing", async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const { id, api } = await issueKey(hookline, 'admin', { tenant: tenant.name });
  const post = (path: string) =>
    api.request<{ event_id: string }>('POST', `${endpoint.path}/${path}`, {}, { 'idempotency-key': path });
  const kept = () => hookline.sql(`SELECT answer FROM kept_answers WHERE owner = $1`, [tenant.name]);
  const { event_id } = (await post('test')).body;

  expect((await post(`deliveries/${event_id}/sign`)).status).toBe(200);
  expect(await kept()).toHaveLength(1);
  await one.call(204, 'DELETE', `/api/events/${event_id}?tenant=${tenant.name}`);
  // It still counts against its tenant's limit.
  expect(await kept()).toEqual([{ answer: null }]);
  await one.call(204, 'DELETE', `/api/keys/${id}`);
  await eventually(async () => expectProblem(await post('test'), 401));
});

test('a refused call leaves its key free, and a deletion can be repeated', async () => {
  const headers = { 'idempotency-key': 'refused' };
  expectProblem(await one.request('POST', '/api/webhooks', {}, headers), 400);
  const { id } = (await create(one, 'refused', 'refused')).body.data;

  for (const api of [one, other]) {
    const { status } = await api.request('DELETE', `/api/webhooks/${id}`, undefined, {
      'idempotency-key': 'gone',
    });
    expect(status).toBe(204);
  }
});

test('erasure removes kept answers, and their calls are still not made again', async () => {
  const { tenant, endpoint, receiver } = await hookline.subscriber();
  const sendTest = () =>
    one.request<{ event_id: string }>(
      'POST',
      `/api/webhooks/${endpoint.id}/test`,
      {},
      { 'idempotency-key': 'test' },
    );
  const { event_id } = (await sendTest()).body;
  await create(one, tenant.name, 'erased');

  await one.request('DELETE', `/api/events/${event_id}?tenant=${tenant.name}`);
  expectProblem(await sendTest(), 409);
  expect(receiver.requests).toHaveLength(1);
  expect((await create(one, tenant.name, 'erased')).status).toBe(201);

  await one.call(202, 'DELETE', `/api/tenants/${tenant.name}`);
  expectProblem(await create(one, tenant.name, 'erased'), 409);
});

test.each([
  ['calls', 5000, 1, 5000],
  ['bytes', 20, 1024 * 1024, 16],
])("a tenant's oldest answers go once it has too many %s", async (tenant, calls, bytes, left) => {
  const { api } = await issueKey(hookline, 'admin', {
    tenant: (await one.call<Answer['body']>(201, 'POST', '/api/tenants', { id: tenant })).data.id,
  });
  await hookline.sql(
    `INSERT INTO kept_answers (id, request, owner, created_at, answer)
     SELECT sha256(($1 || n)::bytea), '', $1, now() - n * interval '1 second', repeat('x', $3)::bytea FROM generate_series(1, $2) AS n`,
    [tenant, calls, bytes],
  );
  const newest = await create(api, tenant, 'newest');

  expect(await hookline.sql(`SELECT FROM kept_answers WHERE owner = $1`, [tenant])).toHaveLength(left);
  expect((await create(api, tenant, 'newest')).text).toBe(newest.text);
});

const RESOURCES: [string, string, () => Promise<string>, (text: string) => object][] = [
  [
    'a webhook',
    'PATCH',
    async () => `/api/webhooks/${(await create(one, 'tagged', 'tagged')).body.data.id}`,
    (value) => ({ headers: { 'X-Hidden': value } }),
  ],
  [
    'a tenant',
    'PATCH',
    () => one.call(201, 'POST', '/api/tenants', { id: 'versioned' }).then(() => '/api/tenants/versioned'),
    (name) => ({ name }),
  ],
  [
    'an event type',
    'PUT',
    () => one.call(200, 'PUT', '/api/event-types/a.b').then(() => '/api/event-types/a.b'),
    (description) => ({ description }),
  ],
];

test.each(RESOURCES)('of the writers that have read %s, one wins', async (_, method, make, changeTo) => {
  const path = await make();
  await one.call(200, method, path, changeTo('first'));
  const read: Answer = await one.request('GET', path);
  const headers = { 'if-match': read.headers.get('etag')! };
  expect(read.body.data.etag).toBe(headers['if-match']);

  const writes = await Promise.all(
    [one, other, one, other].map((api, n) => api.request(method, path, changeTo(`writer ${n}`), headers)),
  );

  expect(writes.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
  expectProblem(await one.request('DELETE', path, undefined, headers), 412);
  const latest = writes.find(({ status }) => status === 200)!.headers.get('etag')!;
  const deletion = await one.request('DELETE', path, undefined, { 'if-match': `"old", W/${latest}` });
  expect(deletion.status).toBeLessThan(300);
});

test('If-None-Match lets one of several add an event type, and If-Match brings none back', async () => {
  const put = (api: Api, headers: Record<string, string>) =>
    api.request('PUT', '/api/event-types/new', {}, headers);
  expectProblem(await put(one, { 'if-match': '*' }), 412);

  const puts = await Promise.all([one, other, one].map((api) => put(api, { 'if-none-match': '*' })));

  expect(puts.map(({ status }) => status).sort()).toEqual([200, 412, 412]);
});

test("a webhook's tag ignores its health, and a header's mask is not stored as part of a value", async () => {
  const { id, etag } = (await create(one, 'health', 'health')).body.data;
  const path = `/api/webhooks/${id}`;
  await hookline.sql(`UPDATE endpoints SET failing_since = now(), breaker_opened_at = now() WHERE id = $1`, [
    id,
  ]);

  expect(await one.call(200, 'GET', path)).toMatchObject({ data: { breaker: 'open', etag } });
  expectProblem(await one.request('PATCH', path, { headers: { 'X-A': '********new' } }), 400, 'headers');
});

test('a call whose process dies after the work is not made again, and its repeat is told so', async () => {
  const receiver = await startReceiver(never);
  const endpoint = await hookline.tenant().subscribe(receiver.url);
  const sendTest = (api: Api) =>
    api.request('POST', `/api/webhooks/${endpoint.id}/test`, {}, { 'idempotency-key': 'dies' });
  const lost = sendTest(other).catch(() => 'lost');
  await eventually(() => expect(receiver.requests).toHaveLength(1));
  await hookline.processes[1]!.kill();
  expect(await lost).toBe('lost');

  const early = await sendTest(one);
  expect([early.status, early.headers.get('retry-after')]).toEqual([409, '1']);
  await hookline.sql(`UPDATE kept_answers SET working_until = working_until - interval '15 seconds'`);
  const late = await sendTest(one);
  expect([late.status, late.headers.get('retry-after')]).toEqual([409, null]);
  expect(late.text).toContain('may have taken effect');
  expect(receiver.requests).toHaveLength(1);
});
