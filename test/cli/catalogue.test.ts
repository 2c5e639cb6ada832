import { readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { type Cli, cliFor } from '../harness/cli.js';
import { expectProblem, type Hookline, issueKey, startHookline, startReceiver } from '../harness/index.js';
import { inCheckout } from '../harness/manual.js';

const DOCUMENT = `
openapi: 3.1.0
webhooks:
  order.paid:
    post:
      description: An order was paid.
      requestBody:
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Order' }
            example: { id: 9007199254740993, status: paid }
  risk.scored:
    post: { x-internal: true }
components:
  schemas:
    Order:
      type: object
      required: [id, status]
      properties:
        id: { type: integer, minimum: 9007199254740993 }
        status: { enum: [paid, refunded] }
        lines: { type: array, items: { $ref: '#/components/schemas/Line' } }
    Line:
      type: object
      properties:
        note: { type: string, nullable: true }
        parts: { type: array, items: { $ref: '#/components/schemas/Line' } }
`;

let hookline: Hookline;
let cli: Cli;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_API_VERSION: '2027-01-01' });
  cli = await cliFor(hookline);
  await writeFile(join(cli.folder, 'openapi.yaml'), DOCUMENT);
  expect(await cli.text('event-types', 'import', 'openapi.yaml')).toContain('Changed 2 of 2');
});

const catalogue = async () => (await hookline.api.request('GET', '/api/event-types')).text;
const importing = (document: unknown, query = '') =>
  hookline.api.request<{ data: { result: string }[] }>('POST', `/api/catalogue/import${query}`, document);
const webhookOf = (schema: object, example?: object) => ({
  post: { requestBody: { content: { 'application/json': { schema, example } } } },
});

test('an imported schema is enforced, to the last digit', async () => {
  const { tenant } = await hookline.subscriber();
  const event = (id: string) => tenant.rawEvent(`{"id":${id},"status":"paid"}`, { type: 'order.paid' }).json;

  await hookline.api.call(202, 'POST', '/api/events', event('9007199254740993'));
  await hookline.api.call(400, 'POST', '/api/events', event('9007199254740992'));
});

test('an export has no internal type, and importing it changes nothing', async () => {
  await hookline.api.call(
    200,
    'PUT',
    '/api/event-types/spaced',
    '{"example": [ 1.50 ], "schema": { "type": "array" }}',
  );
  const before = await catalogue();

  await cli.text('event-types', 'export', '--out', 'export.json');
  const json = await readFile(join(cli.folder, 'export.json'), 'utf8');
  const yaml = await cli.text('event-types', 'export');

  expect(yaml).toMatch(/^openapi: "?3\.1\.0/);
  expect(JSON.parse(json)).toMatchObject({ info: { version: '2027-01-01' } });
  for (const text of [json, yaml]) {
    expect(text).toContain('9007199254740993');
    expect(text).not.toContain('risk');
    expect((await importing(text)).body.data).toMatchObject([
      { result: 'unchanged' },
      { result: 'unchanged' },
    ]);
  }
  expect(await catalogue()).toBe(before);
});

test('an import that is refused, or is a dry run, stores nothing and fetches nothing', async () => {
  const server = await startReceiver();
  const before = await catalogue();
  const good = webhookOf({ type: 'object' });
  const misfit = webhookOf({ required: ['a'] }, {});

  const refusal = await importing({
    webhooks: { good, misfit, far: webhookOf({ $ref: server.url }), 'a.*': good },
  });

  expectProblem(refusal, 400);
  expect(refusal.body).toMatchObject({
    errors: [
      { field: 'webhooks.misfit.example' },
      { field: 'webhooks.far.schema', message: expect.stringContaining('fetches nothing') },
      { field: 'webhooks.a.*.name' },
    ],
  });
  expectProblem(await importing('webhooks: ['), 400);
  const trial = await importing({ webhooks: { misfit, 'risk.scored': good } }, '?dry_run=true&examples=skip');
  expect(trial.body.data).toEqual([
    { name: 'misfit', result: 'created', visibility: 'public' },
    { name: 'risk.scored', result: 'updated', visibility: 'internal' },
  ]);
  expect(await catalogue()).toBe(before);
  expect(server.requests).toEqual([]);
});

test('an export and generated types can be for one version, and an import keeps versions', async () => {
  const transform = 'function handler(webhook) { webhook.payload.data = { cents: 100 }; return webhook; }';
  const versions = {
    '2026-01-01': { transform, schema: { required: ['cents'], properties: { cents: { type: 'integer' } } } },
  };
  await hookline.api.call(200, 'PUT', '/api/event-types/fee.taken', { example: { amount: 1 }, versions });
  await hookline.api.call(201, 'POST', '/api/tenants', { id: 'old', api_version: '2026-01-01' });
  await importing({ webhooks: { 'fee.taken': webhookOf({ required: ['amount'] }) } });

  const old = await hookline.api.request('GET', '/api/catalogue?api_version=2026-01-01');

  expect(old.body).toMatchObject({ components: { schemas: { 'fee.taken': { required: ['cents'] } } } });
  expect(old.text).not.toMatch(/amount|handler/);
  const { api, key } = await issueKey(hookline, 'read', { tenant: 'old' });
  expect((await api.request('GET', '/api/catalogue')).text).toBe(old.text);
  const [chosen, own, current] = await Promise.all([
    cli.text('event-types', 'generate', '--api-version', '2026-01-01'),
    cli.text('event-types', 'generate', '--key', key),
    cli.text('event-types', 'generate'),
  ]);
  expect(chosen).toContain('cents: number');
  expect(own).toBe(chosen);
  expect(current).not.toContain('cents');
  expect(await importing(old.text)).toMatchObject({
    status: 400,
    text: expect.stringContaining('older version'),
  });
});

const USE = `
  import { HttpPublisher } from '@hookline/sdk';
  import type { WebhookEvent } from '@hookline/sdk/verify';
  import type { Events, OrderPaid, PublishedEvents } from './events.js';
  // @ts-expect-error Text stays text.
  import type { Injected } from './events.js';

  const publisher = new HttpPublisher<PublishedEvents>({ url: '', key: '' });
  await publisher.publish({ type: 'order.paid', data: { id: 1n, status: 'paid', lines: [{ parts: [{ note: null }] }] } });
  await publisher.publish({ type: 'risk.scored', data: { anything: 1 } });
  await publisher.publish({ type: 'events', data: { pair: ['a', 1], free: { a: 1 }, code: 'a' } });
  // @ts-expect-error It is not a status.
  await publisher.publish({ type: 'order.paid', data: { id: 1, status: 'lost' } });
  // @ts-expect-error It is not a type.
  await publisher.publish({ type: 'order.lost', data: {} });

  export function orderOf(event: WebhookEvent<Events>): [number, OrderPaid.Data] | undefined {
    return event.type === 'order.paid' ? [event.data.id, event.data] : undefined;
  }`;

test('the generated types compile against the SDK, whatever text the catalogue holds', async () => {
  const text = '*/ */ } export type Injected = 1; /* " \' ` ${a} \\';
  const properties = {
    [text]: { description: text, title: text, enum: [text] },
    code: { type: 'string', tsType: 'string } export type Injected = { a: 1' },
    named: { enum: ['a'], tsEnumNames: [text] },
    keyed: {
      type: 'object',
      patternProperties: { 'a*/b*/ export type Injected = 1; /*': { type: 'string' } },
    },
    pair: { type: 'array', prefixItems: [{ type: 'string' }, { type: 'number' }] },
    free: { type: 'object' },
    part: { $ref: '#/$defs/Data' },
  };
  const schema = {
    $id: 'urn:example:a',
    title: 'Events',
    type: 'object',
    properties,
    $defs: { Data: { type: 'number' } },
  };
  for (const name of ['events', '1"\\ type']) {
    await hookline.api.call(200, 'PUT', `/api/event-types/${encodeURIComponent(name)}`, {
      description: text,
      schema,
    });
  }

  const [forAll, forUs] = await Promise.all([
    cli.text('event-types', 'generate'),
    cli.run('event-types', 'generate', '--internal', '--out', 'events.ts'),
  ]);

  expect(forAll).toContain('order.paid');
  expect(forAll).not.toContain('risk');
  expect(forUs).toMatchObject({ code: 0, stderr: 'Wrote events.ts.\n' });
  const files = {
    'use.ts': USE,
    'package.json': '{"type": "module"}',
    'tsconfig.json': JSON.stringify({
      extends: inCheckout('tsconfig.json'),
      compilerOptions: { noEmit: true, rootDir: '/' },
      include: ['*.ts'],
    }),
  };
  await Promise.all(Object.entries(files).map(([name, code]) => writeFile(join(cli.folder, name), code)));
  await symlink(inCheckout('node_modules'), join(cli.folder, 'node_modules'));
  const tsc = inCheckout('node_modules/typescript/bin/tsc');
  const { all, exitCode } = await execa(process.execPath, [tsc], {
    cwd: cli.folder,
    all: true,
    reject: false,
  });
  expect({ all, exitCode }).toEqual({ all: '', exitCode: 0 });
});
