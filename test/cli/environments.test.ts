import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { AdminClient } from '#sdk';
import { readConfiguration } from '../../apps/cli/src/configuration/configuration-file.js';
import { makeChange } from '../../apps/cli/src/configuration/make-change.js';
import { planChanges } from '../../apps/cli/src/configuration/plan.js';
import { issueCertificates } from '../harness/certificates.js';
import { type Cli, cliFor, jsonLines } from '../harness/cli.js';
import {
  eventually,
  expectProblem,
  type Hookline,
  issuePortalToken,
  startHookline,
  startReceiver,
} from '../harness/index.js';

const SETTINGS = { HOOKLINE_API_VERSION: '2027-01-01' };
const SCRIPT = 'function handler(webhook) {\n  return webhook;\n}\n';
const SECRET = `whsec_${Buffer.from('a secret that the receiver has').toString('base64')}`;
const EXAMPLE =
  '{"id":9007199254740993,"rate":0.10,"big":1e400,"country":"NO","day":"2026-01-01","<<":{"on":"1e3"},"text":" a\\n\\n"}';

let staging: Hookline;
let production: Hookline;
let cli: Cli;
let url: string;

beforeAll(async () => {
  [staging, production] = await Promise.all([startHookline(SETTINGS), startHookline(SETTINGS)]);
  cli = await cliFor(production);
  url = (await startReceiver()).url;
});

interface Listed {
  id: string;
  external_id: string | null;
  managed_by: string | null;
}

async function webhooksOf(tenant: string): Promise<Listed[]> {
  return (await production.api.pages<Listed>('/api/webhooks', { tenant })).flat();
}

function everything(): Promise<unknown> {
  const tables = ['audit_log', 'tenants', 'event_types'].map((name) => `SELECT * FROM ${name} ORDER BY seq`);
  const queries = [...tables, 'SELECT id, updated_at FROM endpoints ORDER BY seq'];
  return Promise.all(queries.map((query) => production.sql(query)));
}

test('an export that is applied to an empty installation gives the same export, and then changes nothing', async () => {
  const { api } = staging;
  await api.call(200, 'PUT', '/api/event-types/order.paid', {
    description: 'no',
    schema_json: '{"type":"object","properties":{"id":{"minimum":9007199254740993}}}',
    example_json: EXAMPLE,
    versions: { '2026-06-01': { transform: SCRIPT, schema: { type: 'object' } } },
  });
  await api.call(200, 'PUT', '/api/event-types/risk.scored', { visibility: 'internal' });
  await api.call(201, 'POST', '/api/tenants', {
    id: '007',
    api_version: '2026-06-01',
    delivery_rate_limit: 9,
  });
  const { ca, client } = await issueCertificates('localhost');
  const kafka = { type: 'kafka', brokers: [new URL(url).host], topic: 'orders', sasl_mechanism: 'PLAIN' };
  for (const fields of [
    { url, external_id: 'billing', api_version: null, transform: SCRIPT, headers: { 'X-Token': 'hidden-1' } },
    { url, format: 'svix', retry_client_errors: false, paused: true, timeout: 1.5, channels: ['eu'] },
    {
      url,
      auth: { type: 'basic', username: 'hidden-2', password: '' },
      batch: {},
      deliver_from: '2026-01-01',
    },
    { url, tls: { ca: ca.cert, cert: client.cert, key: client.key }, signature: 'ed25519', active: false },
    { url, auth: { type: 'oauth2', token_url: url, client_id: 'a', client_secret: 'hidden-3' } },
    { destination: { ...kafka, username: 'hookline', password: 'hidden-4' }, retry_schedule: ['1m'] },
    { destination: { type: 'pull' }, filter: { 'data.total': { $gte: 0.1 } }, metadata: { on: 'off' } },
    { destination: { type: 'pull' } },
  ]) {
    await api.call(201, 'POST', '/api/webhooks', { tenant: '007', events: ['*'], ...fields });
  }

  const exported = await (await cliFor(staging)).text('export');
  expect(exported).not.toMatch(/hidden-|whsec_|whsk_|PRIVATE KEY|\*{8}/);
  const pems: Record<string, string> = { CA: ca.cert, CERT: client.cert, KEY: client.key };
  const names = [...exported.matchAll(/env: (\w+_(\w+)_\w+)/g)];
  const withSecrets = cli.with(
    Object.fromEntries(names.map(([, name, last]) => [name!, pems[last!] ?? 'hidden'])),
  );
  await writeFile(join(cli.folder, 'staging.yaml'), exported);

  expect(await withSecrets.text('apply', 'staging.yaml', '--save-secrets', 'new.jsonl')).toContain(
    'Created 11,',
  );
  expect(await cli.text('export')).toBe(exported);
  const type = await production.api.call(200, 'GET', '/api/event-types/order.paid');
  expect(type).toMatchObject({ data: { example_json: EXAMPLE } });
  const saved = join(cli.folder, 'new.jsonl');
  expect(jsonLines(await readFile(saved, 'utf8'))).toHaveLength(7);
  expect((await stat(saved)).mode & 0o777).toBe(0o600);

  const before = await everything();
  expect(await withSecrets.text('apply', 'staging.yaml', '--prune')).toBe('Nothing to change.\n');
  expect(await everything()).toEqual(before);
});

test('every error names its line, and nothing is changed', async () => {
  const before = await everything();
  const inFile = await cli.pipe(
    `webhooks:
  - tenant: 12
    url: ${url}
    events: [a]
    secret: ${SECRET}
    headers: { X-Token: { env: NOT_SET } }
    filter: { data.id: 9007199254740993 }`,
    ...['apply', '-'],
  );
  expect(inFile.stderr.match(/(?<=stdin:)\d+: \S+/g)).toEqual([
    '2: tenant',
    '5: secret',
    '6: headers.X-Token',
    '7: filter.data.id',
  ]);
  expect(inFile.stderr).not.toContain(SECRET);

  const inYaml = await cli.pipe('x-a: no\nx-b: 010\nx-c: *none\nx-a: 1\nx-d: !secret a', 'apply', '-');
  expect(inYaml.stderr.match(/(?<=stdin:)\d+/g)).toEqual(['1', '2', '3', '4', '5']);

  const byRules = await cli.pipe(
    `event_types:
  - name: fine
  - name: unfit
    schema: { type: object }
    example: 1e3
tenants:
  - { id: small, endpoint_limit: 0 }
  - { id: hoarder, retention: 3000d }
webhooks:
  - { tenant: small, url: ${url}, events: [a], signature: ed25519 }
  - { tenant: typo, url: ${url}, events: [a], signature: ed25519 }
  - tenant: '007'
    url: ${url}/new
    events: [a]
    transform: 'function ('`,
    ...['apply', '-'],
  );
  expect(byRules.code).toBe(1);
  expect(byRules.stderr.match(/(?<=stdin:)\d+/g)).toEqual(['5', '8', '10', '11', '12', '15']);
  expect(await everything()).toEqual(before);
});

test('a diff shows what changes but no secret, and a rotated signing secret stays', async () => {
  const fileWith = (fields: string): string => `
x-usual: &usual { tenant: acme, events: ['*'], format: github, deliver_from: 2026-01-01, rate_limit: 1e3 }
tenants: [{ id: acme }]
webhooks:
  - <<: *usual
    url: ${url}
    secret: { file: secret.txt }
    headers: { X-Token: { env: TOKEN } }
    ${fields}`;
  await writeFile(join(cli.folder, 'secret.txt'), `${SECRET}\n`);
  await cli.with({ TOKEN: 'hidden-1' }).pipe(fileWith('max_concurrency: 2'), 'apply', '-');
  const [{ id }] = (await webhooksOf('acme')) as [Listed];
  await production.api.call(200, 'POST', `/api/webhooks/${id}/secret/stage`);
  await production.api.call(200, 'POST', `/api/webhooks/${id}/secret/activate`);
  await production.api.call(200, 'PATCH', `/api/webhooks/${id}`, { paused: true });

  const changed = cli.with({ TOKEN: 'hidden-2' });
  const before = await everything();
  const { stdout, stderr } = await changed.pipe(fileWith('timeout: 5'), 'apply', '-', '--dry-run');
  expect(stdout.trim().split(/\n */)).toEqual([
    `~ webhook acme ${url} (${id})`,
    '- max_concurrency: 2',
    '+ max_concurrency: 32',
    '+ timeout: 5',
    '~ headers: a secret value changes',
    'Would create 0, update 1 and delete 0.',
  ]);
  expect(stderr).toContain(`stdin:7: ${id} signs with another secret`);
  expect(await everything()).toEqual(before);

  await changed.pipe(fileWith('timeout: 5'), 'apply', '-');
  expect(await webhooksOf('acme')).toMatchObject([
    { timeout: 5, max_concurrency: 32, paused: true, rate_limit: 1000 },
  ]);
  expect((await changed.pipe(fileWith('timeout: 5'), 'apply', '-')).stdout).toBe('Nothing to change.\n');
});

test('a diff shows no stored value that the file gives by reference', async () => {
  const file = `
tenants: [{ id: chat }]
webhooks:
  - tenant: chat
    external_id: alerts
    url: { env: URL }
    events: ['*']
    signature: ed25519
    auth: { type: basic, username: { env: NAME }, password: { env: PASSWORD } }`;
  const apply = (version: number) =>
    cli
      .with({ URL: `${url}/hidden-${version}`, NAME: 'hidden-name', PASSWORD: `hidden-${version}` })
      .pipe(file, 'apply', '-');
  await apply(1);

  const { stdout, stderr } = await apply(2);
  expect(stdout + stderr).not.toContain('hidden-');
  expect(stdout).toContain('+ url: {"env":"URL"}');
  expect(stdout).toContain('~ auth: a secret value changes');
});

test('a shorter retention is said to erase events, and a longer one is not', async () => {
  await production.api.call(201, 'POST', '/api/tenants', { id: 'brief', retention: '2d' });
  const [shorter, longer] = await Promise.all(
    ['7m', '3d'].map((age) =>
      cli.pipe(`tenants: [{ id: brief, retention: ${age} }]`, 'apply', '-', '--dry-run'),
    ),
  );
  expect(shorter!.stderr).toContain('The new retention of tenant brief erases');
  expect(longer).toMatchObject({ code: 0, stderr: expect.not.stringContaining('erases') });
});

test("pruning deletes only what the file made: no customer's webhook, no other file's and no tenant", async () => {
  const entry = (name: string): string =>
    `{ tenant: shop, external_id: ${name}, url: ${url}/${name}, events: [a], signature: ed25519 }`;
  const { key } = await issuePortalToken(production, 'shop');
  const customer = production.api.withKey(key);
  const own = { url, events: ['a'], external_id: 'theirs' };
  expectProblem(
    await customer.request('POST', '/api/webhooks', { ...own, managed_by: 'shop' }),
    403,
    'managed_by',
  );
  await customer.call(201, 'POST', '/api/webhooks', own);
  await cli.pipe(`owner: shop\nwebhooks: [${entry('made')}, ${entry('theirs')}]`, 'apply', '-');
  await production.api.call(201, 'POST', '/api/webhooks', {
    ...own,
    tenant: 'shop',
    external_id: 'other',
    managed_by: 'b',
  });

  const [, made, theirs] = await webhooksOf('shop');
  expectProblem(await customer.request('PATCH', `/api/webhooks/${theirs!.id}`, { managed_by: 'shop' }), 403);
  expectProblem(await customer.request('PATCH', `/api/webhooks/${made!.id}`, { managed_by: null }), 403);
  await customer.call(201, 'POST', '/api/webhooks', { ...made, external_id: 'copy' });

  const { stdout } = await cli.pipe('owner: shop\ntenants: []\nwebhooks: []', 'apply', '-', '--prune');
  expect(stdout).toContain('Created 0, updated 0 and deleted 1.');
  expect((await webhooksOf('shop')).map(({ external_id }) => external_id)).toEqual([
    'copy',
    'other',
    'theirs',
  ]);
  await production.api.call(200, 'GET', '/api/event-types/order.paid');
});

test('a change that someone makes after the plan is not overwritten', async () => {
  const api = new AdminClient({ url: production.processes[0]!.url, key: production.adminKey });
  const path = join(cli.folder, 'stale.yaml');
  await writeFile(
    path,
    `tenants: [{ id: shop, name: A }]\nevent_types: [{ name: late }]\nwebhooks: [{ tenant: shop, external_id: other, url: ${url}, events: [b] }]`,
  );
  const { changes } = await planChanges(api, await readConfiguration(path), false);
  const [, other] = await webhooksOf('shop');
  await production.api.call(200, 'PATCH', '/api/tenants/shop', { name: 'B' });
  await production.api.call(200, 'PUT', '/api/event-types/late', {});
  await production.api.call(200, 'PATCH', `/api/webhooks/${other!.id}`, { description: 'B' });
  expect(changes).toHaveLength(3);
  for (const change of changes) {
    await expect(makeChange(api, change, 'default')).rejects.toMatchObject({ status: 412 });
  }
});

test('tenants, event types, deliveries, the audit log and usage have commands', async () => {
  const daily = await cliFor(staging);
  await daily.text('tenants', 'create', 'daily', '--name', 'Daily', '--retention', '2d');
  const updated = await daily.json(
    'tenants',
    'update',
    'daily',
    '--publish-rate-limit',
    '50',
    '--fields',
    '{"name":null}',
  );
  expect(updated).toMatchObject({ name: null, retention: '2d', publish_rate_limit: 50 });
  await daily.text('event-types', 'set', 'order.paid', '--description', 'Paid.');
  await staging.api.call(201, 'POST', '/api/webhooks', { tenant: 'daily', url, events: ['*'] });
  await staging.api.call(202, 'POST', '/api/events', { tenant: 'daily', id: 'e1', type: 'a', data: {} });
  await eventually(async () => expect((await staging.api.pages('/api/deliveries')).flat()).toHaveLength(1));
  const { key } = await issuePortalToken(staging, 'daily', { user: 'ops@example.com' });
  await staging.api.withKey(key).call(200, 'GET', '/api/events/e1');

  const [tenants, type, deliveries, audit, usage] = await Promise.all([
    daily.text('tenants', 'list', '--search', 'dai'),
    daily.text('event-types', 'show', 'order.paid'),
    daily.json('deliveries', '--tenant', 'daily', '--event', 'e1'),
    daily.json('audit', '--user', 'ops@'),
    daily.text('usage', '--csv', '--tenant', 'daily'),
  ]);
  expect(tenants).toMatch(/^ID.*\ndaily .*\n$/);
  for (const kept of ['Paid.', EXAMPLE, '2026-06-01']) expect(type).toContain(kept);
  expect(deliveries).toMatchObject([{ event_id: 'e1' }]);
  expect(audit).toMatchObject([{ user: 'ops@example.com', tenant: 'daily' }]);
  expect(usage).toMatch(/^tenant,events,deliveries,attempts,bytes\r\ndaily,1,1,/);

  await daily.text('event-types', 'delete', 'order.paid');
  await staging.api.call(404, 'GET', '/api/event-types/order.paid');
  expect(await daily.text('tenants', 'delete', 'daily')).toBe('Erased daily, with 1 event.\n');
  expect((await daily.run('tenants', 'show', 'daily')).code).toBe(3);
});
