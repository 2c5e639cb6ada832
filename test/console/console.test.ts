import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { authority, certificateFor } from '../../libs/sender/test/certificate.js';
import {
  barriersOn,
  button,
  codeIn,
  copyFrom,
  link,
  pressByKeyboard,
  startBrowser,
  visit,
} from '../harness/browser.js';
import {
  eventually,
  expectSigned,
  installHookline,
  issueKey,
  issuePortalToken,
  reply,
  startReceiver,
  type Hookline,
  type Receiver,
  type Tenant,
} from '../harness/index.js';
import { gapsOf } from '../harness/source-gaps.js';

let hookline: Hookline;
let browser: Browser;
let home: string;
/** The operator's own site, which may frame the portal. */
let site: Receiver;

beforeAll(async () => {
  site = await startReceiver();
  hookline = await installHookline({
    HOOKLINE_PORTAL_NAME: 'Ledgerly <b>',
    HOOKLINE_PORTAL_COLOR: '#ffd400',
    HOOKLINE_PORTAL_ORIGINS: new URL(site.url).origin,
  });
  const [process, started] = await Promise.all([hookline.start(), startBrowser()]);
  browser = started;
  home = `${process.url}/console/`;
  for (const name of ['order.completed', 'order.refunded']) {
    await hookline.api.call(200, 'PUT', `/api/event-types/${name}`, { description: 'About an order.' });
  }
});

async function portalOf(tenant: Tenant, screen = ''): Promise<Page> {
  const { key } = await issuePortalToken(hookline, tenant.name);
  return visit(browser, `${home}${screen}#token=${key}`);
}

const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const focusOf = (page: Page) => page.evaluate<string>('document.activeElement.textContent');

test('a customer goes from a link to a first delivery', async () => {
  const tenant = hookline.tenant();
  const receiver = await startReceiver(reply(200, {}, 'thank you'));
  const page = await visit(browser, (await issuePortalToken(hookline, tenant.name)).url!);
  await sees(page, 'No endpoints yet');
  await sees(page, 'Ledgerly <b>');
  expect(page.url()).not.toContain('token');

  await pressByKeyboard(page, 'Add endpoint');
  await page.getByLabel('URL').fill('ftp://127.0.0.1/');
  await page.getByLabel('Only some').check();
  await page.getByLabel('order.completed').check();
  await button(page, 'Add endpoint').click();
  await page.locator('[aria-invalid=true]').and(page.getByLabel('URL')).waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel('URL').fill(` ${receiver.url} `);
  await page.keyboard.press('Enter');

  const secret = await copyFrom(page, 'Signing secret');
  expect(await copyFrom(page, 'Verifying in Node.js')).toContain('timingSafeEqual');
  await page.getByRole('tab', { name: 'Python' }).click();
  expect(await copyFrom(page, 'Verifying in Python')).toContain('def is_authentic');
  await button(page, 'Send').click();
  await sees(page, 'Your server accepted it');
  expect(await codeIn(page, 'Response body')).toBe('thank you');
  expect(await barriersOn(page)).toEqual([]);

  await link(page, 'Go to the endpoint').click();
  await page.mouse.move(0, 0);
  await tenant.publish({ type: 'order.refunded' });
  const id = await tenant.publish();
  await page.getByRole('row').filter({ hasText: id }).getByText('Delivered').waitFor();
  expect(receiver.ids.slice(1)).toEqual([id]);
  for (const request of receiver.requests) expectSigned(request, secret);
});

test('a customer diagnoses a failure, fixes it and replays what failed', async () => {
  const ca = await authority('Test CA');
  const validity = { notBeforeDate: new Date('2020-01-01'), notAfterDate: new Date('2020-05-03T12:00Z') };
  const expired = await startReceiver(200, { tls: await certificateFor('127.0.0.1', ca, validity) });
  const mended = await startReceiver();
  const tenant = hookline.tenant();
  const endpoint = await tenant.subscribe(expired.url, { tls: { ca: ca.cert } });
  const ids = await tenant.publishMany(3);
  await endpoint.allReach(ids, 'dead');

  const page = await portalOf(tenant, 'dead-letters');
  await page.getByRole('link', { name: /expired on 3 May 2020/ }).click();
  await link(page, 'order.completed').first().click();
  await sees(page, 'Given up after the last retry');
  expect(await page.getByRole('button', { name: /Attempt \d TLS error/ }).count()).toBe(3);
  await sees(page, /expired on 3 May 2020/);

  await link(page, expired.url).click();
  await link(page, 'Settings').click();
  const destination = page.getByRole('region', { name: 'Destination' });
  await destination.getByLabel('URL').fill(mended.url);
  await page.keyboard.press('Enter');
  await destination.getByText('Saved').waitFor();
  await link(page, mended.url).click();

  await button(page, 'Recover').click();
  await sees(page, 'This will send 3 deliveries.');
  expect(mended.ids).toEqual([]);
  expect(await barriersOn(page)).toEqual([]);
  await pressByKeyboard(page, 'Send');
  await sees(page, 'Finished: 3 of 3');
  expect(await page.getByRole('progressbar').getAttribute('aria-valuenow')).toBe('100');
  await endpoint.allReach(ids, 'delivered');
  expect(mended.ids.sort()).toEqual(ids);

  await page.keyboard.press('Escape');
  await eventually(async () => expect(await focusOf(page)).toBe('Recover'));
});

test('a discard takes only what was counted, even when its period ends in the future', async () => {
  const { tenant, endpoint } = await hookline.subscriber(422);
  const counted = await tenant.post();
  await endpoint.reaches(counted, 'dead');
  const page = await portalOf(tenant, 'dead-letters?until=2999-01-01T00:00:00Z');
  let calls = 0;
  page.on('request', (request) => request.url().endsWith('/discard') && calls++);
  await button(page, 'Discard these').click();
  await sees(page, 'This will discard 1 delivery.');

  const later = await tenant.post();
  await endpoint.reaches(later, 'dead');
  await page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();
  await sees(page, 'Finished: 1 of 1');
  await endpoint.reaches(counted, 'cancelled');
  await endpoint.reaches(later, 'dead');
  // One counted, and one discarded.
  expect(calls).toBe(2);
  await button(page, 'Done').click();
  expect(await focusOf(page)).toBe('Discard these');
  // A later test counts every tenant's dead letters.
  await hookline.api.call(204, 'DELETE', `/api/webhooks/${endpoint.id}`);
});

test("a customer previews an endpoint's channels, saves them and clears them", async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  for (const channel of ['eu', 'us']) await tenant.post({ channels: [channel] });
  await receiver.received(2);
  const page = await portalOf(tenant, `endpoints/${endpoint.id}/settings`);
  const save = page.getByRole('region', { name: 'Subscription' }).getByRole('button', { name: 'Save' });

  await page.getByLabel('Channels').fill('eu.*');
  await sees(page, '1 to 128 letters');
  await page.getByLabel('Channels').fill('eu, uk');
  await sees(page, '1 of the last 2 events would be sent');
  await save.click();
  await endpoint.shows({ channels: ['eu', 'uk'] });
  await sees(page, 'Saved');

  await page.getByLabel('Channels').fill('');
  await save.click();
  await endpoint.shows({ channels: null });
});

test('a customer previews a filter, pauses, and rotates the secret', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  for (const total of [5, 50, 500]) await tenant.post({ data: { total } });
  await receiver.received(3);
  const page = await portalOf(tenant, `endpoints/${endpoint.id}/settings`);
  await sees(page, '3 of the last 3 events would be sent');

  const subscription = page.getByRole('region', { name: 'Subscription' });
  await page.getByLabel('Filter').fill('{"data.total": {"$regex": "5"}}');
  await page.locator('[aria-invalid=true]').waitFor();
  await page.getByLabel('Filter').fill('{"data.total": {"$gte": 50}}');
  await sees(page, '2 of the last 3 events would be sent');
  await subscription.getByRole('button', { name: 'Save' }).click();
  await endpoint.shows({ filter: { 'data.total': { $gte: 50 } } });

  await button(page, 'Rotate secret').click();
  await page.getByRole('radio', { name: 'At once' }).check();
  // Escape, while the secret is being made, must not lose it.
  await page.route('**/secret/stage', async (route) => {
    await page.locator('button[data-loading]').waitFor();
    await page.keyboard.press('Escape');
    await route.continue();
  });
  await button(page, 'Make a new secret').click();
  const secret = await copyFrom(page, 'New signing secret');
  await button(page, 'Done').click();
  await endpoint.ping();
  expectSigned(receiver.requests[3]!, secret);

  await link(page, receiver.url).click();
  await button(page, 'Pause').click();
  await sees(page, 'This endpoint is paused');
  await button(page, 'Resume').click();
  await endpoint.shows({ paused: false });
});

test('an operator signs in and traces one event', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(reply(422, { 'X-Trace': 'abc' }, 'no'));
  const other = await tenant.subscribe(`${receiver.url}/users`, { events: ['user.*'] });
  const id = await tenant.publish({ id: '../a b/%2F?#1' });
  await endpoint.reaches(id, 'dead');

  const page = await visit(browser, new URL('/', home).href);
  await page.getByLabel('API key').fill('wrong');
  await page.keyboard.press('Enter');
  await sees(page, 'The key is not valid.');
  await page.getByLabel('API key').fill(hookline.adminKey);
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: '1 to replay' }).click();
  await page.getByRole('row').filter({ hasText: id }).waitFor();

  const search = async (text: string) => {
    await page.getByRole('heading', { level: 1 }).click();
    await page.keyboard.press('/');
    await page.keyboard.type(`${text}\n`);
    await sees(page, `Results for “${text}”`);
  };
  await search('hook/users');
  expect(await link(page, `${receiver.url}/users`).getAttribute('href')).toContain(other.id);
  await search(tenant.name);
  await page.getByRole('table', { name: 'Tenants' }).waitFor();
  await search(id);
  await link(page, 'order.completed').click();
  await page
    .getByRole('table', { name: 'Not sent to' })
    .getByText('did not subscribe to this type')
    .waitFor();
  await link(page, receiver.url).click();
  expect(await codeIn(page, 'Response headers')).toMatch(/^HTTP 422\n.*x-trace: abc/is);
  expect(await codeIn(page, 'Request headers')).toContain(receiver.requests[0]!.headers['webhook-signature']);

  receiver.answer = 200;
  await button(page, 'Retry now').click();
  await page.getByRole('button', { name: /Attempt 2 HTTP 200/ }).waitFor();
  await button(page, 'Sign out').click();
  await page.reload();
  await page.getByLabel('API key').waitFor();
});

test('filters live in the address, and a key that reads can change nothing', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  await endpoint.allReach([await tenant.post(), await tenant.post({ type: 'order.refunded' })], 'delivered');
  const { key } = await issueKey(hookline, 'read');
  const page = await visit(browser, `${home}endpoints/${endpoint.id}#token=${key}`);
  await page.getByLabel('Event type').fill('order.refunded');
  await page.getByLabel('Status', { exact: true }).selectOption('Delivered');
  await page.waitForURL(/type=order.refunded/);
  await page.reload();
  await link(page, 'order.refunded').waitFor();
  expect(await link(page, 'order.completed').count()).toBe(0);
  expect(await page.getByLabel('Status', { exact: true }).inputValue()).toBe('delivered');
  expect(await page.getByRole('button', { name: /Pause|Send test|Recover/ }).count()).toBe(0);

  await page.getByLabel('Status', { exact: true }).selectOption('Dead');
  await button(page, 'Clear filters').click();
  await link(page, 'order.completed').waitFor();
  expect(new URL(page.url()).search).toBe('');
});

test('a token that has expired or is revoked shows nothing', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const brief = await issuePortalToken(hookline, tenant.name, { expires_in: 1 });
  await eventually(() => brief.api.call(401, 'GET', '/api/me'));
  const page = await visit(browser, brief.url!);
  await sees(page, 'Your access has expired');

  const fresh = await issuePortalToken(hookline, tenant.name);
  await page.goto(fresh.url!);
  await link(page, receiver.url).waitFor();
  await hookline.api.call(204, 'DELETE', `/api/keys/${fresh.id}`);
  await sees(page, 'Your access has expired');
  expect(await page.content()).not.toContain(receiver.url);
});

test("another tenant's token shows nothing of this one", async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const id = await tenant.post({ data: 'confidential' });
  const page = await portalOf(tenant);
  await link(page, receiver.url).waitFor();

  const { key } = await issuePortalToken(hookline, hookline.tenant().name);
  await page.evaluate(`location.hash = 'token=${key}'`);
  await sees(page, 'No endpoints yet');
  for (const [screen, text] of [
    [`?tenant=${tenant.name}`, 'This link is for another account'],
    [`endpoints/${endpoint.id}`, 'Not found'],
    [`deliveries/one?webhook_id=${endpoint.id}&event_id=${id}`, 'Not found'],
    [`events/one?id=${id}`, 'Not found'],
    ['audit', 'There is no such page'],
  ] as const) {
    await page.goto(home + screen);
    await sees(page, text);
    expect(await page.content()).not.toMatch(new RegExp(`confidential|${receiver.url}`));
  }
});

test('only an allowed origin can frame the portal, and no script can be added to it', async () => {
  const { url } = await issuePortalToken(hookline, hookline.tenant().name);
  site.answer = reply(
    200,
    { 'Content-Type': 'text/html' },
    `<iframe src="${url!}" width="800" height="600"></iframe>`,
  );
  const page = await visit(browser, site.url);
  await page.frameLocator('iframe').getByText('No endpoints yet').waitFor();

  const stranger = await startReceiver(site.answer);
  const unwatched = await browser.newPage();
  await unwatched.goto(stranger.url);
  expect(unwatched.frames()[1]!.url()).toMatch(/^chrome-error:|^about:neterror\?e=cspBlocked/);

  await unwatched.goto(home);
  const runsInlineScript = await unwatched.evaluate(
    `document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' })); 'ran' in window`,
  );
  expect(runsInlineScript).toBe(false);
  await unwatched.close();
});

test('a customer who moves an endpoint to another server is asked for its credentials again', async () => {
  const tls = await certificateFor('acme', await authority('Root'));
  const { tenant, endpoint } = await hookline.subscriber(200, { headers: { 'X-Token': 'stored' }, tls });
  const elsewhere = await startReceiver();
  const page = await portalOf(tenant, `endpoints/${endpoint.id}/settings`);

  await page.getByLabel('URL').fill(elsewhere.url);
  await sees(page, 'Stored headers are not sent to another server');
  await page.locator('input:invalid').and(page.getByLabel('Remove the client certificate')).check();
  await button(page, 'Save').first().click();
  await sees(page, /must give the value of X-Token again/i);
  await page.getByLabel('Value of header 1').fill('their own');
  await button(page, 'Save').first().click();

  await endpoint.shows({ url: elsewhere.url });
  expect((await endpoint.read()).tls).toMatchObject({ has_client_certificate: false });
  await endpoint.ping();
  expect(elsewhere.requests[0]!.headers['x-token']).toBe('their own');
  await link(page, 'Events').click();
  await page.getByText('Test', { exact: true }).waitFor();
});

test('an operator sees a gap in a source with its offsets, and acknowledges it', async () => {
  await hookline.sql(
    `INSERT INTO source_gaps (topic, partition, cause, first_offset, last_offset)
     VALUES ('orders', 2, 'deleted', 10, 99), ('payments', 0, 'deleted', 7, 7)`,
  );
  const page = await visit(browser, `${home}pipeline#token=${hookline.adminKey}`);
  const gap = page.locator('.notice', { hasText: '90 records were never read on orders, partition 2' });

  await gap.getByText('offsets 10 to 99').waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await gap.getByRole('button', { name: 'Acknowledge' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Acknowledge' }).click();

  await gap.waitFor({ state: 'detached' });
  await sees(page, 'Kafka removed offset 7 before');
  expect(await gapsOf(hookline, 'orders', 1)).toMatchObject([{ acknowledged_at: expect.any(String) }]);
});
