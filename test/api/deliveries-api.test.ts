import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Api } from '../harness/api.js';
import { Endpoint } from '../harness/endpoint.js';
import {
  columnsHolding,
  type Delivery,
  eventually,
  expectProblem,
  expectSigned,
  type Hookline,
  inTurn,
  issuePortalToken,
  reply,
  type SentRequest,
  startHookline,
  startReceiver,
  temporaryDirectory,
} from '../harness/index.js';
import type { ReceivedRequest } from '../harness/receiver.js';

let hookline: Hookline;

beforeAll(async () => {
  // So long that only a call to the API brings a retry about.
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '1h,1h' });
});

test('deliveries come newest first, in pages, and can be filtered by status', async () => {
  const { tenant, endpoint } = await hookline.subscriber((response, { id }) =>
    response.writeHead(id.startsWith('bad') ? 403 : 200).end(),
  );
  for (const id of ['ok_1', 'bad_2', 'ok_3', 'bad_4', 'ok_5']) await tenant.post({ id });
  await endpoint.allReach(['ok_1', 'ok_3', 'ok_5'], 'delivered');
  await endpoint.allReach(['bad_2', 'bad_4'], 'dead');
  const path = `${endpoint.path}/deliveries`;
  const pages = async (query: Record<string, string>) =>
    (await hookline.api.pages<Delivery>(path, query)).map((page) =>
      page.map((delivery) => delivery.event_id),
    );

  expect(await pages({ limit: '2' })).toEqual([['ok_5', 'bad_4'], ['ok_3', 'bad_2'], ['ok_1']]);
  expect(await pages({ limit: '1', status: 'dead' })).toEqual([['bad_4'], ['bad_2']]);
  expectProblem(await hookline.api.request('GET', `${path}?status=lost`), 400, 'status');
  expectProblem(await hookline.api.request('GET', `${path}?cursor=nonsense`), 400, 'cursor');
});

test('a failed delivery shows its answer, and a next attempt within the jitter of its step', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(reply(503, {}, 'back soon'));
  const id = await tenant.post();

  const { payload, attempts, ...detail } = await endpoint.reaches(id, 'retrying');

  const [listed] = await endpoint.deliveries();
  expect(detail).toEqual({ ...listed, restorable_until: null });
  expect(listed).toMatchObject({
    event_id: id,
    event_type: 'order.completed',
    response_status: 503,
    attempt_count: 1,
    last_error: expect.stringContaining('503'),
    delivered_at: null,
    dead_lettered_at: null,
  });
  expect(payload).toBe(receiver.requests[0]!.body.toString());
  expect(attempts).toMatchObject([
    { url: receiver.url, duration_ms: expect.any(Number), failure: null, response_excerpt: 'back soon' },
  ]);
  const minutes = (Date.parse(detail.next_attempt_at!) - Date.parse(attempts[0]!.attempted_at)) / 60_000;
  expect(minutes).toBeGreaterThanOrEqual(66);
  expect(minutes).toBeLessThan(79);
});

test.each([
  { status: 'retrying', answer: 500 },
  { status: 'dead', answer: 403 },
  { status: 'delivered', answer: 200 },
] as const)(
  'a $status delivery is sent once more on request, and keeps its history',
  async ({ status, answer }) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(answer, 200));
    const id = await tenant.post();
    await endpoint.reaches(id, status);

    expect(await endpoint.retry(id)).toEqual({ status: 'queued' });

    const { attempts } = await endpoint.reaches(id, 'delivered', 2);
    await hookline.consumed(endpoint.topic);
    expect(attempts.map((attempt) => attempt.response_status)).toEqual([answer, 200]);
    expect(receiver.ids).toEqual([id, id]);
  },
);

test('retrying an open delivery does not start its schedule afresh', async () => {
  const { tenant, endpoint } = await hookline.subscriber(500);
  const id = await tenant.post();

  for (const attempts of [1, 2]) {
    await endpoint.reaches(id, 'retrying', attempts);
    await endpoint.retry(id);
  }

  expect(await endpoint.reaches(id, 'dead')).toMatchObject({ attempt_count: 3 });
});

test('a new URL is used from then on, and each attempt shows where it went', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(403);
  const moved = await startReceiver();
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');

  await endpoint.update({ url: moved.url });

  // A change may take a moment to reach the lane.
  await eventually(async () => {
    if ((await endpoint.delivery(id)).status === 'dead') await endpoint.retry(id);
    expect(moved.ids).toEqual([id]);
  });
  const { attempts } = await endpoint.reaches(id, 'delivered');
  expect([attempts[0]!.url, attempts.at(-1)!.url]).toEqual([receiver.url, moved.url]);
});

test('a test ping goes to that endpoint alone, whatever its types, and returns the answer', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(reply(200, {}, 'pong'), {
    events: ['user.*'],
  });
  const sibling = await tenant.subscribe((await startReceiver()).url);

  const result = await endpoint.ping();

  expect(result).toMatchObject({
    status: 'sent',
    attempt: { response_status: 200, response_excerpt: 'pong' },
  });
  expect(receiver.ids).toEqual([result.event_id]);
  expect(JSON.parse(receiver.requests[0]!.body.toString())).toMatchObject({ type: 'test.ping' });
  expectSigned(receiver.requests[0]!, endpoint.secret);
  expect(await sibling.deliveries()).toEqual([]);
});

test('a test ping that fails is not retried', async () => {
  const { receiver, endpoint } = await hookline.subscriber(500);

  expect(await endpoint.ping()).toMatchObject({ status: 'sent', attempt: { response_status: 500 } });

  expect([...(await endpoint.deliveries('pending')), ...(await endpoint.deliveries('retrying'))]).toEqual([]);
  expect(receiver.requests).toHaveLength(1);
});

test("deleting a webhook cancels its open deliveries, and leaves the tenant's others working", async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(500);
  const other = await tenant.subscribe((await startReceiver()).url, { events: ['user.*'] });
  const [row] = await hookline.sql<{ seq: string }>('SELECT seq FROM endpoints WHERE id = $1', [endpoint.id]);
  await endpoint.allReach(await tenant.publishMany(5), 'retrying');

  await endpoint.delete();
  await tenant.publish({ type: 'wanted.by.nobody' });
  await other.reaches(await tenant.publish({ type: 'user.created' }), 'delivered');

  await eventually(async () => {
    const deliveries = await hookline.sql('SELECT status FROM deliveries WHERE endpoint_seq = $1', [
      row!.seq,
    ]);
    expect(deliveries).toEqual(Array(5).fill({ status: 'cancelled' }));
  });
  expect(receiver.requests).toHaveLength(5);
  expectProblem(await hookline.api.request('GET', endpoint.path), 404);
  expect(await hookline.api.pages('/api/webhooks', { tenant: tenant.name })).toMatchObject([
    [{ id: other.id }],
  ]);
});

/** Checks it against all that the receiver got, but for what HTTP itself adds. */
function expectSame(shown: SentRequest, { headers, body }: ReceivedRequest, masked: object = {}): void {
  const ofHttp = { host: undefined, connection: undefined, 'content-length': undefined };
  const shownHeaders = Object.fromEntries(
    shown.headers.map(({ name, value }) => [name.toLowerCase(), value]),
  );
  expect(shownHeaders).toEqual({ ...headers, ...ofHttp, ...masked });
  expect(shown).toMatchObject({ method: 'POST', body: body.toString(), exact: true });
}

test('a failure is explained on its attempt, its delivery and its cause, until it is delivered', async () => {
  const { tenant, endpoint } = await hookline.subscriber(inTurn(404, 200));
  const id = await tenant.post();
  const diagnosis = {
    summary: 'The receiver answered 404: it has nothing at this path.',
    advice: expect.stringContaining("Check the path in the endpoint's URL"),
  };

  expect(await endpoint.reaches(id, 'dead')).toMatchObject({ diagnosis, attempts: [{ diagnosis }] });
  expect(await hookline.api.call(200, 'GET', `/api/dead-letters/causes?tenant=${tenant.name}`)).toMatchObject(
    {
      data: [{ diagnosis }],
    },
  );
  await endpoint.retry(id);
  expect(await endpoint.reaches(id, 'delivered')).toMatchObject({
    diagnosis: null,
    attempts: [{ diagnosis }, { diagnosis: null, response_headers: null }],
  });
});

test('a failure keeps its headers both ways, with no custom value, until it is erased', async () => {
  const token = 'Bearer custom-token-1234';
  const answer = {
    'Set-Cookie': ['a=1', 'b=2'],
    'X-Huge': 'x'.repeat(9000),
    'X-Odd': '"\\\xff',
    'X-Echo': token,
    'X-Trace': 'trace-5678',
    constructor: 'c',
    ['__proto__']: 'p',
  };
  const { tenant, receiver, endpoint } = await hookline.subscriber(reply(400, answer), {
    headers: { Authorization: token },
  });
  const id = await tenant.post();
  const { attempts } = await endpoint.reaches(id, 'dead');
  await endpoint.update({ url: `${receiver.url}/moved`, format: 'github', headers: null });

  expect(attempts[0]!.response_headers!.slice(0, 5)).toEqual([
    { name: 'set-cookie', value: 'a=1' },
    { name: 'set-cookie', value: 'b=2' },
    { name: 'x-odd', value: expect.stringMatching(/^"\\.$/) },
    { name: 'x-echo', value: '********' },
    { name: 'x-trace', value: 'trace-5678' },
  ]);
  const sent = await endpoint.sentRequest(id);
  expectSame(sent, receiver.requests[0]!, { authorization: '********' });
  expect(sent.url).toBe(receiver.url);
  expect(sent.headers.filter(({ masked }) => masked)).toMatchObject([{ name: 'Authorization' }]);
  expect(await columnsHolding(hookline, token)).toEqual([]);
  expect(await columnsHolding(hookline, 'trace-5678')).toEqual(['attempts.exchange']);
  await hookline.api.call(204, 'DELETE', `/api/events/${id}?tenant=${tenant.name}`);
  expect(await columnsHolding(hookline, 'trace-5678')).toEqual([]);
});

test('a test keeps its headers although it succeeds', async () => {
  const { receiver, endpoint } = await hookline.subscriber(reply(200, { 'X-Trace': 'a' }));

  const { event_id, attempt } = await endpoint.ping();
  await endpoint.update({ format: 'svix' });

  expect(attempt.response_headers).toContainEqual({ name: 'x-trace', value: 'a' });
  expectSame(await endpoint.sentRequest(event_id), receiver.requests[0]!);
});

test.each([
  ['secret', 'POST', '/secret/stage', { overlap: 0 }],
  ['format', 'PATCH', '', { format: null }],
  ['headers', 'PATCH', '', { headers: null }],
])("a success's request is rebuilt exactly, until the %s changes", async (_, method, path, change) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    format: 'github',
    headers: { 'X-Key': 'k' },
  });
  const id = await tenant.post();
  await endpoint.reaches(id, 'delivered');
  const received = receiver.requests[0]!;
  await endpoint.update({ paused: true, description: 'Billing' });
  await endpoint.update({ paused: false, headers: { 'X-Key': '********' } });

  expect(await columnsHolding(hookline, received.headers['webhook-signature']!)).toEqual([]);
  expectSame(await endpoint.sentRequest(id), received, { 'x-key': '********' });

  await hookline.api.call(200, method, endpoint.path + path, change);
  const known = ['Content-Type', 'User-Agent', 'webhook-id', 'webhook-timestamp'];
  expect(await endpoint.sentRequest(id)).toMatchObject({
    exact: false,
    body: received.body.toString(),
    headers: known.map((name) => ({ name, value: received.headers[name.toLowerCase()] })),
  });
});

test('a success just after a change is shown exactly, with both signatures of a rotation', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  await hookline.api.call(200, 'POST', `${endpoint.path}/secret/stage`);

  await eventually(async () => {
    const id = await tenant.post();
    await endpoint.reaches(id, 'delivered');
    expect(receiver.requests.at(-1)!.headers).toHaveProperty('x-webhook-signature-next');
    expectSame(await endpoint.sentRequest(id), receiver.requests.at(-1)!);
  });
});

test('a request that is signed afresh verifies, goes to the present URL, and is not sent', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(401);
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');
  const secret = 'the-secret-that-replaced-the-first';
  await hookline.api.call(200, 'POST', `${endpoint.path}/secret/stage`, { secret, overlap: 0 });
  await endpoint.update({ url: `${receiver.url}/moved` });
  const path = `${endpoint.path}/deliveries/${id}`;

  const { data } = await hookline.api.call<{ data: SentRequest }>(200, 'POST', `${path}/sign`);
  await fetch(data.url, { ...data, headers: data.headers.map(({ name, value }) => [name, value]) });

  expect(receiver.requests).toMatchObject([{ path: '/hook' }, { path: '/hook/moved' }]);
  expectSigned(receiver.requests[1]!, secret);
  expect(receiver.requests[1]!.body).toEqual(receiver.requests[0]!.body);
  expect((await endpoint.delivery(id)).attempts).toHaveLength(1);
  expectProblem(await hookline.api.request('GET', `${path}/request?attempted_at=2020-01-01`), 404);
  expectProblem(await hookline.api.request('GET', `${path}/request`), 400, 'attempted_at');
});

test("a preview judges a tenant's latest real events as ingest did", async () => {
  const subscription = { events: ['order.*'], filter: { 'data.total': { $gte: 10 } } };
  const { tenant, endpoint } = await hookline.subscriber(200, subscription);
  const padding = 'x'.repeat(40_000);
  await tenant.post({ id: 'passes', data: { total: 10 } });
  await tenant.post({ id: 'cheap', data: { total: 9 } });
  await tenant.post({ id: 'user', type: 'user.created', data: { total: 10 } });
  await tenant.post({ id: 'large', data: { padding, total: 10 } });
  await tenant.post({ id: 'large_cheap', data: { padding, total: 9 } });
  await hookline.api.call(204, 'DELETE', `/api/events/${await tenant.post()}?tenant=${tenant.name}`);
  await hookline.tenant().post({ id: 'of_another' });
  const matched = await endpoint.eventIds();
  await endpoint.ping();
  const { api } = await issuePortalToken(hookline, tenant.name);
  const preview = (fields: object) =>
    api.request('POST', '/api/webhook-preview', { ...subscription, ...fields });

  expect(matched).toEqual(['passes', 'large']);
  expect((await preview({})).body).toMatchObject({
    data: [
      { id: 'large_cheap', matches: false, reason: 'filter', payload: null },
      { id: 'large', matches: true, reason: null, payload: null },
      { id: 'user', type: 'user.created', matches: false, reason: 'type' },
      { id: 'cheap', matches: false, reason: 'filter' },
      { id: 'passes', matches: true, reason: null, payload: expect.stringContaining('"data":{"total":10}') },
    ],
  });
  expect((await preview({ limit: 1, filter: null })).body).toMatchObject({ data: [{ matches: true }] });
  expectProblem(await preview({ limit: 51 }), 400, 'limit');
  expectProblem(await preview({ events: ['a.{b,c}'] }), 400, 'events');
  expectProblem(await preview({ filter: { type: { $regex: 'a' } } }), 400, 'filter');
  expectProblem(await hookline.api.request('POST', '/api/webhook-preview', subscription), 400, 'tenant');
});

test("with no settings, the branding is Hookline's and a portal link starts with the request's origin", async () => {
  const anyone = hookline.api.withKey(undefined);
  const { key, url } = await issuePortalToken(hookline, 'acme');

  expect(url).toBe(`${hookline.processes[0]!.url}/console/?tenant=acme#token=${key}`);
  expect(await anyone.call(200, 'GET', '/api/branding')).toEqual({
    data: { name: 'Hookline', color: null, has_logo: false },
  });
  expectProblem(await anyone.request('GET', '/api/branding/logo'), 404);
});

test('a process with other settings shows its branding, and rebuilds requests as they were sent', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const id = await tenant.post();
  await endpoint.reaches(id, 'delivered');
  const directory = await temporaryDirectory();
  const svg = '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>';
  await writeFile(join(directory, 'logo'), svg);
  const branded = await hookline.start(['api', 'delivery'], {
    HOOKLINE_PORTAL_NAME: 'Acme Pay',
    HOOKLINE_PORTAL_COLOR: '#f00',
    HOOKLINE_PORTAL_LOGO: join(directory, 'logo'),
    HOOKLINE_PUBLIC_URL: 'https://example.com/hooks/',
    HOOKLINE_DEFAULT_TENANT: 'main',
    HOOKLINE_USER_AGENT: 'Acme/2',
  });
  const api = new Api(() => branded.url, hookline.adminKey);
  await api.call(201, 'POST', '/api/tenants', { id: 'a&b', name: 'A and B' });

  const logo = await api.withKey(undefined).request('GET', '/api/branding/logo');
  const token = await issuePortalToken({ api }, 'a&b');

  expect(logo).toMatchObject({ status: 200, contentType: 'image/svg+xml', text: svg });
  expect(logo.headers.get('content-security-policy')).toMatch(/^default-src 'none';.*; sandbox$/);
  expect(await api.call(200, 'GET', '/api/branding')).toEqual({
    data: { name: 'Acme Pay', color: '#ff0000', has_logo: true },
  });
  expect(token.url).toBe(`https://example.com/hooks/console/?tenant=a%26b#token=${token.key}`);
  expect(await api.call(200, 'GET', '/api/me')).toMatchObject({
    data: { tenant_name: null, default_tenant: 'main' },
  });
  expect(await token.api.call(200, 'GET', '/api/me')).toMatchObject({
    data: { tenant_name: 'A and B', default_tenant: null },
  });
  const seenThere = new Endpoint(api, { ...(await endpoint.read()), secret: endpoint.secret });
  expectSame(await seenThere.sentRequest(id), receiver.requests[0]!);
  await branded.stop();
  // Either process might have sent this one.
  const later = await tenant.post();
  await endpoint.reaches(later, 'delivered');
  const { exact, headers } = await endpoint.sentRequest(later);
  expect(exact).toBe(false);
  expect(headers.map(({ name }) => name)).toContain('webhook-signature');
  expect(headers.map(({ name }) => name)).not.toContain('User-Agent');
});
