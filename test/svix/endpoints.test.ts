import { beforeAll, expect, test } from '@jest/globals';
import { Svix, Webhook } from 'svix';
import { cliFor } from '../harness/cli.js';
import {
  type Api,
  type Hookline,
  type Receiver,
  eventually,
  issueKey,
  issuePortalToken,
  startHookline,
  startReceiver,
} from '../harness/index.js';

type Request = Receiver['requests'][number];

const NOWHERE = 'http://127.0.0.1:1/';
const SINCE = new Date(Date.now() - 60_000);
const secretOf = (fill: string) => `whsec_${Buffer.alloc(24, fill).toString('base64')}`;
const refusalOf = (...loc: string[]) => ({ detail: [{ loc }] });

let hookline: Hookline;
let api: Api;
let svix: Svix;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_TOPIC_BUDGET: '0' });
  ({ api } = hookline);
  svix = new Svix(hookline.adminKey, { serverUrl: hookline.processes[0]!.url, numRetries: 0 });
});

/** Gives the path of its endpoints. */
async function createApp(uid: string): Promise<string> {
  await svix.application.create({ name: uid, uid });
  return `/api/v1/app/${uid}/endpoint`;
}

async function publish(app: string, eventType = 'invoice.paid'): Promise<string> {
  return (await svix.message.create(app, { eventType, payload: { total: 1 } })).id;
}

async function deliverTo(receiver: Receiver, app: string): Promise<Request> {
  const id = await publish(app);
  await eventually(() => expect(receiver.ids).toContain(id));
  return receiver.requests.find((request) => request.id === id)!;
}

/** Sees only the headers that Svix sends. */
function verifies(secret: string, { body, headers }: Request): boolean {
  const own = Object.entries(headers).filter(([name]) => name.startsWith('svix-'));
  try {
    new Webhook(secret).verify(body, Object.fromEntries(own));
    return true;
  } catch {
    return false;
  }
}

const webhookOf = async (id: string) =>
  (await api.call<{ data: Record<string, unknown> }>(200, 'GET', `/api/webhooks/${id}`)).data;

async function importRows(...webhooks: object[]) {
  interface Results {
    data: { result: string; id: string; detail?: string }[];
  }
  return (await api.call<Results>(200, 'POST', '/api/webhooks/import', { webhooks })).data;
}

test('an endpoint is a webhook in the svix format, found by its id or uid', async () => {
  const path = await createApp('crud');
  const { id } = await svix.endpoint.create('crud', {
    url: NOWHERE,
    uid: 'main',
    filterTypes: ['a.b'],
    channels: ['eu'],
    rateLimit: 5,
    version: 1,
  });

  expect(id).toMatch(/^ep_/);
  expect(await webhookOf(id)).toMatchObject({
    external_id: 'main',
    events: ['a.b'],
    rate_limit: 5,
    format: { svix_headers: true, body: 'data' },
    retry_client_errors: true,
  });
  expect(await api.call(200, 'PATCH', `${path}/main`, { eventTypes: ['c.d'], disabled: true })).toMatchObject(
    {
      id,
      eventTypes: ['c.d'],
      filterTypes: ['c.d'],
      channels: ['eu'],
      throttleRate: 5,
      disabled: true,
    },
  );
  await api.call(409, 'POST', path, { url: NOWHERE, uid: 'main' });
  expect(await api.call(200, 'PUT', `${path}/main`, { url: NOWHERE })).toMatchObject({
    id,
    uid: null,
    eventTypes: null,
    channels: null,
    throttleRate: null,
    disabled: false,
  });
  await api.call(201, 'PUT', `${path}/second`, { url: NOWHERE, uid: 'second' });

  const first = await svix.endpoint.list('crud', { limit: 1 });
  expect(first).toMatchObject({ data: [{ uid: 'second' }], done: false });
  expect(await svix.endpoint.list('crud', { iterator: first.iterator })).toMatchObject({
    data: [{ id }],
    done: true,
  });

  await api.call(404, 'GET', `${await createApp('other')}/${id}`);
  await svix.endpoint.delete('crud', id);
  await api.call(404, 'GET', `${path}/${id}`);
  expect((await svix.endpoint.list('crud')).data).toHaveLength(1);
});

test('a field that is wrong or cannot be honoured is named', async () => {
  const path = await createApp('wrong');

  for (const fields of [
    { url: 'ftp://127.0.0.1/' },
    { eventTypes: [] },
    { channels: [] },
    { version: 2 },
    { secret: 'this is not base64 at all' },
    { filterTypes: ['a.b'], eventTypes: ['c.d'] },
    { headers: { 'svix-id': 'mine' } },
    { colour: 'red' },
  ]) {
    expect(await api.call(422, 'POST', path, { url: NOWHERE, ...fields })).toMatchObject(
      refusalOf('body', Object.keys(fields)[0]!),
    );
  }
});

test("a PUT of what was shown changes nothing in a webhook of Hookline's own API", async () => {
  await createApp('native');
  for (const fields of [
    {
      url: NOWHERE,
      format: 'github',
      filter: { 'data.total': 1 },
      headers: { 'X-Token': 'a' },
      rate_limit: 100_000,
      paused: true,
      auth: { type: 'basic', username: 'u', password: 'p' },
    },
    { destination: { type: 'pull' } },
  ]) {
    const webhook = { tenant: 'native', events: ['order.*'], ...fields };
    const { id } = (await api.call<{ data: { id: string } }>(201, 'POST', '/api/webhooks', webhook)).data;
    const before = await webhookOf(id);

    await svix.endpoint.update('native', id, await svix.endpoint.get('native', id));

    expect((await webhookOf(id)).etag).toBe(before.etag);
  }
});

test('a bare secret is base64, and a rotation cuts off no receiver unasked', async () => {
  const path = await createApp('secrets');
  const receiver = await startReceiver();
  const [first, second, third] = [secretOf('a'), secretOf('b'), secretOf('c')];
  const { id } = await svix.endpoint.create('secrets', {
    url: receiver.url,
    secret: first.slice('whsec_'.length),
  });
  const signers = async () => {
    const request = await deliverTo(receiver, 'secrets');
    expect(request.body.toString()).toBe('{"total":1}');
    return [first, second, third].filter((secret) => verifies(secret, request));
  };
  expect(await signers()).toEqual([first]);

  await svix.endpoint.rotateSecret('secrets', id, { key: second });
  await svix.endpoint.rotateSecret('secrets', id, { key: second });
  expect(await svix.endpoint.getSecret('secrets', id)).toEqual({ key: second });
  await api.call(409, 'POST', `${path}/${id}/secret/rotate`, { key: third });
  expect(await signers()).toEqual([first, second]);

  await api.call(200, 'POST', `${path}/${id}/secret/rotate`, { key: third, gracePeriodSeconds: 0 });
  expect(await signers()).toEqual([first, third]);

  await api.call(200, 'POST', `/api/webhooks/${id}/secret/activate`);
  await api.call(200, 'POST', `${path}/${id}/secret/rotate`, { gracePeriodSeconds: 0 });
  expect(await signers()).toEqual([]);
  expect(verifies((await svix.endpoint.getSecret('secrets', id)).key, receiver.requests.at(-1)!)).toBe(true);
});

test("the secret of a webhook of Hookline's own API is shown as Svix's libraries take it, and never a private key", async () => {
  await createApp('keys');
  const receiver = await startReceiver();
  const tenant = hookline.tenant('keys');
  const text = await tenant.subscribe(receiver.url, { secret: 'plain text, not base64' });
  const pair = await tenant.subscribe(NOWHERE, { signature: 'ed25519', events: ['none.sent'] });

  const { body, headers } = await deliverTo(receiver, 'keys');

  expect(
    new Webhook((await svix.endpoint.getSecret('keys', text.id)).key).verify(body, headers),
  ).toMatchObject({ data: { total: 1 } });
  expect((await svix.endpoint.getSecret('keys', pair.id)).key).toMatch(/^whpk_/);
});

test('headers are merged by name in any case, and no concurrent change is lost', async () => {
  const path = await createApp('headers');
  const receiver = await startReceiver();
  const { id } = await svix.endpoint.create('headers', {
    url: receiver.url,
    headers: { 'X-A': '1', 'X-B': '2', 'X-C': '3', Authorization: 'Bearer t' },
  });

  await Promise.all([
    svix.endpoint.patchHeaders('headers', id, { headers: { 'x-a': '4' }, deleteHeaders: ['x-b'] }),
    api.call(204, 'PATCH', `${path}/${id}/headers`, { headers: { 'X-C': null, 'X-D': '5' } }),
  ]);

  expect(await svix.endpoint.getHeaders('headers', id)).toEqual({
    headers: { 'x-a': '4', 'X-D': '5' },
    sensitive: ['Authorization'],
  });
  expect((await deliverTo(receiver, 'headers')).headers).toMatchObject({
    'x-a': '4',
    authorization: 'Bearer t',
  });
  const tooMany = Object.fromEntries(Array.from({ length: 18 }, (_, n) => [`X-${n}`, 'v']));
  expect(await api.call(422, 'PATCH', `${path}/${id}/headers`, { headers: tooMany })).toMatchObject(
    refusalOf('body', 'headers'),
  );
  await svix.endpoint.updateHeaders('headers', id, { headers: {} });
  expect(await svix.endpoint.getHeaders('headers', id)).toEqual({ headers: {}, sensitive: [] });
});

test("only an admin key reads a secret, and only an operator's the value of a header, and that is audited", async () => {
  const path = await createApp('guarded');
  const { id } = await svix.endpoint.create('guarded', { url: NOWHERE, headers: { 'X-Token': 'value' } });

  for (const key of [
    await issueKey(hookline, 'read'),
    await issueKey(hookline, 'support'),
    await issuePortalToken(hookline, 'guarded'),
  ]) {
    await key.api.call(403, 'GET', `${path}/${id}/secret`);
    expect(await key.api.call(200, 'GET', `${path}/${id}/headers`)).toEqual({
      headers: {},
      sensitive: ['X-Token'],
    });
  }
  const admin = await issueKey(hookline, 'admin', { tenant: 'guarded' });
  await admin.api.call(200, 'GET', `${path}/${id}/secret`);
  expect(await admin.api.call(200, 'GET', `${path}/${id}/headers`)).toEqual({
    headers: {},
    sensitive: ['X-Token'],
  });

  const entries = (await api.pages<{ key_id: string }>('/api/audit', { tenant: 'guarded' })).flat();
  expect(entries.filter(({ key_id }) => key_id === admin.id)).toMatchObject([
    { action: 'headers.read', target: `guarded/${id}` },
    { action: 'secret.read', target: `guarded/${id}` },
  ]);
});

test('a transformation runs, and one that would act otherwise than in Svix is rejected', async () => {
  const receiver = await startReceiver();
  const path = `${await createApp('scripts')}/main/transformation`;
  await svix.endpoint.create('scripts', { url: receiver.url, uid: 'main' });
  const code = 'function handler(webhook) { webhook.payload.total++; return webhook; }';
  const expectRefused = async (field: string, fields: object) =>
    expect(await api.call(422, 'PATCH', path, fields)).toMatchObject(refusalOf('body', field));

  await expectRefused('enabled', { code });
  await expectRefused('code', { enabled: true });
  await expectRefused('variables', { code, enabled: true, variables: { a: 'b' } });
  await expectRefused('code', { code: 'function handler(w) { w.method = "PUT"; return w; }', enabled: true });
  await expectRefused('code', { code: 'function handler( {', enabled: true });
  await svix.endpoint.patchTransformation('scripts', 'main', { code, enabled: true });
  await expectRefused('enabled', { enabled: false });

  expect((await deliverTo(receiver, 'scripts')).body.toString()).toBe('{"total":2}');
  expect(await api.call(200, 'GET', path)).toEqual({ code, enabled: true });
  expect(await (await issueKey(hookline, 'support')).api.call(200, 'GET', path)).toEqual({
    code: '[hidden]',
    enabled: true,
  });
  await svix.endpoint.patchTransformation('scripts', 'main', { code: null });
  expect(await api.call(200, 'GET', path)).toEqual({ code: null, enabled: false });
});

test('recover sends only what failed, and replay-missing only what was never sent', async () => {
  await createApp('outage');
  const receiver = await startReceiver();
  const missing = await publish('outage');
  const { id } = await svix.endpoint.create('outage', { url: receiver.url });
  await deliverTo(receiver, 'outage');
  receiver.answer = 400;
  const failed: string[] = [];
  for (const [status, retry_schedule] of [
    ['dead', []],
    ['retrying', ['1h']],
  ] as const) {
    await api.call(200, 'PATCH', `/api/webhooks/${id}`, { retry_schedule });
    failed.push(await publish('outage'));
    await eventually(async () =>
      expect((await api.pages('/api/deliveries', { webhook_id: id, status })).flat()).toHaveLength(1),
    );
  }
  await eventually(async () =>
    expect(await svix.endpoint.getStats('outage', id)).toMatchObject({ success: 1, fail: 2, pending: 1 }),
  );
  receiver.answer = 200;
  const expectFinished = ({ id: taskId }: { id: string }, task: string, messagesSent: number) =>
    eventually(async () =>
      expect(await svix.backgroundTask.get(taskId)).toMatchObject({
        status: 'finished',
        task,
        data: { messagesSent },
      }),
    );

  await expectFinished(await svix.endpoint.recover('outage', id, { since: SINCE }), 'endpoint.recover', 2);
  await receiver.received(5);
  expect(receiver.ids.slice(3).sort()).toEqual(failed.sort());

  await expectFinished(
    await svix.endpoint.replayMissing('outage', id, { since: SINCE }),
    'endpoint.replay',
    1,
  );
  await receiver.received(6);
  expect(receiver.ids.slice(5)).toEqual([missing]);
  expect(
    await svix.endpoint.getStats('outage', id, { until: new Date(Date.now() - 7_200_000) }),
  ).toMatchObject({ success: 0, fail: 0 });
});

test("send-example sends a type's example with its numbers as they were written", async () => {
  const receiver = await startReceiver();
  const path = `${await createApp('examples')}/main/send-example`;
  await svix.endpoint.create('examples', { url: receiver.url, uid: 'main' });
  const example = '{"n":9007199254740993}';
  await api.request('PUT', '/api/event-types/with.example', `{"example":${example}}`);
  await api.request('PUT', '/api/event-types/kept.inside', { example: {}, visibility: 'internal' });
  await api.request('PUT', '/api/event-types/no.example', {});

  const sent = await api.request<{ id: string }>('POST', path, { eventType: 'with.example' });
  const ping = await svix.endpoint.sendExample('examples', 'main', { eventType: 'svix.ping' });

  expect(sent.text).toContain(`"payload":${example}`);
  expect(receiver.requests.map(({ headers, body }) => [headers['svix-id'], body.toString()])).toEqual([
    [sent.body.id, example],
    [ping.id, '{"success":true}'],
  ]);
  expect(await api.call(404, 'POST', path, { eventType: 'kept.inside' })).toMatchObject({
    code: 'not_found',
  });
  expect(await api.call(422, 'POST', path, { eventType: 'no.example' })).toMatchObject(
    refusalOf('body', 'eventType'),
  );
});

const listed = (id: string, fields: object = {}) => ({
  id,
  uid: null,
  url: NOWHERE,
  description: '',
  disabled: false,
  version: 2,
  filterTypes: null,
  channels: null,
  rateLimit: null,
  metadata: {},
  createdAt: '2026-01-01T00:00:00Z',
  updatedAt: '2026-01-01T00:00:00Z',
  secret: secretOf('a'),
  ...fields,
});

test("an imported endpoint keeps Svix's id, and a second run undoes no rotation", async () => {
  const path = await createApp('moved');
  const rows = [
    listed('ep_one', {
      tenant: 'moved',
      uid: 'main',
      filterTypes: ['a.b'],
      disabled: true,
      headers: { 'X-A': '1' },
    }),
    listed('ep_two', { tenant: 'moved' }),
    listed('ep_three', { tenant: 'moved' }),
  ];
  const results = async (...given: object[]) =>
    (await importRows(...given)).map(({ result, detail }) => detail ?? result);

  const [one] = await importRows(rows[0]!, rows[1]!);
  expect(await results(rows[2]!, rows[2]!)).toEqual(['created', 'an earlier row has the same svix_id']);
  expect(await svix.endpoint.get('moved', 'main')).toMatchObject({
    id: 'ep_one',
    filterTypes: ['a.b'],
    disabled: true,
  });
  expect(await webhookOf(one!.id)).toMatchObject({
    svix_id: 'ep_one',
    format: { svix_headers: true },
    headers: { 'X-A': '********' },
  });

  await svix.endpoint.rotateSecret('moved', 'ep_one', { key: secretOf('b') });
  await api.call(200, 'PATCH', `/api/webhooks/${one!.id}`, { format: { svix_headers: true } });
  expect(await results(...rows)).toEqual(['unchanged', 'unchanged', 'unchanged']);
  expect(await svix.endpoint.getSecret('moved', 'ep_one')).toEqual({ key: secretOf('b') });
  expect(await results({ tenant: 'moved', svix_id: 'ep_two', url: `${NOWHERE}new`, events: ['*'] })).toEqual([
    'updated',
  ]);

  expect(await results(listed('ep_four', { tenant: 'moved', uid: 'main' }))).toEqual([
    'external_id is taken by another endpoint',
  ]);
  await api.call(409, 'POST', path, { url: NOWHERE, uid: 'ep_two' });
  for (const svix_id of ['ep_two', 'main', one!.id]) {
    await api.call(409, 'POST', '/api/webhooks', { tenant: 'moved', url: NOWHERE, events: ['*'], svix_id });
  }
  const own = await issueKey(hookline, 'admin', { tenant: 'moved' });
  await own.api.call(403, 'PATCH', `/api/webhooks/${one!.id}`, { svix_id: 'ep_mine' });

  await svix.application.delete('moved');
  await createApp('moved');
  expect(await results(...rows)).toEqual(['created', 'created', 'created']);
});

test("a webhook that was imported with Svix's id as its external_id is not made again", async () => {
  const [earlier] = await importRows({
    tenant: 'early',
    external_id: 'ep_old',
    url: NOWHERE,
    events: ['*'],
    secret: secretOf('a'),
  });

  expect(await importRows(listed('ep_old', { tenant: 'early', url: `${NOWHERE}moved` }))).toEqual([
    { result: 'updated', id: earlier!.id },
  ]);
  expect(await webhookOf(earlier!.id)).toMatchObject({ svix_id: 'ep_old', external_id: 'ep_old' });
});

test("hookline webhooks import takes a saved page of Svix's list", async () => {
  const cli = await cliFor(hookline);
  const data = [listed('ep_a'), listed('ep_b', { secret: undefined })];
  const page = JSON.stringify({ data, iterator: 'ep_b', done: false }, null, 2);

  const { stdout, stderr } = await cli.pipe(page, 'webhooks', 'import', '-', '--tenant', 'saved');

  expect(stdout).toContain('1 created, 0 updated, 0 unchanged, 1 refused');
  expect(stderr).toContain('Refused position 2: secret is required');
  expect(stderr).toContain("ends before Svix's list does");
  expect((await svix.endpoint.list('saved')).data).toMatchObject([{ id: 'ep_a' }]);
});
