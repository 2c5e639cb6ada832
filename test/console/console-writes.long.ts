import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import {
  PHONE,
  barriersOn,
  button,
  codeIn,
  link,
  loseAnswerTo,
  startBrowser,
  visit,
} from '../harness/browser.js';
import { eventually, startHookline, type Hookline } from '../harness/index.js';

let hookline: Hookline;
let browser: Browser;

beforeAll(async () => {
  [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
});

const open = (screen: string, options = {}) =>
  visit(browser, `${hookline.processes[0]!.url}/console/${screen}#token=${hookline.adminKey}`, options);
const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const field = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });

test("a stale page keeps others' changes, shows a conflict, and loses nothing that was typed", async () => {
  const { endpoint, receiver, tenant } = await hookline.subscriber(undefined, {
    headers: { 'X-Old': 'old' },
  });
  const page = await open(`endpoints/${endpoint.id}/settings`, { viewport: PHONE });
  const save = button(page, 'Save').first();
  await field(page, 'Description').fill('Mine');
  await field(page, 'Value of header 1').pressSequentially('typed');
  await endpoint.update({
    url: `${receiver.url}/new`,
    headers: { 'X-Old': '********', 'X-Theirs': 'theirs' },
  });
  await save.click();
  await sees(page, /^Saved$/);

  await endpoint.reaches(await tenant.post(), 'delivered');
  expect(receiver.requests[0]!.headers).toMatchObject({ 'x-old': 'typed', 'x-theirs': 'theirs' });
  expect(await field(page, 'URL').inputValue()).toBe(`${receiver.url}/new`);

  await endpoint.update({ description: 'Theirs' });
  await field(page, 'Description').fill('Mine again');
  await save.dblclick();
  await sees(page, 'Description is now “Theirs”');
  expect(await endpoint.read()).toMatchObject({ description: 'Theirs' });
  expect(await barriersOn(page)).toEqual([]);
  await save.click();
  await eventually(async () => expect(await endpoint.read()).toMatchObject({ description: 'Mine again' }));

  await endpoint.delete();
  await field(page, 'Description').fill('Too late');
  await save.click();
  await sees(page, 'Nothing was saved, since this has been deleted');
  await sees(page, 'This endpoint was deleted');
  expect(await field(page, 'Description').inputValue()).toBe('Too late');
});

test('adding or editing an event type keeps a schema that was saved meanwhile', async () => {
  const path = '/api/event-types/cart.paid';
  const page = await open('event-types');
  await button(page, 'Add event type').click();
  await field(page, 'Name').fill('cart.paid');
  await hookline.api.call(200, 'PUT', path, { description: 'Theirs' });
  await button(page, 'Save').click();
  await sees(page, 'The catalogue already has cart.paid.');
  await button(page, 'Cancel').click();

  await page.getByRole('button', { name: 'cart.paid' }).click();
  await button(page, 'Edit').click();
  await field(page, 'Description').fill('Mine');
  // It comes between the form's read and its write.
  const schema = '{"maximum": 9223372036854775807}';
  let isFirstWrite = true;
  await page.route(`**${path}`, async (route) => {
    if (route.request().method() === 'PUT' && isFirstWrite) {
      isFirstWrite = false;
      await hookline.api.call(200, 'PUT', path, { description: 'Theirs', schema_json: schema });
    }
    await route.continue();
  });
  await button(page, 'Save').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  expect(await hookline.api.call(200, 'GET', path)).toMatchObject({
    data: { description: 'Mine', schema_json: schema },
  });
});

test('an event type is made internal, and an edit keeps it so', async () => {
  const page = await open('event-types');
  await button(page, 'Add event type').click();
  await field(page, 'Name').fill('risk.scored');
  await page.getByLabel('Visibility').selectOption('internal');
  await button(page, 'Save').click();
  await sees(page, 'Internal: no tenant gets or sees it');

  await page.getByRole('button', { name: 'risk.scored' }).click();
  await button(page, 'Edit').click();
  await field(page, 'Description').fill('Ours');
  await button(page, 'Save').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  expect(await hookline.api.call(200, 'GET', '/api/event-types/risk.scored')).toMatchObject({
    data: { description: 'Ours', visibility: 'internal' },
  });
});

test('an endpoint is added once, and its secret lasts until it is said to be saved', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const page = await open(`endpoints/new?tenant=${tenant.name}`);
  await field(page, 'URL').fill(`${receiver.url}/added`);
  await loseAnswerTo(page, '/api/webhooks');
  await button(page, 'Add endpoint').dblclick();
  await page.getByRole('alert').waitFor();
  await field(page, 'URL').press('Enter');
  await page.keyboard.press('Enter');
  const secret = await codeIn(page, 'Signing secret');
  expect((await hookline.api.pages('/api/webhooks', { url: '/added' })).flat()).toHaveLength(1);

  await button(page, 'Send').dblclick();
  await link(page, 'See the whole request').click();
  await sees(page, 'Have you saved your new secret?');
  await page.goBack();
  await page.reload();
  expect(await codeIn(page, 'Signing secret')).toBe(secret);
  expect(receiver.requests).toHaveLength(1);

  await button(page, 'I have saved the secret').click();
  await link(page, 'Settings').waitFor();
  expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain(secret);
});

test('Pause pauses and a secret is made once, whatever is pressed after', async () => {
  const { endpoint } = await hookline.subscriber();
  const page = await open(`endpoints/${endpoint.id}`);
  // Its answer comes after the secret's is lost, and must not make the next try a new request.
  let answerPause!: () => Promise<void>;
  await page.route(`**${endpoint.path}`, async (route) => {
    if (route.request().method() !== 'PATCH') return route.fallback();
    const response = await route.fetch();
    await new Promise<void>((resolve) => (answerPause = () => route.fulfill({ response }).then(resolve)));
  });
  await button(page, 'Pause').press('Enter');
  await eventually(async () => expect(await endpoint.read()).toMatchObject({ paused: true }));
  await link(page, 'Settings').click();
  await button(page, 'Rotate secret').click();
  await loseAnswerTo(page, '/secret/stage');
  await button(page, 'Make a new secret').dblclick();
  await page.getByRole('dialog').getByRole('alert').waitFor();
  const readAgain = page.waitForResponse((answer) => answer.request().method() === 'GET');
  await answerPause();
  await page.unroute(`**${endpoint.path}`);
  await readAgain;
  await button(page, 'Make a new secret').dblclick();
  const secret = await codeIn(page, 'Signing secret');
  await page.keyboard.press('Escape');
  expect(await codeIn(page, 'Signing secret')).toBe(secret);

  await page.goBack();
  await sees(page, 'Requests are signed with both the old secret and the new');
  await button(page, 'Show it').click();
  expect(await codeIn(page, 'Signing secret')).toBe(secret);
  await button(page, 'Done').click();
  await button(page, 'Resume').dblclick({ delay: 100 });
  await button(page, 'Pause').waitFor();
  const entries = (
    await hookline.api.pages<{ action: string }>('/api/audit', { target: endpoint.id })
  ).flat();
  expect(entries.map(({ action }) => action)).toEqual([
    'webhook.update',
    'secret.stage',
    'webhook.update',
    'webhook.create',
  ]);
});

test('a secret is not retired for a rotation that someone else began after the question was asked', async () => {
  const { endpoint } = await hookline.subscriber();
  const rotate = (step: string) => hookline.api.call(200, 'POST', `${endpoint.path}/secret/${step}`);
  await rotate('stage');
  const page = await open(`endpoints/${endpoint.id}/settings`);
  const retire = page.getByRole('dialog').getByRole('button', { name: 'Retire the old secret' });
  await button(page, 'Retire the old secret').click();

  // The page is not told of the moment at which there is no rotation.
  const read = `**${endpoint.path}?*`;
  await page.route(read, (route) => route.abort());
  await rotate('cancel');
  await hookline.api.call(200, 'POST', `${endpoint.path}/secret/stage`, { overlap: 3600 });
  await page.unroute(read);
  await sees(page, 'The old one is retired');
  await retire.click();

  await sees(page, 'Nothing was done.');
  expect(await endpoint.read()).toMatchObject({ staged_secret: expect.anything() });
  await button(page, 'Cancel').click();
  await button(page, 'Retire the old secret').click();
  await retire.click();
  await eventually(async () => expect(await endpoint.read()).toMatchObject({ staged_secret: null }));
});

test('a rotation that is dropped takes its unsaved secret with it, and leaves the first', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const page = await open(`endpoints/new?tenant=${tenant.name}`);
  await field(page, 'URL').fill(`${receiver.url}/dropped`);
  await button(page, 'Add endpoint').click();
  const first = await codeIn(page, 'Signing secret');
  await page.goto(page.url().replace(/new\?.*added=([^&]+).*/, '$1/settings'));
  await button(page, 'Rotate secret').click();
  await button(page, 'Make a new secret').click();
  await codeIn(page, 'New signing secret');
  await page.reload();

  await button(page, 'Drop the new secret').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Drop the new secret' }).click();

  await sees(page, 'A secret is shown only when it is made.');
  await eventually(async () => expect(await button(page, 'Show it').count()).toBe(1));
  await button(page, 'Show it').click();
  expect(await codeIn(page, 'Signing secret')).toBe(first);
});

test('a scheduled event shows its time, and can be cancelled', async () => {
  const { endpoint, tenant } = await hookline.subscriber();
  const id = await tenant.post({ deliver_at: new Date(Date.now() + 3_600_000).toISOString() });
  const page = await open(`events/one?id=${id}&tenant=${tenant.name}`);
  await sees(page, 'Scheduled for');

  await button(page, 'Cancel event').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel event' }).click();

  await sees(page, 'Event cancelled');
  expect(await endpoint.delivery(id)).toMatchObject({ cancel_reason: 'event_cancelled' });
});
