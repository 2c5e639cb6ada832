import { beforeAll, expect, test } from '@jest/globals';
import {
  expectProblem,
  type Hookline,
  installHookline,
  type Receiver,
  startReceiver,
} from '../harness/index.js';

let hookline: Hookline;
let receiver: Receiver;

beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_ENDPOINT_LIMIT: '2' });
  await hookline.start(['api']);
  receiver = await startReceiver();
});

const register = (tenant: string) =>
  hookline.api.request('POST', '/api/webhooks', { tenant, url: receiver.url, events: ['*'] });

test('a tenant keeps its name and metadata until they are replaced', async () => {
  const { api } = hookline;
  const tenant = { id: 'acme/eu', name: 'Acme', metadata: { plan: 'gold' }, endpoint_limit: 7 };
  const path = '/api/tenants/acme%2Feu';

  await api.call(201, 'POST', '/api/tenants', tenant);

  expectProblem(await api.request('POST', '/api/tenants', { id: tenant.id }), 409, 'id');
  expect(await api.call(200, 'PATCH', path, {})).toMatchObject({ data: tenant });
  await api.call(200, 'PATCH', path, { name: null, metadata: { region: 'eu' } });
  expect(await api.call(200, 'GET', path)).toEqual({
    data: {
      ...tenant,
      name: null,
      retention: null,
      publish_rate_limit: null,
      delivery_rate_limit: null,
      svix: null,
      metadata: { region: 'eu' },
      api_version: null,
      created_at: expect.any(String),
      etag: expect.any(String),
    },
  });
});

test('a tenant comes into being with its first webhook, and is found by a part of its id', async () => {
  for (const id of ['shop_1', 'shop-1']) await register(id);

  expect(await hookline.api.pages('/api/tenants', { search: 'OP_' })).toMatchObject([
    [{ id: 'shop_1', metadata: {}, endpoint_limit: null, api_version: null }],
  ]);
});

test("calls made at once cannot pass the installation's limit on webhooks", async () => {
  const responses = await Promise.all(Array.from({ length: 6 }, () => register('eager')));

  expect(responses.map(({ status }) => status).sort()).toEqual([201, 201, 409, 409, 409, 409]);
  expect(responses.find(({ status }) => status === 409)!.text).toContain('limit of 2 endpoints');
});

test("a tenant's own limit replaces the installation's, and a deleted webhook frees its place", async () => {
  const tenant = hookline.tenant();
  await hookline.api.call(201, 'POST', '/api/tenants', { id: tenant.name, endpoint_limit: 1 });
  const first = await tenant.subscribe(receiver.url);
  expectProblem(await register(tenant.name), 409);

  await first.delete();
  await tenant.subscribe(receiver.url);
  await hookline.api.call(200, 'PATCH', `/api/tenants/${tenant.name}`, { endpoint_limit: 3 });
  await tenant.subscribe(receiver.url);
  await tenant.subscribe(receiver.url);

  expectProblem(await register(tenant.name), 409);
});
