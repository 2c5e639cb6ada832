import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Locator, Page } from 'playwright-core';
import { button, link, startBrowser, visit } from '../harness/browser.js';
import {
  installHookline,
  issueKey,
  issuePortalToken,
  reply,
  startReceiver,
  type Hookline,
  type Receiver,
} from '../harness/index.js';

let hookline: Hookline;
let browser: Browser;
let home: string;
/** The operator's own site, which may frame the portal. */
let site: Receiver;

beforeAll(async () => {
  site = await startReceiver();
  hookline = await installHookline({ HOOKLINE_PORTAL_ORIGINS: new URL(site.url).origin });
  const [process, started] = await Promise.all([hookline.start(['api']), startBrowser()]);
  browser = started;
  home = `${process.url}/console/`;
});

async function customer() {
  const tenant = hookline.tenant();
  const endpointUrl = `${site.url}/${tenant.name}`;
  await tenant.subscribe(endpointUrl);
  const { id, url } = await issuePortalToken(hookline, tenant.name);
  return { endpointUrl, tokenId: id, link: url! };
}

async function tabBeside(page: Page, url: string): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(url);
  return tab;
}

async function openInTab(page: Page, row: Locator): Promise<Page> {
  const opened = page.context().waitForEvent('page');
  await row.click({ button: 'middle' });
  return opened;
}

async function signIn(page: Page, { remember = false } = {}) {
  await page.getByLabel('API key').fill(hookline.adminKey);
  await page.getByLabel('Stay signed in').setChecked(remember);
  await button(page, 'Sign in').click();
  await button(page, 'Sign out').waitFor();
}

const heading = (page: Page, name: string) => page.getByRole('heading', { level: 1, name }).waitFor();

test('signing out ends every tab, even one that was away, and the remembered key', async () => {
  const page = await visit(browser, `${home}keys`);
  const own = await tabBeside(page, `${home}keys#token=${hookline.adminKey}`);
  const away = await tabBeside(page, `${home}keys#token=${hookline.adminKey}`);
  await heading(away, 'API keys');
  await away.goto(site.url);
  await signIn(page, { remember: true });

  await button(own, 'Sign out').click();

  await heading(page, 'Sign in');
  await page.reload();
  await heading(page, 'Sign in');
  await away.goBack();
  await heading(away, 'Sign in');
  await signIn(page);
  await page.reload();
  await heading(page, 'API keys');
});

test('a page that Back restores does not bring back the key of whoever had the tab before', async () => {
  const [earlier, later] = await Promise.all([customer(), customer()]);
  const reader = await issueKey(hookline, 'read');
  // A driven browser keeps no page in memory. So a page stays open, and is given the storage that a later one left.
  const restoredAfter = async (url: string, laterUrl: string) => {
    const page = await visit(browser, url);
    const laterPage = await tabBeside(page, laterUrl);
    for (const each of [page, laterPage]) await link(each, 'Endpoints').waitFor();
    const storage = await laterPage.evaluate<string>('JSON.stringify(sessionStorage)');
    await page.evaluate(`Object.assign(sessionStorage, ${storage});
      void dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))`);
    return page;
  };

  const operator = await restoredAfter(`${home}#token=${hookline.adminKey}`, `${home}#token=${reader.key}`);
  await operator.getByRole('banner').getByText('Admin key').waitFor({ state: 'detached' });
  await button(operator, 'Sign out').waitFor();
  await heading(await restoredAfter(earlier.link, later.link), 'This page needs a new link');
});

test("a link's colour scheme outlasts a reload of another screen", async () => {
  const { endpointUrl, link: url } = await customer();
  const page = await visit(browser, url.replace('#', '&theme=dark#'), { colorScheme: 'light' });
  await link(page, endpointUrl).click();
  await heading(page, endpointUrl);

  await page.reload();

  await heading(page, endpointUrl);
  expect(await page.locator('html').getAttribute('data-mantine-color-scheme')).toBe('dark');
});

test("each tab of a portal stays its own tenant's, and says so when its link has ended", async () => {
  const [one, other] = await Promise.all([customer(), customer()]);
  const page = await visit(browser, one.link);
  const othersPage = await tabBeside(page, other.link);

  const tab = await openInTab(page, link(page, one.endpointUrl));
  const othersTab = await openInTab(othersPage, link(othersPage, other.endpointUrl));
  await heading(tab, one.endpointUrl);
  await heading(othersTab, other.endpointUrl);
  expect(tab.url()).not.toContain('hlp_');

  await hookline.api.call(204, 'DELETE', `/api/keys/${one.tokenId}`);
  for (let reloads = 0; reloads < 2; reloads++) {
    await tab.reload();
    await heading(tab, 'Your access has expired');
  }
  expect(await tab.getByRole('button').count()).toBe(0);
  await heading(await visit(browser, othersTab.url()), 'This page needs a new link');
});

test('a framed portal opens a row in a new tab, though the browser keeps their storage apart', async () => {
  const { endpointUrl, link: src } = await customer();
  site.answer = reply(200, { 'Content-Type': 'text/html' }, `<iframe src="${src}" width="900" height="600">`);
  const page = await visit(browser, 'about:blank');
  await page.context().addInitScript('BroadcastChannel.prototype.postMessage = () => {}');
  await page.goto(site.url);

  const tab = await openInTab(page, page.frameLocator('iframe').getByRole('link', { name: endpointUrl }));

  await heading(tab, endpointUrl);
});

test('an operator who opens a portal link in their own tab gets back, and signs out of both', async () => {
  const { endpointUrl, link: url } = await customer();
  const page = await visit(browser, `${home}keys#token=${hookline.adminKey}`);
  await heading(page, 'API keys');

  await page.goto(url);
  await link(page, endpointUrl).waitFor();
  expect(await link(page, 'API keys').count()).toBe(0);
  await button(page, 'Back to the console').click();

  await button(page, 'Sign out').click();
  await page.reload();
  await heading(page, 'Sign in');
});
