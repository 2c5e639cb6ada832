import { readFile } from 'node:fs/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { barriersOn, button, link, startBrowser, visit } from '../harness/browser.js';
import { eventually, expectProblem, type Hookline, inTurn, installHookline } from '../harness/index.js';

const MONTH = new Date().toISOString().slice(0, 7);

let hookline: Hookline;

beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_RETRY_SCHEDULE: '1h' });
  await hookline.start(['api', 'ingest', 'delivery']);
});

const read = (query: string) => hookline.api.call<{ data: unknown[] }>(200, 'GET', `/api/usage?${query}`);

test('usage and statistics lose nothing to kill -9, and repeats and tests add nothing', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(500, 200));
  await tenant.post({ id: 'a', data: {} });
  await tenant.post({ id: 'a', data: {} });
  await tenant.publish({ id: 'a', data: {} });
  await tenant.publish({ id: 'b' });
  await endpoint.reaches('a', 'retrying');
  await endpoint.reaches('b', 'retrying');
  await hookline.api.call(202, 'POST', `${endpoint.path}/deliveries/a/retry`);
  await endpoint.reaches('a', 'delivered');
  const bodies = new Set((await receiver.received(3)).map(({ body }) => body.toString()));
  const bytes = Buffer.byteLength([...bodies].join(''));
  await hookline.api.call(200, 'POST', `${endpoint.path}/test`);
  const data = [{ tenant: tenant.name, events: 2, deliveries: 2, attempts: 3, bytes }];
  const report = { month: MONTH, status: 'open', counted_since: null, data };
  // No process has the retry role yet, so none of it has been folded.
  expect(await read(`month=${MONTH}`)).toEqual(report);

  await hookline.kill();
  await hookline.start(['api', 'retry']);

  await eventually(async () => {
    expect(await hookline.api.call(200, 'GET', `/api/statistics?tenant=${tenant.name}`)).toMatchObject({
      data: { totals: { attempts: 3, delivered: 1, failed: 2 } },
    });
  });
  expect(await read('')).toEqual(report);

  await hookline.api.call(202, 'DELETE', `/api/tenants/${tenant.name}`);
  expect(await read('')).toEqual(report);
});

test('CSV is asked for by a parameter or by Accept, and says that its month is open', async () => {
  await hookline.tenant('=1+1').post();
  const path = `/api/usage?tenant=${encodeURIComponent('=1+1')}`;

  for (const { contentType, headers, text } of [
    await hookline.api.request('GET', `${path}&format=csv`),
    await hookline.api.request('GET', path, undefined, { accept: 'text/csv' }),
  ]) {
    expect(text).toMatch(/^tenant,events,deliveries,attempts,bytes\r\n'=1\+1,1,0,0,\d+\r\n$/);
    expect(contentType).toBe('text/csv; charset=utf-8');
    expect(headers.get('content-disposition')).toBe(`attachment; filename="usage-${MONTH}-open.csv"`);
    expect(headers.get('hookline-usage-status')).toBe('open');
  }
});

test('the console shows a month, downloads it, and moves to another', async () => {
  await hookline.tenant('007').post();
  const page = await visit(await startBrowser(), `${hookline.running()[0]!.url}/console/usage`);
  await page.getByLabel('API key').fill(hookline.adminKey);
  await page.keyboard.press('Enter');
  await link(page, '007').waitFor();
  expect(await barriersOn(page)).toEqual([]);

  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
  expect(download.suggestedFilename()).toBe(`usage-${MONTH}-open.csv`);
  expect(await readFile(await download.path(), 'utf8')).toContain("\r\n'007,1,0,0,");

  await page.getByLabel('Month').selectOption({ index: 1 });
  await page.getByText('No usage was counted in this month').waitFor();
});

test.each(['2027-13', '2027-1', '2027-01-04', '01/2027', ''])('the month "%s" is rejected', async (month) => {
  expectProblem(await hookline.api.request('GET', `/api/usage?month=${month}`), 400, 'month');
});

test('what came before counting began does not read as zero', async () => {
  expect(await read('month=2020-01')).toMatchObject({ status: 'closed', counted_since: null, data: [] });

  const since = '2020-02-10T12:00:00.000Z';
  await hookline.sql('UPDATE usage_period SET counted_since = $1', [since]);

  expectProblem(await hookline.api.request('GET', '/api/usage?month=2020-01'), 404);
  expect(await read('month=2020-02')).toMatchObject({ counted_since: since });
  expect(await read('month=2020-03')).toMatchObject({ counted_since: null });
  const { headers } = await hookline.api.request('GET', '/api/usage?month=2020-02&format=csv');
  expect(headers.get('content-disposition')).toContain('usage-2020-02-partial.csv');
  expect(headers.get('hookline-usage-counted-since')).toBe(since);
});
