import { beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../harness/api.js';
import type { Endpoint } from '../harness/endpoint.js';
import {
  type Belongings,
  eventually,
  expectProblem,
  type Hookline,
  issueKey,
  pathTo,
  rejectedIds,
  routesOf,
  startHookline,
  tenantWithBelongings,
} from '../harness/index.js';
import { formsOf } from '../harness/marker.js';

const MARKERS = {
  payload: 'marker_in_a_payload',
  body: 'marker_in_a_response_body',
  header: 'marker_in_a_response_header',
  script: 'marker_in_a_script',
  custom: 'marker_in_a_custom_header',
  secret: 'marker_in_a_signing_secret',
};
const TAG = 'customer:1';
const THROWS = `function handler({ payload }) { /* ${MARKERS.script} */ throw new Error(payload.data.card); }`;

let hookline: Hookline;
let things: Belongings;
let scripted: Endpoint;
let support: Api;
let rejectedId: string;
let scriptError: string;

interface Job {
  data: { id: string; total: number };
}

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_TENANT_RATE_LIMIT: '0' });
  support = (await issueKey(hookline, 'support')).api;
  const data = { card: MARKERS.payload };
  things = await tenantWithBelongings(hookline, {
    answer: (response) => response.writeHead(400, { 'x-reason': MARKERS.header }).end(MARKERS.body),
    fields: { headers: { 'X-Team': MARKERS.custom }, secret: MARKERS.secret },
    data,
  });
  const { tenant, receiver } = things;
  scripted = await tenant.subscribe(receiver.url, { transform: THROWS });
  things.eventId = await tenant.post({ data, tags: [TAG] });
  const another = await tenant.post({ data: { card: 'another' } });
  for (const endpoint of [scripted, things.endpoint]) {
    await endpoint.allReach([things.eventId, another], 'dead');
  }
  scriptError = (await scripted.delivery(things.eventId)).last_error!;
  const order = { last_error: scriptError, dry_run: true };
  things.jobId = (await hookline.api.call<Job>(202, 'POST', '/api/dead-letters/replay', order)).data.id;

  await hookline.api.call(200, 'PUT', '/api/event-types/strict', { schema: { additionalProperties: false } });
  await tenant.publish({ type: 'strict', data: { [MARKERS.payload]: 1 } });
  rejectedId = (await rejectedIds(hookline, tenant.name, 1))[0]!;
});

/** Makes every call in the OpenAPI documents that `mayCall` allows, and tells which markers each route gave. */
async function walk(api: Api, mayCall: (name: string) => boolean): Promise<Record<string, string[]>> {
  const found: Record<string, Set<string>> = {};
  for (const endpoint of [things.endpoint, scripted]) {
    const { attempts } = await endpoint.delivery(things.eventId);
    const inSvix = `/api/v1/app/${things.tenant.name}/attempt/msg/${things.eventId}?endpoint_id=${endpoint.id}`;
    const attemptId = (await hookline.api.call<{ data: { id: string }[] }>(200, 'GET', inSvix)).data[0]!.id;
    const terms: Record<string, unknown> = {
      tenant: things.tenant.name,
      attempted_at: attempts[0]!.attempted_at,
      cursor: Buffer.from('0').toString('base64url'),
      tag: TAG,
      events: ['*'],
      webhook_id: endpoint.id,
      event_id: things.eventId,
      since: '2020-01-01',
      dry_run: true,
      with_content: true,
      with_msg: true,
    };
    const pick = (fields: string[]) =>
      Object.fromEntries(Object.entries(terms).filter(([field]) => fields.includes(field)));
    for (const route of (await routesOf(hookline)).filter(({ name }) => mayCall(name))) {
      const path = pathTo(
        route,
        { ...things, endpoint, attemptId },
        route.path.includes('event-type') ? 'strict' : rejectedId,
      );
      const query = pick(route.queryFields.filter((field) => field !== 'cursor' || path.endsWith('feed')));
      const body = route.bodyFields.length > 0 ? pick(route.bodyFields) : undefined;
      // The second call of each pair gets a kept response, if the route keeps one.
      for (const search of ['', '', `?${new URLSearchParams(query as Record<string, string>).toString()}`]) {
        const once = { 'idempotency-key': `${route.name} ${endpoint.id} ${search.length}` };
        const { text, headers } = await api.request(route.method, path + search, body, once);
        const whole = text + [...headers].join();
        for (const [name, marker] of Object.entries(MARKERS)) {
          if (formsOf(marker).some((form) => whole.includes(form))) {
            (found[route.name] ??= new Set()).add(name);
          }
        }
      }
    }
  }
  return Object.fromEntries(Object.entries(found).map(([route, names]) => [route, [...names].sort()]));
}

test('causes keep their counts, and a hidden error cannot be confirmed by searching for it', async () => {
  const httpError = 'The endpoint answered 400.';
  const matches = async (api: Api, last_error: string) => [
    (await api.pages('/api/dead-letters', { last_error })).flat().length,
    (await api.call<Job>(202, 'POST', '/api/dead-letters/replay', { last_error, dry_run: true })).data.total,
  ];

  expect(await support.call(200, 'GET', '/api/dead-letters/causes')).toMatchObject({
    cause_count: 2,
    total: 5,
    data: [
      { count: 3, last_error: httpError, diagnosis: { summary: expect.stringContaining('400') } },
      {
        count: 2,
        reason: 'transform',
        last_error: null,
        diagnosis: { summary: expect.stringContaining('A script failed') },
      },
    ],
  });
  expect(await matches(hookline.api, scriptError)).toEqual([1, 1]);
  expect(await matches(support, scriptError)).toEqual([0, 0]);
  expect(await matches(support, httpError)).toEqual([3, 3]);
});

test('markers reach support through no route, while the same walk finds them with an admin key', async () => {
  const ofAttempts = ['body', 'header', 'payload'];
  // An admin's changes would remove what is looked for.
  const onlyReads = (name: string) => /^GET|preview$|sign$/.test(name);
  // The feed is a second behind.
  await eventually(async () =>
    expect(await walk(hookline.api, (name) => name.endsWith('feed'))).toEqual({
      'GET /api/event-feed': ['payload'],
    }),
  );

  expect(await walk(hookline.api, onlyReads)).toEqual({
    'GET /api/dead-letters': ['payload'],
    'GET /api/dead-letters/causes': ['payload'],
    'GET /api/deliveries': ['payload'],
    'GET /api/event-feed': ['payload'],
    'GET /api/events/{id}': ofAttempts,
    'GET /api/events/{id}/compare': ['payload'],
    'GET /api/jobs': ['payload'],
    'GET /api/jobs/{id}': ['payload'],
    'GET /api/rejected-records': ['payload'],
    'GET /api/rejected-records/{id}': ['payload'],
    'GET /api/tenants/{tenant}/export-tag': ofAttempts,
    'GET /api/v1/app/{tenant}/attempt/endpoint/{id}': ['body', 'payload'],
    'GET /api/v1/app/{tenant}/attempt/msg/{eventId}': ['body', 'payload'],
    'GET /api/v1/app/{tenant}/endpoint/{id}/headers': ['custom'],
    'GET /api/v1/app/{tenant}/endpoint/{id}/msg': ['payload'],
    'GET /api/v1/app/{tenant}/endpoint/{id}/secret': ['secret'],
    'GET /api/v1/app/{tenant}/endpoint/{id}/transformation': ['script'],
    'GET /api/v1/app/{tenant}/msg': ['payload'],
    'GET /api/v1/app/{tenant}/msg/{eventId}': ['payload'],
    'GET /api/v1/app/{tenant}/msg/{eventId}/attempt/{attemptId}': ['body', 'payload'],
    'GET /api/webhooks': ['script'],
    'GET /api/webhooks/{id}': ['script'],
    'GET /api/webhooks/{id}/deliveries': ['payload'],
    'GET /api/webhooks/{id}/deliveries/{eventId}': ofAttempts,
    'GET /api/webhooks/{id}/deliveries/{eventId}/request': ['payload'],
    'POST /api/transform-preview': ['payload'],
    'POST /api/webhook-preview': ['payload'],
    'POST /api/webhooks/{id}/deliveries/{eventId}/sign': ['payload'],
  });
  expect(await walk(support, onlyReads)).toEqual({});
  expect(await walk(support, (name) => !onlyReads(name))).toEqual({});
});

test('support sees how a delivery went, and can retry, replay and recover it', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(400);
  const id = await tenant.post();
  const path = `${endpoint.path}/deliveries/${id}`;
  await endpoint.reaches(id, 'dead');

  expect(await support.call(200, 'GET', path)).toMatchObject({
    data: {
      status: 'dead',
      payload: '[hidden]',
      attempts: [{ response_status: 400, response_headers: null }],
    },
  });
  await support.call(202, 'POST', `${path}/retry`);
  await endpoint.reaches(id, 'dead', 2);
  await support.call(202, 'POST', '/api/dead-letters/replay', { tenant: tenant.name });
  await endpoint.reaches(id, 'dead', 3);
  receiver.answer = 200;
  await support.call(202, 'POST', `${endpoint.path}/recover`, { since: '2020-01-01' });
  await endpoint.reaches(id, 'delivered', 4);
});

test('support cannot enable an endpoint by recovering it, or stop a discard or an erasure', async () => {
  const { tenant, endpoint, jobId } = await tenantWithBelongings(hookline);
  await endpoint.update({ active: false });
  const erasure = await hookline.api.call<Job>(202, 'POST', `/api/tenants/${tenant.name}/erase-key`, {
    key: 'a',
  });

  expectProblem(
    await support.request('POST', `${endpoint.path}/recover`, { since: '2020-01-01', enable: true }),
    403,
  );
  expect(await endpoint.read()).toMatchObject({ active: false });
  for (const id of [jobId, erasure.data.id]) {
    expectProblem(await support.request('POST', `/api/jobs/${id}/cancel`), 403);
  }
});
