import { beforeAll, expect, test } from '@jest/globals';
import { expectProblem, type Hookline, issueKey, startHookline, startReceiver } from '../harness/index.js';

type Fields = Record<string, unknown>;

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

const send = async (method: string, path: string, body?: unknown, status = 200) =>
  (await hookline.api.call<{ data: Fields }>(status, method, path, body)).data;

test('an event type goes back as it was fetched, with its numbers exact', async () => {
  const path = '/api/event-types/ledger.entered';
  const schema = '{ "properties": { "id": { "maximum": 9223372036854775807 } } }';
  const first = await send(
    'PUT',
    path,
    `{"description":"A","schema":${schema},"example":{"id":9007199254740993}}`,
  );
  const { text } = await hookline.api.request('GET', path);

  expect(await send('PUT', path, first)).toEqual(first);
  expect(await send('PUT', path, text)).toEqual(first);
  expect(await send('PUT', path, { ...first, description: 'B' })).toEqual({
    ...first,
    description: 'B',
    etag: expect.any(String),
  });
  expect(first).toMatchObject({ schema_json: schema, example_json: '{"id":9007199254740993}' });

  const bare = await send('PUT', '/api/event-types/bare', { description: null, example: null });
  expect(await send('PUT', '/api/event-types/bare', bare)).toEqual({ ...bare, description: '' });
});

test('a fetched event type takes an edit, which sending it twice does not undo', async () => {
  const path = '/api/event-types/cart.paid';
  const fetched = await send('PUT', path, { schema: { type: 'object' }, example: {} });
  const edited = { ...fetched, schema: { required: ['id'] }, example: { id: 1 } };
  const wanted = { schema_json: '{"required":["id"]}', example_json: '{"id":1}' };

  expect(await send('PUT', path, edited)).toMatchObject(wanted);
  expectProblem(await hookline.api.request('PUT', path, edited), 400, 'schema_json');
  expect(await send('GET', path)).toMatchObject(wanted);
});

test('an edit of a fetched schema is refused if fetching has rounded its numbers', async () => {
  const path = '/api/event-types/ledger.closed';
  const fetched = await send('PUT', path, '{"schema":{"maximum":9223372036854775807}}');
  const edited = { ...fetched, schema: { ...(fetched.schema as Fields), minimum: 0 } };

  expectProblem(await hookline.api.request('PUT', path, edited), 400, 'schema_json');
});

test('an event type that comes back at odds with itself is refused', async () => {
  const path = '/api/event-types/cart.filled';
  const fetched = await send('PUT', path, { schema: { type: 'object' }, example: {} });
  const put = (changes: Fields) => hookline.api.request('PUT', path, { ...fetched, ...changes });

  expectProblem(await put({ schema: null }), 400, 'schema_json');
  expectProblem(await put({ schema_json: '{}' }), 400, 'schema_json');
  expectProblem(await put({ schema: null, schema_json: '[]' }), 400, 'schema_json');
  expectProblem(await put({ example_json: '{oops' }), 400, 'example_json');
  expectProblem(await put({ example_json: '5' }), 400, 'example');
  expectProblem(await put({ name: 'cart.emptied' }), 400, 'name');
  expectProblem(await put({ descripton: 'A' }), 400, 'descripton');
  expect(
    await send('PUT', path, { data: { ...fetched, schema: { required: [] }, schema_json: null } }),
  ).toMatchObject({
    schema_json: '{"required":[]}',
  });
});

test('a tenant goes back as it was fetched, and null clears only what can be null', async () => {
  const made = await send(
    'POST',
    '/api/tenants',
    { id: 'acme', name: 'Acme', metadata: { a: 'b', c: null } },
    201,
  );

  expect(await send('PATCH', '/api/tenants/acme', made)).toEqual({ ...made, metadata: { a: 'b' } });
  expect(await send('PATCH', '/api/tenants/acme', { name: null, metadata: null })).toEqual({
    ...made,
    name: null,
    etag: expect.any(String),
  });
  expect(await send('POST', '/api/tenants', { ...made, id: 'copy' }, 201)).toMatchObject({ name: 'Acme' });
  expectProblem(await hookline.api.request('PATCH', '/api/tenants/acme', { id: 'other' }), 400, 'id');
});

test("a webhook goes back as it was fetched, from its tenant's key too", async () => {
  const fields = { format: 'svix', filter: { 'data.gone': null }, headers: { 'X-Key': 'kept' } };
  const { tenant, endpoint, receiver } = await hookline.subscriber(200, fields as object);
  const { api } = await issueKey(hookline, 'admin', { tenant: tenant.name });
  const path = `/api/webhooks/${endpoint.id}`;
  const fetched = await send('GET', path);

  expect(await api.call(200, 'PATCH', path, fetched)).toEqual({ data: fetched });
  expect(fetched.filter).toEqual(fields.filter);
  await tenant.post();
  expect((await receiver.received(1))[0]!.headers['x-key']).toBe('kept');
  expectProblem(await hookline.api.request('PATCH', path, { ...fetched, tenant: 'other' }), 400, 'tenant');
});

test('a webhook goes back with a stored filter that would be refused as a new one', async () => {
  const { endpoint } = await hookline.subscriber();
  const path = `/api/webhooks/${endpoint.id}`;
  const filter = { created_at: { $gte: '2026-07' } };
  expectProblem(await hookline.api.request('PATCH', path, { filter }), 400, 'filter');
  await hookline.sql('UPDATE endpoints SET filter = $1 WHERE id = $2', [filter, endpoint.id]);

  const edited = { ...(await send('GET', path)), description: 'Edited', deliver_from: 1782907200 };

  expect(await send('PATCH', path, edited)).toMatchObject({
    filter,
    description: 'Edited',
    deliver_from: '2026-07-01T12:00:00.000Z',
  });
});

test('a null is a field left out, in an imported row and wherever else it has no meaning', async () => {
  const { name: tenant } = hookline.tenant();
  const row = { tenant, url: (await startReceiver()).url, events: ['*'], secret: `whsec_${'a'.repeat(32)}` };
  const nulls = {
    description: null,
    metadata: null,
    active: null,
    format: { prefix: null },
    tls: { ca: null },
  };
  const webhooks = [{ ...row, ...nulls }, { ...row, url: null }, { ...row, events: [null] }, null];

  expect(await send('POST', '/api/webhooks/import', { webhooks, dry_run: null })).toMatchObject([
    { result: 'created' },
    { errors: [{ field: 'url', message: 'is required' }] },
    { errors: [{ field: 'events.0' }] },
    { result: 'refused' },
  ]);
  await send('POST', '/api/keys', { name: 'ci', role: 'admin', tenant: null, expires_at: null }, 201);
  expectProblem(
    await hookline.api.request('POST', '/api/dead-letters/discard', { tenant: null }),
    400,
    'all',
  );
});
