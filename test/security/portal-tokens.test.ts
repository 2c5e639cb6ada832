import { AdminClient, followEvents } from '@hookline/sdk';
import { beforeAll, expect, test } from '@jest/globals';
import { Api } from '../harness/api.js';
import {
  columnsHolding,
  eventually,
  type Hookline,
  installHookline,
  type IssuedKey,
  issueKey,
  issuePortalToken,
} from '../harness/index.js';

let hookline: Hookline;
let secondUrl: string;

beforeAll(async () => {
  hookline = await installHookline();
  await hookline.start(['api']);
  secondUrl = (await hookline.start(['api'])).url;
});

async function statusAt(url: string, { key }: IssuedKey): Promise<number> {
  return (await new Api(() => url, key).request('GET', '/api/me')).status;
}

/** Leaves it as versions that did not store a token's maker did. */
async function forgetMaker({ id }: IssuedKey): Promise<void> {
  await hookline.sql('UPDATE api_keys SET made_by = NULL WHERE id = $1', [id]);
}

test.each([[{}], [{ tenant: 'acme' }]])(
  'revoking an admin key with %j ends its tokens on every process, and nothing else',
  async (binding) => {
    const [leaked, sound] = [await issueKey(hookline, 'admin', binding), await issueKey(hookline, 'admin')];
    const token = await issuePortalToken(leaked, 'acme');
    const others = [await issuePortalToken(sound, 'acme'), await issuePortalToken(hookline, 'acme')];
    expect(await statusAt(secondUrl, token)).toBe(200);
    await token.api.call(200, 'GET', '/api/me');

    await hookline.api.call(204, 'DELETE', `/api/keys/${leaked.id}`);

    await token.api.call(401, 'GET', '/api/me');
    await eventually(async () => expect(await statusAt(secondUrl, token)).toBe(401));
    for (const other of others) expect(await statusAt(secondUrl, other)).toBe(200);
  },
);

test('a feed that a token is following ends with its maker', async () => {
  const maker = await issueKey(hookline, 'admin');
  const { key } = await issuePortalToken(maker, 'acme');
  const revoke = () => void hookline.api.call(204, 'DELETE', `/api/keys/${maker.id}`);

  const feed = followEvents(new AdminClient({ url: secondUrl, key }), { onOpen: revoke });

  await expect(feed.next()).rejects.toMatchObject({ status: 401 });
});

test('a token that was stored after its maker was revoked is refused', async () => {
  const maker = await issueKey(hookline, 'admin');
  const token = await issuePortalToken(maker, 'acme');

  await hookline.sql('UPDATE api_keys SET revoked_at = $1 WHERE id = $2', [new Date(0), maker.id]);

  expect(await statusAt(secondUrl, token)).toBe(401);
});

test('an API key outlives the key that made it', async () => {
  const maker = await issueKey(hookline, 'admin');
  const { data } = await maker.api.call<{ data: IssuedKey }>(201, 'POST', '/api/keys', {
    name: 'orders',
    role: 'publish',
  });

  await hookline.api.call(204, 'DELETE', `/api/keys/${maker.id}`);

  expect(await statusAt(secondUrl, data)).toBe(200);
});

test('tokens from before makers were stored end with the key that the audit log names', async () => {
  const [early, late] = [await issueKey(hookline, 'admin'), await issueKey(hookline, 'admin')];
  const [ofEarly, ofLate] = [await issuePortalToken(early, 'acme'), await issuePortalToken(late, 'acme')];
  await forgetMaker(ofEarly);
  await hookline.sql('UPDATE api_keys SET revoked_at = now() WHERE id = $1', [early.id]);

  const { url } = await hookline.start(['api']);
  expect(await statusAt(url, ofEarly)).toBe(401);

  // An older process can still make one after the last new process has started.
  await forgetMaker(ofLate);
  await ofLate.api.call(200, 'GET', '/api/me');
  await hookline.api.call(204, 'DELETE', `/api/keys/${late.id}`);
  await ofLate.api.call(401, 'GET', '/api/me');
});

test('replacing HOOKLINE_ADMIN_KEY ends its tokens, old and new, and no API key or token of one', async () => {
  const key = await issueKey(hookline, 'admin');
  const [old, recent] = [await issuePortalToken(hookline, 'acme'), await issuePortalToken(hookline, 'acme')];
  const all = [old, recent, key, await issuePortalToken(key, 'acme')];
  await forgetMaker(old);

  const same = await hookline.start(['api']);
  const replaced = await hookline.start(['api'], { HOOKLINE_ADMIN_KEY: 'another'.repeat(6) });

  expect(await Promise.all(all.map((one) => statusAt(same.url, one)))).toEqual([200, 200, 200, 200]);
  expect(await Promise.all(all.map((one) => statusAt(replaced.url, one)))).toEqual([401, 401, 200, 200]);
});

test("the audit log names a token's user, and finds them, until their tenant is erased", async () => {
  const [ana, other] = [
    await issuePortalToken(hookline, 'leaving', { name: 'Ana Lima', user: ' ana@leaving.test ' }),
    await issuePortalToken(hookline, 'staying', { user: 'ana@staying.test' }),
  ];
  const webhook = { url: 'http://127.0.0.1:1/', events: ['never.sent'] };
  for (const { api } of [ana, other]) await api.call(201, 'POST', '/api/webhooks', webhook);
  const entriesOf = async (user: string) => (await hookline.api.pages('/api/audit', { user })).flat();

  expect(await ana.api.call(200, 'GET', '/api/me')).toMatchObject({
    data: { user: 'ana@leaving.test', read_only: false },
  });
  expect(await entriesOf('ANA@leav')).toMatchObject([{ action: 'webhook.create', user: 'ana@leaving.test' }]);
  expect(await entriesOf('%')).toEqual([]);

  await hookline.api.call(202, 'DELETE', '/api/tenants/leaving');

  expect(await entriesOf('ana@')).toMatchObject([{ user: 'ana@staying.test' }]);
  for (const name of ['ana@leaving.test', 'Ana Lima']) {
    expect(await columnsHolding(hookline, name)).toEqual([]);
  }
});

test('a call that was let in just before its token was erased does not put the name back', async () => {
  const token = await issuePortalToken(hookline, 'late', { user: 'late@late.test' });
  await token.api.call(200, 'GET', '/api/me');
  await hookline.sql('DELETE FROM api_keys WHERE id = $1', [token.id]);

  await token.api.request('GET', '/api/events/unknown');

  expect(await columnsHolding(hookline, 'late@late.test')).toEqual([]);
});
