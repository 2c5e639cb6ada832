import { beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../harness/api.js';
import {
  type Belongings,
  eventually,
  expectProblem,
  type Hookline,
  issueKey,
  issuePortalToken,
  type Page,
  pathTo,
  type Route,
  routesOf,
  startHookline,
  tenantWithBelongings,
} from '../harness/index.js';

/** It is in the name, description, example and schema of each internal type, and in every part of their events. */
const MARKER = 'covert';
/** Put in the marker's place, it names something that never existed. */
const UNKNOWN = 'absent';

/** Only internal types have it. */
const INTERNAL_VERSION = '2011-11-11';
const SCRIPT = 'function handler(webhook) { return webhook; }';

const APP = '/api/v1/app/{tenant}';

const TYPES = {
  always: 'covert.always',
  later: 'covert.later',
  former: 'covert.former',
  doubtful: 'covert.one,two',
};
const IDS = ['always', 'former', 'dead', 'delivered', 'retrying'].map((name) => `covert_${name}`);

/** What is tried in each field of a path, a query or a body that has one of these names. */
const PROBES: Record<string, unknown[]> = {
  ...Object.fromEntries(
    ['name', 'type', 'event_type', 'eventType', 'event_types'].map((field) => [
      field,
      [...Object.values(TYPES), 'covert.*'],
    ]),
  ),
  ...Object.fromEntries(['id', 'event_id', 'eventId'].map((field) => [field, IDS])),
  ...Object.fromEntries(
    ['events', 'eventTypes', 'filterTypes'].map((field) => [field, [[TYPES.always], [TYPES.doubtful]]]),
  ),
  types: [[TYPES.always, TYPES.later, TYPES.former]],
  key: ['covert_key'],
  tag: ['covert:tag'],
};

interface Owner extends Belongings {
  /** When an event that has since turned internal was sent. */
  attemptedAt: string;
  /** The id of that attempt in Svix's API. */
  hiddenAttemptId: string;
}

interface Input {
  query?: Record<string, string>;
  body?: object;
}

/** The least that these routes need to get past their checks of input. */
const inputsFor = ({ endpoint, receiver, attemptedAt }: Owner): Record<string, Input> => ({
  'GET /api/event-feed': { query: { cursor: Buffer.from('0').toString('base64url') } },
  'GET /api/webhooks/{id}/deliveries/{eventId}/request': { query: { attempted_at: attemptedAt } },
  'GET /api/webhook-health': { query: { ids: endpoint.id } },
  'POST /api/webhooks': { body: { url: 'http://127.0.0.1:1/', events: ['never.sent'] } },
  'POST /api/webhooks/import': {
    body: { dry_run: true, webhooks: [{ url: 'http://127.0.0.1:1/', secret: 'existing' }] },
  },
  'POST /api/webhooks/{id}/ack': { body: { receipts: [] } },
  'POST /api/transform-preview': { body: { transform: SCRIPT } },
  'POST /api/webhook-preview': { body: { events: ['*'] } },
  'POST /api/webhooks/{id}/recover': {
    body: { since: '2020-01-01', include: ['dead', 'unsent', 'delivered', 'waiting'] },
  },
  'POST /api/dead-letters/replay': { body: { all: true } },
  'POST /api/dead-letters/discard': { body: { all: true } },
  'GET /api/v1/event-type': { query: { include_archived: 'true', with_content: 'true' } },
  [`GET ${APP}/attempt/endpoint/{id}`]: { query: { with_msg: 'true' } },
  [`POST ${APP}/endpoint`]: { body: { url: 'http://127.0.0.1:1/' } },
  [`PUT ${APP}/endpoint/{id}`]: { body: { url: receiver.url } },
  [`PUT ${APP}/endpoint/{id}/headers`]: { body: { headers: {} } },
  [`POST ${APP}/endpoint/{id}/recover`]: { body: { since: '2020-01-01' } },
  [`POST ${APP}/endpoint/{id}/replay-missing`]: { body: { since: '2020-01-01' } },
  [`POST ${APP}/endpoint/{id}/send-example`]: { body: { eventType: 'svix.ping' } },
});

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({
    HOOKLINE_TENANT_RATE_LIMIT: '0',
    HOOKLINE_RETRY_SCHEDULE: '1h',
    HOOKLINE_NOTICE_WINDOW: '1h',
    HOOKLINE_API_VERSION: '2027-01-01',
  });
});

function put(name: string, fields: object) {
  return hookline.api.call(200, 'PUT', `/api/event-types/${encodeURIComponent(name)}`, fields);
}

async function count(api: Api, path: string, order: object): Promise<number> {
  const { data } = await api.call<{ data: { id: string } }>(202, 'POST', path, order);
  return eventually(async () => {
    const job = await api.call<{ data: { status: string; total: number } }>(
      200,
      'GET',
      `/api/jobs/${data.id}`,
    );
    expect(job.data.status).toBe('done');
    return job.data.total;
  });
}

/** Ends the windows in which dead deliveries are gathered, and gives the `data` of a tenant's notices of them. */
async function noticesOfDead(tenant: string): Promise<unknown[]> {
  await hookline.sql(`UPDATE notices SET due_at = now() WHERE stage = 'gathering'`);
  await eventually(async () => {
    expect(await hookline.sql(`SELECT FROM notices WHERE stage IN ('gathering', 'event')`)).toEqual([]);
  });
  const rows = await hookline.sql<{ body: string }>(
    `SELECT body FROM events WHERE tenant = $1 AND type = 'hookline.deliveries.dead'`,
    [tenant],
  );
  return rows.map(({ body }) => (JSON.parse(body) as { data: unknown }).data);
}

function untilGathered(eventId: string): Promise<void> {
  return eventually(async () => {
    expect(await hookline.sql('SELECT FROM notices WHERE $1 = ANY (event_ids)', [eventId])).toHaveLength(1);
  });
}

/** A tenant with an event of each way of being internal, and one public dead letter. */
async function tenantWithInternalEvents(): Promise<Owner> {
  const statuses: Record<string, number> = { covert_delivered: 200, covert_retrying: 500 };
  const own = await tenantWithBelongings(hookline, {
    answer: (response, { id }) => response.writeHead(statuses[id] ?? 400).end(),
  });
  const described = {
    description: MARKER,
    example: { [MARKER]: 1 },
    schema: { required: [MARKER] },
    versions: { [INTERNAL_VERSION]: { transform: SCRIPT } },
  };
  const post = (name: string, type: string) => {
    const event = {
      id: `covert_${name}`,
      type,
      key: 'covert_key',
      tags: ['covert:tag'],
      data: { covert: 1 },
    };
    return own.tenant.post(event);
  };

  for (const status of ['dead', 'delivered', 'retrying'] as const) {
    await own.endpoint.reaches(await post(status, TYPES.later), status);
  }
  await untilGathered('covert_dead');
  const { attempts } = await own.endpoint.reaches('covert_dead', 'dead');
  const inSvix = `/api/v1/app/${own.tenant.name}/attempt/msg/covert_dead`;
  const { data } = await hookline.api.call<Page<{ id: string }>>(200, 'GET', inSvix);
  for (const type of Object.values(TYPES)) await put(type, { ...described, visibility: 'internal' });
  await post('always', TYPES.always);
  await post('former', TYPES.former);
  await put(TYPES.former, { visibility: 'public' });
  await hookline.api.call(204, 'DELETE', `/api/event-types/${TYPES.former}`);
  await hookline.kafka.publish(hookline.source, [JSON.stringify(own.tenant.event({ type: TYPES.always }))]);
  return { ...own, attemptedAt: attempts[0]!.attempted_at, hiddenAttemptId: data[0]!.id };
}

/** A call to the route as it is, and one for each probe that fits one of its fields. */
function callsOf(route: Route, own: Owner): { path: string; body?: object; probe?: unknown }[] {
  const { query, body } = inputsFor(own)[route.name] ?? {};
  const pathOf = (path: string, more?: object) =>
    `${pathTo({ ...route, path }, own)}?${String(new URLSearchParams({ ...query, ...more }))}`;
  const each = (
    fields: string[],
    callOf: (field: string, probe: unknown) => { path: string; body?: object },
  ) => fields.flatMap((field) => (PROBES[field] ?? []).map((probe) => ({ ...callOf(field, probe), probe })));
  const inPath = Array.from(route.path.matchAll(/{(\w+)}/g), ([, field]) => field!);
  const pathFields = inPath.filter((field) => field === 'eventId' || field === inPath.at(-1));
  return [
    { path: pathOf(route.path), body },
    ...each(pathFields, (field, probe) => ({
      path: pathOf(
        route.path
          .replace(`{${field}}`, encodeURIComponent(String(probe)))
          .replace('{attemptId}', own.hiddenAttemptId),
      ),
      body,
    })),
    ...each(route.queryFields, (field, probe) => ({ path: pathOf(route.path, { [field]: probe }), body })),
    ...each(route.bodyFields, (field, probe) => ({
      path: pathOf(route.path),
      body: { ...body, [field]: probe },
    })),
  ];
}

/** An answer without the ids, times and secrets that differ from call to call. */
function outlineOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return typeof value;
  return Object.entries(value as Record<string, unknown>).map(([name, member]) => [
    name,
    name === 'total' ? member : outlineOf(member),
  ]);
}

test('no route shows an internal event or type to a key or a portal token of its tenant', async () => {
  const own = await tenantWithInternalEvents();
  const callers = [
    await issueKey(hookline, 'admin', { tenant: own.tenant.name }),
    await issuePortalToken(hookline, own.tenant.name),
  ];
  // Reads come first, since a change keeps what it was told, and deletions last. Publishing has its own test.
  const rank = ({ method }: Route) => (method === 'GET' ? 0 : method === 'DELETE' ? 2 : 1);
  // These two would end the portal token, and give no body.
  const endTokens = /\/(logout|expire-all)$/;
  const publishing = ['POST /api/events', `POST ${APP}/msg`];
  const routes = (await routesOf(hookline))
    .filter(
      ({ name, path }) => path.startsWith('/api/') && !publishing.includes(name) && !endTokens.test(path),
    )
    .sort((a, b) => rank(a) - rank(b));

  // The same calls find them with an operator's key.
  for (const path of [
    'event-feed',
    'events',
    'events/{id}',
    'deliveries',
    'webhooks/{id}/deliveries/{eventId}/request',
    'events/{id}/compare',
    'versions',
    'event-types',
    'event-types/{name}',
    'v1/event-type',
    'v1/event-type/{name}',
    'v1/app/{tenant}/msg',
    'v1/app/{tenant}/msg/{eventId}',
    'v1/app/{tenant}/msg/{eventId}/attempt/{attemptId}',
    'v1/app/{tenant}/endpoint/{id}/msg',
    'v1/app/{tenant}/attempt/msg/{eventId}',
    'v1/app/{tenant}/attempt/endpoint/{id}',
  ]) {
    const calls = callsOf(
      routes.find(({ name }) => name === `GET /api/${path}`)!,
      own,
    );
    await eventually(async () => {
      const answers = await Promise.all(calls.map((call) => hookline.api.request('GET', call.path)));
      expect(answers.map(({ text }) => text).join()).toMatch(/covert\.|"msgId":"covert_/);
    });
  }
  await own.endpoint.reaches('covert_dead', 'cancelled');
  await own.endpoint.reaches('covert_retrying', 'cancelled');
  expect(await noticesOfDead(own.tenant.name)).toMatchObject([{ count: 1, event_ids: [own.eventId] }]);
  const { api: portal } = callers[1]!;
  expect(await portal.call(200, 'GET', '/api/dead-letters/causes')).toMatchObject({ total: 1 });
  const everything = { ...inputsFor(own)['POST /api/webhooks/{id}/recover']!.body, dry_run: true };
  expect(await count(portal, `${own.endpoint.path}/recover`, everything)).toBe(1);

  const untried: string[] = [];
  for (const route of routes) {
    const statuses = new Set<number>();
    for (const { api } of callers) {
      for (const { probe, ...call } of callsOf(route, own)) {
        const answer = await api.request(route.method, call.path, call.body);
        statuses.add(answer.status);
        if (answer.status === 403 && probe === undefined) break;
        const place = `${route.method} ${call.path} ${JSON.stringify(call.body)}`;
        expect([place, answer.status < 500]).toEqual([place, true]);
        expect([place, answer.text]).toEqual([place, expect.not.stringContaining(INTERNAL_VERSION)]);
        if (probe === undefined) {
          expect([place, answer.text]).toEqual([place, expect.not.stringContaining(MARKER)]);
          continue;
        }
        const twin = JSON.parse(JSON.stringify(call).replaceAll(MARKER, UNKNOWN)) as typeof call;
        const other = await api.request(route.method, twin.path, twin.body);
        const facts = ({ status, body, text }: typeof answer, word: string) => ({
          place,
          status,
          body: status < 300 ? outlineOf(body) : text.replaceAll(word, ''),
          // An answer may repeat what it was asked.
          mentions: text.split(word).length,
        });
        expect(facts(answer, MARKER)).toEqual(facts(other, UNKNOWN));
      }
    }
    if ([...statuses].every((status) => status === route.invalidStatus)) untried.push(route.name);
  }
  // A new route that refuses all of these calls needs an entry in `inputsFor`.
  expect(untried).toEqual([]);

  const received = own.receiver.requests.map(({ id }) => id).filter((id) => id.includes(MARKER));
  expect(received).toEqual(['covert_dead', 'covert_delivered', 'covert_retrying']);
}, 120_000);

test('a type that turns internal stops what waits, and lets the rest of a line go on', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { ordered: true, paused: true });
  const early = await tenant.post({ type: 'risk.scored', key: 'k' });
  const behind = await tenant.post({ key: 'k' });

  await put('risk.scored', { visibility: 'internal' });
  const meanwhile = await tenant.publish({ type: 'risk.scored' });
  await hookline.api.call(200, 'PATCH', endpoint.path, { paused: false });

  await endpoint.reaches(behind, 'delivered');
  expect(await endpoint.reaches(early, 'cancelled')).toMatchObject({ cancel_reason: 'internal' });
  expectProblem(await hookline.api.request('POST', `${endpoint.path}/deliveries/${early}/retry`), 409);
  const story = `/api/events/${meanwhile}?tenant=${tenant.name}`;
  expect(await eventually(() => hookline.api.call(200, 'GET', story))).toMatchObject({
    data: { internal: true, deliveries: [], not_sent: [{ reason: 'internal' }] },
  });

  await put('risk.scored', { visibility: 'public' });
  const late = await tenant.post({ type: 'risk.scored' });

  await endpoint.reaches(late, 'delivered');
  expect(await count(hookline.api, `${endpoint.path}/recover`, { since: '2020-01-01' })).toBe(0);
  const { api } = await issuePortalToken(hookline, tenant.name);
  const { data } = await api.call<Page<{ id: string }>>(200, 'GET', '/api/events');
  expect(data.map(({ id }) => id)).toEqual([late, behind, early]);
  expect(receiver.requests.map(({ id }) => id)).toEqual([behind, late]);
});

test('a notice that would tell only of internal events is not sent', async () => {
  const { tenant, endpoint } = await hookline.subscriber(400);
  await endpoint.reaches(await tenant.post({ id: 'flagged', type: 'card.flagged' }), 'dead');
  await untilGathered('flagged');

  await put('card.flagged', { visibility: 'internal' });

  expect(await noticesOfDead(tenant.name)).toEqual([]);
});

test('neither an update that leaves visibility out nor a deletion makes a type public', async () => {
  await put('ledger.posted', { visibility: 'internal' });

  expect(await put('ledger.posted', { description: 'New' })).toMatchObject({
    data: { visibility: 'internal' },
  });
  expectProblem(await hookline.api.request('DELETE', '/api/event-types/ledger.posted'), 409);
});

test("a tenant does not see an erasure, whose count has the tenant's internal events", async () => {
  const { tenant } = await hookline.subscriber();
  const { api } = await issuePortalToken(hookline, tenant.name);
  const path = `/api/tenants/${tenant.name}/erase-key`;
  const { data } = await hookline.api.call<{ data: { id: string } }>(202, 'POST', path, { key: 'k' });

  await api.call(404, 'GET', `/api/jobs/${data.id}`);
  for (const query of ['', '?kind=erase']) {
    expect(await api.call(200, 'GET', `/api/jobs${query}`)).toMatchObject({ data: [] });
  }
});

test("a tenant's key that publishes learns nothing of an internal type or event", async () => {
  const { tenant } = await hookline.subscriber();
  const { api } = await issueKey(hookline, 'admin', { tenant: tenant.name });
  await put('audit.done', { visibility: 'internal', schema: { required: [MARKER] } });
  const theirs = { id: 'theirs', type: 'audit.done', data: {} };
  const ours = await tenant.post({ type: 'audit.done', data: { [MARKER]: 1 } });

  await hookline.api.call(400, 'POST', '/api/events', { ...theirs, tenant: tenant.name });
  await api.call(202, 'POST', '/api/events', theirs);

  await api.call(404, 'GET', '/api/events/theirs');
  expect(await hookline.api.call(200, 'GET', '/api/events/theirs')).toMatchObject({
    data: { internal: true, deliveries: [] },
  });
  const guess = (type: string) => api.call(409, 'POST', '/api/events', { id: ours, type, data: {} });
  expect(await guess('audit.done')).toEqual(await guess('other'));
});

test("a tenant's key that publishes a message of an internal type gets what an unknown type gets", async () => {
  const { tenant } = await hookline.subscriber();
  const { api } = await issueKey(hookline, 'admin', { tenant: tenant.name });
  await put('audit.begun', { visibility: 'internal', schema: { required: [MARKER] } });
  const path = `/api/v1/app/${tenant.name}/msg`;

  for (const eventType of ['audit.begun', 'audit.unknown']) {
    const message = { eventType, eventId: eventType, payload: {} };
    const publish = (headers = {}) => api.request('POST', path, message, headers);
    const first = await publish({ 'idempotency-key': eventType });

    expect(first).toMatchObject({ status: 202, body: message });
    expect(await publish({ 'idempotency-key': eventType })).toMatchObject({ status: 202, text: first.text });
    expect(await publish()).toMatchObject({ status: 409 });
  }
  expect(await api.call(200, 'GET', path)).toMatchObject({ data: [{ eventType: 'audit.unknown' }] });
});

test("an operator's job cannot show a tenant the name of an internal type", async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const { api } = await issuePortalToken(hookline, tenant.name);
  await put('risk.scored', { visibility: 'internal' });
  const order = { type: 'risk.scored', since: '2026-01-01', dry_run: true };

  for (const path of ['/api/dead-letters/replay', '/api/dead-letters/discard']) {
    await hookline.api.call(400, 'POST', path, { ...order, tenant: tenant.name });
  }
  await hookline.api.call(400, 'POST', `${endpoint.path}/recover`, order);

  expect(await api.call(200, 'GET', '/api/jobs')).toMatchObject({ data: [] });
  await api.call(202, 'POST', `${endpoint.path}/recover`, order);
});
