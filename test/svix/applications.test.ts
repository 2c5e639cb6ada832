import { beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'svix';
import {
  type Api,
  eventually,
  type Hookline,
  issueKey,
  startHookline,
  startReceiver,
} from '../harness/index.js';

interface Item {
  id: string;
  uid: string | null;
}

interface Page {
  data: Item[];
  iterator: string | null;
  prevIterator?: string;
  done: boolean;
}

const APPS = '/api/v1/app';
const MESSAGE = { eventType: 'invoice.paid', payload: { total: 1 } };

let hookline: Hookline;
let api: Api;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETENTION: '30d' });
  ({ api } = hookline);
});

const create = (uid?: string) => api.call<Item>(201, 'POST', APPS, { name: 'A customer', uid });

function publish(app: string, message: object | string, headers: Record<string, string> = {}) {
  const body = typeof message === 'string' ? message : { ...MESSAGE, ...message };
  return api.request<Item & { timestamp: string }>('POST', `${APPS}/${app}/msg`, body, headers);
}

const refusalOf = (...loc: string[]) => ({ status: 422, body: { detail: [{ loc }] } });

test("an application is a tenant whose id is its first uid, and Svix's id and the present uid find it", async () => {
  const { id } = await create('first');

  await api.call(200, 'PATCH', `${APPS}/first`, { uid: 'second', throttleRate: 5 });

  expect(id).toMatch(/^app_/);
  for (const name of [id, 'second']) {
    expect(await api.call(200, 'GET', `${APPS}/${name}`)).toMatchObject({ id, uid: 'second', rateLimit: 5 });
  }
  expect(await api.call(404, 'GET', `${APPS}/first`)).toEqual({
    code: 'not_found',
    detail: 'there is no such application',
  });
  expect(await api.call(200, 'GET', '/api/tenants/first')).toMatchObject({
    data: { svix: { id, uid: 'second' }, delivery_rate_limit: 5 },
  });
  for (const uid of ['first', 'second', id]) {
    expect(await api.call(409, 'POST', APPS, { name: 'Another', uid })).toMatchObject({ code: 'conflict' });
  }
  await api.call(409, 'POST', '/api/tenants', { id: 'second' });
  await api.call(409, 'POST', '/api/webhooks', { tenant: id, url: 'http://127.0.0.1:1/', events: ['*'] });
});

test("a tenant of Hookline's own API is an application too", async () => {
  await api.call(201, 'POST', '/api/tenants', { id: 'native' });

  expect(await api.call(200, 'GET', `${APPS}/native`)).toMatchObject({ id: 'native', uid: 'native' });
  expect(await api.call(200, 'PUT', `${APPS}/native`, { name: 'Named' })).toMatchObject({
    id: 'native',
    uid: null,
    name: 'Named',
  });
  await api.call(200, 'PATCH', '/api/tenants/native', { svix: null });
  expect(await api.call(200, 'GET', `${APPS}/native`)).toMatchObject({ id: 'native', uid: 'native' });
});

test("sending back a rate that is too high for Svix's clients does not lower it", async () => {
  await api.call(201, 'POST', '/api/tenants', { id: 'fast', delivery_rate_limit: 100_000 });
  const { name, uid, throttleRate } = await api.call<Record<string, unknown>>(200, 'GET', `${APPS}/fast`);

  await api.call(200, 'PUT', `${APPS}/fast`, { name, uid, throttleRate });

  expect(await api.call(200, 'GET', '/api/tenants/fast')).toMatchObject({
    data: { delivery_rate_limit: 100_000 },
  });
});

test('calls at once with get_if_exists make one application', async () => {
  const responses = await Promise.all(
    [1, 2, 3, 4].map(() =>
      api.request<Item>('POST', `${APPS}?get_if_exists=true`, { name: 'A', uid: 'once' }),
    ),
  );

  expect(responses.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201]);
  expect(new Set(responses.map(({ body }) => body.id)).size).toBe(1);
});

test('PUTs at once make one application or endpoint, and all succeed', async () => {
  for (const [path, fields] of [
    [`${APPS}/put`, { name: 'A customer', uid: 'put' }],
    [`${APPS}/put/endpoint/main`, { url: 'http://127.0.0.1:1/', uid: 'main' }],
  ] as const) {
    const responses = await Promise.all([1, 2, 3, 4].map(() => api.request('PUT', path, fields)));

    expect(responses.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201]);
  }
});

test('a uid that moves to another application takes its messages along at once', async () => {
  const [one, other] = [await create(), await create()];
  await api.call(200, 'PATCH', `${APPS}/${one.id}`, { uid: 'moving' });
  await publish('moving', {});
  // As another process would, without this one hearing of it.
  await hookline.sql(`UPDATE tenants SET svix_uid = CASE id WHEN $2 THEN 'moving' END WHERE id IN ($1, $2)`, [
    one.id,
    other.id,
  ]);

  const { body } = await publish('moving', {});

  expect(await api.call(200, 'GET', `/api/events/${body.id}`)).toMatchObject({ data: { tenant: other.id } });
});

test('iterators lead on and back, in either order', async () => {
  const [a, b, c] = [await create(), await create(), await create()];
  const list = (query: string) => api.call<Page>(200, 'GET', `${APPS}?order=descending&limit=2&${query}`);

  const first = await list('');
  const second = await list(`iterator=${first.iterator!}`);

  expect(first).toMatchObject({ data: [c, b], done: false });
  expect(second.data[0]).toEqual(a);
  expect(await list(`iterator=${second.prevIterator!}`)).toMatchObject({ data: [c, b], done: true });
  expect(await api.request('GET', `${APPS}?iterator=x`)).toMatchObject(refusalOf('query', 'iterator'));
});

test('a message reaches its receiver as it was written, with the id that its publisher was given', async () => {
  await create('sent');
  const receiver = await startReceiver();
  const { data } = await api.call<{ data: { secret: string } }>(201, 'POST', '/api/webhooks', {
    tenant: 'sent',
    url: receiver.url,
    events: ['*'],
    format: 'svix',
  });
  const payload = '{"amount": 10.00, "id":9007199254740993}';

  const { text, body } = await publish('sent', `{"eventType":"a.b","eventId":"in_1","payload":${payload}}`);

  const [request] = await receiver.received(1);
  expect(text).toContain(`"payload":${payload}`);
  expect(body).toMatchObject({ eventId: 'in_1', eventType: 'a.b' });
  expect(request!.body.toString()).toBe(payload);
  expect(request!.headers['svix-id']).toBe(body.id);
  new Webhook(data.secret).verify(payload, request!.headers);
});

test('an eventId is taken once in each application, and a retry gets the first message', async () => {
  await Promise.all([create('left'), create('right')]);
  const eventId = 'invoice_1';

  const first = await publish('left', { eventId }, { 'idempotency-key': 'auto_1' });

  expect(await publish('left', { eventId }, { 'idempotency-key': 'auto_2' })).toMatchObject({ status: 409 });
  expect(
    await publish('left', { eventId }, { 'idempotency-key': 'auto_1', 'svix-retry-count': '1' }),
  ).toMatchObject({ status: 202, body: { id: first.body.id } });
  expect(await publish('left', { eventId, payload: {} }, { 'idempotency-key': 'mine' })).toMatchObject({
    status: 409,
    body: { code: 'conflict', detail: 'eventId was used for an earlier message' },
  });
  expect((await publish('right', { eventId })).body.id).not.toBe(first.body.id);
});

test('a message with no eventId is stored once for each idempotency key', async () => {
  await create('keyed');

  for (const key of ['a', 'a', 'b']) await publish('keyed', {}, { 'idempotency-key': key });

  expect((await api.pages('/api/events', { tenant: 'keyed' })).flat()).toHaveLength(2);
});

test("a message that takes an expunged one's eventId or key is rejected, since it would not be sent", async () => {
  await create('expunged');
  const key = { 'idempotency-key': 'once' };

  for (const eventId of ['order-1', undefined]) {
    const { body } = await publish('expunged', { eventId }, key);
    await api.call(204, 'DELETE', `${APPS}/expunged/msg/${body.id}/content`);

    expect(await publish('expunged', { eventId, payload: { total: 2 } }, key)).toMatchObject({ status: 409 });
  }
});

test('what cannot be honoured is refused by name', async () => {
  await create('strict');
  const refused: [object, string[]][] = [
    [{ payloadRetentionPeriod: 29 }, ['payloadRetentionPeriod']],
    [{ payloadRetentionHours: 719 }, ['payloadRetentionHours']],
    [{ payload: [1] }, ['payload']],
    [{ priority: 1 }, ['priority']],
    [{ channels: ['a b'] }, ['channels', '[0]']],
    [{ deliverAt: 'soon' }, ['deliverAt']],
    [{ transformationsParams: { rawPayload: '<a/>' } }, ['transformationsParams', 'rawPayload']],
  ];

  for (const [message, path] of refused) {
    expect(await publish('strict', message)).toMatchObject(refusalOf('body', ...path));
  }
  expect(await publish('strict', '{')).toMatchObject(refusalOf('body'));
  for (const payloadRetentionPeriod of [30, 90, null]) {
    expect(await publish('strict', { payloadRetentionPeriod })).toMatchObject({ status: 202 });
  }
  await api.call(200, 'PATCH', '/api/tenants/strict', { retention: '5d' });
  expect(await publish('strict', { payloadRetentionPeriod: 5 })).toMatchObject({ status: 202 });
});

test.each([
  ['application/json; charset=UTF-8', 202],
  ['application/json-patch+json', 422],
  ['application/json; charset=utf-16', 422],
])('a message that asks for the content type %s gets %d', async (type, status) => {
  const message = {
    application: { name: 'A customer', uid: 'typed' },
    transformationsParams: { headers: { 'content-type': type } },
  };

  expect(await publish('typed', message)).toMatchObject({ status });
});

test("a message makes its application only with an operator's key, and that is audited", async () => {
  const message = { ...MESSAGE, application: { name: 'New', uid: 'brought' } };
  const publisher = await issueKey(hookline, 'publish');

  await publisher.api.call(403, 'POST', `${APPS}/brought/msg`, message);
  await api.call(422, 'POST', `${APPS}/other/msg`, message);
  await api.call(202, 'POST', `${APPS}/brought/msg`, message);
  await publisher.api.call(202, 'POST', `${APPS}/brought/msg`, message);

  expect((await api.pages('/api/audit', { tenant: 'brought' })).flat()).toMatchObject([
    { action: 'tenant.create', status: 201 },
  ]);
});

test('a deleted application takes no messages, and one that takes its uid starts afresh', async () => {
  await create('gone');
  await publish('gone', { eventId: 'first' });

  await api.call(204, 'DELETE', `${APPS}/gone`);

  expect(await publish('gone', {})).toMatchObject({ status: 404 });
  await create('gone');
  const { body } = await publish('gone', { eventId: 'first' });
  await eventually(async () =>
    expect(await api.call(200, 'GET', `${APPS}/gone/msg`)).toMatchObject({ data: [body] }),
  );
});
