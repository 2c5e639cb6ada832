import { expect, test } from '@jest/globals';
import { startIdentityProvider } from '../harness/identity-provider.js';
import { installHookline } from '../harness/index.js';

test("links, redirects and cookies follow a trusted proxy's origin, and nobody else's", async () => {
  const origin = 'https://127.0.0.1:8443';
  const provider = await startIdentityProvider(`${origin}/api/sign-in/callback`, {});
  const hookline = await installHookline({ ...provider.settings, HOOKLINE_OIDC_ROLES: 'platform=admin' });
  const [trusting, other] = await Promise.all([
    hookline.start(['api'], { HOOKLINE_TRUST_PROXY: '127.0.0.0/8' }),
    hookline.start(['api'], { HOOKLINE_TRUST_PROXY: '192.0.2.1' }),
  ]);
  const headers = {
    authorization: `Bearer ${hookline.adminKey}`,
    'x-forwarded-proto': 'https',
    'x-forwarded-host': new URL(origin).host,
  };

  for (const [url, expected, cookie] of [
    [trusting.url, origin, /^__Host-hookline-.*; Path=\/; HttpOnly; Secure; SameSite=Lax$/],
    [other.url, other.url, /^hookline-.*; Path=\/; HttpOnly; SameSite=Lax$/],
  ] as const) {
    const token = await fetch(`${url}/api/tenants/acme/portal-tokens`, {
      method: 'POST',
      headers,
      body: '{}',
    });
    expect(await token.json()).toMatchObject({
      data: { url: expect.stringContaining(`${expected}/console/`) },
    });

    const start = await fetch(`${url}/api/sign-in`, { headers, redirect: 'manual' });
    const asked = new URL(start.headers.get('location')!).searchParams;
    expect(asked.get('redirect_uri')).toBe(`${expected}/api/sign-in/callback`);
    expect(start.headers.get('set-cookie')).toMatch(cookie);
  }
});
