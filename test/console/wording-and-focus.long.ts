import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Locator, Page } from 'playwright-core';
import { API_WORDS } from '../harness/api-words.js';
import { PHONE, barriersOn, button, link, pressByKeyboard, startBrowser, visit } from '../harness/browser.js';
import { eventually, issuePortalToken, startHookline, type Hookline, type Tenant } from '../harness/index.js';

let hookline: Hookline;
let browser: Browser;

beforeAll(async () => {
  [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
});

async function portalOf(tenant: Tenant, screen: string): Promise<Page> {
  const { key } = await issuePortalToken(hookline, tenant.name);
  return visit(browser, `${hookline.processes[0]!.url}/console/${screen}#token=${key}`);
}

test("an error names its field as the field's label does", async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const page = await portalOf(tenant, `endpoints/${endpoint.id}/settings`);

  for (const [label, wrong] of Object.entries({
    URL: 'https://127.0.0.2/',
    'Contact email': 'nobody',
    Filter: '[]',
    'Requests at once': '5000',
    'Requests a second': '0',
    Timeout: '9999',
  })) {
    const field = page.getByRole('main').getByLabel(label).first();
    const form = page.locator('form', { has: page.getByLabel(label) });
    const before = await field.inputValue();
    await field.fill(wrong);
    await form.getByRole('button', { name: 'Save' }).click();
    const alert = form.getByRole('alert').filter({ hasText: `${label}: ` });
    expect(await alert.innerText()).not.toMatch(API_WORDS);
    await field.fill(before);
  }

  await link(page, 'Deliveries').click();
  await page.getByLabel('HTTP status').fill('five hundred');
  await page.getByRole('alert').getByText('HTTP status: ').waitFor();
});

/** Whether all of it is on the screen, with no scrolling. */
async function isInView(locator: Locator): Promise<boolean> {
  const { x, y, width, height } = (await locator.boundingBox())!;
  const screen = locator.page().viewportSize()!;
  return x >= 0 && y >= 0 && x + width <= screen.width && y + height <= screen.height;
}

test("on a phone, an operator's menu shows the current place, and Edit starts in its first field", async () => {
  await hookline.api.call(200, 'PUT', '/api/event-types/order.paid');
  const address = `${hookline.processes[0]!.url}/console/event-types#token=${hookline.adminKey}`;
  const page = await visit(browser, address, { viewport: PHONE });
  await eventually(async () => expect(await isInView(link(page, 'Event types'))).toBe(true));

  await button(page, 'order.paid').press('Enter');
  await button(page, 'Edit').press('Enter');
  await page.getByLabel('Description').and(page.locator(':focus')).waitFor();
});

test("a small screen shows a customer's whole menu, a form's error and a new secret", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const page = await portalOf(tenant, 'endpoints');
  // A phone with its keyboard open.
  await page.setViewportSize({ ...PHONE, height: 300 });
  await page.getByRole('row').getByText('All events').waitFor();
  for (const place of ['Endpoints', 'Event types']) expect(await isInView(link(page, place))).toBe(true);

  await link(page, 'Add endpoint').press('Enter');
  const url = page.getByLabel('URL *');
  await url.fill('ftp://127.0.0.1/');
  await url.press('Enter');
  expect(await isInView(page.getByRole('alert'))).toBe(true);

  await url.fill(receiver.url);
  await button(page, 'Add endpoint').press('Enter');
  expect(await isInView(page.getByRole('group', { name: 'Signing secret' }))).toBe(true);

  // Back takes the dialog away with its screen, and keeps the secret.
  await link(page, 'Go to the endpoint').press('Enter');
  await link(page, 'Settings').press('Enter');
  await page.getByRole('heading', { name: 'Settings' }).waitFor();
  await button(page, 'Show it').press('Enter');
  await page.getByRole('dialog').waitFor();
  await page.goBack();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await button(page, 'Show it').waitFor();
});

test('the error of a disabled endpoint enables it, and the focus stays in the dialog', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(422);
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');
  const page = await portalOf(tenant, `deliveries/one?webhook_id=${endpoint.id}&event_id=${id}`);
  await page.setViewportSize(PHONE);
  // Someone else disables it just before the call arrives.
  await page.route(
    '**/retry',
    async (route) => {
      await endpoint.update({ active: false });
      await route.continue();
    },
    { times: 1 },
  );
  await button(page, 'Retry now').click();
  await page.getByRole('dialog').getByText('The endpoint is disabled').waitFor();
  expect(await barriersOn(page)).toEqual([]);

  await pressByKeyboard(page, 'Enable the endpoint');
  await page.getByText('The endpoint is enabled').waitFor();
  expect(await page.locator('[role=dialog]:focus-within').count()).toBe(1);
  await page.keyboard.press('Escape');
  receiver.answer = 200;
  await button(page, 'Retry now').click();
  await endpoint.reaches(id, 'delivered');
});

test('the focus passes to what takes the place of a button that removes itself', async () => {
  const { tenant, endpoint } = await hookline.subscriber(200, { headers: { 'X-One': '1' } });
  const page = await portalOf(tenant, `endpoints/${endpoint.id}/settings`);
  await button(page, 'Remove header 1').press('Enter');
  await button(page, 'Add a header').and(page.locator(':focus')).waitFor();

  await endpoint.update({ active: false });
  const overview = await portalOf(tenant, `endpoints/${endpoint.id}`);
  await button(overview, 'Enable').press('Enter');
  await button(overview, 'Enable').waitFor({ state: 'detached' });
  await eventually(async () => expect(await overview.locator('main :focus').count()).toBe(1));
});

test('the focus stays nearby when a dialog goes together with its button', async () => {
  const { tenant, endpoint } = await hookline.subscriber(422);
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');
  const page = await portalOf(tenant, `deliveries/one?webhook_id=${endpoint.id}&event_id=${id}`);
  await button(page, 'Discard').press('Enter');
  await page.getByRole('dialog').waitFor();
  await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/${id}/discard`);
  await page.locator('main :focus', { has: button(page, 'Undo discard') }).waitFor();
});

test('a discard that someone else has done meanwhile says why it did nothing', async () => {
  const { tenant, endpoint } = await hookline.subscriber(422);
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');
  const page = await portalOf(tenant, 'dead-letters');
  await button(page, 'Discard all').press('Enter');
  const dialog = page.getByRole('dialog');
  await dialog.getByText('This will discard 1 delivery').waitFor();
  await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/${id}/discard`);
  await dialog.getByRole('button', { name: 'Discard' }).press('Enter');
  await dialog.getByText('They had all changed meanwhile').waitFor();
});

test('the focus passes on from a button that the console has never seen', async () => {
  const page = await portalOf(hookline.tenant(), 'endpoints');
  await page.getByText('No endpoints yet').waitFor();
  await page.evaluate(`
    document.querySelector('main').insertAdjacentHTML('beforeend',
      '<ul><li><button>First</button></li><li><button>Second</button></li><li><button>Third</button></li></ul>');
    document.querySelector('main > ul').addEventListener('click', ({ target }) => target.closest('li').remove());
  `);

  await button(page, 'Second').press('Enter');
  expect(await page.locator('li:focus').innerText()).toBe('Third');
  // A second Enter must not act on the next row.
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  expect(await page.locator('button:focus').innerText()).toBe('Third');
  expect(await page.locator('li[tabindex]').count()).toBe(0);
});

test('a button that is disabled while it works has the focus again after an error', async () => {
  const page = await portalOf(hookline.tenant(), 'endpoints/new');
  await page.getByLabel('URL').fill('ftp://127.0.0.1/');
  await button(page, 'Add endpoint').press('Enter');
  await page.getByRole('alert').getByText('URL: ').waitFor();
  await button(page, 'Add endpoint').and(page.locator(':focus')).waitFor();
});
