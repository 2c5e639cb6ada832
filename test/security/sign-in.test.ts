import { randomBytes } from 'node:crypto';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { Api } from '../harness/api.js';
import { barriersOn, button, link, startBrowser, visit } from '../harness/browser.js';
import { startIdentityProvider, type IdentityProvider } from '../harness/identity-provider.js';
import { installHookline, issueKey, type Hookline } from '../harness/index.js';
import { startPrefixProxy } from '../harness/prefix-proxy.js';

const ACCOUNTS = {
  admin: { email: 'admin@example.com', groups: ['helpdesk', 'platform'] },
  read: { preferred_username: 'reader', groups: 'auditors' },
  support: { groups: ['everyone', 'helpdesk'] },
  outsider: { email: '<b>outsider</b>@example.com', groups: ['everyone'] },
};
const SIGN_IN = 'Sign in with single sign-on';

let hookline: Hookline;
let provider: IdentityProvider;
let browser: Browser;
/** Two processes answer here in turn. Only the first trusts a proxy. */
let base: string;

beforeAll(async () => {
  base = await startPrefixProxy('/hooks', () => hookline.processes.map(({ url }) => url));
  provider = await startIdentityProvider(`${base}/api/sign-in/callback`, ACCOUNTS);
  provider.isDown = true;
  hookline = await installHookline({
    ...provider.settings,
    HOOKLINE_OIDC_ROLES: 'helpdesk=support, platform=admin, auditors=read',
    HOOKLINE_PUBLIC_URL: base,
  });
  [browser] = await Promise.all([
    startBrowser(),
    hookline.start(['api'], { HOOKLINE_TRUST_PROXY: '127.0.0.1' }),
    hookline.start(['api']),
  ]);
});

beforeEach(() => {
  Object.assign(provider, { isDown: false, forgery: undefined });
});

async function signInAs(account: keyof typeof ACCOUNTS, screen = 'keys'): Promise<Page> {
  const page = await visit(browser, `${base}/console/${screen}`);
  await link(page, SIGN_IN).click();
  await link(page, account).click();
  return page;
}

const heading = (page: Page, name: string) => page.getByRole('heading', { name, exact: true }).waitFor();

async function cookiesOf(page: Page): Promise<string> {
  return (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
}

/** What the console sends with each call. */
async function credentialsOf(page: Page) {
  await button(page, 'Sign out').waitFor();
  const token = await page.evaluate<string>(`sessionStorage.getItem('hookline-key')`);
  return { authorization: `Bearer ${token}`, cookie: await cookiesOf(page) };
}

function call(headers: Record<string, string>, method = 'GET', path = '/api/me', body?: object) {
  return new Api(() => base, undefined).request<{ data: Record<string, string> }>(
    method,
    path,
    body,
    headers,
  );
}

async function statusesOnBoth(headers: Record<string, string>): Promise<number[]> {
  const responses = await Promise.all(
    hookline.processes.map(({ url }) => fetch(`${url}/api/me`, { headers })),
  );
  return responses.map(({ status }) => status);
}

describe('signing in', () => {
  test('a provider that is down gets a clear page, and a pasted key still works', async () => {
    provider.isDown = true;
    const page = await visit(browser, `${base}/console/keys`);
    await link(page, SIGN_IN).click();
    await heading(page, 'Your identity provider cannot be reached');
    expect(await barriersOn(page)).toEqual([]);

    await link(page, 'Back to the console').click();
    await page.getByLabel('API key').fill(hookline.adminKey);
    await button(page, 'Sign in').click();
    await page.getByText('Admin key').waitFor();
  });

  test.each([
    ['admin', 'admin@example.com', 201],
    ['read', 'reader', 403],
    ['support', 'support', 403],
  ] as const)('gives the role %s, on the screen that was asked for', async (role, user, status) => {
    const page = await signInAs(role, 'endpoints?tenant=acme');
    const credentials = await credentialsOf(page);

    expect(page.url()).toBe(`${base}/console/endpoints?tenant=acme`);
    expect(await page.locator('.top-bar').innerText()).toContain(user);
    expect((await call(credentials)).body.data).toMatchObject({ role, user, tenant: null });
    expect((await call(credentials, 'POST', '/api/tenants', { id: role })).status).toBe(status);
  });

  test('neither half gives access alone, and a sign-out ends it in every tab and process', async () => {
    const page = await signInAs('admin');
    const credentials = await credentialsOf(page);
    const { cookie, authorization } = credentials;
    expect(await page.evaluate('document.cookie')).toBe('');
    expect([await statusesOnBoth({ cookie }), await statusesOnBoth({ authorization })].flat()).toEqual([
      401, 401, 401, 401,
    ]);
    expect((await call({ cookie, 'sec-fetch-site': 'same-site' }, 'DELETE', '/api/sign-in')).status).toBe(
      403,
    );

    const makeToken = () =>
      call({ ...credentials, 'idempotency-key': 'once' }, 'POST', '/api/tenants/acme/portal-tokens', {});
    const { key, url } = (await makeToken()).body.data;
    expect((await makeToken()).body.data.key).toBe(key);
    expect(url).toContain(`${base}/console/`);
    const portal = { cookie, authorization: `Bearer ${key}` };
    expect((await call(portal)).body.data).toMatchObject({ role: 'portal', tenant: 'acme' });

    const other = await page.context().newPage();
    await other.goto(`${base}/console/keys`);
    const ended = other.waitForResponse(`${base}/api/sign-in`);
    await button(other, 'Sign out').click();
    await ended;
    await link(page, SIGN_IN).waitFor();
    expect(await statusesOnBoth(credentials)).toEqual([401, 401]);
    expect(await statusesOnBoth(portal)).toEqual([200, 200]);
    expect(
      await hookline.sql(
        `SELECT action, "user" FROM audit_log
         WHERE key_id = (SELECT key_id FROM audit_log WHERE action = 'sign_in.end') ORDER BY seq`,
      ),
    ).toEqual(
      ['sign_in.create', 'portal_token.create', 'sign_in.end'].map((action) => ({
        action,
        user: 'admin@example.com',
      })),
    );
  });

  test('groups in the ID token count, no link leads out of the console, and a sign-in expires', async () => {
    provider.forgery = { claims: { groups: ['auditors'], email: 'token@example.com' } };
    const page = await visit(
      browser,
      `${base}/api/sign-in?screen=${encodeURIComponent('//127.0.0.1:1/console/')}`,
    );
    await link(page, 'outsider').click();
    const credentials = await credentialsOf(page);
    expect(page.url()).toContain(`${base}/console/`);
    const me = (await call(credentials)).body.data;
    expect(me).toMatchObject({ role: 'read', user: 'token@example.com' });
    expect((Date.parse(me.expires_at!) - Date.now()) / 3_600_000).toBeCloseTo(8, 1);

    await hookline.sql(`UPDATE sign_ins SET expires_at = now() - interval '1 second'`);
    await page.reload();
    await page.getByText('Your access has expired').waitFor();

    // Signing in again in one tab serves the others.
    await (await page.context().newPage()).goto(`${base}/api/sign-in`);
    expect((await call(await credentialsOf(page))).status).toBe(200);
  });

  test("a wrong state is refused, and so is another browser's callback", async () => {
    const page = await visit(browser, `${base}/api/sign-in`);
    // With the provider's cookies alone, Hookline's callback is reached by a browser that began no sign-in.
    const own = await cookiesOf(page);
    await page.context().clearCookies({ name: /^hookline/ });
    await link(page, 'admin').click();
    await heading(page, 'This sign-in was not started here');

    const callback = (url: string) => fetch(url, { headers: { cookie: own }, redirect: 'manual' });
    expect((await callback(page.url().replace('state=', 'state=x'))).status).toBe(400);
    expect((await callback(page.url())).status).toBe(303);
    expect((await callback(page.url())).status).toBe(403);
  });

  test('an expired or foreign token is refused', async () => {
    const invalid = "Your identity provider's token is not valid here";
    provider.forgery = { claims: { exp: Math.floor(Date.now() / 1000) - 600 } };
    const page = await signInAs('admin');
    await heading(page, "Your identity provider's token has expired");

    const foreign = [{ aud: 'another' }, { iss: `${base}/another` }, { nonce: 'another' }];
    for (const forgery of [...foreign.map((claims) => ({ claims })), { hasOtherKey: true as const }]) {
      provider.forgery = forgery;
      expect((await page.goto(`${base}/api/sign-in`))?.status()).toBe(403);
      await heading(page, invalid);
    }
    expect(await cookiesOf(page)).not.toContain('hookline');
  });

  test('someone in no group is told so, and can use another account', async () => {
    const page = await signInAs('outsider');
    await heading(page, 'Your account has no access');
    await page.getByText(`You signed in as ${ACCOUNTS.outsider.email}.`).waitFor();
    expect(await cookiesOf(page)).not.toContain('hookline');

    await link(page, 'Use another account').click();
    await link(page, 'support').click();
    await button(page, 'Sign out').waitFor();
  });
});

describe('addresses and refused keys', () => {
  const from = (address: string, key: string, path = '/api/me', { process = 0, method = 'GET' } = {}) =>
    fetch(hookline.processes[process]!.url + path, {
      method,
      headers: { authorization: `Bearer ${key}`, 'x-forwarded-for': address },
    });

  test('only a trusted proxy is believed, and only about the address that it saw', async () => {
    for (const process of [0, 1]) {
      await from('192.0.2.1, 192.0.2.2', hookline.adminKey, '/api/keys/none', { process, method: 'DELETE' });
    }
    const entries = await hookline.sql(`SELECT address FROM audit_log WHERE target = 'none' ORDER BY seq`);
    expect(entries).toEqual([{ address: '192.0.2.2' }, { address: '127.0.0.1' }]);
  });

  test('a flood of wrong keys is counted, logged once and cut short, and valid keys beside it work', async () => {
    const address = '192.0.2.3';
    const stored = await issueKey(hookline, 'read');
    expect((await from(address, hookline.adminKey)).status).toBe(200);
    const before = await hookline.metric('hookline_refused_keys_total');

    const guesses = Array.from({ length: 100 }, () => randomBytes(24).toString('hex'));
    const flood = guesses.map(async (guess) => (await from(address, guess)).status);
    await Promise.any(flood.map(async (status) => expect(await status).toBe(429)));
    const valid = await Promise.all([stored.key, hookline.adminKey].map((key) => from(address, key)));
    expect(valid.map(({ status }) => status)).toEqual([200, 200]);
    expect((await from('192.0.2.4', 'wrong')).status).toBe(401);

    expect(new Set(await Promise.all(flood))).toEqual(new Set([401, 429]));
    expect(await hookline.metric('hookline_refused_keys_total')).toBe(before + 101);
    const lines = hookline.logged('refused a key').filter((line) => line.includes(address));
    expect(lines.map((line) => (JSON.parse(line) as { reason: string }).reason).sort()).toEqual([
      'invalid',
      'slowed',
    ]);
    expect(guesses.filter((guess) => lines.join().includes(guess))).toEqual([]);
  });
});
