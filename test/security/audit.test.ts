import { beforeAll, expect, test } from '@jest/globals';
import { selfSignedCertificate } from '../../libs/sender/test/certificate.js';
import {
  eventually,
  holds,
  type Hookline,
  idsOf,
  issueKey,
  issuePortalToken,
  pathTo,
  pathWith,
  rejectedIds,
  reply,
  routesOf,
  startHookline,
  tenantWithBelongings,
} from '../harness/index.js';

interface Entry {
  action: string;
  tenant: string | null;
  target: string | null;
  status: number | null;
}

/** A second apply of the same file must add nothing to the log. */
const SAVES_NOTHING = 'POST /api/configuration/check';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ LOG_LEVEL: 'debug' });
});

/** Newest first. */
async function entries(query: Record<string, string> = {}): Promise<Entry[]> {
  return (await hookline.api.pages<Entry>('/api/audit', query)).flat();
}

test('every call that changes something or shows a payload writes one audit entry', async () => {
  const things = await tenantWithBelongings(hookline);
  const tenant = things.tenant.name;
  const { id: keyId, api } = await issueKey(hookline, 'admin');
  await hookline.api.call(200, 'PUT', '/api/event-types/strict', { schema: { type: 'string' } });
  for (const key of ['ord_1', 'ord_2']) await things.tenant.publish({ type: 'strict', key });
  const [reprocessed, erased] = await rejectedIds(hookline, tenant, 2);
  const webhook = { tenant, url: `${things.receiver.url}/more`, events: ['never.sent'] };
  await hookline.sql(
    `INSERT INTO source_gaps (topic, partition, cause, first_offset) VALUES ('a', 0, 'recreated', 0)`,
  );
  const scheduled = await things.tenant.post({ deliver_at: new Date(Date.now() + 3_600_000).toISOString() });
  const bulk = { tenant, dry_run: true };

  const calls: [route: string, action: string, tenant: string | null, body?: object, id?: string][] = [
    ['POST /api/events', 'event.publish', null, things.tenant.event({ type: 'other' })],
    ['GET /api/event-feed', 'event.follow', null],
    ['GET /api/events/{id}', 'event.read', tenant],
    ['GET /api/webhooks/{id}/deliveries/{eventId}', 'delivery.read', tenant],
    ['GET /api/webhooks/{id}/deliveries/{eventId}/request', 'delivery.read_request', tenant],
    ['POST /api/webhooks/{id}/deliveries/{eventId}/sign', 'delivery.sign', tenant],
    ['POST /api/webhook-preview', 'webhook.preview', tenant, { tenant, events: ['*'] }],
    ['POST /api/transform-preview', 'webhook.preview_transform', tenant, { tenant }],
    ['POST /api/webhooks/{id}/deliveries/{eventId}/discard', 'delivery.discard', tenant],
    ['POST /api/webhooks/{id}/deliveries/{eventId}/restore', 'delivery.restore', tenant],
    ['POST /api/webhooks/{id}/deliveries/{eventId}/retry', 'delivery.retry', tenant],
    ['POST /api/webhooks/{id}/test', 'webhook.test', tenant],
    ['POST /api/webhooks/{id}/verify', 'webhook.verify', tenant],
    ['POST /api/webhooks/{id}/recover', 'webhook.recover', tenant, { since: '2020-01-01', dry_run: true }],
    ['POST /api/dead-letters/replay', 'dead_letter.replay', tenant, bulk],
    ['POST /api/dead-letters/discard', 'dead_letter.discard', tenant, bulk],
    ['POST /api/jobs/{id}/cancel', 'job.cancel', tenant],
    ['POST /api/jobs/{id}/undo', 'job.undo', tenant],
    ['POST /api/webhooks', 'webhook.create', tenant, webhook],
    ['POST /api/webhooks/import', 'webhook.import', null, { webhooks: [{ ...webhook, secret: 'existing' }] }],
    ['PATCH /api/webhooks/{id}', 'webhook.update', tenant, { description: 'Billing' }],
    ['POST /api/webhooks/{id}/secret/stage', 'secret.stage', tenant],
    ['POST /api/webhooks/{id}/secret/cancel', 'secret.cancel', tenant],
    ['POST /api/webhooks/{id}/secret/stage', 'secret.stage', tenant],
    ['POST /api/webhooks/{id}/secret/activate', 'secret.activate', tenant],
    ['PATCH /api/webhooks/{id}', 'webhook.update', tenant, { destination: { type: 'pull' } }],
    ['POST /api/webhooks/{id}/pull', 'webhook.pull', tenant],
    ['POST /api/webhooks/{id}/ack', 'webhook.ack', tenant, { receipts: [] }],
    ['POST /api/webhooks/{id}/pull-keys', 'pull_key.create', tenant],
    ['DELETE /api/webhooks/{id}/pull-keys/{keyId}', 'pull_key.revoke', tenant],
    ['POST /api/catalogue/import', 'event_type.import', null, { webhooks: {} }],
    ['PUT /api/event-types/{name}', 'event_type.put', null, {}, 'strict'],
    ['DELETE /api/event-types/{name}', 'event_type.delete', null, undefined, 'strict'],
    ['GET /api/rejected-records/{id}', 'rejected_record.read', tenant, undefined, erased],
    ['DELETE /api/rejected-records/{id}', 'rejected_record.erase', tenant, undefined, erased],
    [
      'POST /api/rejected-records/{id}/reprocess',
      'rejected_record.reprocess',
      tenant,
      undefined,
      reprocessed,
    ],
    ['POST /api/source-gaps/{id}/acknowledge', 'source_gap.acknowledge', null, undefined, 'gap_1'],
    ['POST /api/keys', 'key.create', tenant, { name: 'Billing', role: 'read', tenant }],
    ['DELETE /api/keys/{id}', 'key.revoke', tenant],
    ['POST /api/encryption/rotate', 'encryption.rotate', null],
    ['POST /api/tenants', 'tenant.create', 'newcomer', { id: 'newcomer' }],
    ['PATCH /api/tenants/{tenant}', 'tenant.update', tenant, { name: 'Acme' }],
    ['POST /api/tenants/{tenant}/portal-tokens', 'portal_token.create', tenant],
    ['POST /api/events/{id}/cancel', 'event.cancel', tenant, undefined, scheduled],
    ['DELETE /api/events/{id}', 'event.erase', tenant],
    ['POST /api/tenants/{tenant}/erase-key', 'event.erase_by_key', tenant, { key: 'ord_1' }],
    ['POST /api/tenants/{tenant}/erase-tag', 'event.erase_by_tag', tenant, { tag: 'customer:1' }],
    ['DELETE /api/webhooks/{id}', 'webhook.delete', tenant],
    ['DELETE /api/tenants/{tenant}', 'tenant.erase', tenant],
  ];
  const routes = await routesOf(hookline);
  const forgotten = routes.filter(
    ({ name, method, isSvix }) =>
      !isSvix && method !== 'GET' && name !== SAVES_NOTHING && !calls.some(([called]) => called === name),
  );
  expect(forgotten).toEqual([]);

  const { attempts } = await things.endpoint.delivery(things.eventId);

  const expected = [];
  let lastMade: string | undefined;
  for (const [name, action, tenant, body, id] of calls) {
    const route = routes.find((route) => route.name === name)!;
    const query = route.queryFields.includes('attempted_at')
      ? `?attempted_at=${attempts[0]!.attempted_at}`
      : '';
    const path = pathTo(route, { ...things, eventId: id ?? things.eventId }, id ?? lastMade);
    const { status, text } = await api.request(route.method, path + query, body);
    if (status === 201) lastMade = (JSON.parse(text) as { data: { id: string } }).data.id;
    expect({ name, refusal: status < 300 ? undefined : text }).toEqual({ name });
    expected.unshift({ action, tenant, status, fields: Object.keys(body ?? {}), key_name: 'admin key' });
  }

  expect(await entries({ key_id: keyId })).toMatchObject(expected);
});

test("every call of Svix's API that changes something, or shows a payload or a secret, writes one audit entry", async () => {
  const things = await tenantWithBelongings(hookline);
  const tenant = things.tenant.name;
  const app = '/api/v1/app/{tenant}';
  const [endpoint, message] = [`${app}/endpoint/{id}`, `${app}/msg/{eventId}`];
  const url = `${things.receiver.url}/more`;
  const since = { since: '2020-01-01', until: '2020-01-02' };
  const showNoContent = [
    ...['app', 'event-type', 'event-type/{name}', 'background-task/{id}', 'health', 'health/ping'].map(
      (path) => `/api/v1/${path}`,
    ),
    ...[
      app,
      `${app}/endpoint`,
      endpoint,
      `${endpoint}/stats`,
      `${endpoint}/transformation`,
      `${message}/endpoint`,
    ],
  ].map((path) => `GET ${path}`);

  const calls: [route: string, action: string, tenant: string | null, body?: object][] = [
    [`POST ${app}/msg`, 'event.publish', null, { eventType: 'other', payload: {} }],
    [`GET ${app}/msg`, 'event.list', tenant],
    [`GET ${message}`, 'event.read', tenant],
    [`GET ${message}/attempt/{attemptId}`, 'delivery.read', tenant],
    [`GET ${app}/attempt/msg/{eventId}`, 'delivery.list', tenant],
    [`GET ${app}/attempt/endpoint/{id}`, 'delivery.list', tenant],
    [`GET ${endpoint}/msg`, 'delivery.list', tenant],
    [`POST ${message}/endpoint/{id}/resend`, 'delivery.retry', tenant],
    [`POST ${endpoint}/send-example`, 'webhook.test', tenant, { eventType: 'svix.ping' }],
    [`POST ${endpoint}/recover`, 'webhook.recover', tenant, since],
    [`POST ${endpoint}/replay-missing`, 'webhook.recover', tenant, since],
    [`POST ${app}/endpoint`, 'webhook.create', tenant, { url, filterTypes: ['never.sent'] }],
    [`PUT ${endpoint}`, 'webhook.update', tenant, { url, uid: things.uids.endpoint }],
    [`PATCH ${endpoint}`, 'webhook.update', tenant, { description: 'Billing' }],
    [`GET ${endpoint}/secret`, 'secret.read', tenant],
    [`POST ${endpoint}/secret/rotate`, 'secret.stage', tenant],
    [`PUT ${endpoint}/headers`, 'webhook.update', tenant, { headers: { 'X-Team': 'a' } }],
    [`PATCH ${endpoint}/headers`, 'webhook.update', tenant, { deleteHeaders: ['X-Team'] }],
    [`GET ${endpoint}/headers`, 'headers.read', tenant],
    [`PATCH ${endpoint}/transformation`, 'webhook.update', tenant, { code: null }],
    ['POST /api/v1/event-type', 'event_type.put', null, { name: 'audited', description: '' }],
    ['PUT /api/v1/event-type/{name}', 'event_type.put', null, { description: '' }],
    ['PATCH /api/v1/event-type/{name}', 'event_type.put', null, { deprecated: true }],
    ['DELETE /api/v1/event-type/{name}', 'event_type.delete', null],
    ['POST /api/v1/auth/logout', 'key.revoke', tenant],
    ['POST /api/v1/auth/app-portal-access/{tenant}', 'portal_token.create', tenant, { readOnly: true }],
    ['POST /api/v1/auth/dashboard-access/{tenant}', 'portal_token.create', tenant],
    ['POST /api/v1/auth/app/{tenant}/expire-all', 'portal_token.expire', tenant],
    ['POST /api/v1/app', 'tenant.create', 'arrival', { name: 'Arrival', uid: 'arrival' }],
    [`PUT ${app}`, 'tenant.update', tenant, { name: 'Acme', uid: things.uids.app }],
    [`PATCH ${app}`, 'tenant.update', tenant, { name: 'Acme' }],
    [`DELETE ${message}/attempt/{attemptId}/content`, 'delivery.erase_response', tenant],
    [`DELETE ${message}/content`, 'event.erase', tenant],
    [`DELETE ${endpoint}`, 'webhook.delete', tenant],
    [`DELETE ${app}`, 'tenant.erase', tenant],
  ];
  const routes = (await routesOf(hookline)).filter(({ isSvix }) => isSvix);
  expect([...calls.map(([name]) => name), ...showNoContent].sort()).toEqual(
    routes.map(({ name }) => name).sort(),
  );

  for (const [name, action, subject, body] of calls) {
    const route = routes.find((route) => route.name === name)!;
    // Each call has a key of its own, since frequent calls of one key share an entry.
    const { id, api } = await (name.endsWith('logout')
      ? issuePortalToken(hookline, tenant)
      : issueKey(hookline, 'admin'));
    const { status, text } = await api.request(
      route.method,
      pathWith(route, idsOf(things, 'uid'), 'audited'),
      body,
    );

    expect({ name, refusal: status < 300 ? undefined : text }).toEqual({ name });
    expect([name, await entries({ key_id: id })]).toMatchObject([
      name,
      [{ action, tenant: subject, status, fields: Object.keys(body ?? {}) }],
    ]);
  }
});

test('an entry names what was made, and the status of a call that failed', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const token = await issuePortalToken(hookline, tenant.name);

  await token.api.call(400, 'PATCH', endpoint.path, { events: [] });

  expect(await entries({ tenant: tenant.name })).toMatchObject([
    { action: 'webhook.update', key_id: token.id, target: endpoint.id, status: 400, address: '127.0.0.1' },
    { action: 'portal_token.create', key_id: 'admin', target: token.id, status: 201 },
    { action: 'webhook.create', key_id: 'admin', target: endpoint.id, status: 201 },
  ]);
});

test('nothing is done while its entry cannot be written', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const { id, api } = await issueKey(hookline, 'admin');
  await hookline.sql(`ALTER TABLE audit_log ADD CONSTRAINT unwritable CHECK (key_id <> '${id}')`);

  await api.call(500, 'DELETE', endpoint.path);
  for (const event of [tenant.event(), tenant.event()]) await api.call(500, 'POST', '/api/events', event);
  await hookline.sql(`ALTER TABLE audit_log DROP CONSTRAINT unwritable`);
  await api.call(202, 'POST', '/api/events', tenant.event({ id: 'audited' }));

  expect(await endpoint.eventIds()).toEqual(['audited']);
  expect(await entries({ key_id: id })).toMatchObject([{ action: 'event.publish', status: 202 }]);
});

test("one entry stands for a key's publishing, and a refusal does not hide what was accepted", async () => {
  const tenant = hookline.tenant();
  const { id, api } = await issueKey(hookline, 'publish', { tenant: tenant.name });

  await api.call(400, 'POST', '/api/events', {});
  await Promise.all(Array.from({ length: 10 }, () => api.call(202, 'POST', '/api/events', tenant.event())));
  await api.call(400, 'POST', '/api/events', {});

  expect(await entries({ key_id: id })).toMatchObject([{ tenant: tenant.name, status: 202 }]);
});

test('a replay through the replay topic writes an entry that says where its line is', async () => {
  const { tenant, endpoint, eventId } = await tenantWithBelongings(hookline);
  const [letter] = await tenant.deadLetters(1);

  await hookline.kafka.publish(hookline.topic('replay'), [letter!.line]);

  await endpoint.reaches(eventId, 'dead', 2);
  expect(await entries({ key_id: 'kafka' })).toMatchObject([
    { action: 'dead_letter.replay', target: expect.stringContaining(hookline.topic('replay')) },
  ]);
});

test('no secret, key or payload reaches a log, an error, the audit log or a metric', async () => {
  const { api, adminKey, settings } = hookline;
  const [payload, response, header] = ['payload-7f3a9c41d2', 'response-b81e05c6aa', 'header-4d9920e7fb'];
  const tls = await selfSignedCertificate('client');
  const { tenant, endpoint, receiver, eventId } = await tenantWithBelongings(hookline, {
    answer: reply(500, {}, response),
    fields: { headers: { Authorization: header }, tls },
    data: { payload },
  });
  const staged = await api.call<{ data: { secret: string } }>(200, 'POST', `${endpoint.path}/secret/stage`);
  const key = await issueKey(hookline, 'read');
  const token = await issuePortalToken(hookline, tenant.name);
  await api.call(200, 'PUT', '/api/event-types/counted', { schema: { type: 'integer' } });
  const invalid = [
    `{"data": ${payload}}`,
    JSON.stringify(tenant.event({ type: '', data: payload })),
    JSON.stringify(tenant.event({ type: 'counted', data: payload })),
    JSON.stringify(tenant.event({ id: eventId, data: payload })),
  ];
  await hookline.kafka.publish(hookline.source, invalid);
  receiver.answer = reply(200, {}, response);
  const delivered = await tenant.publish({ data: payload });
  await endpoint.reaches(delivered, 'delivered');

  const webhook = { tenant: tenant.name, url: receiver.url, events: ['*'] };
  const app = `/api/v1/app/${tenant.name}`;
  for (const part of ['secret', 'headers']) {
    await api.call(200, 'GET', `${app}/endpoint/${endpoint.id}/${part}`);
  }
  const errors = await Promise.all([
    ...invalid.map((event) => api.request('POST', '/api/events', event)),
    ...[
      { secret: `${endpoint.secret}!` },
      { headers: { Authorization: `${header}é` } },
      { headers: { Host: header } },
      { tls: { ca: tls.key } },
      { tls: { cert: tls.key, key: tls.key } },
      { url: `http://user:${header}@127.0.0.1/` },
    ].map((fields) => api.request('POST', '/api/webhooks', { ...webhook, ...fields })),
    ...[
      { secret: `${endpoint.secret}!` },
      { headers: { Host: header } },
      { url: `http://user:${header}@127.0.0.1/` },
    ].map((fields) => api.request('POST', `${app}/endpoint`, { url: receiver.url, ...fields })),
    ...[
      `{"payload": ${payload}}`,
      { eventType: 'counted', payload: { payload } },
      { eventType: 'a', payload: {}, transformationsParams: { rawPayload: payload } },
    ].map((message) => api.request('POST', `${app}/msg`, message)),
    api.request('POST', `${app}/endpoint/${endpoint.id}/secret/rotate`, { key: `${endpoint.secret}!` }),
    api.request('DELETE', `${app}/endpoint/${token.key}`),
    api.request('POST', '/api/webhooks', `{"secret": ${endpoint.secret}}`),
    api.request('POST', `${endpoint.path}/secret/stage`, { secret: staged.data.secret }),
    ...[key.key, token.key, adminKey].map((secret) => api.request('DELETE', `/api/keys/${secret}`)),
    api.request('GET', `/api/nowhere?key=${key.key}`),
    api.request('GET', `/api/webhooks/%zz?key=${key.key}`),
    api.withKey(`${key.key}x`).request('GET', '/api/me'),
    key.api.request('DELETE', endpoint.path),
  ]);
  expect(errors.filter(({ status }) => status < 400 || status >= 500)).toEqual([]);
  await eventually(() => {
    expect(hookline.logged('attempt').filter((line) => line.includes(endpoint.id))).toHaveLength(4);
    expect(hookline.logged('rejected a record').join()).toContain('already taken');
  });

  const places = {
    logs: hookline.processes.flatMap(({ log }) => log).join('\n'),
    errors: errors.map(({ text }) => text).join('\n'),
    audit: JSON.stringify(await entries()),
    metrics: (await api.request('GET', '/metrics')).text,
  };
  const secrets = {
    payload,
    response,
    header,
    adminKey,
    encryptionKey: settings.HOOKLINE_ENCRYPTION_KEY!,
    key: key.key,
    token: token.key,
    secret: endpoint.secret.slice('whsec_'.length),
    stagedSecret: staged.data.secret.slice('whsec_'.length),
    tlsKey: tls.key.split(/\r?\n/)[2]!,
  };
  const leaks = Object.entries(places).flatMap(([place, text]) =>
    Object.entries(secrets).flatMap(([name, secret]) => (holds(text, secret) ? `${name} in ${place}` : [])),
  );
  expect(places.metrics).toContain('hookline_attempts_total');
  expect(leaks).toEqual([]);
});
