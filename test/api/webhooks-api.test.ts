import { beforeAll, expect, test } from '@jest/globals';
import {
  expectProblem,
  type Hookline,
  type Receiver,
  startHookline,
  startReceiver,
  type Webhook,
} from '../harness/index.js';

let hookline: Hookline;
let receiver: Receiver;

beforeAll(async () => {
  hookline = await startHookline();
  receiver = await startReceiver();
});

test('a new webhook is returned with a secret, and can be read back without it', async () => {
  const given = { tenant: hookline.tenant().name, url: receiver.url, events: ['order.*'] };

  const { data } = await hookline.api.call<{ data: Webhook & { secret: string } }>(
    201,
    'POST',
    '/api/webhooks',
    given,
  );

  const { secret, ...webhook } = data;
  expect(secret).toMatch(/^whsec_[A-Za-z0-9+/]{43}=$/);
  expect(webhook).toEqual({
    ...given,
    id: expect.any(String),
    etag: expect.any(String),
    deleted_at: null,
    active: true,
    retry_client_errors: false,
    max_concurrency: 32,
    rate_limit: null,
    timeout: null,
    ordered: false,
    paused: false,
    dedicated_topic: true,
    topic: expect.stringContaining(hookline.prefix),
    description: '',
    metadata: {},
    external_id: null,
    svix_id: null,
    managed_by: null,
    contact_email: null,
    channels: null,
    filter: null,
    deliver_from: null,
    api_version: null,
    transform: null,
    batch: null,
    destination: null,
    retry_schedule: null,
    format: null,
    headers: {},
    tls: { has_ca: false, has_client_certificate: false },
    auth: null,
    signature: 'hmac',
    public_key: null,
    staged_secret: null,
    verified: true,
    condition: 'healthy',
    breaker: 'closed',
    failing_since: null,
    disabled_reason: null,
    created_at: expect.any(String),
    updated_at: expect.any(String),
  });
  expect(await hookline.api.call(200, 'GET', `/api/webhooks/${webhook.id}`)).toEqual({ data: webhook });
});

test('a description and metadata are kept until they are replaced, and are never sent', async () => {
  const notes = { description: 'Billing in Zürich', metadata: { plan: 'enterprise' } };
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, notes);

  await endpoint.reaches(await tenant.post(), 'delivered');

  const { headers, body } = receiver.requests[0]!;
  expect(JSON.stringify(headers) + String(body)).not.toMatch(/Billing|enterprise/);
  expect(await endpoint.update({ paused: true })).toMatchObject(notes);
  expect((await endpoint.update({ metadata: { region: 'eu' } })).metadata).toEqual({ region: 'eu' });
  expect(await endpoint.update({ description: '' })).toMatchObject({ description: '' });
});

test('a secret is never shown again, logged or stored in clear', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const encodedKey = endpoint.secret.slice('whsec_'.length);

  const everything = JSON.stringify([
    await endpoint.reaches(await tenant.post(), 'delivered'),
    await endpoint.read(),
    await endpoint.update({ events: ['order.*'] }),
    await endpoint.ping(),
    await hookline.api.pages('/api/webhooks'),
    await hookline.sql('SELECT endpoints::text FROM endpoints'),
    hookline.processes.map((process) => process.log),
  ]);

  expect(everything).toContain(endpoint.id);
  // Postgres prints bytes in hex.
  const inHex = [Buffer.from(encodedKey), Buffer.from(encodedKey, 'base64')].map((bytes) =>
    bytes.toString('hex'),
  );
  for (const form of [encodedKey, ...inHex]) expect(everything).not.toContain(form);
});

test.each<[string, unknown]>([
  ['url', undefined],
  ['url', 'not a url'],
  ['url', 'ftp://hooks.acme.test/'],
  ['events', undefined],
  ['events', []],
  ['events', 'order.*'],
  ['events', ['']],
  ['tenant', undefined],
  ['tenant', 'ac\0me'],
  ['retry_client_errors', 'yes'],
  ['max_concurrency', 0],
  ['max_concurrency', 1001],
  ['max_concurrency', 1.5],
  ['rate_limit', 0],
  ['rate_limit', 2.5],
  ['timeout', 0.05],
  ['timeout', 301],
  ['ordered', 'yes'],
  ['paused', 1],
  ['dedicated_topic', 'yes'],
  ['secret', ''],
  ['secret', 'whsec_this is not base64'],
  ['description', 5],
  ['metadata', { plan: 1 }],
  ['contact_email', 'ops@acme.test, sales@acme.test'],
  ['deliver_from', 'tomorrow'],
  ['format', 'stripe'],
  ['format', { id_field: 'data' }],
  ['format', { signature_header: 'Host' }],
  ['format', { id_header: 'X-Hook', timestamp_header: 'x-hook' }],
  ['headers', { 'Not a name': 'x' }],
  ['headers', { 'X-Token': 'one\r\nX-Other: two' }],
  ['headers', { 'X-Token': '********' }],
  ['tls', { ca: 'not a certificate' }],
  ['colour', 'blue'],
])('creating a webhook with %s = %j is refused, and the field is named', async (field, value) => {
  const webhook = { tenant: 'acme', url: receiver.url, events: ['*'], [field]: value };

  expectProblem(await hookline.api.request('POST', '/api/webhooks', webhook), 400, field);
});

test.each<[string, unknown]>([
  ['url', ''],
  ['events', []],
  ['active', 'no'],
  ['max_concurrency', 0],
  ['rate_limit', -1],
  ['timeout', '5s'],
  ['id', 'wh_another'],
  ['secret', 'not the secret that it has'],
  ['secret', 5],
  ['tenant', 'another'],
])('changing %s to %j is refused, and changes nothing', async (field, value) => {
  const endpoint = await hookline.tenant().subscribe(receiver.url);
  const before = await endpoint.read();

  const response = await hookline.api.request('PATCH', endpoint.path, {
    retry_client_errors: true,
    [field]: value,
  });

  expectProblem(response, 400, field);
  expect(await endpoint.read()).toEqual(before);
});

test("a tenant's webhooks come in pages, each once", async () => {
  const tenant = hookline.tenant();
  await hookline.tenant().subscribe(receiver.url);
  const endpoints = await Promise.all(Array.from({ length: 5 }, () => tenant.subscribe(receiver.url)));

  const pages = await hookline.api.pages<Webhook>('/api/webhooks', { tenant: tenant.name, limit: '2' });

  expect(pages.map((page) => page.length)).toEqual([2, 2, 1]);
  expect(
    pages
      .flat()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(endpoints.map(({ id }) => id).sort());
});

test.each([
  ['limit', '0'],
  ['limit', '251'],
  ['limit', 'ten'],
  ['cursor', 'no such cursor!'],
])('listing with %s=%s is refused', async (field, value) => {
  expectProblem(
    await hookline.api.request('GET', `/api/webhooks?${field}=${encodeURIComponent(value)}`),
    400,
    field,
  );
});

test('events match exact types, prefixes and *, once each, and only within their tenant', async () => {
  const tenant = hookline.tenant();
  const subscribe = (...events: string[]) => tenant.subscribe(receiver.url, { events });
  const exact = await subscribe('order.paid');
  const prefix = await subscribe('order.*');
  const overlapping = await subscribe('*', 'order.*', 'order.paid');
  const stranger = await hookline.tenant().subscribe(receiver.url);

  const types = ['order.paid', 'order.paid.late', 'order', 'orders.paid', 'user.order.paid'];
  for (const type of types) await tenant.post({ id: type, type });

  expect(await exact.eventIds()).toEqual(['order.paid']);
  expect(await prefix.eventIds()).toEqual(['order.paid', 'order.paid.late']);
  expect(await overlapping.eventIds()).toEqual(types);
  expect(await stranger.eventIds()).toEqual([]);
  expectProblem(await hookline.api.request('GET', `${stranger.path}/deliveries/order.paid`), 404);
  expectProblem(await hookline.api.request('POST', `${stranger.path}/deliveries/order.paid/retry`), 404);
});

test('a webhook gets every event published after it was made, and none from before', async () => {
  const tenant = hookline.tenant();
  await tenant.post({ id: 'before' });

  const endpoint = await tenant.subscribe(receiver.url);
  await endpoint.reaches(await tenant.publish({ id: 'after' }), 'delivered');

  expect(await endpoint.eventIds()).toEqual(['after']);
});

test('a change of types or of active applies to the next event', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  await tenant.post({ id: 'first' });

  expect(await endpoint.update({ active: false })).toMatchObject({ active: false });
  await tenant.post({ id: 'while_disabled' });
  await endpoint.update({ active: true, events: ['user.*'] });
  await tenant.post({ id: 'no_longer_wanted' });
  await tenant.post({ id: 'wanted', type: 'user.created' });

  await endpoint.reaches('wanted', 'delivered');
  expect(await endpoint.eventIds()).toEqual(['first', 'wanted']);
});
