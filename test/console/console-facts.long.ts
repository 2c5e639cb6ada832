import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { PHONE, barriersOn, button, link, startBrowser, visit } from '../harness/browser.js';
import {
  eventually,
  never,
  rejectedIds,
  reply,
  startHookline,
  startReceiver,
  type Endpoint,
  type Hookline,
} from '../harness/index.js';

let hookline: Hookline;
let browser: Browser;

beforeAll(async () => {
  const settings = {
    HOOKLINE_RETRY_SCHEDULE: '1h,2h',
    HOOKLINE_BREAKER_AFTER: '1ms',
    HOOKLINE_TOPIC_BUDGET: '16',
  };
  [hookline, browser] = await Promise.all([startHookline(settings), startBrowser()]);
});

const addressOf = (screen: string) => `${hookline.processes[0]!.url}/console/${screen}`;
const open = (screen: string) => visit(browser, `${addressOf(screen)}#token=${hookline.adminKey}`);
const deliveryOf = ({ id }: Endpoint, event: string) => `deliveries/one?webhook_id=${id}&event_id=${event}`;
const sees = (page: Page, text: string | RegExp) => page.getByRole('main').getByText(text).first().waitFor();

/** Goes there as a link would, without loading the page again. */
async function show(page: Page, screen: string) {
  const address = JSON.stringify(new URL(screen, addressOf('')));
  await page.evaluate(
    `history.pushState(null, '', ${address}); dispatchEvent(new PopStateEvent('popstate'))`,
  );
}

const isHeld = (endpoint: Endpoint, id: string, reason: string, until: unknown = null) =>
  eventually(async () =>
    expect(await endpoint.delivery(id)).toMatchObject({
      hold: { reason, until },
      next_attempt_at: reason === 'key' ? null : expect.any(String),
    }),
  );

const isIn = (endpoint: Endpoint, condition: string) =>
  eventually(async () => expect(await endpoint.read()).toMatchObject({ condition }));

test.concurrent('a held delivery says what holds it, and a retry says what came of it', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(500, { ordered: true });
  const [first, second] = (await tenant.publishKeyed(['a', 'a'])).map(({ id }) => id) as [string, string];
  await endpoint.reaches(first, 'retrying');
  await isHeld(endpoint, second, 'key');
  const page = await open(deliveryOf(endpoint, second));
  await button(page, 'Retry now').click();
  await sees(page, 'It cannot be sent yet. It waits for an earlier event');
  await page.setViewportSize(PHONE);
  expect(await barriersOn(page)).toEqual([]);

  await link(page, 'Open the first in line').click();
  await sees(page, 'Next attempt due in 1 hr');
  expect(await page.getByRole('alert').count()).toBe(0);
  await endpoint.update({ paused: true });
  expect(await endpoint.retry(first)).toMatchObject({ hold: { reason: 'pause' } });
  await page.getByRole('button', { name: /Attempt 1/ }).click();
  await button(page, 'Retry now').click();
  await sees(page, 'It cannot be sent yet. The endpoint is paused.');
  expect(await page.getByText('Next attempt').count()).toBe(0);

  receiver.answer = 200;
  await button(page, 'Resume').click();
  await sees(page, 'It was sent, and delivered.');
  await sees(page, 'Response to attempt 2');
  await page.getByRole('button', { name: /Attempt 1/ }).click();
  await sees(page, 'Response to attempt 1');
  expect(await page.locator('.notice[data-tone=bad]').count()).toBe(0);
});

test.concurrent('a breaker, a Retry-After and a rate limit are each named as the hold', async () => {
  const down = await hookline.subscriber(500);
  const ids: string[] = [];
  await eventually(async () => {
    ids.push(...(await down.tenant.publishMany(7)));
    expect(await down.endpoint.read()).toMatchObject({ breaker: 'open' });
  });
  await isHeld(down.endpoint, ids[0]!, 'breaker');
  await down.endpoint.delete();

  const busy = await hookline.subscriber(reply(429, { 'Retry-After': '7200' }));
  const asked = await busy.tenant.post();
  await isHeld(busy.endpoint, asked, 'retry_after', expect.any(String));
  // The whole endpoint waits too, and a retry by hand does not end that.
  await isHeld(busy.endpoint, await busy.tenant.post(), 'retry_after', expect.any(String));
  expect(await busy.endpoint.retry(asked)).toMatchObject({ hold: { reason: 'retry_after' } });
  await busy.endpoint.delete();

  const slow = await hookline.subscriber(200, { rate_limit: 1 });
  await isHeld(slow.endpoint, (await slow.tenant.publishMany(20)).at(-1)!, 'rate_limit');
  await slow.endpoint.delete();
});

test.concurrent('an ended delivery says where it went and why it ended', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(422);
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');
  await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/${id}/discard`);
  await endpoint.update({ url: (await startReceiver(never)).url, timeout: 0.1 });
  const { event_id: ping } = await endpoint.ping();

  const page = await open(`deliveries?tenant=${tenant.name}`);
  const rowOf = (event: string) => page.getByRole('row').filter({ hasText: event });
  await rowOf(id).filter({ hasText: receiver.url }).getByText('Discarded').waitFor();
  await rowOf(ping).getByText('Test failed').waitFor();
  await show(page, `endpoints/${endpoint.id}`);
  await sees(page, `Sent to ${receiver.url}`);
  await show(page, `events/one?id=${id}&tenant=${tenant.name}`);
  await page.getByRole('table', { name: 'Sent to' }).getByText(receiver.url).waitFor();

  await hookline.api.call(204, 'DELETE', `/api/events/${id}?tenant=${tenant.name}`);
  await sees(page, 'were erased with it');
});

test.concurrent(
  "an endpoint's condition follows its latest attempts, and is the same on every screen",
  async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(422);
    const answers = async (...statuses: number[]) => {
      for (const status of statuses) {
        receiver.answer = status;
        await endpoint.reaches(await tenant.post(), status === 200 ? 'delivered' : 'dead');
      }
    };
    await answers(422);
    await isIn(endpoint, 'failing');
    const page = await open(`endpoints/${endpoint.id}`);
    await sees(page, 'What failed was given up');
    expect(await page.getByText('being retried').count()).toBe(0);
    await sees(page, 'A test does not count');

    await answers(200);
    await isIn(endpoint, 'healthy');
    await show(page, `attention?tenant=${tenant.name}`);
    await sees(page, 'No endpoint is failing');
    await sees(page, 'No endpoint is unreliable');

    await answers(422, 200, 422, 200);
    await isIn(endpoint, 'unreliable');
    for (const screen of ['endpoints', 'attention']) {
      await show(page, `${screen}?tenant=${tenant.name}`);
      await page.getByRole('row').getByText('Unreliable').waitFor();
    }
    // Failures at another URL say nothing of this one.
    expect(await endpoint.update({ url: `${receiver.url}/new` })).toMatchObject({ condition: 'healthy' });
  },
);

test.concurrent('a rejected record shows its latest reason, and is not read once it has gone', async () => {
  const tenant = hookline.tenant();
  const requires = (field: string) =>
    hookline.api.call(200, 'PUT', '/api/event-types/checked', { schema: { required: [field] } });
  await requires('total');
  await tenant.publish({ type: 'checked' });
  const [id] = await rejectedIds(hookline, tenant.name, 1);
  const page = await open(`rejected/${id!}`);
  await sees(page, 'total');

  await requires('currency');
  await button(page, 'Read it again').click();
  await page.getByRole('dialog').waitFor();
  await page.keyboard.press('Escape');
  await page.locator('.notice[data-tone=warn]', { hasText: 'currency' }).waitFor();

  await requires('n');
  await button(page, 'Read it again').click();
  await link(page, 'checked').waitFor();
  expect(
    await hookline.sql(`SELECT FROM audit_log WHERE action = 'rejected_record.read' AND status = 404`),
  ).toEqual([]);
});

/** Each link whose text has a number that stands alone, such as "3 waiting" or "Lag 0". */
const NUMBERS = `[...document.querySelectorAll('main a')].flatMap(({ textContent, href }) => {
  const number = /(?:^|\\s)(\\d[\\d.,]*)(?:$|\\s|\\/s)/.exec(textContent)?.[1];
  return number ? { text: textContent, number: Number(number), href } : [];
})`;

test('every number that is a link leads to as many rows', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(422);
  await tenant.subscribe(`${receiver.url}/paused`, { paused: true });
  await tenant.subscribe((await startReceiver(500)).url);
  const ids = await tenant.publishMany(3);
  await endpoint.allReach(ids, 'dead');
  // A count of deaths would include the one that is replayed.
  receiver.answer = 200;
  await endpoint.retry(ids[0]!);
  await endpoint.reaches(ids[0]!, 'delivered');

  const [page, target] = await Promise.all([open('nowhere'), open('nowhere')]);
  const followed = new Set<string>();
  await sees(page, 'There is no such page');
  const menu = await page.evaluate<string[]>(
    `[...document.querySelectorAll('nav a')].map(({ href }) => href)`,
  );
  const unanswered = new Set<unknown>();
  page.on('request', (request) => unanswered.add(request));
  page.on('requestfinished', (request) => unanswered.delete(request));
  page.on('requestfailed', (request) => unanswered.delete(request));
  for (const screen of [...menu, `endpoints/${endpoint.id}`, `tenants/one?id=${tenant.name}`]) {
    await show(page, 'nowhere');
    await sees(page, 'There is no such page');
    await show(page, screen);
    await page.getByText('There is no such page').waitFor({ state: 'detached' });
    await eventually(async () => {
      expect(unanswered.size).toBe(0);
      expect(await page.getByRole('status', { name: 'Loading' }).count()).toBe(0);
      for (const { text, number, href } of await page.evaluate<
        { text: string; number: number; href: string }[]
      >(NUMBERS)) {
        if (followed.has(`${number} ${href}`)) continue;
        await show(target, 'nowhere');
        await sees(target, 'There is no such page');
        const answered = target.waitForResponse(/limit=25/);
        await show(target, href);
        const { data } = (await (await answered).json()) as { data: unknown[] };
        expect({ screen, text, rows: data.length }).toEqual({ screen, text, rows: number });
        followed.add(`${number} ${href}`);
      }
    });
  }
  expect(followed.size).toBeGreaterThan(15);
});
