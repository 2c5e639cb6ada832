import { beforeAll, expect, test } from '@jest/globals';
import {
  eventually,
  expectError,
  expectProblem,
  type Hookline,
  installHookline,
  issueKey,
  issuePortalToken,
  type Route,
  routesOf,
} from '../harness/index.js';

const RATE_LIMIT = 5;
/** Far above what a refusal takes, and far below what work that grows with the square of the input does. */
const QUICK_MS = 5000;

let hookline: Hookline;
let routesWithBodies: Route[];
/** Their bodies have a lower limit. */
let consumersRoutes: Route[];

beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_TENANT_RATE_LIMIT: String(RATE_LIMIT) });
  await hookline.start(['api']);
  const routes = (await routesOf(hookline)).filter(({ bodyFields }) => bodyFields.length > 0);
  consumersRoutes = routes.filter(({ path }) => /\/(pull|ack)$/.test(path));
  routesWithBodies = routes.filter((route) => !consumersRoutes.includes(route));
});

async function refusalOf({ name, method, path }: Route, body: unknown) {
  const startedAt = performance.now();
  const response = await hookline.api.request(method, path.replaceAll(/{\w+}/g, 'unknown'), body);
  const isQuick = performance.now() - startedAt < QUICK_MS;
  expect({ name, isQuick, isShort: response.text.length < 20_000 }).toEqual({
    name,
    isQuick: true,
    isShort: true,
  });
  return response;
}

test("a tenant's keys and tokens have a rate limit, which spares publishing, other tenants and the operator", async () => {
  const key = await issueKey(hookline, 'admin', { tenant: 'busy' });
  const token = await issuePortalToken(hookline, 'busy');
  const neighbour = await issuePortalToken(hookline, 'calm');
  const burst = (api: Hookline['api'], count: number, method = 'GET', path = '/api/me', body?: object) =>
    Promise.all(Array.from({ length: count }, () => api.request(method, path, body)));

  const [byKey, byToken, inSvix, ...spared] = await Promise.all([
    burst(key.api, 10 * RATE_LIMIT),
    burst(token.api, 10 * RATE_LIMIT),
    burst(token.api, 10 * RATE_LIMIT, 'GET', '/api/v1/event-type'),
    burst(key.api, 4 * RATE_LIMIT, 'POST', '/api/v1/app/busy/msg', { eventType: 'a', payload: {} }),
    burst(key.api, 4 * RATE_LIMIT, 'POST', '/api/events', { type: 'order.completed', data: {} }),
    burst(hookline.api, 4 * RATE_LIMIT),
    burst(neighbour.api, RATE_LIMIT),
  ]);

  for (const responses of [byKey, byToken]) {
    const refused = responses.find(({ status }) => status !== 200)!;
    expectProblem(refused, 429);
    expect(refused.text).toContain(`${RATE_LIMIT} calls a second`);
    expect(refused.headers.get('retry-after')).toBe('1');
  }
  expect(inSvix.find(({ status }) => status !== 200)).toMatchObject({
    status: 429,
    body: { code: 'rate_limit_exceeded' },
  });
  expect(spared.flat().filter(({ status }) => status >= 300)).toEqual([]);
  await eventually(() => token.api.call(200, 'GET', '/api/me'));
});

test('a body over 1 MiB is refused, and the limit is named', async () => {
  const response = await hookline.api.request('POST', '/api/webhooks', {
    description: 'x'.repeat(1024 * 1024),
  });

  expectProblem(response, 413);
  expect(response.text).toContain('1 MiB');
});

test("a consumer's body over 64 KiB is refused, and the limit is named", async () => {
  expect(consumersRoutes).toHaveLength(2);
  for (const route of consumersRoutes) {
    const response = await refusalOf(route, { receipts: ['x'.repeat(64 * 1024)] });
    expectProblem(response, 413);
    expect(response.text).toContain('64 KiB');
  }
});

test('every route refuses deep nesting quickly, and names the limit', async () => {
  const nested = '['.repeat(200_000) + ']'.repeat(200_000);

  for (const route of routesWithBodies) {
    const response = await refusalOf(route, `{"${route.bodyFields[0]!}":${nested}}`);
    expectError(route, response, route.invalidStatus);
    expect(response.text).toMatch(/over 64 deep|over the limit of 1000/);
  }
});

test('a very long text in any field gets a quick, short refusal', async () => {
  const digits = `${'1'.repeat(200_000)}x`;

  // Any text is a valid example, or an event's key.
  for (const route of routesWithBodies) {
    for (const field of route.bodyFields.filter((name) => !['example', 'etag', 'key'].includes(name))) {
      expect([route.invalidStatus, 404]).toContain((await refusalOf(route, { [field]: digits })).status);
    }
    expectError(route, await refusalOf(route, { [digits]: 1 }), route.invalidStatus);
  }
});

const entries = (count: number, value: unknown) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, value]));

test.each<[string, string, unknown]>([
  ['events', 'over 10000 entries', Array(400_000).fill(1)],
  ['metadata', 'over 10000 entries', entries(80_000, 1)],
  ['headers', 'at most 20 entries', entries(21, 'x')],
])('too many %s get a quick refusal that says "%s"', async (field, limit, value) => {
  const route = routesWithBodies.find(({ name }) => name === 'POST /api/webhooks')!;

  const response = await refusalOf(route, { [field]: value });

  expectProblem(response, 400, field);
  expect(response.text).toContain(limit);
});
