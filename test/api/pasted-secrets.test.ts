import { randomBytes } from 'node:crypto';
import { verify } from '@hookline/sdk/verify';
import { beforeAll, expect, test } from '@jest/globals';
import { Webhook as SvixWebhook } from 'svix';
import { SecretBox } from '#core';
import { cliFor } from '../harness/cli.js';
import {
  expectProblem,
  expectSigned,
  type Hookline,
  inTurn,
  startHookline,
  startReceiver,
} from '../harness/index.js';

const KEY = randomBytes(32).toString('base64');
const SECRET = `whsec_${KEY}`;

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

async function importRow(row: object) {
  const body = { webhooks: [{ tenant: hookline.tenant().name, events: ['*'], ...row }] };
  const answer = await hookline.api.call<{ data: { id: string }[] }>(
    200,
    'POST',
    '/api/webhooks/import',
    body,
  );
  return answer.data[0]!;
}

test.each([`${SECRET}\n`, `"${SECRET}"`, ` '${SECRET}'\r\n`])(
  "a secret pasted as %j verifies with the receiver's library, whether created, staged or imported",
  async (secret) => {
    const {
      tenant,
      receiver,
      endpoint: created,
    } = await hookline.subscriber(200, { secret, format: 'svix' });
    const rotated = await tenant.subscribe(receiver.url, { format: 'svix' });
    await hookline.api.call(200, 'POST', `${rotated.path}/secret/stage`, { secret, overlap: 0 });
    const imported = await importRow({ url: receiver.url, secret, format: 'svix' });

    for (const { id } of [created, rotated, imported]) {
      await hookline.api.call(200, 'POST', `/api/webhooks/${id}/test`);
    }

    expect(created.secret).toBe(SECRET);
    expect(receiver.requests).toHaveLength(3);
    for (const request of receiver.requests) {
      new SvixWebhook(SECRET).verify(request.body, request.headers);
      expectSigned(request, SECRET);
      expect(verify({ ...request, secret }).id).toBe(request.id);
    }
  },
);

test.each([
  ['a private key that was cut short', `whsk_${KEY.slice(0, -4)}`, null],
  ['a public key', `whpk_${KEY}`, 'github'],
  ['bare base64', KEY, 'svix'],
  ['a secret that was cut short', SECRET.slice(0, -3), null],
  ['a line of an env file', `SECRET=${SECRET}`, 'github'],
  ['plain text with a line break', `${KEY}\n`, 'github'],
] as const)('%s is refused alike by create, stage and import', async (_, secret, format) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { format });
  const webhook = { tenant: tenant.name, url: `${receiver.url}/2`, events: ['*'], secret, format };

  const created = await hookline.api.request<{ errors: unknown }>('POST', '/api/webhooks', webhook);
  const staged = await hookline.api.request('POST', `${endpoint.path}/secret/stage`, { secret });

  expectProblem(created, 400, 'secret');
  expect(created.text).not.toContain(KEY.slice(0, 20));
  expect(staged.body).toEqual(created.body);
  expect(await importRow(webhook)).toMatchObject({ result: 'refused', errors: created.body.errors });
});

test('a webhook cannot change to a format whose library would read its secret as another key', async () => {
  const { endpoint } = await hookline.subscriber(200, { secret: KEY });
  const toSvix = () => hookline.api.request('PATCH', endpoint.path, { format: 'svix' });

  expectProblem(await toSvix(), 400, 'format');
  await hookline.api.call(200, 'POST', `${endpoint.path}/secret/stage`);
  expectProblem(await toSvix(), 400, 'format');
  await hookline.api.call(200, 'POST', `${endpoint.path}/secret/activate`);
  expect((await toSvix()).status).toBe(200);
});

test('a stored secret that would now be refused signs as before, and its webhook can be changed', async () => {
  const { receiver, endpoint } = await hookline.subscriber(200, { format: 'svix' });
  const sealed = new SecretBox(hookline.settings.HOOKLINE_ENCRYPTION_KEY!).seal(`${KEY}\n`, endpoint.id);
  await hookline.sql('UPDATE endpoints SET secret = $1 WHERE id = $2', [sealed, endpoint.id]);

  await endpoint.update({ description: 'Changed', format: 'svix' });
  await endpoint.ping();

  expectSigned(receiver.requests[0]!, `${KEY}\n`);
  expect(verify({ ...receiver.requests[0]!, secret: `${KEY}\n` }).test).toBe(true);
});

test('hookline listen cleans or refuses a secret by the same rule', async () => {
  const cli = await cliFor(hookline);
  const tenant = hookline.tenant();
  const local = await startReceiver();
  const forward = ['listen', '--forward', local.url, '--tenant', tenant.name, '--secret'];
  await cli.start(...forward, `"${SECRET}"\r`).says('Forwarding');

  await tenant.post();

  expectSigned((await local.received(1))[0]!, SECRET);
  for (const args of [
    [...forward, SECRET.slice(0, -3)],
    ['listen', '--secret', `whpk_${KEY}`],
  ]) {
    expect(await cli.run(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('--secret') });
  }
});

test('a new webhook in the svix format retries a 404, unless it is told not to', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(404, 200), { format: 'svix' });
  const { url } = await startReceiver(inTurn(404, 200));
  const strict = await tenant.subscribe(url, { format: 'svix', retry_client_errors: false });
  const imported = await importRow({ url: receiver.url, secret: SECRET, format: { svix_headers: true } });

  const id = await tenant.post();

  await endpoint.reaches(id, 'delivered', 2);
  expect((await strict.reaches(id, 'dead')).attempt_count).toBe(1);
  expect(await hookline.api.call(200, 'GET', `/api/webhooks/${imported.id}`)).toMatchObject({
    data: { retry_client_errors: true },
  });
  expect(await importRow({ tenant: tenant.name, url, secret: SECRET, format: 'svix' })).toMatchObject({
    id: strict.id,
  });
  expect((await strict.read()).retry_client_errors).toBe(false);
});
