import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { beforeAll, expect, test } from '@jest/globals';
import {
  type Belongings,
  columnsHolding,
  eventually,
  expectError,
  expectProblem,
  type Hookline,
  idsOf,
  issueKey,
  issuePortalToken,
  pathTo,
  pathWith,
  type Route,
  routesOf,
  startHookline,
  tenantWithBelongings,
} from '../harness/index.js';

const KINDS = [
  'admin',
  'read',
  'publish',
  'tenant admin',
  'tenant read',
  'tenant publish',
  'portal',
  'pull',
  'support',
  'tenant support',
  'read-only portal',
] as const;
type Kind = (typeof KINDS)[number];

const OPERATOR: Kind[] = ['admin'];
const EXPORTERS: Kind[] = ['admin', 'read'];
const INSPECTORS: Kind[] = [...EXPORTERS, 'support'];
const ADMINS: Kind[] = ['admin', 'tenant admin'];
const MANAGERS: Kind[] = [...ADMINS, 'portal'];
const SUPPORT: Kind[] = ['support', 'tenant support'];
const RETRIERS: Kind[] = [...MANAGERS, ...SUPPORT];
const PAYLOAD_READERS: Kind[] = [...MANAGERS, 'read', 'tenant read', 'read-only portal'];
const READERS: Kind[] = [...PAYLOAD_READERS, ...SUPPORT];
const CONSUMERS: Kind[] = [...MANAGERS, 'pull'];
const PUBLISHERS: Kind[] = [...ADMINS, 'publish', 'tenant publish'];

const NEED_NO_KEY = [
  'GET /health/live',
  'GET /health/ready',
  'GET /metrics',
  'GET /api/branding',
  'GET /api/branding/logo',
  'GET /api/v1/health',
  'GET /api/v1/health/ping',
];

const APP = '/api/v1/app/{tenant}';
const ENDPOINT = `${APP}/endpoint/{id}`;
const MESSAGE = `${APP}/msg/{eventId}`;
const LOGOUT = 'POST /api/v1/auth/logout';

/** Kept apart from what the routes say of themselves, so that a new one fails until it is decided here. */
const WHO_MAY_CALL: Record<string, readonly Kind[]> = {
  'GET /api/me': [...READERS, 'publish', 'tenant publish'],
  'GET /api/audit': INSPECTORS,
  'POST /api/encryption/rotate': OPERATOR,
  'GET /api/keys': INSPECTORS,
  'POST /api/keys': OPERATOR,
  'DELETE /api/keys/{id}': OPERATOR,

  'GET /api/tenants': INSPECTORS,
  'POST /api/tenants': OPERATOR,
  'GET /api/tenants/{tenant}': INSPECTORS,
  'GET /api/tenants/{tenant}/overview': INSPECTORS,
  'PATCH /api/tenants/{tenant}': OPERATOR,
  'DELETE /api/tenants/{tenant}': OPERATOR,
  'POST /api/tenants/{tenant}/erase-key': OPERATOR,
  'POST /api/tenants/{tenant}/erase-tag': OPERATOR,
  'GET /api/tenants/{tenant}/export-tag': EXPORTERS,
  'POST /api/tenants/{tenant}/portal-tokens': ADMINS,

  'GET /api/delivery-options': READERS,
  'GET /api/webhooks': READERS,
  'POST /api/webhooks': MANAGERS,
  'POST /api/webhooks/import': ADMINS,
  'POST /api/webhook-preview': PAYLOAD_READERS,
  'POST /api/transform-preview': PAYLOAD_READERS,
  'GET /api/webhooks/{id}': READERS,
  'PATCH /api/webhooks/{id}': MANAGERS,
  'DELETE /api/webhooks/{id}': MANAGERS,
  'POST /api/webhooks/{id}/secret/stage': MANAGERS,
  'POST /api/webhooks/{id}/secret/activate': MANAGERS,
  'POST /api/webhooks/{id}/secret/cancel': MANAGERS,
  'POST /api/webhooks/{id}/test': MANAGERS,
  'POST /api/webhooks/{id}/verify': MANAGERS,
  'POST /api/webhooks/{id}/recover': RETRIERS,
  'POST /api/webhooks/{id}/pull': CONSUMERS,
  'POST /api/webhooks/{id}/ack': CONSUMERS,
  'GET /api/webhooks/{id}/pull-keys': READERS,
  'POST /api/webhooks/{id}/pull-keys': MANAGERS,
  'DELETE /api/webhooks/{id}/pull-keys/{keyId}': MANAGERS,
  'GET /api/webhooks/{id}/deliveries': READERS,
  'GET /api/webhooks/{id}/deliveries/{eventId}': READERS,
  'GET /api/webhooks/{id}/deliveries/{eventId}/request': PAYLOAD_READERS,
  'POST /api/webhooks/{id}/deliveries/{eventId}/sign': MANAGERS,
  'POST /api/webhooks/{id}/deliveries/{eventId}/retry': RETRIERS,
  'POST /api/webhooks/{id}/deliveries/{eventId}/discard': MANAGERS,
  'POST /api/webhooks/{id}/deliveries/{eventId}/restore': MANAGERS,

  'POST /api/events': PUBLISHERS,
  'GET /api/events': READERS,
  'GET /api/event-feed': PAYLOAD_READERS,
  'GET /api/events/{id}': READERS,
  'GET /api/events/{id}/compare': PAYLOAD_READERS,
  'POST /api/events/{id}/cancel': PUBLISHERS,
  'DELETE /api/events/{id}': OPERATOR,
  'GET /api/versions': READERS,
  'GET /api/event-types': READERS,
  'GET /api/event-types/{name}': READERS,
  'PUT /api/event-types/{name}': OPERATOR,
  'GET /api/catalogue': READERS,
  'POST /api/catalogue/import': OPERATOR,
  'DELETE /api/event-types/{name}': OPERATOR,

  'GET /api/deliveries': READERS,
  'GET /api/statistics': READERS,
  'GET /api/webhook-health': READERS,
  'GET /api/usage': INSPECTORS,
  'POST /api/configuration/check': OPERATOR,
  'GET /api/pipeline': INSPECTORS,
  'GET /api/dead-letters': READERS,
  'GET /api/dead-letters/causes': READERS,
  'POST /api/dead-letters/replay': RETRIERS,
  'POST /api/dead-letters/discard': MANAGERS,
  'GET /api/jobs': READERS,
  'GET /api/jobs/{id}': READERS,
  'POST /api/jobs/{id}/cancel': RETRIERS,
  'POST /api/jobs/{id}/undo': MANAGERS,
  'GET /api/rejected-records': INSPECTORS,
  'GET /api/rejected-records/{id}': INSPECTORS,
  'DELETE /api/rejected-records/{id}': OPERATOR,
  'POST /api/rejected-records/{id}/reprocess': OPERATOR,
  'GET /api/source-gaps': INSPECTORS,
  'POST /api/source-gaps/{id}/acknowledge': OPERATOR,

  'GET /api/v1/app': INSPECTORS,
  'POST /api/v1/app': OPERATOR,
  [`GET ${APP}`]: INSPECTORS,
  [`PUT ${APP}`]: OPERATOR,
  [`PATCH ${APP}`]: OPERATOR,
  [`DELETE ${APP}`]: OPERATOR,
  'POST /api/v1/auth/app-portal-access/{tenant}': ADMINS,
  'POST /api/v1/auth/dashboard-access/{tenant}': ADMINS,
  'POST /api/v1/auth/app/{tenant}/expire-all': ADMINS,
  [LOGOUT]: ['portal', 'read-only portal'],

  [`GET ${APP}/endpoint`]: READERS,
  [`POST ${APP}/endpoint`]: MANAGERS,
  [`GET ${ENDPOINT}`]: READERS,
  [`PUT ${ENDPOINT}`]: MANAGERS,
  [`PATCH ${ENDPOINT}`]: MANAGERS,
  [`DELETE ${ENDPOINT}`]: MANAGERS,
  [`GET ${ENDPOINT}/secret`]: ADMINS,
  [`POST ${ENDPOINT}/secret/rotate`]: MANAGERS,
  [`GET ${ENDPOINT}/headers`]: READERS,
  [`PUT ${ENDPOINT}/headers`]: MANAGERS,
  [`PATCH ${ENDPOINT}/headers`]: MANAGERS,
  [`GET ${ENDPOINT}/transformation`]: READERS,
  [`PATCH ${ENDPOINT}/transformation`]: MANAGERS,
  [`POST ${ENDPOINT}/recover`]: RETRIERS,
  [`POST ${ENDPOINT}/replay-missing`]: RETRIERS,
  [`POST ${ENDPOINT}/send-example`]: MANAGERS,
  [`GET ${ENDPOINT}/stats`]: READERS,
  [`GET ${ENDPOINT}/msg`]: READERS,
  'GET /api/v1/background-task/{id}': READERS,

  [`POST ${APP}/msg`]: PUBLISHERS,
  [`GET ${APP}/msg`]: READERS,
  [`GET ${MESSAGE}`]: READERS,
  [`DELETE ${MESSAGE}/content`]: OPERATOR,
  [`GET ${MESSAGE}/endpoint`]: READERS,
  [`POST ${MESSAGE}/endpoint/{id}/resend`]: RETRIERS,
  [`GET ${MESSAGE}/attempt/{attemptId}`]: READERS,
  [`DELETE ${MESSAGE}/attempt/{attemptId}/content`]: OPERATOR,
  [`GET ${APP}/attempt/msg/{eventId}`]: READERS,
  [`GET ${APP}/attempt/endpoint/{id}`]: READERS,

  'GET /api/v1/event-type': READERS,
  'POST /api/v1/event-type': OPERATOR,
  'GET /api/v1/event-type/{name}': READERS,
  'PUT /api/v1/event-type/{name}': OPERATOR,
  'PATCH /api/v1/event-type/{name}': OPERATOR,
  'DELETE /api/v1/event-type/{name}': OPERATOR,
};

/** The least that these routes need to get past their checks of input. */
const BODIES: Record<string, object> = {
  'POST /api/events': { type: 'order.completed', data: {} },
  'POST /api/webhooks': { url: 'http://127.0.0.1:1/', events: ['never.sent'] },
  'POST /api/webhooks/{id}/ack': { receipts: [] },
  'POST /api/webhook-preview': { events: ['*'] },
  'POST /api/webhooks/{id}/recover': { since: '2020-01-01' },
  'POST /api/tenants/{tenant}/erase-key': { key: 'ord_1' },
  'POST /api/tenants/{tenant}/erase-tag': { tag: 'customer:1' },
  [`POST ${APP}/msg`]: { eventType: 'order.completed', payload: {} },
  [`POST ${APP}/endpoint`]: { url: 'http://127.0.0.1:1/', eventTypes: ['never.sent'] },
  [`PUT ${ENDPOINT}`]: { url: 'http://127.0.0.1:1/', eventTypes: ['never.sent'] },
  [`PUT ${ENDPOINT}/headers`]: { headers: {} },
  [`POST ${ENDPOINT}/recover`]: { since: '2020-01-01' },
  [`POST ${ENDPOINT}/replay-missing`]: { since: '2020-01-01' },
  [`POST ${ENDPOINT}/send-example`]: { eventType: 'svix.ping' },
};

const QUERIES: Record<string, string> = {
  'GET /api/webhooks/{id}/deliveries/{eventId}/request': '?attempted_at=2020-01-01',
  'GET /api/tenants/{tenant}/export-tag': '?tag=customer:1',
};

const NAMINGS = ['id', 'uid'] as const;

let hookline: Hookline;
let routes: Route[];
let own: Belongings;
let other: Belongings;
let keys: Record<Kind, string>;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_TENANT_RATE_LIMIT: '0' });
  routes = (await routesOf(hookline)).filter(({ name }) => !NEED_NO_KEY.includes(name));
  [own, other] = await Promise.all([tenantWithBelongings(hookline), tenantWithBelongings(hookline)]);
  const bound = { tenant: own.tenant.name };
  const pulled = await own.tenant.subscribe(undefined, {
    destination: { type: 'pull' },
    events: ['never.sent'],
  });
  keys = {
    admin: (await issueKey(hookline, 'admin')).key,
    read: (await issueKey(hookline, 'read')).key,
    publish: (await issueKey(hookline, 'publish')).key,
    'tenant admin': (await issueKey(hookline, 'admin', bound)).key,
    'tenant read': (await issueKey(hookline, 'read', bound)).key,
    'tenant publish': (await issueKey(hookline, 'publish', bound)).key,
    pull: (await issueKey(hookline, 'pull', { webhook_id: pulled.id })).key,
    support: (await issueKey(hookline, 'support')).key,
    'tenant support': (await issueKey(hookline, 'support', bound)).key,
    ...(await newTokens()),
  };
});

async function newTokens() {
  return {
    portal: (await issuePortalToken(hookline, own.tenant.name)).key,
    'read-only portal': (await issuePortalToken(hookline, own.tenant.name, { read_only: true })).key,
  };
}

function callWithUnknownIds(key: string | undefined, { name, method, path }: Route, body?: object) {
  return hookline.api
    .withKey(key)
    .request(method, path.replaceAll(/{\w+}/g, 'unknown') + (QUERIES[name] ?? ''), body);
}

/** The keys of the first tenant that may call a route. */
function boundKinds({ name }: Route): Kind[] {
  return WHO_MAY_CALL[name]!.filter(
    (kind) => kind.endsWith('portal') || kind === 'pull' || kind.startsWith('tenant'),
  );
}

test('the committed OpenAPI document is the one that is served', async () => {
  const committed = await readFile(new URL('../../docs/openapi.json', import.meta.url), 'utf8');

  expect(JSON.parse(committed)).toEqual(
    await hookline.api.withKey(undefined).call(200, 'GET', '/api/openapi.json'),
  );
});

test('every route refuses a key that is missing, wrong, revoked or expired', async () => {
  const { adminKey } = hookline;
  const revoked = await issueKey(hookline, 'admin');
  const expired = await issueKey(hookline, 'admin', {
    expires_at: new Date(Date.now() + 2000).toISOString(),
  });
  const expiredToken = await issuePortalToken(hookline, own.tenant.name, { expires_in: 1 });
  await revoked.api.call(200, 'GET', '/api/me');
  await hookline.api.call(204, 'DELETE', `/api/keys/${revoked.id}`);
  await revoked.api.call(401, 'GET', '/api/me');
  for (const { api } of [expired, expiredToken]) await eventually(() => api.call(401, 'GET', '/api/me'));
  const garbage = ['', 'garbage', `hlk_${'0'.repeat(48)}`, adminKey.slice(0, -1), `${adminKey}x`, revoked.id];

  for (const route of routes) {
    const wrong = [undefined, ...garbage, revoked.key, expired.key, expiredToken.key];
    const responses = await Promise.all(wrong.map((key) => callWithUnknownIds(key, route)));
    expect([route.name, responses.map(({ status }) => status)]).toEqual([route.name, wrong.map(() => 401)]);
    for (const response of responses) expectError(route, response, 401);
  }
});

test('every route lets in the kinds of key that were decided for it, and forbids the others', async () => {
  const admitted: Record<string, Kind[]> = {};

  for (const route of routes) {
    const responses = await Promise.all(KINDS.map((kind) => callWithUnknownIds(keys[kind], route)));
    expect(responses.filter(({ status }) => status === 401 || status >= 500)).toEqual([]);
    admitted[route.name] = KINDS.filter((_, index) => responses[index]!.status !== 403).sort();
    if (route.name === LOGOUT) Object.assign(keys, await newTokens());
  }

  const decided = Object.entries(WHO_MAY_CALL).map(([name, kinds]) => [name, kinds.toSorted()]);
  expect(admitted).toEqual(Object.fromEntries(decided));
});

test('every route that looks an id up answers 404 for an unknown one', async () => {
  const takeAnyId = [
    'GET /api/tenants/{tenant}/overview',
    'PUT /api/event-types/{name}',
    'POST /api/tenants/{tenant}/portal-tokens',
    `PUT ${APP}`,
    'PUT /api/v1/event-type/{name}',
  ];

  for (const route of routes.filter(({ name }) => name.includes('{') && !takeAnyId.includes(name))) {
    const path = route.path.replaceAll(/{\w+}/g, 'never_made') + (QUERIES[route.name] ?? '');
    const response = await hookline.api.request(route.method, path, BODIES[route.name]);
    expectError(route, response, 404);
  }
});

test("another tenant's id in a path answers just as an unknown one does", async () => {
  // All tenants share the catalogue.
  for (const route of routes.filter(({ path }) => path.includes('{') && !path.includes('event-type'))) {
    const paths = new Set(NAMINGS.map((naming) => pathWith(route, idsOf(other, naming))));
    for (const kind of boundKinds(route)) {
      const body = BODIES[route.name];
      const unknown = await callWithUnknownIds(keys[kind], route, body);
      for (const path of paths) {
        const response = await hookline.api
          .withKey(keys[kind])
          .request(route.method, path + (QUERIES[route.name] ?? ''), body);
        expect([route.name, path, kind, response.status]).toEqual([route.name, path, kind, 404]);
        expect(response.body).toEqual(unknown.body);
      }
    }
  }
  const portal = hookline.api.withKey(keys.portal);
  await portal.call(200, 'GET', `${own.endpoint.path}/deliveries/${own.eventId}`);
  await portal.call(404, 'GET', `${own.endpoint.path}/deliveries/${other.eventId}`);
  await portal.call(404, 'POST', `${own.endpoint.path}/deliveries/${other.eventId}/retry`);
});

test("a tenant's own ids and uids are found on every route of Svix's that reads", async () => {
  for (const route of routes.filter(
    ({ name }) => name.startsWith(`GET ${APP}/`) || name.includes('-task/'),
  )) {
    for (const naming of NAMINGS) {
      await hookline.api.withKey(keys['tenant admin']).call(200, 'GET', pathWith(route, idsOf(own, naming)));
    }
  }
});

test("under one application, another's endpoint, message or attempt is unknown, even to the operator", async () => {
  const tried = new Set<string>();

  // A PUT makes an endpoint that it does not find.
  for (const route of routes.filter(({ name, path }) => path.startsWith(APP) && name !== `PUT ${ENDPOINT}`)) {
    for (const thing of ['endpoint', 'msg', 'attempt'].filter((word) => route.path.includes(`/${word}/{`))) {
      for (const kind of ['admin', ...boundKinds(route)] as const) {
        const callWith = (id: string) =>
          hookline.api
            .withKey(keys[kind])
            .request(route.method, pathWith(route, { ...idsOf(own), [thing]: id }), BODIES[route.name]);
        const unknown = await callWith('unknown');
        expectError(route, unknown, 404);
        for (const naming of NAMINGS) {
          const { body } = await callWith(idsOf(other, naming)[thing]!);
          expect([route.name, thing, kind, body]).toEqual([route.name, thing, kind, unknown.body]);
        }
      }
      tried.add(thing);
    }
  }

  expect([...tried].sort()).toEqual(['attempt', 'endpoint', 'msg']);
  const before = await other.endpoint.read();
  for (const naming of NAMINGS) {
    const path = `/api/v1/app/${own.tenant.name}/endpoint/${idsOf(other, naming).endpoint!}`;
    await hookline.api.withKey(keys.portal).call(201, 'PUT', path, BODIES[`PUT ${ENDPOINT}`]);
  }
  expect(await other.endpoint.read()).toEqual(before);
});

test("another tenant's id in a query or a body answers 404", async () => {
  const tried = new Set<string>();
  const ids = [
    ['tenant', other.tenant.name],
    ['webhook_id', other.endpoint.id],
    ['endpoint_id', other.endpoint.id],
    ['endpoint_id', other.uids.endpoint],
  ] as const;

  for (const route of routes) {
    for (const [field, id] of ids) {
      const query = route.queryFields.includes(field) ? `?${field}=${id}` : '';
      const body = route.bodyFields.includes(field) ? { ...BODIES[route.name], [field]: id } : undefined;
      for (const kind of query || body ? boundKinds(route) : []) {
        const api = hookline.api.withKey(keys[kind]);
        const { status } = await api.request(route.method, pathTo(route, own) + query, body);
        expect([route.name, field, kind, status]).toEqual([route.name, field, kind, 404]);
        tried.add(`${route.name} ${field}`);
      }
    }
  }

  expect([...tried]).toEqual(
    expect.arrayContaining([
      'POST /api/events tenant',
      'GET /api/deliveries webhook_id',
      `GET ${APP}/attempt/msg/{eventId} endpoint_id`,
    ]),
  );
});

test("a list shows a tenant's key its own rows, and never another's", async () => {
  const fromTheStart = `?cursor=${Buffer.from('0').toString('base64url')}`;
  const lists = ['webhooks', 'events', `event-feed${fromTheStart}`, 'deliveries', 'dead-letters', 'jobs'];

  for (const list of lists) {
    await eventually(async () => {
      const { text } = await hookline.api.withKey(keys.read).request('GET', `/api/${list}`);
      for (const { tenant } of [own, other]) expect(text).toContain(tenant.name);
    });
    for (const kind of ['tenant admin', 'tenant read', 'portal'] as const) {
      const { text } = await hookline.api.withKey(keys[kind]).request('GET', `/api/${list}`);
      expect(text).toContain(own.tenant.name);
      expect(text).not.toContain(other.tenant.name);
    }
  }
  const portal = hookline.api.withKey(keys.portal);
  for (const search of [
    'events?id',
    'deliveries?event_id',
    `webhooks/${own.endpoint.id}/deliveries?event_id`,
  ]) {
    expect(await portal.call(200, 'GET', `/api/${search}=${other.eventId}`)).toMatchObject({ data: [] });
  }
});

test("a list of Svix's shows nothing of another application, even with that one's iterators", async () => {
  const lists = routes.filter(
    ({ path, queryFields }) => path.startsWith(APP) && queryFields.includes('iterator'),
  );
  const theirs = [other.tenant.name, other.endpoint.id, other.attemptId];

  for (const route of lists) {
    const page = await hookline.api.call<Record<string, string>>(200, 'GET', pathTo(route, other));
    for (const iterator of ['', page.iterator!, page.prevIterator!]) {
      const path = `${pathTo(route, own)}?iterator=${iterator}`;
      const { data } = await hookline.api.withKey(keys.portal).call<{ data: object[] }>(200, 'GET', path);
      expect([path, theirs.filter((id) => JSON.stringify(data).includes(id))]).toEqual([path, []]);
    }
  }

  expect(lists).toHaveLength(6);
});

test("a tenant's counts and bulk work leave other tenants out", async () => {
  const { api } = await issuePortalToken(hookline, own.tenant.name);
  const oneAttempt = { data: { totals: { attempts: 1 } } };
  for (const { tenant } of [own, other]) {
    const path = `/api/statistics?tenant=${tenant.name}`;
    await eventually(async () => expect(await hookline.api.call(200, 'GET', path)).toMatchObject(oneAttempt));
  }

  expect(await api.call(200, 'GET', '/api/statistics')).toMatchObject(oneAttempt);
  expect(await api.call(200, 'GET', '/api/dead-letters/causes')).toMatchObject({ total: 1 });
  for (const work of ['replay', 'discard']) {
    const order = { all: true, dry_run: true };
    const { data } = await api.call<{ data: { id: string } }>(
      202,
      'POST',
      `/api/dead-letters/${work}`,
      order,
    );
    await eventually(async () =>
      expect(await api.call(200, 'GET', `/api/jobs/${data.id}`)).toMatchObject({
        data: { status: 'done', total: 1 },
      }),
    );
  }
});

test("a tenant's key implies its tenant, and cannot choose a topic or import for another", async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const { api } = await issueKey(hookline, 'admin', { tenant: tenant.name });
  const webhook = { url: receiver.url, events: ['never.sent'] };

  await api.call(202, 'POST', '/api/events', { id: 'implied', type: 'order.completed', data: {} });

  await endpoint.reaches('implied', 'delivered');
  expect(await api.call(201, 'POST', '/api/webhooks', webhook)).toMatchObject({
    data: { tenant: tenant.name },
  });
  expectProblem(
    await api.request('PATCH', endpoint.path, { dedicated_topic: false }),
    403,
    'dedicated_topic',
  );
  const webhooks = [{ ...webhook, tenant: other.tenant.name, secret: 'existing' }];
  expect(await api.call(200, 'POST', '/api/webhooks/import', { webhooks })).toEqual({
    data: [{ result: 'refused', id: null, detail: 'there is no such tenant' }],
  });
});

test('keys and portal tokens are stored hashed, and are shown only when made', async () => {
  const key = await issueKey(hookline, 'read');

  for (const { key: secret } of [key, await issuePortalToken(hookline, own.tenant.name)]) {
    expect(await columnsHolding(hookline, secret.slice('hlk_'.length))).toEqual([]);
    expect(await columnsHolding(hookline, createHash('sha256').update(secret).digest('hex'))).toEqual([
      'api_keys.hash',
    ]);
  }
  const listed = await hookline.api.request('GET', '/api/keys');
  expect(listed.text).toContain(key.id);
  expect(listed.text).not.toContain(key.key);
});

test('a portal token does not outlast the expiry of the key that made it', async () => {
  const expires_at = new Date(Date.now() + 600_000).toISOString();
  const maker = await issueKey(hookline, 'admin', { tenant: own.tenant.name, expires_at });

  expect((await issuePortalToken(maker, own.tenant.name, { expires_in: 3600 })).expires_at).toBe(expires_at);
});
