import { generateKeyPairSync } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Svix, Webhook } from 'svix';
import type { Schemas } from '#sdk';
import { type Cli, cliFor } from '../harness/cli.js';
import { eventually, type Hookline, startHookline, startReceiver } from '../harness/index.js';
import { type MockEndpoint, type MockSvix, newSvixSecret, startMockSvix } from '../harness/mock-svix.js';

interface Report {
  event_types: Record<string, number>;
  applications: Record<string, number>;
  endpoints: Record<string, number>;
  not_carried: { event_type?: string; application?: string; endpoint?: string; detail: string }[];
}

const MESSAGE = { eventType: 'invoice.paid', payload: { total: 1 } };

let hookline: Hookline;
let cli: Cli;
let client: Svix;
let withUnreadableEndpoint: ReturnType<typeof start>;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_ENDPOINT_LIMIT: '12' });
  cli = await cliFor(hookline);
  client = new Svix(hookline.adminKey, { serverUrl: hookline.processes[0]!.url });

  // This run mostly waits to try again, so it goes on beside the first test.
  const svix = await startMockSvix();
  const application = svix.addApplication();
  for (const id of ['ep_1', 'ep_2']) svix.addEndpoint(application, { id, url: svix.url });
  svix.interfere = (path) => (path.endsWith('/ep_1/secret') ? respond(500) : undefined);
  withUnreadableEndpoint = start(svix, '--dry-run');
});

/** Each mock is an environment of its own. */
function start(svix: MockSvix, ...options: string[]) {
  const environment = ['--environment', new URL(svix.url).port];
  return cli
    .with({ SVIX_AUTH_TOKEN: svix.readerToken })
    .run('import', 'svix', svix.url, ...environment, ...options);
}

async function runImport(svix: MockSvix, ...options: string[]): Promise<Report> {
  const { code, stdout, stderr } = await start(svix, '--json', ...options);
  expect(stdout || stderr).toContain('"finished": true');
  const report = JSON.parse(stdout) as Report;
  expect(code).toBe(report.not_carried.length > 0 ? 1 : 0);
  expect(stdout + stderr).not.toMatch(/whsec_|reader_/);
  return report;
}

const webhooks = async () => (await hookline.api.pages<Schemas['Webhook']>('/api/webhooks')).flat();
const webhookOf = async ({ fields }: MockEndpoint) =>
  (await webhooks()).find(({ svix_id }) => svix_id === fields.id)!;

/** What the report says of each thing, by its id in Svix. */
const reasonsIn = ({ not_carried }: Report) =>
  Object.fromEntries(
    not_carried.map((one) => [one.endpoint ?? one.application ?? one.event_type ?? '', one.detail]),
  );

const respond =
  (status: number, headers = {}) =>
  (response: ServerResponse) =>
    response.writeHead(status, headers).end();

test('200 applications move over while messages are published, and each arrives once with its id', async () => {
  const svix = await startMockSvix();
  const secrets = new Map<string, string>();
  const verified: string[] = [];
  const receiver = await startReceiver((response, { path, headers, body }) => {
    try {
      new Webhook(secrets.get(path)!).verify(body, headers);
      verified.push(`${headers['x-customer']} ${headers['svix-id']}`);
      response.end();
    } catch {
      response.writeHead(401).end();
    }
  });
  svix.addEventType('invoice.paid');
  const names = Array.from({ length: 200 }, (_, index) => {
    const application = svix.addApplication(index % 2 ? { uid: `customer-${index}` } : {});
    const name = application.fields.uid ?? application.fields.id;
    const fields = {
      url: `${receiver.url}/${index}`,
      ...(index % 3 === 0 && { eventTypes: ['invoice.paid'] }),
    };
    secrets.set(
      `/hook/${index}`,
      svix.addEndpoint(application, fields, { headers: { 'x-customer': name } }).key,
    );
    return name;
  });
  const limited: { path: string; at: number }[] = [];
  const waits: number[] = [];
  svix.interfere = (path, count) => {
    if (limited[0]?.path === path) waits.push(Date.now() - limited.shift()!.at);
    if (count === 60) limited.push({ path, at: Date.now() });
    return { 60: respond(429, { 'retry-after': '2' }), 300: respond(502), 400: respond(500) }[count];
  };

  let publisher = new Svix(svix.publisherToken, { serverUrl: svix.url });
  const published: string[] = [];
  const publishTo = async (applications: string[], afterEach?: () => void) => {
    const left = [...applications];
    const worker = async () => {
      for (let name = left.shift(); name; name = left.shift()) {
        const { id } = await publisher.message.create(name, MESSAGE);
        published.push(`${name} ${id}`);
        afterEach?.();
      }
    };
    await Promise.all(Array.from({ length: 8 }, worker));
  };

  const [first] = await Promise.all([runImport(svix), publishTo(names)]);
  expect(first).toMatchObject({
    applications: { created: 200 },
    endpoints: { created: 200 },
    not_carried: [],
  });
  expect(waits).toHaveLength(1);
  expect(waits[0]).toBeGreaterThanOrEqual(1990);

  const stored = await webhooks();
  expect(await runImport(svix)).toMatchObject({
    event_types: { unchanged: 1 },
    applications: { unchanged: 200 },
    endpoints: { unchanged: 200 },
  });
  expect(await webhooks()).toEqual(stored);

  await publishTo([...names.slice(0, 50), ...names], () => {
    if (published.length === 230) publisher = client;
  });

  await receiver.received(450);
  await eventually(async () =>
    expect((await hookline.api.pages('/api/deliveries', { status: 'waiting' })).flat()).toEqual([]),
  );
  expect(verified.toSorted()).toEqual(published.toSorted());
  expect(receiver.requests).toHaveLength(450);
  const fromHookline = receiver.requests.filter(({ headers }) => headers['webhook-id']);
  expect(new Set(fromHookline.map(({ path }) => path)).size).toBe(200);
  expect(svix.rejectedWrites).toEqual([]);
});

test('what cannot be carried is listed, as a dry run foretells, and nothing is sent without its credentials', async () => {
  const svix = await startMockSvix();
  const receiver = await startReceiver();
  svix.operationalWebhooks = [{ id: 'ep_operational' }];
  svix.addEventType('order.old', { archived: true, schemas: '{"1":{"maximum":9007199254740993}}' });
  svix.addEventType('order.beta', { featureFlags: ['beta'] });
  svix.addEventType('hookline.own');
  const shop = svix.addApplication({
    uid: 'shop',
    name: 'n'.repeat(201),
    throttleRate: 50,
    metadata: { plan: 'gold' },
  });
  shop.destinations.push({ id: 'sink_polling' });
  const add = (path: string, rest: Partial<MockEndpoint> = {}, fields = {}) =>
    svix.addEndpoint(shop, { url: `${receiver.url}/${path}`, ...fields }, rest);
  const script = (body: string) => ({
    parts: { transformation: { enabled: true, code: `function handler(hook) { ${body}; return hook; }` } },
  });
  const { x } = generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' });
  const settings = {
    uid: 'main',
    channels: ['eu'],
    eventTypes: ['invoice.paid'],
    throttleRate: 7,
    metadata: { a: 'b' },
  };
  const plain = add('plain', script('hook.payload = { url: hook.payload.total }'), settings);
  const guarded = add('guarded', { headers: { Authorization: 'Bearer theirs', 'X-Team': 'billing' } });
  const asymmetric = add('asymmetric', { key: `whpk_${Buffer.from(x!, 'base64url').toString('base64')}` });
  const oauth = add('oauth', { parts: { oauth: { clientId: 'a' } } });
  const rerouted = add('rerouted', script('hook.url += "/v2"'));
  const wordy = add('wordy', {}, { description: 'd'.repeat(1001), disabled: true });
  add('simple');
  const malformed = add('', {}, { url: 'ftp://127.0.0.1/hook' });
  const crowded = svix.addApplication();
  const excess = Array.from({ length: 13 }, () => svix.addEndpoint(crowded, { url: receiver.url })).at(-1)!;

  const before = await webhooks();
  const trial = await runImport(svix, '--dry-run');
  expect(await webhooks()).toEqual(before);
  await hookline.api.call(404, 'GET', '/api/tenants/shop');
  await hookline.api.call(404, 'GET', '/api/event-types/order.old');
  const report = await runImport(svix);

  const reasons = {
    ep_operational: expect.stringContaining('operational webhook'),
    sink_polling: expect.stringContaining('destination'),
    'order.beta': expect.stringContaining('feature flag'),
    'hookline.own': expect.stringContaining('start with hookline.'),
    [shop.fields.id]: expect.stringContaining('name must be at most 200'),
    [guarded.fields.id]: expect.stringContaining('the value of Authorization, so it is paused'),
    [asymmetric.fields.id]: expect.stringContaining('Ed25519'),
    [oauth.fields.id]: expect.stringContaining('OAuth'),
    [rerouted.fields.id]: expect.stringMatching(/transform had to be left out.*url.*paused/),
    [wordy.fields.id]: expect.stringContaining('description'),
    [malformed.fields.id]: expect.stringContaining('url is refused'),
    [excess.fields.id]: expect.stringContaining('limit of 12'),
  };
  expect(reasonsIn(trial)).toEqual(reasons);
  expect(reasonsIn(report)).toEqual(reasons);
  expect(report.endpoints).toMatchObject({ created: 19, refused: 2 });
  expect(trial).toMatchObject({
    event_types: report.event_types,
    applications: report.applications,
    endpoints: report.endpoints,
  });

  const { api } = hookline;
  expect(await api.call(200, 'GET', '/api/v1/app/shop')).toMatchObject({
    id: shop.fields.id,
    throttleRate: 50,
    metadata: { plan: 'gold' },
  });
  expect(await api.call(200, 'GET', `/api/v1/app/shop/endpoint/${plain.fields.id}`)).toMatchObject(settings);
  expect((await api.request('GET', '/api/v1/event-type/order.old')).text).toMatch(
    /"archived":true.*9007199254740993/,
  );
  await api.call(404, 'GET', '/api/event-types/order.beta');
  const held = await Promise.all([guarded, asymmetric, oauth, rerouted].map(webhookOf));
  expect(held.map(({ paused }) => paused)).toEqual([true, true, true, true]);
  expect(await webhookOf(wordy)).toMatchObject({ active: false, description: '' });

  await client.message.create('shop', { ...MESSAGE, channels: ['eu'] });
  const bodies = (await receiver.received(2)).map(({ path, body }) => `${path} ${body.toString()}`);
  expect(bodies.toSorted()).toEqual(['/hook/plain {"url":1}', '/hook/simple {"total":1}']);

  await client.endpoint.patchHeaders('shop', guarded.fields.id, {
    headers: { authorization: 'Bearer theirs' },
  });
  for (const { id } of held.slice(0, 2)) {
    await api.call(200, 'PATCH', `/api/webhooks/${id}`, { paused: false });
  }
  const finished = await webhooks();
  const again = await runImport(svix);

  expect(Object.keys(reasonsIn(again))).not.toContain(guarded.fields.id);
  expect(Object.keys(reasonsIn(again))).not.toContain(asymmetric.fields.id);
  expect((await webhooks()).map(({ etag }) => etag)).toEqual(finished.map(({ etag }) => etag));
  expect((await receiver.received(4)).find(({ path }) => path === '/hook/guarded')!.headers).toMatchObject({
    authorization: 'Bearer theirs',
    'x-team': 'billing',
  });
});

test('another run carries changes, rotations and deletions over, and leaves what was made in Hookline', async () => {
  const svix = await startMockSvix();
  const receiver = await startReceiver();
  const [kept, dropped] = [svix.addApplication({ uid: 'kept' }), svix.addApplication({ uid: 'dropped' })];
  const add = (path: string, fields = {}) =>
    svix.addEndpoint(kept, { url: `${receiver.url}/${path}`, ...fields });
  const changed = add('changed', { channels: ['eu'], eventTypes: ['other'] });
  const [rotated, rotatedHere, broken] = [add('rotated'), add('rotated-here'), add('broken')];
  const removed = add('removed', { uid: 'main' });
  const orphan = svix.addEndpoint(dropped, { url: receiver.url });
  changed.headers = { 'x-old': '1' };
  await hookline.api.call(201, 'POST', '/api/tenants', { id: 'kept', retention: '7d' });
  rotated.headers = { authorization: 'Basic eA==' };
  const byHand = {
    tenant: 'kept',
    url: rotated.fields.url,
    events: ['*'],
    secret: rotated.key,
    headers: rotated.headers,
  };
  await hookline.api.call(201, 'POST', '/api/webhooks', byHand);
  expect(await runImport(svix)).toMatchObject({ endpoints: { created: 5, updated: 1 }, not_carried: [] });

  const own = await client.endpoint.create('kept', { url: `${receiver.url}/own` });
  await client.endpoint.rotateSecret('kept', rotatedHere.fields.id, {});
  const oldKey = rotated.key;
  rotated.key = newSvixSecret();
  rotatedHere.key = newSvixSecret();
  Object.assign(kept.fields, { uid: 'renamed', name: 'Renamed' });
  Object.assign(changed, { headers: {} });
  Object.assign(changed.fields, { url: `${receiver.url}/moved`, channels: undefined, eventTypes: undefined });
  broken.fields.url = 'ftp://127.0.0.1/hook';
  kept.endpoints = kept.endpoints.filter((endpoint) => endpoint !== removed);
  add('successor', { uid: 'main' });
  svix.applications = [kept];
  const namesake = svix.addApplication({ uid: 'dropped' });

  const trial = await runImport(svix, '--dry-run');
  const report = await runImport(svix);

  expect(report.endpoints).toEqual({
    created: 1,
    updated: 2,
    unchanged: 1,
    refused: 1,
    disabled: 2,
    deleted: 0,
  });
  expect(reasonsIn(report)).toEqual({
    [rotatedHere.fields.id]: expect.stringContaining('rotated in Hookline'),
    [broken.fields.id]: expect.stringContaining('It is paused'),
    [removed.fields.id]: expect.stringContaining('disabled'),
    [orphan.fields.id]: expect.stringContaining('disabled'),
    [namesake.fields.id]: expect.stringContaining('hookline tenants delete dropped'),
  });
  expect([trial.endpoints, trial.applications, reasonsIn(trial)]).toEqual([
    report.endpoints,
    report.applications,
    reasonsIn(report),
  ]);
  expect(await hookline.api.call(200, 'GET', '/api/tenants/kept')).toMatchObject({
    data: { name: 'Renamed', retention: '7d', svix: { id: kept.fields.id, uid: 'renamed' } },
  });
  expect(await Promise.all([broken, removed, orphan].map(webhookOf))).toMatchObject([
    { paused: true },
    { active: false },
    { active: false },
  ]);

  await client.message.create('renamed', MESSAGE);
  const requests = new Map((await receiver.received(5)).map((one) => [one.path.replace('/hook/', ''), one]));
  expect([...requests.keys()].sort()).toEqual(['moved', 'own', 'rotated', 'rotated-here', 'successor']);
  expect(requests.get('moved')!.headers).not.toHaveProperty('x-old');
  const { body, headers } = requests.get('rotated')!;
  for (const key of [oldKey, rotated.key]) expect(() => new Webhook(key).verify(body, headers)).not.toThrow();

  expect((await runImport(svix, '--prune')).endpoints).toMatchObject({ created: 0, updated: 0, deleted: 2 });
  expect(await Promise.all([removed, orphan].map(webhookOf))).toEqual([undefined, undefined]);
  expect(await client.endpoint.get('renamed', own.id)).toMatchObject({ disabled: false });

  // As with the token of another environment.
  svix.applications = [namesake];
  expect(await start(svix, '--prune')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Nothing was changed'),
  });
  expect(await webhookOf(changed)).toMatchObject({ active: true });
});

test('an endpoint that Svix cannot show holds up no other', async () => {
  const { code, stdout } = await withUnreadableEndpoint;

  expect(code).toBe(1);
  expect(stdout).toContain('Endpoints: 1 created, 1 refused.');
  expect(stdout).toMatch(/Not carried over: 1 thing\n.* ep_1: It could not be read. Svix responded 500/);
});

test('the token is needed, is never shown, and follows no redirect', async () => {
  const [svix, elsewhere] = await Promise.all([startMockSvix(), startReceiver()]);
  svix.interfere = () => respond(307, { location: elsewhere.url });
  await writeFile(join(cli.folder, 'token'), 'mistyped-token\n');

  const [none, wrong, redirected] = await Promise.all([
    cli.run('import', 'svix', svix.url),
    cli.with({ SVIX_AUTH_TOKEN_FILE: 'token' }).run('import', 'svix', svix.url),
    start(svix),
  ]);

  expect(none).toMatchObject({ code: 2, stderr: expect.stringContaining('SVIX_AUTH_TOKEN') });
  expect(wrong).toMatchObject({
    code: 4,
    stderr: expect.stringMatching(/^Svix responded 401 .*: … is wrong/),
  });
  expect(redirected).toMatchObject({ code: 1, stderr: expect.stringContaining('redirect is not followed') });
  expect(elsewhere.requests).toEqual([]);
});

test("it rides out Hookline's 429, 502 and lost responses, and a URL's password becomes a header", async () => {
  const [svix, receiver] = await Promise.all([startMockSvix(), startReceiver()]);
  svix.addEventType('order.sent');
  const url = receiver.url.replace('//', '//user:p%40ss@');
  svix.addEndpoint(svix.addApplication({ uid: 'patient' }), { url });
  const faults: Record<string, (number | 'lost')[]> = {
    'PUT /api/v1/event-type/order.sent': [502],
    'POST /api/tenants': ['lost', 'lost'],
    'POST /api/webhooks/import': [429, 500],
  };
  const gateway = await startReceiver(async (response, { path, body }) => {
    const { method = '' } = response.req;
    const fault = faults[`${method} ${path}`]?.shift();
    if (typeof fault === 'number') return respond(fault)(response);
    const { status, text } = await hookline.api.request(method, path, body.toString() || undefined);
    const headers = { 'content-type': 'application/json' };
    return fault ? response.destroy() : response.writeHead(status, headers).end(text);
  });

  const report = await runImport(svix, '--url', new URL(gateway.url).origin);

  expect(Object.values(faults).flat()).toEqual([]);
  expect(report).toMatchObject({ applications: { created: 1 }, endpoints: { created: 1 }, not_carried: [] });
  await client.message.create('patient', MESSAGE);
  expect((await receiver.received(1))[0]!.headers.authorization).toBe(`Basic ${btoa('user:p@ss')}`);
});

test("a tenant's Svix names are shown, and a file that leaves them out keeps them", async () => {
  const { id } = await client.application.create({ name: 'Named', uid: 'named' });
  await writeFile(join(cli.folder, 'tenants.yaml'), 'tenants:\n  - { id: named, name: Applied }\n');

  await cli.text('apply', 'tenants.yaml');

  const [shown, exported] = await Promise.all([
    cli.text('tenants', 'show', 'named'),
    cli.text('export', '--only', 'tenants'),
  ]);
  expect(shown).toMatch(new RegExp(`Applied\nSvix id +${id}\nSvix uid +named`));
  expect(exported).toContain(`svix:\n      id: ${id}\n      uid: named`);
});
