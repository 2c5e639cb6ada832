import { expect } from '@jest/globals';
import axe from 'axe-core';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { pathOf } from '#local-stack';
import { onCleanup } from './cleanup.js';
import { FILL_BY_TYPING, startFirefox } from './firefox.js';

export const DESK = { width: 1280, height: 720 };
export const PHONE = { width: 360, height: 740 };

const isFirefox = () => process.env.TEST_BROWSER === 'firefox';

export async function startBrowser(): Promise<Browser> {
  const browser = isFirefox()
    ? await startFirefox()
    : await chromium.launch({ executablePath: await pathOf('chromium') });
  onCleanup(() => browser.close());
  return browser;
}

/**
 * A page in a fresh profile. Its test fails if a script throws, a dialog of the browser's opens, the content
 * security policy refuses something, or anything is asked of another host.
 */
export async function visit(
  browser: Browser,
  url: string,
  options: BrowserContextOptions = {},
): Promise<Page> {
  const context = await browser.newContext({
    permissions: isFirefox() ? [] : ['clipboard-read', 'clipboard-write'],
    reducedMotion: 'reduce',
    locale: 'en-GB',
    ...options,
  });
  if (isFirefox()) await context.addInitScript(FILL_BY_TYPING);
  const faults: string[] = [];
  onCleanup(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  context.on('weberror', (error) => faults.push(String(error.error())));
  context.on('dialog', (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  context.on(
    'console',
    (message) => /(script|style|img|connect|default)-src/.test(message.text()) && faults.push(message.text()),
  );
  context.on(
    'request',
    (request) => new URL(request.url()).hostname !== '127.0.0.1' && faults.push(request.url()),
  );
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** What axe finds serious or critical, and any sideways scrolling of the page. */
export async function barriersOn(page: Page): Promise<string[]> {
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
  const isTooWide = await page.evaluate<boolean>('document.documentElement.scrollWidth > innerWidth');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary ?? ''}`),
    )
    .concat(isTooWide ? ['the page is wider than the screen'] : []);
}

/** Presses the Copy button of the block of code with this title, and gives what reached the clipboard. */
export async function copyFrom(page: Page, title: string): Promise<string> {
  const block = page.getByRole('group', { name: title, exact: true });
  await block.getByRole('button', { name: 'Copy' }).click();
  await block.getByRole('button', { name: 'Copied' }).waitFor();
  return page.evaluate<string>('navigator.clipboard.readText()');
}

/** Presses Tab until the control with this text has the focus, then Enter. */
export async function pressByKeyboard(page: Page, text: string): Promise<void> {
  for (let presses = 0; presses < 80; presses++) {
    await page.keyboard.press('Tab');
    const focused = await page.evaluate<string>('document.activeElement.textContent');
    if (focused.trim() === text) return page.keyboard.press('Enter');
  }
  throw new Error(`The keyboard does not reach "${text}"`);
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true });
export const codeIn = (page: Page, name: string) =>
  page.getByRole('group', { name }).locator('pre').innerText();

/** The next call to this path is carried out, and its answer never arrives. */
export async function loseAnswerTo(page: Page, path: string): Promise<void> {
  await page.route(`**${path}`, (route) => route.fetch().then(() => route.abort()), { times: 1 });
}
