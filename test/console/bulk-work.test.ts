import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { DESK, PHONE, barriersOn, button, loseAnswerTo, startBrowser, visit } from '../harness/browser.js';
import {
  byId,
  eventually,
  installHookline,
  issuePortalToken,
  type Hookline,
  type Subscriber,
} from '../harness/index.js';

let hookline: Hookline;
let browser: Browser;
let home: string;

beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_RETRY_SCHEDULE: '1h', HOOKLINE_BREAKER_AFTER: '1h' });
  const [process, started] = await Promise.all([hookline.start(), startBrowser()]);
  browser = started;
  home = `${process.url}/console/`;
});

/** Each event dies of the status that its id starts with. */
async function withDead(ids: string[], subscriber?: Subscriber): Promise<Subscriber> {
  subscriber ??= await hookline.subscriber(byId((id) => parseInt(id)));
  const { tenant, endpoint } = subscriber;
  await Promise.all(ids.map((id) => tenant.post({ id })));
  await endpoint.allReach(ids, 'dead');
  return subscriber;
}

async function portalOf({ tenant }: Subscriber, screen: string, viewport = DESK): Promise<Page> {
  const { key } = await issuePortalToken(hookline, tenant.name);
  return visit(browser, `${home}${screen}#token=${key}`, { viewport, timezoneId: 'Asia/Tokyo' });
}

const dialogOf = (page: Page) => page.getByRole('dialog');
const press = (page: Page, name: string) => dialogOf(page).getByRole('button', { name, exact: true }).click();
const says = (page: Page, text: string) => dialogOf(page).getByText(text).first().waitFor();

test('a discard takes a filter that was typed just before it, names it, and can be undone later', async () => {
  const [mine, other] = await Promise.all([withDead(['400a', '404b']), withDead(['400a'])]);
  const page = await visit(browser, `${home}dead-letters`);
  await page.getByLabel('API key').fill(hookline.adminKey);
  await page.keyboard.press('Enter');
  const discard = page.getByRole('button', { name: /^Discard (all|these)$/ });
  await page.getByRole('table', { name: 'Causes' }).waitFor();

  await page.getByRole('searchbox', { name: 'Tenant', exact: true }).fill(mine.tenant.name);
  await discard.click();

  await says(page, 'This will discard 2 deliveries.');
  const text = await dialogOf(page).innerText();
  for (const fact of [mine.tenant.name, 'All endpoints', 'Any cause', 'at any time', 'undo this until']) {
    expect(text).toContain(fact);
  }
  await press(page, 'Discard');
  await says(page, 'Finished: 2 of 2 discarded');
  expect(await other.endpoint.deliveries('dead')).toHaveLength(1);
  await press(page, 'Done');
  await button(page, 'Undo a discard').click();
  await press(page, 'Undo');
  await says(page, 'Finished: 2 of 2 back');
  expect(await barriersOn(page)).toEqual([]);
  expect(await mine.endpoint.deliveries('dead')).toHaveLength(2);
  expect(mine.receiver.requests).toHaveLength(2);
});

test('a date alone counts, and a part of one stops bulk work', async () => {
  const page = await portalOf(await withDead(['400a']), 'dead-letters');
  const from = page.getByLabel('From', { exact: true });

  await from.pressSequentially('0202');
  await button(page, 'Discard all').click();
  await says(page, '“From” is only partly typed');
  expect(await dialogOf(page).getByRole('button', { name: 'Discard' }).isDisabled()).toBe(true);
  await press(page, 'Cancel');
  await from.fill('2020-02-02');
  await page.getByRole('button', { name: /^Discard (all|these)$/ }).click();

  await says(page, 'from 2 Feb 2020, 00:00');
  expect(new URL(page.url()).searchParams.get('since')).toBe('2020-02-01T15:00:00.000Z');
});

test('causes say how many there are, and hold still under the pointer', async () => {
  const subscriber = await withDead(Array.from({ length: 22 }, (_, n) => String(440 + n)));
  const page = await portalOf(subscriber, 'dead-letters');
  await page.clock.install();
  await page.reload();
  const rows = page.getByRole('table', { name: 'Causes' }).locator('tbody tr');
  await page.getByText('These are the 20 commonest of 22 causes.').waitFor();
  await button(page, 'Show more causes').click();
  expect(await rows.count()).toBe(22);
  await rows.first().hover();

  await withDead(['461b', '461c'], subscriber);
  const refreshed = page.waitForResponse(
    async (answer) => answer.url().includes('/causes') && (await answer.text()).includes('"total":24'),
  );
  await page.clock.runFor(6000);
  await refreshed;
  await page.clock.runFor(1000);

  expect(await rows.first().innerText()).toContain('440');
  await page.mouse.move(0, 0);
  await eventually(async () => expect(await rows.first().innerText()).toContain('461'));
});

test('the Disabled notice leads to a recovery that enables the endpoint and sends what it missed', async () => {
  const subscriber = await withDead(['400a']);
  const { tenant, receiver, endpoint } = subscriber;
  await endpoint.reaches(await tenant.post({ id: '200b' }), 'delivered');
  await endpoint.update({ active: false });
  await tenant.post({ id: 'missed' });
  receiver.answer = 200;
  receiver.requests.length = 0;
  const page = await portalOf(subscriber, `endpoints/${endpoint.id}`, PHONE);

  await button(page, 'Enable and recover').click();
  await says(page, 'This will send 2 deliveries.');
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel('Already delivered: 1').check();
  await says(page, 'This will send 3 deliveries.');
  await page.getByLabel('Already delivered: 1').uncheck();
  const since = page.getByLabel(/^Missing since( \*)?$/);
  await since.fill('');
  await says(page, 'Give the date to start from.');
  expect(await button(page, 'Enable and send').isDisabled()).toBe(true);
  await since.fill('2020-01-01');
  await says(page, 'This will send 2 deliveries.');
  expect(await endpoint.read()).toMatchObject({ active: false });
  await tenant.post({ id: 'late' });
  await loseAnswerTo(page, '/recover');
  await press(page, 'Enable and send');
  await dialogOf(page).getByRole('alert').waitFor();
  await page.getByText('This endpoint was disabled by hand').waitFor({ state: 'detached' });
  await dialogOf(page).locator('[type=submit]').click();

  await says(page, 'Finished: 3 of 3');
  await endpoint.allReach(['400a', 'late', 'missed'], 'delivered');
  expect(receiver.ids.toSorted()).toEqual(['400a', 'late', 'missed']);
});
