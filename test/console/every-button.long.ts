import { beforeAll, expect, test } from '@jest/globals';
import type { Locator, Page, Request } from 'playwright-core';
import { startBrowser, visit } from '../harness/browser.js';
import { startHookline } from '../harness/index.js';
import { fillScreens, SCREENS } from '../harness/screens.js';

const BUSY = '[aria-busy=true], [data-loading], [type=submit][aria-disabled=true], [aria-label=Loading]';

let page: Page;
let addressOf: (screen: string) => string;
/** The changes that the page has asked for. None reaches Hookline, and none is answered. */
let sent: Request[] = [];
const pressed: string[] = [];

beforeAll(async () => {
  const [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
  const home = `${hookline.processes[0]!.url}/console/`;
  const { pathOf } = await fillScreens(hookline);
  addressOf = (screen) => home + pathOf(screen);

  page = await visit(browser, `${home}#token=${hookline.adminKey}`);
  await page.route('**/api/**', (route) => {
    const request = route.request();
    const onlyReads = /preview|\/sign$/.test(request.url()) || request.postData()?.includes('"dry_run":true');
    if (request.method() === 'GET' || onlyReads) return route.continue();
    sent.push(request);
    return route.abort();
  });
});

async function settle() {
  await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
  await page.locator(BUSY).first().waitFor({ state: 'detached' });
}

async function buttonsOf(screen: string) {
  await page.goto(addressOf(screen), { waitUntil: 'networkidle' });
  for (const fold of await page.locator('.folds [data-accordion-control]').all()) {
    if (screen !== 'reference') await fold.click();
  }
  await settle();
  return page.locator('main button:visible:enabled:not([aria-disabled=true], [data-accordion-control])');
}

/** Fills what a form requires. If that is nothing, it changes one field. */
async function fillFormOf(button: Locator) {
  const form = button.locator('xpath=self::*[@type="submit"]/ancestor::form[1]');
  let isFilled = false;
  for (const editor of await form.locator('[contenteditable=true]').all()) {
    await editor.fill('const handler = (webhook) => webhook;');
    isFilled = true;
  }
  for (const field of await form.locator('input[required]').all()) {
    if (await field.inputValue()) continue;
    await field.fill('x');
    isFilled = true;
  }
  const field = form.locator('textarea, input:not([type]), input[type=text], input[type=number]').first();
  if (!isFilled && (await field.count()) > 0) await field.fill('7');
}

async function doubleClick(button: Locator) {
  await fillFormOf(button);
  await button.dblclick({ delay: 30 });
  await settle();
}

test.each(SCREENS)(
  'on %s, each button asks once, repeats safely and saves only what was changed',
  async (screen) => {
    const count = await (await buttonsOf(screen)).count();
    for (let place = 0; place < count; place++) {
      let button = (await buttonsOf(screen)).nth(place);
      const name = `${screen}: ${await button.innerText()}`;
      sent = [];
      await doubleClick(button);
      const inDialog = page.getByRole('dialog').locator('[type=submit]');
      if ((await inDialog.count()) > 0) {
        expect([name, sent.length]).toEqual([name, 0]);
        await doubleClick((button = inDialog));
      }
      if (sent.length === 0) continue;
      expect([name, sent.length]).toEqual([name, 1]);

      const isForm = (await button.getAttribute('type')) === 'submit';
      await (isForm ? button : page.getByRole('dialog').getByRole('button', { name: 'Try again' })).press(
        'Enter',
      );
      await page.keyboard.press('Enter');
      await settle();
      expect([name, sent.length]).toEqual([name, 2]);
      const [first, second] = sent as [Request, Request];
      const { 'idempotency-key': key, 'if-match': tag, 'if-none-match': noTag } = first.headers();
      expect([name, second.postData()]).toEqual([name, first.postData()]);
      if (first.method() === 'PATCH') {
        const fields = Object.keys(first.postDataJSON() as object);
        expect([name, fields]).toEqual([name, [expect.any(String)]]);
        // A switch sets a state outright, whatever it was.
        if (!['active', 'paused'].includes(fields[0]!)) {
          expect([name, tag]).toEqual([name, expect.any(String)]);
        }
      } else {
        expect([name, second.headers()['idempotency-key']]).toEqual([name, key ?? 'a key']);
        if (first.method() === 'PUT') expect([name, tag ?? noTag]).toEqual([name, expect.any(String)]);
      }
      pressed.push(name);
    }
  },
  180_000,
);

test('the walk has found the buttons that change things', () => {
  expect(pressed).toEqual(
    expect.arrayContaining([
      'endpoints/:id: Pause',
      'endpoints/:id/settings: Save',
      'endpoints/:id/transform: Save',
      'event-types: Edit',
      'tenants/one: Edit',
    ]),
  );
});
