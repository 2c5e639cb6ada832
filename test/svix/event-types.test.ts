import { beforeAll, describe, expect, test } from '@jest/globals';
import { AppPortalCapability, Svix } from 'svix';
import {
  type Api,
  eventually,
  type Hookline,
  issueKey,
  issuePortalToken,
  startHookline,
} from '../harness/index.js';

interface Page {
  data: { name: string; schemas: unknown }[];
  iterator: string;
  prevIterator: string;
  done: boolean;
}

const TYPES = '/api/v1/event-type';
const OWN_TYPES = '/api/event-types';
const DAY_MS = 86_400_000;
const NEEDS_TOTAL = { type: 'object', required: ['total'] };

let hookline: Hookline;
let api: Api;
let svix: Svix;

const clientOf = (key: string) => new Svix(key, { serverUrl: hookline.processes[0]!.url });
const refusalOf = (...loc: string[]) => ({ status: 422, body: { detail: [{ loc }] } });
const publish = (eventType: string) =>
  api.request('POST', '/api/v1/app/acme/msg', { eventType, payload: { other: 1 } });

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_API_VERSION: '2027-01-01' });
  ({ api } = hookline);
  svix = clientOf(hookline.adminKey);
  await svix.application.create({ name: 'Acme', uid: 'acme' });
});

describe('event types', () => {
  test('a type is created, changed, replaced, archived, brought back and expunged', async () => {
    const name = 'user.created';
    const fields = { description: 'A', deprecated: true, groupName: 'users', schemas: { 1: NEEDS_TOTAL } };
    const listed = async (includeArchived: boolean) =>
      (await svix.eventType.list({ includeArchived })).data.some((type) => type.name === name);

    const made = await svix.eventType.create({ name, ...fields });
    expect(made).toMatchObject({ name, ...fields, archived: false, updatedAt: made.createdAt });
    await expect(svix.eventType.create({ name, description: '' })).rejects.toMatchObject({
      code: 409,
      body: { code: 'event_type_exists' },
    });

    const changed = await svix.eventType.patch(name, { description: 'B' });
    expect(changed).toMatchObject({ ...fields, description: 'B', createdAt: made.createdAt });
    expect(changed.updatedAt).not.toEqual(made.updatedAt);
    expect(await svix.eventType.update(name, { description: 'C' })).toMatchObject({
      deprecated: false,
      groupName: null,
      schemas: null,
    });

    await svix.eventType.delete(name);
    expect(await svix.eventType.get(name)).toMatchObject({ description: 'C', archived: true });
    expect([await listed(false), await listed(true)]).toEqual([false, true]);
    expect((await api.request('GET', '/api/catalogue')).text).not.toContain(name);
    expect((await publish(name)).status).toBe(202);

    expect(await svix.eventType.create({ name, description: 'D' })).toMatchObject({ archived: false });
    await svix.eventType.delete(name, { expunge: true });
    for (const method of ['GET', 'PATCH', 'DELETE']) await api.call(404, method, `${TYPES}/${name}`);
  });

  test('schemas come back as they were written, reject no message, and give a test its example', async () => {
    const first = '{"required":["id"],"examples":[{"id":9007199254740993}]}';
    const schemas = `{"1":${first},"2":{"maximum":1.10}}`;
    const put = () =>
      api.request('PUT', `${TYPES}/exact`, `{"description":"","schemas":${schemas}}`, {
        'idempotency-key': 'a',
      });
    const { tenant, receiver, endpoint } = await hookline.subscriber();

    const responses = [await put(), await put()];
    for (const path of ['/exact', '?with_content=true']) {
      responses.push(await api.request('GET', TYPES + path));
    }

    expect(responses.map(({ status }) => status)).toEqual([201, 201, 200, 200]);
    for (const { text, contentType } of responses) {
      expect(text).toContain(`"schemas":${schemas}`);
      expect(contentType).toContain('application/json');
    }
    expect((await api.request('GET', TYPES)).text).not.toContain('maximum');
    expect((await publish('exact')).status).toBe(202);
    await api.call(200, 'POST', `${endpoint.path}/test`, { type: 'exact' });
    await api.call(200, 'POST', `/api/v1/app/${tenant.name}/endpoint/${endpoint.id}/send-example`, {
      eventType: 'exact',
    });
    expect(receiver.requests.map(({ body }) => body.includes('{"id":9007199254740993}'))).toEqual([
      true,
      true,
    ]);
  });

  test("no call weakens or removes what was set in Hookline's own API", async () => {
    const [path, ownPath] = [`${TYPES}/strict`, `${OWN_TYPES}/strict`];
    const versions = { '2026-01-01': { transform: 'function handler(webhook) { return webhook; }' } };
    const own = { schema: NEEDS_TOTAL, example: { total: 1 }, versions };
    await api.call(200, 'PUT', ownPath, own);

    const { schemas } = await api.call<{ schemas: object }>(200, 'GET', path);
    expect(schemas).toEqual({ 1: NEEDS_TOTAL });
    await api.call(200, 'PUT', path, { description: '', schemas });
    expect(await api.call(200, 'GET', ownPath)).toMatchObject({ data: { unenforced_schemas_json: null } });
    await api.call(200, 'PUT', path, { description: 'None' });
    await api.call(200, 'PATCH', path, { schemas: { 1: {} } });
    await api.call(204, 'DELETE', path);
    await api.call(201, 'POST', TYPES, { name: 'strict', description: 'Back' });
    await api.call(409, 'DELETE', `${path}?expunge=true`);

    expect(await api.call(200, 'GET', ownPath)).toMatchObject({
      data: { description: 'Back', schema: NEEDS_TOTAL, example_json: '{"total":1}', versions },
    });
    expect((await publish('strict')).status).toBe(422);
  });

  test("Hookline's own API shows and sets the same fields, and keeps those that a call leaves out", async () => {
    const fields = { archived: true, deprecated: true, groupName: 'old', schemas: { 1: NEEDS_TOTAL } };
    const path = `${OWN_TYPES}/kept`;
    await api.call(201, 'PUT', `${TYPES}/kept`, { description: '', ...fields });

    expect(await api.call(200, 'PUT', path, { description: 'New' })).toMatchObject({
      data: { archived: true, deprecated: true, group: 'old', schema: null },
    });
    await api.call(200, 'POST', '/api/catalogue/import', {
      webhooks: { kept: { post: { summary: 'Newer' } } },
    });
    expect(await api.call(200, 'GET', `${TYPES}/kept`)).toMatchObject({ ...fields, description: 'Newer' });

    await api.call(400, 'PUT', path, { unenforced_schemas_json: '{"1":' });
    await api.call(200, 'PUT', path, { archived: false, group: null, unenforced_schemas_json: null });
    expect(await svix.eventType.get('kept')).toMatchObject({
      archived: false,
      groupName: null,
      schemas: null,
    });
    expect(await api.call(200, 'GET', '/api/catalogue')).toMatchObject({
      webhooks: { kept: { post: { deprecated: true } } },
    });
  });

  test('a tenant sees a schema in its own version, and no internal type, even after it is replaced', async () => {
    const older = { schema: { title: 'Older' }, transform: 'function handler(webhook) { return webhook; }' };
    await api.call(200, 'PUT', `${OWN_TYPES}/dated`, {
      schema: NEEDS_TOTAL,
      versions: { '2026-01-01': older },
    });
    await api.call(201, 'POST', '/api/tenants', { id: 'pinned', api_version: '2026-01-01' });
    await api.call(200, 'PUT', `${OWN_TYPES}/covert`, { visibility: 'internal' });
    const portal = clientOf((await issuePortalToken(hookline, 'pinned')).key);

    await svix.eventType.update('covert', { description: 'New' });

    await expect(portal.eventType.get('covert')).rejects.toMatchObject({ code: 404 });
    const { data } = await portal.eventType.list({ includeArchived: true, withContent: true });
    expect(data.map(({ name }) => name)).not.toContain('covert');
    for (const type of [data.find(({ name }) => name === 'dated'), await portal.eventType.get('dated')]) {
      expect(type?.schemas).toEqual({ 1: older.schema });
    }
  });

  test('a feature flag is refused by name, and nothing is stored', async () => {
    const create = (fields: object) =>
      api.request('POST', TYPES, { name: 'beta', description: '', ...fields });

    expect(await create({ featureFlag: 'beta' })).toMatchObject(refusalOf('body', 'featureFlag'));
    expect(await create({ featureFlags: ['beta'] })).toMatchObject(refusalOf('body', 'featureFlags'));
    expect(await create({ name: 'hookline.beta' })).toMatchObject(refusalOf('body', 'name'));
    expect(await create({ featureFlag: null, featureFlags: [] })).toMatchObject({ status: 201 });
  });

  test('a list goes by name in both directions, and large schemas make its pages short', async () => {
    const schemas = { 1: { title: 'x'.repeat(600_000) } };
    for (const name of ['-c', '-a', '-b']) {
      await api.call(201, 'POST', TYPES, { name, description: '', schemas });
    }
    const page = (query: string) => api.call<Page>(200, 'GET', `${TYPES}?${query}`);
    const namesOn = ({ data }: Page) => data.map(({ name }) => name);

    const first = await page('with_content=true');
    const second = await page(`limit=1&iterator=${first.iterator}`);

    expect([namesOn(first), first.done, namesOn(second)]).toEqual([['-a', '-b'], false, ['-c']]);
    expect(namesOn(await page(`iterator=${second.prevIterator}`))).toEqual(['-a', '-b']);
    expect(namesOn(await page('order=descending')).slice(-3)).toEqual(['-c', '-b', '-a']);
  });
});

describe('portal access', () => {
  const grant = (fields: object, app = 'acme') =>
    api.request<{ token: string }>('POST', `/api/v1/auth/app-portal-access/${app}`, fields);
  const holderOf = async (token: string) =>
    (await api.withKey(token).call<{ data: { id: string; expires_at: string } }>(200, 'GET', '/api/me')).data;
  const daysLeft = async (token: string) =>
    (Date.parse((await holderOf(token)).expires_at) - Date.now()) / DAY_MS;
  const statusOf = async (token: string) => (await api.withKey(token).request('GET', '/api/me')).status;

  test("a link opens the application's portal for a week, and the audit log names its token", async () => {
    const { id } = await svix.application.create({ name: 'Renamed', uid: 'before' });
    await svix.application.patch(id, { uid: 'after' });

    const { url, token } = await svix.authentication.appPortalAccess('after', { featureFlags: ['beta'] });

    expect(url).toBe(`${hookline.processes[0]!.url}/console/?tenant=before#token=${token}`);
    const holder = await holderOf(token);
    expect(holder).toMatchObject({ role: 'portal', tenant: 'before', read_only: false });
    expect(await daysLeft(token)).toBeCloseTo(7, 1);
    expect(await api.call(200, 'GET', '/api/audit?tenant=before&limit=1')).toMatchObject({
      data: [{ action: 'portal_token.create', target: holder.id }],
    });
    expect(await daysLeft((await grant({ expiry: 86_400 })).body.token)).toBeCloseTo(1, 1);
    expect(await holderOf((await svix.authentication.dashboardAccess(id)).token)).toMatchObject({
      tenant: 'before',
    });
  });

  test('a token never grants more than was asked for', async () => {
    const all = Object.values(AppPortalCapability);
    const holderFor = async (fields: object) => holderOf((await grant(fields)).body.token);

    expect(await holderFor({ readOnly: true })).toMatchObject({ read_only: true });
    expect(await holderFor({ readOnly: false, capabilities: ['ViewBase'] })).toMatchObject({
      read_only: true,
    });
    expect(await holderFor({ capabilities: all })).toMatchObject({ read_only: false });
    for (const capabilities of [[], ['ViewBase', 'ManageEndpoint'], ['ViewBase', 'ViewEndpointSecret']]) {
      expect(await grant({ capabilities })).toMatchObject(refusalOf('body', 'capabilities'));
    }
    expect(await grant({ readOnly: true, capabilities: all })).toMatchObject(refusalOf('body', 'readOnly'));
  });

  test('a missing application is made only if the call brings it along', async () => {
    expect(await grant({}, 'new')).toMatchObject({ status: 404 });

    const { body } = await grant({ application: { name: 'New', uid: 'new' } }, 'new');

    expect(await holderOf(body.token)).toMatchObject({ tenant: 'new', tenant_name: 'New' });
  });

  test('logout ends the calling token, even a read-only one, and no API key', async () => {
    const [leaving, staying] = [(await grant({ readOnly: true })).body.token, (await grant({})).body.token];
    const { key } = await issueKey(hookline, 'admin', { tenant: 'acme' });

    await clientOf(leaving).authentication.logout();
    await api.withKey(key).call(403, 'POST', '/api/v1/auth/logout');

    expect(await Promise.all([leaving, staying, key].map(statusOf))).toEqual([401, 200, 200]);
  });

  test('expire-all ends the tokens of one application, or of some of its sessions, and lengthens none', async () => {
    const application = { name: 'Other', uid: 'other' };
    const tokens = await Promise.all([
      grant({ sessionId: 'a' }),
      grant({ sessionId: 'b' }),
      grant({ expiry: 3600 }),
      grant({ sessionId: 'a', application }, 'other'),
    ]).then((responses) => responses.map(({ body }) => body.token));
    const { key } = await issueKey(hookline, 'read', { tenant: 'acme', expires_at: '2999-01-01' });
    const statuses = () => Promise.all([...tokens, key].map(statusOf));

    await svix.authentication.expireAll('acme', { sessionIds: ['a'] });
    expect(await statuses()).toEqual([401, 200, 200, 200, 200]);

    await svix.authentication.expireAll('acme', { expiry: 86_400 });
    expect(await daysLeft(tokens[1]!)).toBeCloseTo(1, 1);
    expect(await daysLeft(tokens[2]!)).toBeCloseTo(1 / 24, 1);

    await svix.authentication.expireAll('acme', {});
    expect(await statuses()).toEqual([401, 401, 401, 200, 200]);
  });
});

test('health needs no key, follows readiness and names no cause', async () => {
  const anyone = api.withKey(undefined);
  const [ok, error] = [{ status: 'ok' }, { status: 'error' }];
  const head = async (path: string) =>
    (await fetch(hookline.processes[0]!.url + path, { method: 'HEAD' })).status;

  expect(await anyone.call(200, 'GET', '/api/v1/health')).toEqual({ database: ok, queue: ok, cache: ok });
  expect([await head('/api/v1/health'), await head('/api/v1/health/ping')]).toEqual([200, 204]);

  await hookline.sql('ALTER TABLE rejected_records RENAME TO missing');
  const report = await eventually(() => anyone.call(500, 'GET', '/api/v1/health'));
  await anyone.call(204, 'GET', '/api/v1/health/ping');
  await hookline.sql('ALTER TABLE missing RENAME TO rejected_records');

  expect(report).toEqual({ database: error, queue: error, cache: ok });
});
