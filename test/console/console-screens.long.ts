import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { DESK, PHONE, barriersOn, button, codeIn, link, startBrowser, visit } from '../harness/browser.js';
import { eventually, issueKey, rejectedIds, reply, startHookline, type Hookline } from '../harness/index.js';

let hookline: Hookline;
let browser: Browser;
let home: string;

beforeAll(async () => {
  [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
  home = `${hookline.processes[0]!.url}/console/`;
});

/** Goes there as a link would, without loading the page and axe again. */
async function show(page: Page, screen: string) {
  await page.evaluate(
    `history.pushState(null, '', ${JSON.stringify(home + screen)}); dispatchEvent(new PopStateEvent('popstate'))`,
  );
}

const sees = (page: Page, text: string) => page.getByRole('main').getByText(text).first().waitFor();
const loading = (page: Page) => page.getByRole('status', { name: 'Loading' }).first();

test('each list says so while it is empty', async () => {
  const page = await visit(browser, `${home}#token=${hookline.adminKey}`);
  for (const [screen, text] of Object.entries({
    attention: 'No endpoint is failing.',
    endpoints: 'No endpoints yet',
    deliveries: 'No deliveries yet',
    events: 'No events yet',
    'dead-letters': 'No dead letters',
    rejected: 'Nothing was rejected',
    tenants: 'No tenants yet',
    'event-types': 'The catalogue is empty',
    keys: 'No keys yet',
    audit: 'Nothing has been done yet',
    'search?q=x': 'Nothing was found',
  })) {
    await show(page, screen);
    await sees(page, text);
  }
  expect(await barriersOn(page)).toEqual([]);
});

/** Stores something for every screen, and gives each one's address with some text that it then shows. */
async function fillScreens(): Promise<[string, string][]> {
  const { tenant, receiver, endpoint } = await hookline.subscriber(reply(500, {}, '{"error":"busy"}'));
  await tenant.subscribe(`${receiver.url}/${'long'.repeat(40)}`, { paused: true });
  const id = await tenant.post({ id: `evt_${'1'.repeat(100)}` });
  await hookline.kafka.publish(hookline.source, [JSON.stringify({ tenant: tenant.name })]);
  await hookline.api.call(200, 'PUT', '/api/event-types/order.completed', { description: 'Paid.' });
  await issueKey(hookline, 'publish');
  await endpoint.reaches(id, 'dead');
  const [rejected] = await rejectedIds(hookline, tenant.name, 1);
  return Object.entries({
    pipeline: 'Retry 200ms',
    attention: 'longlong',
    endpoints: receiver.url,
    [`endpoints/${endpoint.id}`]: id,
    [`endpoints/${endpoint.id}/settings`]: 'would be sent',
    deliveries: id,
    [`deliveries/one?webhook_id=${endpoint.id}&event_id=${id}`]: 'webhook-signature',
    events: id,
    [`events/one?id=${id}`]: 'Sent to',
    'dead-letters': 'Endpoints',
    rejected: hookline.source,
    [`rejected/${rejected!}`]: 'Read it again',
    tenants: tenant.name,
    [`tenants/one?id=${tenant.name}`]: receiver.url,
    'event-types': 'Paid.',
    // It reads the catalogue, which would then not be seen to load.
    [`endpoints/${endpoint.id}/transform`]: 'After the script',
    keys: 'publish key',
    audit: 'key.create',
    reference: '/api/webhooks',
    [`search?q=${id}`]: 'order.completed',
  });
}

test('every screen loads, fails, recovers, and has no barrier in light on a desk or in dark on a phone', async () => {
  const screens = await fillScreens();
  const page = await visit(browser, `${home}nowhere#token=${hookline.adminKey}`);
  await sees(page, 'There is no such page');
  let isAnswered = Promise.resolve(true);
  await page.route('**/api/**', async (route) => ((await isAnswered) ? route.continue() : route.abort()));

  const barriers: string[] = [];
  for (const [screen, text] of screens) {
    let fail!: (isAnswered: false) => void;
    isAnswered = new Promise((resolve) => (fail = resolve));
    const asked = page.waitForRequest('**/api/**');
    await show(page, screen);
    await asked;
    await loading(page).waitFor();
    fail(false);
    await sees(page, 'This could not be loaded');

    isAnswered = Promise.resolve(true);
    await eventually(async () => {
      await page.evaluate(
        `document.querySelectorAll('[role=alert] button').forEach((again) => again.click())`,
      );
      expect(await page.getByRole('alert').or(loading(page)).count()).toBe(0);
    });
    await sees(page, text);
    for (const [colorScheme, viewport] of [
      ['dark', PHONE],
      ['light', DESK],
    ] as const) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      barriers.push(...(await barriersOn(page)).map((barrier) => `${screen}, ${colorScheme}: ${barrier}`));
    }
  }
  expect(barriers).toEqual([]);
}, 240_000);

test('the heaviest first load is under 300 kB', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  await tenant.post();
  const page = await visit(browser, `${home}endpoints/${endpoint.id}#token=${hookline.adminKey}`);
  await page.getByRole('img', { name: 'Attempts over time' }).waitFor();
  const bytes = await page.evaluate<number>(
    'performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)',
  );
  expect(bytes).toBeGreaterThan(100_000);
  expect(bytes).toBeLessThan(300_000);
});

test('a script runs on a recent event as it is typed, and what it showed is what is sent', async () => {
  const { endpoint, receiver, tenant } = await hookline.subscriber();
  await endpoint.reaches(await tenant.post({ data: { total: 4200 } }), 'delivered');
  const page = await visit(browser, `${home}endpoints/${endpoint.id}#token=${hookline.adminKey}`);
  const script = page.getByRole('textbox', { name: 'Script' });
  await link(page, 'Transform').click();
  await script.fill('function handler(webhook) {\nreturn webhook.no.such;\n}');
  await sees(page, "cannot read property 'such' of undefined, at line 2");
  await script.fill('const nothing = 1;');
  await button(page, 'Save').click();
  await sees(page, 'cannot be used. The script has no function');

  await button(page, 'Discord').click();
  await sees(page, '"allowed_mentions"');
  const shown: unknown = JSON.parse(await codeIn(page, 'After the script'));
  expect(shown).toMatchObject({ content: expect.stringContaining('"total": 4200') });
  await button(page, 'Save').click();
  await page.getByText('Saved', { exact: true }).waitFor();
  await endpoint.reaches(await tenant.post({ data: { total: 4200 } }), 'delivered');
  expect(JSON.parse(String(receiver.requests[1]!.body))).toEqual(shown);

  await script.press('ControlOrMeta+a');
  await script.press('Delete');
  await button(page, 'Save').click();
  await eventually(async () => expect(await endpoint.read()).toMatchObject({ transform: null }));
});
