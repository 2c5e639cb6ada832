import { createHmac, randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { verify as verifyGitHub } from '@octokit/webhooks-methods';
import { Webhook as SvixWebhook } from 'svix';
import { cliFor } from '../harness/cli.js';
import {
  type Answer,
  eventually,
  expectProblem,
  expectSigned,
  type Hookline,
  startHookline,
  startReceiver,
  type Tenant,
  type Webhook,
} from '../harness/index.js';

interface ImportResult {
  result: string;
  id: string | null;
}

const SECRET = 'what the receiver has';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

async function importFor({ name }: Tenant, rows: object[], dry_run = false): Promise<ImportResult[]> {
  const webhooks = rows.map((row) => ({ tenant: name, events: ['*'], secret: SECRET, ...row }));
  return (
    await hookline.api.call<{ data: ImportResult[] }>(200, 'POST', '/api/webhooks/import', {
      webhooks,
      dry_run,
    })
  ).data;
}

const outcomes = (results: ImportResult[]) => results.map(({ result }) => result);

async function webhooksOf({ name }: Tenant): Promise<Webhook[]> {
  return (await hookline.api.pages<Webhook>('/api/webhooks', { tenant: name })).flat();
}

/** Waits until the tenant has this many deliveries, and all were accepted. */
function allDelivered({ name }: Tenant, count: number) {
  return eventually(async () => {
    const deliveries = (await hookline.api.pages('/api/deliveries', { tenant: name })).flat();
    expect(deliveries).toMatchObject(Array(count).fill({ status: 'delivered' }));
  });
}

/** A receiver that answers 401 unless `check` passes. */
function checking(check: (body: string, headers: Record<string, string>) => unknown): Answer {
  return async (response, { body, headers }) => {
    try {
      response.statusCode = (await check(String(body), headers)) ? 200 : 401;
    } catch {
      response.statusCode = 401;
    }
    response.end();
  };
}

test('a dry run tells what an import will do, row by row, and does none of it', async () => {
  const tenant = hookline.tenant();
  const { url } = await startReceiver();
  const rows = [
    { url },
    { url: 'ftp://acme.test/' },
    { url },
    { url, secret: undefined },
    { url: `${url}/2` },
  ];

  const rehearsed = await importFor(tenant, rows, true);
  await hookline.api.call(404, 'GET', `/api/tenants/${tenant.name}`);
  expect(await webhooksOf(tenant)).toEqual([]);
  const done = await importFor(tenant, rows);

  expect(rehearsed).toEqual(done.map((row) => ({ ...row, id: null })));
  expect(done).toMatchObject([
    { result: 'created' },
    { result: 'refused', errors: [{ field: 'url' }] },
    { result: 'refused', detail: expect.stringContaining('an earlier row') },
    { result: 'refused', errors: [{ field: 'secret' }] },
    { result: 'created' },
  ]);
  expect((await webhooksOf(tenant)).map(({ id }) => id)).toEqual([done[4]!.id, done[0]!.id]);
});

test('an import can be run again, and changes only what differs', async () => {
  const tenant = hookline.tenant();
  const { url } = await startReceiver();
  const full = {
    url: `${url}/full`,
    external_id: 'ep_1',
    format: 'svix',
    headers: { 'X-Token': 'let me in' },
    metadata: { team: 'billing', a: 'b' },
    deliver_from: '2026-01-01T00:00:00+01:00',
    timeout: 2.5,
    active: true,
  };
  const first = await importFor(tenant, [full, { url }]);
  const before = await webhooksOf(tenant);

  expect(outcomes(await importFor(tenant, [full, { url }]))).toEqual(['unchanged', 'unchanged']);
  expect(await webhooksOf(tenant)).toEqual(before);
  expect(
    await importFor(tenant, [
      { ...full, url: `${url}/moved` },
      { url, secret: 'corrected' },
    ]),
  ).toEqual(first.map(({ id }) => ({ result: 'updated', id })));
});

test('adding external ids to an import doubles no webhook', async () => {
  const tenant = hookline.tenant();
  const { url } = await startReceiver();
  const [first] = await importFor(tenant, [{ url }]);
  const rows = [
    { url, external_id: 'ep_1' },
    { url, external_id: 'ep_2' },
  ];

  expect(await importFor(tenant, rows)).toMatchObject([
    { result: 'updated', id: first!.id },
    { result: 'created' },
  ]);
  expect(outcomes(await importFor(tenant, rows))).toEqual(['unchanged', 'unchanged']);
  expect(outcomes(await importFor(tenant, [{ url }]))).toEqual(['refused']);
});

test('an import run again does not undo a rotation', async () => {
  const tenant = hookline.tenant();
  const receiver = await startReceiver();
  const [imported] = await importFor(tenant, [{ url: receiver.url }]);
  const path = `/api/webhooks/${imported!.id!}`;
  const { data } = await hookline.api.call<{ data: { secret: string } }>(200, 'POST', `${path}/secret/stage`);
  await hookline.api.call(200, 'POST', `${path}/secret/activate`);

  expect(outcomes(await importFor(tenant, [{ url: receiver.url }]))).toEqual(['unchanged']);

  await hookline.api.call(200, 'POST', `${path}/test`);
  expectSigned(receiver.requests[0]!, data.secret);
});

test("one call imports 200 webhooks, up to the tenant's limit, and a key rotation reaches past them", async () => {
  const tenant = hookline.tenant();
  const { url } = await startReceiver();
  await tenant.subscribe(url);
  await tenant.subscribe(url);
  await hookline.api.call(200, 'PATCH', `/api/tenants/${tenant.name}`, { endpoint_limit: 201 });
  const rows = Array.from({ length: 200 }, (_, index) => ({ url: `${url}/${index}` }));

  expect(outcomes(await importFor(tenant, rows))).toEqual([...Array<string>(199).fill('created'), 'refused']);
  expectProblem(
    await hookline.api.request('POST', '/api/webhooks/import', { webhooks: [...rows, {}] }),
    400,
    'webhooks',
  );
  expect(await hookline.api.call(200, 'POST', '/api/encryption/rotate')).toEqual({
    data: { webhooks: (await hookline.api.pages('/api/webhooks')).flat().length },
  });
});

test('a webhook gets only the events that were created from its deliver_from on', async () => {
  const deliver_from = '2026-07-01T14:00:00+02:00';
  const { tenant, endpoint } = await hookline.subscriber(200, { deliver_from });

  await tenant.post({ id: 'before', created_at: '2026-07-01T11:59:59.999Z' });
  await tenant.post({ id: 'at', created_at: '2026-07-01T12:00:00Z' });

  expect(await endpoint.eventIds()).toEqual(['at']);
});

test.each(['s3cret', 'whsec_home-made!'])(
  'a receiver that checks a bare hex HMAC with the secret %s, and deduplicates on event_id, is unchanged',
  async (secret) => {
    const handled = new Set<string>();
    const receiver = await startReceiver(
      checking(
        (body, headers) =>
          headers['x-signature'] === createHmac('sha256', secret).update(body).digest('hex') &&
          handled.add((JSON.parse(body) as { event_id: string }).event_id),
      ),
    );
    const tenant = hookline.tenant();
    const format = { signature_header: 'X-Signature', signed: 'body', prefix: '', id_field: 'event_id' };
    const [imported] = await importFor(tenant, [{ url: receiver.url, secret, format }]);

    const ids = await tenant.publishMany(2);
    await allDelivered(tenant, 2);
    await hookline.api.call(202, 'POST', `/api/webhooks/${imported!.id!}/deliveries/${ids[0]!}/retry`);
    await receiver.received(3);
    await allDelivered(tenant, 2);

    expect([...handled].sort()).toEqual(ids);
  },
);

test("a receiver that uses Svix's verifier is unchanged", async () => {
  const secret = `whsec_${randomBytes(24).toString('base64')}`;
  const receiver = await startReceiver(
    checking((body, headers) => {
      const ofSvix = Object.entries(headers).filter(([name]) => name.startsWith('svix-'));
      return new SvixWebhook(secret).verify(body, Object.fromEntries(ofSvix));
    }),
  );
  const tenant = hookline.tenant();
  await importFor(tenant, [{ url: receiver.url, secret, format: 'svix' }]);
  const data = '{ "café": 1.10 }';

  await hookline.api.call(202, 'POST', '/api/events', tenant.rawEvent(data).json);

  await allDelivered(tenant, 1);
  expect(String(receiver.requests[0]!.body)).toBe(data);
});

test("a receiver that uses GitHub's verifier is unchanged", async () => {
  const receiver = await startReceiver(
    checking((body, headers) => verifyGitHub(SECRET, body, headers['x-hub-signature-256']!)),
  );
  const tenant = hookline.tenant();
  await importFor(tenant, [{ url: receiver.url, format: 'github' }]);

  const id = await tenant.post({ type: 'push', data: { ref: 'refs/heads/café' } });

  await allDelivered(tenant, 1);
  expect(receiver.requests[0]!.headers).toMatchObject({ 'x-github-event': 'push', 'x-github-delivery': id });
  expect(String(receiver.requests[0]!.body)).toBe('{"ref":"refs/heads/café"}');
});

test('a format names the headers, and can sign in base64 with a prefix', async () => {
  const names = { id_header: 'Acme-Id', timestamp_header: 'Acme-Time', signature_header: 'Acme-Signature' };
  const format = { ...names, encoding: 'base64', prefix: 'v0=' };
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { format });

  const id = await tenant.post();

  const { headers, body } = (await receiver.received(1))[0]!;
  const hmac = createHmac('sha256', endpoint.secret).update(`${headers['acme-time']!}.`).update(body);
  expect(headers).toMatchObject({ 'acme-id': id, 'acme-signature': `v0=${hmac.digest('base64')}` });
  expect(Object.keys(headers).filter((name) => name.startsWith('x-webhook'))).toEqual([]);
});

test("a delivery's body never changes once it is made, whatever happens to the format", async () => {
  const fields = { format: { id_field: 'event_id' }, paused: true };
  const { tenant, receiver, endpoint } = await hookline.subscriber(400, fields);
  const id = await tenant.post({ created_at: '2026-07-01T12:00:00Z' });
  const body = `{"event_id":"${id}","type":"order.completed","created_at":"2026-07-01T12:00:00Z","data":{"n":1}}`;

  await endpoint.update({ format: null, paused: false });
  await tenant.deadLetters(1);
  await endpoint.update({ format: { body: 'data' } });
  await endpoint.retry(id);
  const letters = await tenant.deadLetters(2);
  await endpoint.reaches(await tenant.post(), 'dead');

  expect(receiver.requests.map((request) => String(request.body))).toEqual([body, body, '{"n":2}']);
  expect(letters.map(({ payload }) => payload)).toEqual([body, body]);
  expect((await endpoint.delivery(id)).payload).toBe(body);
  for (const request of receiver.requests) expectSigned(request, endpoint.secret);
});

test('webhooks that were listed can be imported again, and are known by their ids', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { headers: { 'X-Token': 'kept' } });
  await tenant.subscribe(receiver.url);
  const [second, first] = await webhooksOf(tenant);
  const rows = [second, { ...first, url: `${receiver.url}/moved` }];

  const cli = await cliFor(hookline);
  const { stdout } = await cli.pipe(JSON.stringify([second, first]), 'webhooks', 'import', '-');
  const moved = await importFor(
    tenant,
    rows.map((row) => ({ ...row, secret: undefined })),
  );

  expect(stdout).toContain('0 created, 0 updated, 2 unchanged, 0 refused');
  expect(outcomes(moved)).toEqual(['unchanged', 'updated']);
  await endpoint.ping();
  expect(receiver.requests).toMatchObject([{ path: '/hook/moved', headers: { 'x-token': 'kept' } }]);
  expectSigned(receiver.requests[0]!, endpoint.secret);
});

test("a row with another tenant's id leaves that tenant's webhook alone", async () => {
  const { endpoint, receiver } = await hookline.subscriber();
  const row = { id: endpoint.id, url: `${receiver.url}/other` };

  expect(outcomes(await importFor(hookline.tenant(), [row]))).toEqual(['created']);
  expect((await endpoint.read()).url).toBe(receiver.url);
});

test("a row's nulls are fields left out, so its tenant is that of --tenant", async () => {
  const tenant = hookline.tenant();
  const { url } = await startReceiver();
  const nulls = { tenant: null, description: null, metadata: null, active: null, retry_client_errors: null };
  const row = JSON.stringify({ url, events: ['*'], secret: SECRET, format: 'svix', ...nulls });

  await (await cliFor(hookline)).pipe(row, 'webhooks', 'import', '-', '--tenant', tenant.name);

  expect(await webhooksOf(tenant)).toMatchObject([
    { description: '', active: true, retry_client_errors: true },
  ]);
});
