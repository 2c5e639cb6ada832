import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { AdminClient } from '@hookline/sdk';
import { button, link, startBrowser, visit } from '../harness/browser.js';
import { cliFor } from '../harness/cli.js';
import {
  eventually,
  expectProblem,
  issuePortalToken,
  startHookline,
  startReceiver,
  type Hookline,
} from '../harness/index.js';

const ODD_IDS = ['..', '.', 'a/../%2e%2e?b#c'];

let hookline: Hookline;
let browser: Browser;
let admin: AdminClient;
let home: string;
let receiverUrl: string;
let deletedId: string;

/** The tenant `..` has an endpoint and a deleted one. `.` has only events, and `erased` only entries in the audit log. */
beforeAll(async () => {
  [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
  const { url } = hookline.processes[0]!;
  admin = new AdminClient({ url, key: hookline.adminKey });
  home = `${url}/console/`;
  receiverUrl = (await startReceiver(422)).url;

  for (const name of ODD_IDS) await admin.put('/api/event-types/{name}', { path: { name }, body: {} });
  const tenant = hookline.tenant('..');
  await tenant.subscribe(receiverUrl, { events: ['.'] });
  const deleted = await tenant.subscribe(`${receiverUrl}/deleted`, { events: ['..', 'a/*'] });
  deletedId = deleted.id;
  for (const id of ODD_IDS) await tenant.post({ id, type: id });
  await hookline.tenant('.').post({ id: '..' });
  await eventually(async () => expect((await admin.get('/api/dead-letters')).data).toHaveLength(3));
  await deleted.delete();
  await admin.post('/api/tenants', { body: { id: 'erased' } });
  await admin.delete('/api/tenants/{tenant}', { path: { tenant: 'erased' } });
});

const asOperator = (screen: string) => visit(browser, `${home}${screen}#token=${hookline.adminKey}`);
const sees = (page: Page, text: string) => page.getByRole('main').getByText(text).first().waitFor();

/** Goes there as a link would, by way of a page that does not exist, so that the last screen is not taken for the next. */
const OPEN = `async (href) => {
  const isNowhere = () => document.querySelector('main').textContent.includes('There is no such page');
  const isLoading = () => document.querySelector('[aria-label=Loading]');
  const go = async (address, isThere) => {
    history.pushState(null, '', address);
    dispatchEvent(new PopStateEvent('popstate'));
    while (!isThere()) await new Promise((resolve) => setTimeout(resolve));
  };
  await go(document.querySelector('nav a').href + '-nowhere', isNowhere);
  await go(href, () => !isNowhere() && !isLoading());
}`;

/** Follows every link, and gives the text of each screen that it reached. Links that differ only in a time count as one. */
async function crawl(page: Page): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const addresses = new Map<string, string>();
  const note = async () => {
    const hrefs = await page.evaluate<string[]>('[...document.links].map(({ href }) => href)');
    for (const href of hrefs.filter((href) => href.startsWith(home))) {
      addresses.set(href.replace(/(since|until)=[^&]*/g, ''), href);
    }
  };
  await link(page, 'Endpoints').waitFor();
  await note();
  for (const href of addresses.values()) {
    await page.evaluate(`(${OPEN})(${JSON.stringify(href)})`);
    texts.set(href, await page.getByRole('main').innerText());
    await note();
  }
  return texts;
}

async function expectNoDeadEnd(page: Page, landmarks: string[]) {
  const refusals: string[] = [];
  page.on('response', (answer) => answer.status() >= 400 && refusals.push(answer.url()));

  const screens = [...(await crawl(page))];

  const deadEnds = screens.filter(([, text]) => /Not found|could not be (loaded|shown)/.test(text));
  expect({ deadEnds, refusals }).toEqual({ deadEnds: [], refusals: [] });
  expect(landmarks.filter((landmark) => !screens.some(([, text]) => text.includes(landmark)))).toEqual([]);
}

const DELETED = ['This endpoint was deleted', 'Its endpoint was deleted'];

test('no link leads an operator to a dead end', async () => {
  const tenants = ['This tenant has not been added', 'Nothing is stored', '1 of 1,000, which is the default'];
  await expectNoDeadEnd(await asOperator('endpoints'), [...DELETED, ...tenants]);
});

test('no link leads a customer to a dead end', async () => {
  const { data } = await admin.post('/api/tenants/{tenant}/portal-tokens', { path: { tenant: '..' } });
  await expectNoDeadEnd(await visit(browser, data.url), DELETED);
});

test("a deleted endpoint's history is its own tenant's, and nothing can be done with it", async () => {
  const { api: stranger } = await issuePortalToken(hookline, 'stranger');
  const path = `/api/webhooks/${deletedId}`;

  for (const read of ['?include_deleted=true', '/deliveries', '/deliveries/%20..']) {
    await hookline.api.call(200, 'GET', path + read);
    expectProblem(await stranger.request('GET', path + read), 404);
  }
  expectProblem(await hookline.api.request('GET', path), 404);
  expectProblem(await hookline.api.request('POST', `${path}/deliveries/%20../retry`), 404);
  expectProblem(
    await hookline.api.request('POST', '/api/dead-letters/replay', { webhook_id: deletedId }),
    404,
  );
});

test('the SDK and the CLI reach any id', async () => {
  for (const name of ODD_IDS) {
    expect((await admin.get('/api/event-types/{name}', { path: { name } })).data.name).toBe(name);
    await admin.delete('/api/event-types/{name}', { path: { name } });
    expect((await admin.get('/api/audit', { query: { limit: 1 } })).data).toMatchObject([{ target: name }]);
  }
  const cli = await cliFor(hookline);
  expect(await cli.json('events', 'show', '..', '--tenant', '.')).toMatchObject({ id: '..', tenant: '.' });
});

test('a tenant is found by its name, and one with only events by its id', async () => {
  await admin.post('/api/tenants', { body: { id: 't_17', name: 'Müller & Söhne', endpoint_limit: 3 } });
  const page = await asOperator('tenants?search=.');
  await sees(page, 'Events name this tenant');
  await page.getByLabel('Name or id contains').fill('müller &');
  await page.waitForURL(/ller/);
  await link(page, 'Müller & Söhne').waitFor();

  await page.getByLabel('Search').fill('söhne');
  await page.keyboard.press('Enter');
  await sees(page, 'Results for');
  await link(page, 'Müller & Söhne').click();
  await sees(page, '0 of 3, which is its own limit');
});

test("a mistyped tenant is added only if that is meant, and a key's history is found by its name", async () => {
  const tenantsNamed = async (search: string) =>
    (await admin.get('/api/tenants', { query: { search } })).data;
  const page = await asOperator('endpoints/new?tenant=acmee');
  await page.getByLabel('URL').fill(receiverUrl);
  await button(page, 'Add endpoint').click();
  await sees(page, 'No tenant has the id “acmee”');

  await link(page, 'API keys').click();
  await button(page, 'Make a key').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Name').fill('Billing service');
  await dialog.getByLabel('Tenant').fill('acmee');
  await button(page, 'Make the key').click();
  await dialog.getByLabel('Add “acmee” as a new tenant').check();
  expect(await tenantsNamed('acmee')).toEqual([]);
  await button(page, 'Make the key').click();
  await page.getByText('Your new key').waitFor();
  expect(await tenantsNamed('acmee')).toHaveLength(1);

  const [key] = (await admin.get('/api/keys')).data;
  await admin.delete('/api/keys/{id}', { path: { id: key!.id } });
  await page.goto(`${home}audit?key=billing`);
  await sees(page, 'key.revoke');
  expect(await page.locator('tbody td:first-child').allInnerTexts()).toEqual([
    expect.stringMatching(/key.revoke\s+Billing service/),
    expect.stringMatching(/key.create\s+Billing service/),
  ]);

  const cli = await cliFor(hookline);
  expect(await cli.run('keys', 'portal-token', 'acm')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('This added the tenant acm'),
  });
});

test('a filter is previewed on a type that many later events hide', async () => {
  const tenant = hookline.tenant();
  const { id } = await tenant.subscribe(receiverUrl, { events: ['user.*', 'refund.made'], paused: true });
  for (const type of ['user.deleted', 'refund.made']) await tenant.post({ type });
  const later = Array.from({ length: 400 }, (_, n) => tenant.event(n < 30 ? { type: 'user.created' } : {}));
  await admin.publishAll(later.map((event) => Buffer.from(JSON.stringify(event))));

  const page = await asOperator(`endpoints/${id}/settings`);
  await page.locator('.preview').getByText('refund.made').waitFor();
  await page.getByLabel('Try it on one type').fill('user.deleted');
  await sees(page, '1 of the last 1 event would be sent');
});
