import { beforeAll, expect, test } from '@jest/globals';
import { changeWebhook } from '../harness/change-webhook.js';
import { eventually, expectProblem, type Hookline, installHookline } from '../harness/index.js';
import { runJob } from '../harness/jobs.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await installHookline();
  await hookline.start();
});

const putPattern = (type: string, pattern: string) =>
  hookline.api.call(200, 'PUT', `/api/event-types/${type}`, { schema: { pattern } });

test('a pattern that backtracks gives its answer, on short and long text', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const type = 'name.changed';
  await putPattern(type, '^([A-Za-z]+ ?)*$');
  const names = ['Maria Alexandra Konstantina von Hohenzollern Sigmaringen', 'Maria '.repeat(50_000)];

  const wanted: string[] = [];
  for (const name of names) {
    await tenant.publish({ type, data: `${name}.` });
    wanted.push(await tenant.publish({ type, data: name }));
  }

  await endpoint.allReach(wanted, 'delivered');
  const rejection = { reason: expect.stringContaining('must match pattern') };
  await eventually(async () => {
    const rejected = await hookline.api.pages('/api/rejected-records', { tenant: tenant.name });
    expect(rejected.flat()).toMatchObject([rejection, rejection]);
  });
});

test('an event that uses up the budget is told so', async () => {
  const type = 'code.entered';
  await putPattern(type, '^(a*)(a*)(a*)\\1\\2\\3b');

  const answer = await hookline.api.request(
    'POST',
    '/api/events',
    hookline.tenant().event({ type, data: 'a'.repeat(5000) }),
  );

  expectProblem(answer, 400, 'data');
  expect(JSON.stringify(answer)).toContain('takes over 100,000,000 steps');
});

test('a schema that is too long to compile at once still applies', async () => {
  const properties = Object.fromEntries(
    Array.from({ length: 700 }, (_, n) => [`field${n}`, { type: 'string' }]),
  );
  const path = '/api/event-types/form.sent';

  expectProblem(
    await hookline.api.request('PUT', path, { schema: { properties }, example: { field699: 1 } }),
    400,
    'example',
  );
  await hookline.api.call(200, 'PUT', path, { schema: { properties } });
  await hookline.tenant().post({ type: 'form.sent', data: { field699: '' } });
});

test('a recovery job finishes with a filter that is too costly to match at once', async () => {
  const { tenant, endpoint } = await hookline.subscriber(200, { events: ['other'] });
  const since = new Date(Date.now() - 60_000).toISOString();
  const zeros = Array<number>(30_000).fill(0);
  const wanted = [await tenant.post({ data: [...zeros, 100] })];
  await tenant.post({ data: zeros });
  wanted.push(await tenant.post({ data: [1] }));
  const filter = { $or: Array.from({ length: 100 }, (_, n) => ({ data: n + 1 })) };
  await changeWebhook(hookline, endpoint, { events: ['*'], filter });

  expect(await runJob(hookline, `${endpoint.path}/recover`, { since })).toMatchObject({ total: 2, done: 2 });
  expect(await endpoint.eventIds()).toEqual(wanted);
});
