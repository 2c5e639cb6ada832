import { beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { button, startBrowser, visit } from '../harness/browser.js';
import { type Hookline, issueKey, issuePortalToken, startHookline } from '../harness/index.js';
import { fillScreens, SCREENS } from '../harness/screens.js';

/** These change only what the page shows. */
const ONLY_LOOKS = /^(Copy|Raw|Indent|Attempt \d.*|Show.*|Filters|Download.*|)$/s;

let hookline: Hookline;
let browser: Browser;
let filled: Awaited<ReturnType<typeof fillScreens>>;

beforeAll(async () => {
  [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
  filled = await fillScreens(hookline);
});

/** Opens every screen, and tells which calls were forbidden, which buttons there were and what was hidden. */
async function walk(key: string) {
  const page = await visit(browser, `${hookline.processes[0]!.url}/console/#token=${key}`);
  await page.waitForURL(/\/(pipeline|endpoints)$/);
  const home = page.url().replace(/\w+$/, '');
  const seen = { forbidden: [] as string[], buttons: new Set<string>(), hidden: [] as string[] };
  page.on('response', (response) => response.status() === 403 && seen.forbidden.push(response.url()));
  for (const screen of SCREENS.filter((name) => name !== 'reference')) {
    await page.goto(home + filled.pathOf(screen), { waitUntil: 'networkidle' });
    for (const fold of await page.locator('.folds [data-accordion-control]').all()) await fold.click();
    const buttons = page.locator('main button:visible:not([data-accordion-control])');
    for (const name of await buttons.allInnerTexts()) if (!ONLY_LOOKS.test(name)) seen.buttons.add(name);
    seen.hidden.push(...(await page.getByText(/ is hidden$/).allInnerTexts()));
  }
  return { page, home, ...seen, buttons: [...seen.buttons].sort() };
}

test('a read-only portal has no button that changes anything', async () => {
  const { key } = await issuePortalToken(hookline, filled.tenant, { read_only: true });

  // The starters fill the script's editor for a preview, and nothing can save it.
  const buttons = ['Blank', 'CloudEvents', 'Discord', 'Slack', 'Teams'];
  expect(await walk(key)).toMatchObject({ forbidden: [], buttons, hidden: [] });
}, 240_000);

test('support is told what is hidden, is refused nothing, and can retry and replay', async () => {
  const { page, home, ...seen } = await walk((await issueKey(hookline, 'support')).key);

  expect(seen).toEqual({
    forbidden: [],
    buttons: ['Recover', 'Replay', 'Replay all', 'Retry now'],
    hidden: [
      'The script is hidden',
      'The rest of the response is hidden',
      'The payload is hidden',
      'The payload is hidden',
      'The record’s content is hidden',
    ],
  });

  await page.goto(home + filled.pathOf('deliveries/one'));
  await button(page, 'Retry now').click();
  await page.getByText('It was sent, and failed.').waitFor();
  await page.goto(`${home}dead-letters`);
  await button(page, 'Replay').click();
  await page.getByText('This will replay 1 delivery.').waitFor();
  await page.getByRole('dialog').getByRole('button', { name: 'Replay' }).click();
  await page.getByText('1 of 1 queued again').waitFor();
}, 240_000);
