import { beforeAll, expect, test } from '@jest/globals';
import { cliFor } from '../harness/cli.js';
import {
  eventually,
  expectProblem,
  expectSigned,
  type Hookline,
  issuePortalToken,
  type Receiver,
  startHookline,
  startReceiver,
  type Tenant,
} from '../harness/index.js';
import { changing, CURRENT, PAYMENT_TYPE } from './payment-versions.js';

interface Body {
  id: string;
  api_version?: string;
  data: unknown;
}

const TYPE = 'payment.paid';
const PAID = { id: 7, amount: 500, currency: 'EUR', status: 'paid' };
const IN_2026 = { id: 7, amount: { value: 500, currency: 'EUR' }, status: 'paid' };
const IN_2025 = { payment_id: 7, total: 500, status: 'paid' };

let hookline: Hookline;

const put = (name: string, fields: unknown) =>
  hookline.api.request<{ data: Record<string, unknown> }>('PUT', `/api/event-types/${name}`, fields);
const bodiesAt = async (receiver: Receiver, count: number) =>
  (await receiver.received(count))
    .map(({ body }) => JSON.parse(String(body)) as Body)
    .sort((a, b) => a.id.localeCompare(b.id));

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_API_VERSION: CURRENT });
  expect(await put(TYPE, PAYMENT_TYPE)).toMatchObject({ status: 200 });
});

async function customerOn(api_version: string): Promise<Tenant> {
  const tenant = hookline.tenant();
  await hookline.api.call(201, 'POST', '/api/tenants', { id: tenant.name, api_version });
  return tenant;
}

async function subscribe(tenant: Tenant, fields = {}) {
  const receiver = await startReceiver();
  return { receiver, endpoint: await tenant.subscribe(receiver.url, fields) };
}

test("a webhook takes its tenant's version, keeps it, and can be moved", async () => {
  const tenant = await customerOn('2025-01-01');
  const { receiver, endpoint } = await subscribe(tenant);
  const unpinned = await subscribe(tenant, { api_version: null });
  await hookline.api.call(200, 'PATCH', `/api/tenants/${tenant.name}`, { api_version: CURRENT });

  await tenant.post({ type: TYPE, data: PAID });
  await endpoint.update({ api_version: '2025-06-01' });
  await tenant.post({ type: TYPE, data: PAID });

  expect(await bodiesAt(receiver, 2)).toMatchObject([
    { api_version: '2025-01-01', data: IN_2025 },
    { api_version: '2025-06-01', data: IN_2026 },
  ]);
  expectSigned(receiver.requests[0]!, endpoint.secret);
  expect((await bodiesAt(unpinned.receiver, 2))[0]).toMatchObject({ api_version: CURRENT, data: PAID });
  for (const api_version of ['v1', '2026-02-30', '2027-01-02']) {
    expectProblem(await hookline.api.request('PATCH', endpoint.path, { api_version }), 400, 'api_version');
    expectProblem(
      await hookline.api.request('PATCH', `/api/tenants/${tenant.name}`, { api_version }),
      400,
      'api_version',
    );
  }
});

test("an event is checked against its own version's schema, and converted only if it is newer than the pin", async () => {
  const tenant = await customerOn('2025-01-01');
  const [oldest, newer] = [await subscribe(tenant), await subscribe(tenant, { api_version: '2026-06-01' })];
  const post = (api_version: string, data: object) =>
    hookline.api.request('POST', '/api/events', tenant.event({ type: TYPE, api_version, data }));

  expect((await post('2026-01-01', IN_2026)).status).toBe(202);
  expect((await post('v1', PAID)).status).toBe(202);
  expectProblem(await post('2026-01-01', PAID), 400, 'data');
  expectProblem(await post(CURRENT, IN_2026), 400, 'data');
  expectProblem(await post('v1', IN_2026), 400, 'data');

  const undated = { api_version: 'v1', data: PAID };
  expect(await bodiesAt(oldest.receiver, 2)).toMatchObject([
    { api_version: '2025-01-01', data: IN_2025 },
    undated,
  ]);
  expect(await bodiesAt(newer.receiver, 2)).toMatchObject([
    { api_version: '2026-01-01', data: IN_2026 },
    undated,
  ]);
});

test.each([
  ['a syntax error', { transform: 'function handler(' }, 'transform cannot be used'],
  ['an error on the newer result', { transform: changing('data.currency.trim();') }, 'line 3'],
  ['a result that does not fit', { transform: changing('') }, "does not fit its version's schema"],
  ['a changed id', { transform: changing("webhook.payload.id = 'x';") }, 'more of the payload than its data'],
  ['an example that does not fit', { example: PAID }, 'versions.2025-01-01.example'],
  ['a schema that cannot be used', { schema: { type: 'nothing' } }, 'versions.2025-01-01.schema'],
])('a version with %s is refused', async (_, change, reason) => {
  const { versions } = PAYMENT_TYPE;
  const answer = await put('refused', {
    ...PAYMENT_TYPE,
    versions: { ...versions, '2025-01-01': { ...versions['2025-01-01'], ...change } },
  });

  expectProblem(answer, 400, 'versions');
  expect(answer.text).toContain(reason);
  await hookline.api.call(404, 'GET', '/api/event-types/refused');
});

test('versions are dates that exist, are taken back as given, keep their digits, and stay unless they are named', async () => {
  const transform = changing('');
  for (const [date, reason] of [
    ['v1', 'must be a date'],
    ['2027-01-02', 'later than the current version'],
  ] as const) {
    expect((await put('kept', { versions: { [date]: { transform } } })).text).toContain(reason);
  }
  const written = `{"example": 9007199254740993, "versions": {"2026-01-01": {"transform": ${JSON.stringify(transform)}, "schema": {"type": "integer"}, "example": 9007199254740995}}}`;
  const saved = await put('kept', written);
  expect(saved.body.data.versions).toMatchObject({
    '2026-01-01': { example_json: '9007199254740995', made_example_json: '9007199254740993' },
  });

  expect((await put('kept', saved.text)).body).toEqual(saved.body);
  expectProblem(
    await put('kept', await hookline.api.call(200, 'GET', '/api/event-types/kept?api_version=2026-01-01')),
    400,
    'api_version',
  );
  expectProblem(await put('kept', { example: 'no integer' }), 400, 'versions');
  expect((await put('kept', { example: 1 })).body.data.versions).toMatchObject({
    '2026-01-01': { made_example_json: '1' },
  });
  expect((await put('kept', { versions: {} })).body.data.versions).toEqual({});
});

test('a filter reads the pinned shape when an event is accepted, previewed, explained or recovered', async () => {
  const tenant = await customerOn('2025-01-01');
  const filter = { 'data.total': { $gte: 1000 }, api_version: '2025-01-01' };
  const { receiver, endpoint } = await subscribe(tenant, { filter });
  const large = await tenant.post({ type: TYPE, data: { ...PAID, amount: 1000 } });
  const small = await tenant.post({ type: TYPE, data: PAID });
  const unversioned = await tenant.post({ type: 'other', data: { total: 1000 } });
  await receiver.received(2);

  const story = await eventually(async () => {
    const { data } = await hookline.api.call<{ data: { matching: boolean } }>(
      200,
      'GET',
      `/api/events/${small}?tenant=${tenant.name}`,
    );
    expect(data.matching).toBe(false);
    return data;
  });
  expect(story).toMatchObject({ not_sent: [{ reason: 'filter' }] });
  expect(await endpoint.eventIds()).toEqual([large, unversioned]);

  const preview = (fields: object) =>
    hookline.api.call(200, 'POST', '/api/webhook-preview', {
      tenant: tenant.name,
      events: [TYPE],
      filter,
      ...fields,
    });
  expect(await preview({})).toMatchObject({
    data: [
      { reason: 'type' },
      { reason: 'filter', payload: expect.stringContaining('"total":500') },
      { matches: true },
    ],
  });
  expect(await preview({ api_version: null })).toMatchObject({
    data: [{}, { reason: 'filter' }, { reason: 'filter' }],
  });

  const late = await subscribe(tenant, { filter });
  await hookline.api.call(202, 'POST', `${late.endpoint.path}/recover`, { since: '2020-01-01' });
  await late.receiver.received(2);
  expect(await late.endpoint.eventIds()).toEqual([large, unversioned]);
});

test('filters on more versions than one step converts each read their own, and only their channels', async () => {
  const tenant = await customerOn(CURRENT);
  const receiver = await startReceiver();
  const pins = ['2024-01-01', '2024-06-01', '2025-01-01', '2025-03-01', '2025-06-01', '2026-01-01', CURRENT];
  const filter = { $or: [{ 'data.total': 500 }, { 'data.amount.value': 500 }] };
  await tenant.subscribe(receiver.url, { api_version: '2023-01-01', filter, channels: ['us'] });
  for (const api_version of pins) {
    await tenant.subscribe(receiver.url, { api_version, filter, channels: ['eu'] });
  }

  const id = await tenant.post({ type: TYPE, data: PAID, channels: ['eu'] });

  expect((await bodiesAt(receiver, 6)).map(({ api_version }) => api_version).sort()).toEqual(
    pins.slice(0, -1),
  );
  await eventually(async () =>
    expect(await hookline.api.call(200, 'GET', `/api/events/${id}?tenant=${tenant.name}`)).toMatchObject({
      data: { matching: false, not_sent: [{ reason: 'channel' }, { reason: 'filter' }] },
    }),
  );
});

test('a failing transform makes a dead letter even behind a filter, and only the operator is told why', async () => {
  await put('payment.odd', PAYMENT_TYPE);
  const tenant = await customerOn('2026-01-01');
  const { receiver, endpoint } = await subscribe(tenant, { filter: { 'data.amount.value': 500 } });
  const { api } = await issuePortalToken(hookline, tenant.name);
  const id = await tenant.post({ type: 'payment.odd', data: { ...PAID, status: 'odd' } });

  expect(await endpoint.reaches(id, 'dead')).toMatchObject({ dead_reason: 'transform' });
  const compare = `/api/events/${id}/compare?tenant=${tenant.name}`;
  expect((await hookline.api.request('GET', compare)).text).toContain('no such status');
  for (const { text } of [
    await api.request('GET', compare),
    await api.request('POST', '/api/webhook-preview', { events: ['*'] }),
  ]) {
    expect(text).toContain('could not be converted to version 2026-01-01');
    expect(text).not.toContain('no such status');
  }

  await put('payment.odd', { versions: { '2026-01-01': { transform: changing('data.mended = true;') } } });
  await endpoint.retry(id);
  expect(await bodiesAt(receiver, 1)).toMatchObject([{ data: { mended: true } }]);
});

test('a customer sees the catalogue, and gets test sends, in their version and without the transforms', async () => {
  await put('ledger.posted', {
    visibility: 'internal',
    versions: { '2024-01-01': { transform: changing('') } },
  });
  const tenant = await customerOn('2025-01-01');
  const { api } = await issuePortalToken(hookline, tenant.name);
  const { receiver, endpoint } = await subscribe(tenant);
  const example = { payment_id: 1, total: 42, status: 'paid' };

  expect(await api.call(200, 'GET', `/api/event-types/${TYPE}`)).toMatchObject({
    data: {
      api_version: '2025-01-01',
      example_json: JSON.stringify(example),
      schema: PAYMENT_TYPE.versions['2025-01-01'].schema,
    },
  });
  expect(await api.call(200, 'GET', `/api/event-types/${TYPE}?api_version=${CURRENT}`)).toMatchObject({
    data: { schema: PAYMENT_TYPE.schema },
  });
  const unpinned = await issuePortalToken(hookline, hookline.tenant().name);
  for (const client of [api, unpinned.api]) {
    expect((await client.request('GET', '/api/event-types')).text).not.toContain('handler');
  }
  expect(await api.call(200, 'GET', '/api/versions')).toMatchObject({
    data: {
      current: CURRENT,
      pinned: '2025-01-01',
      versions: [{ version: CURRENT }, { version: '2026-01-01' }, { version: '2025-01-01' }],
    },
  });

  await api.call(200, 'POST', `${endpoint.path}/test`, { type: TYPE });
  expect(await bodiesAt(receiver, 1)).toMatchObject([
    { api_version: '2025-01-01', test: true, data: example },
  ]);
});

test('a customer compares their version with a newer one on an event of their own', async () => {
  const tenant = await customerOn('2026-01-01');
  const { api, key } = await issuePortalToken(hookline, tenant.name);
  const id = await tenant.post({ id: 'compared', type: TYPE, data: PAID });

  expect(await api.call(200, 'GET', `/api/events/${id}/compare`)).toMatchObject({
    data: {
      from: { api_version: '2026-01-01' },
      to: { api_version: CURRENT },
      changes: [
        { path: 'data.amount', before: '{"value":500,"currency":"EUR"}', after: '500' },
        { path: 'data.currency', before: null, after: '"EUR"' },
      ],
    },
  });
  const cli = (await cliFor(hookline)).with({ HOOKLINE_API_KEY: key });
  expect(await cli.text('versions', 'compare', id, '--from', '2025-01-01')).toMatch(/^data\.total +500 +-$/m);
  await (
    await issuePortalToken(hookline, hookline.tenant().name)
  ).api.call(404, 'GET', `/api/events/${id}/compare`);
});

test('`versions set` on an unknown type says how to add the type', async () => {
  const cli = await cliFor(hookline);

  const { code, stderr } = await cli.run('versions', 'set', 'never.added', '2026-01-01');

  expect(code).toBe(3);
  expect(stderr).toContain('hookline event-types set');
});
