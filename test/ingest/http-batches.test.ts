import { beforeAll, expect, test } from '@jest/globals';
import { expectProblem, type Hookline, startHookline } from '../harness/index.js';

interface Results {
  data: { status: number; id?: string; line?: number; detail?: string }[];
  accepted: number;
  refused: number;
}

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

function post<T = Results>(body: unknown, headers?: Record<string, string>) {
  return hookline.api.request<T>('POST', '/api/events', body, headers);
}

const asLines = (events: unknown[]) => events.map((event) => JSON.stringify(event)).join('\n');

test.each([
  ['an array', (events: unknown[]) => JSON.stringify(events)],
  [
    'an indented array with a byte-order mark',
    (events: unknown[]) => `\uFEFF${JSON.stringify(events, null, 2)}`,
  ],
  ['JSON Lines', asLines],
  [
    'JSON Lines from Windows',
    (events: unknown[]) => `\uFEFF${asLines(events).replaceAll('\n', '\r\n\r\n')}\r\n`,
  ],
])('%s is stored in its order and delivered', async (_form, write) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const events = [tenant.event(), tenant.event(), tenant.event()];
  const ids = events.map(({ id }) => id);

  expect(await post(write(events))).toMatchObject({
    status: 202,
    body: { data: ids.map((id) => ({ status: 202, id })), accepted: 3, refused: 0 },
  });

  expect(await endpoint.eventIds()).toEqual(ids);
  await receiver.received(3);
});

test('data keeps its bytes, and numbers serve as id, tenant and time', async () => {
  const tenant = hookline.tenant('4242');
  const { receiver } = await hookline.subscriber();
  await tenant.subscribe(receiver.url);
  const data = '{ "total": 1.10, "n": 9007199254740993 }';
  const times = ['1767225600', '1767225600000', '"2026-01-01T01:00:00+01:00"'];

  await post(
    `[${times.map((time, id) => `{"id":${id},"tenant":4242,"type":"a","created_at":${time},"data":${data}}`).join()}]`,
  );

  const bodies = (await receiver.received(3)).map(({ body }) => body.toString());
  expect(bodies.sort()).toEqual(
    times.map(
      (_time, id) => `{"id":"${id}","type":"a","created_at":"2026-01-01T00:00:00.000Z","data":${data}}`,
    ),
  );
});

test('each refused event has its line and cause, and stops no other', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const [first, last] = [tenant.event(), tenant.event()];
  const refused = [
    { ...first, data: 'other' },
    tenant.event({ tenant: undefined }),
    tenant.eventOfSize(2 ** 20 + 1),
    [],
  ];

  const { status, body } = await post(`${asLines([first, ...refused])}\n\n{oops\n${asLines([last])}`);

  expect(status).toBe(207);
  expect(body).toMatchObject({
    data: [
      { line: 1, status: 202 },
      { line: 2, status: 409 },
      { line: 3, status: 400, errors: [{ field: 'tenant' }] },
      { line: 4, status: 413 },
      { line: 5, status: 400 },
      { line: 7, status: 400, detail: expect.stringContaining('not valid JSON') },
      { line: 8, status: 202 },
    ],
    accepted: 2,
    refused: 5,
  });
  expect(await endpoint.eventIds()).toEqual([first.id, last.id]);
});

test('a broken array stores nothing, nor does a broken event that holds another on a line', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const whole = JSON.stringify(tenant.event());

  expectProblem(await post(`[\n${whole},\n${whole}\n`), 400);
  expectProblem(await post(`{"data": [\n${whole}\n`), 400);

  expect(await endpoint.eventIds()).toEqual([]);
});

test('an empty batch and one of a single line are answered as batches', async () => {
  expect(await post('[]')).toMatchObject({ status: 202, body: { data: [], accepted: 0 } });
  expect(await post(hookline.tenant().event(), { 'content-type': 'application/x-ndjson' })).toMatchObject({
    body: { accepted: 1 },
  });
});

test('a batch may hold 10,000 events and no more', async () => {
  const tenant = hookline.tenant();
  const events = Array.from({ length: 10_001 }, () => tenant.event());

  expectProblem(await post(events), 413);
  expectProblem(await post(asLines(events)), 413);
  expect(await post(events.slice(1))).toMatchObject({ status: 202, body: { accepted: 10_000 } });
});

test('a call repeated with its Idempotency-Key makes no new event', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const event = tenant.event({ id: undefined });
  const idsOf = async (key: string) =>
    (await post([event, event], { 'idempotency-key': key })).body.data.map(({ id }) => id);

  const [first, repeated, other] = [await idsOf('a'), await idsOf('"a"'), await idsOf('b')];

  expect(repeated).toEqual(first);
  expect(await endpoint.eventIds()).toEqual([...first, ...other]);
  expectProblem(await post({ ...event, data: 'other' }, { 'idempotency-key': 'a' }), 409);
  expectProblem(await post(event, { 'idempotency-key': 'k'.repeat(256) }), 400, 'Idempotency-Key');
});

test('once Postgres has failed an event, no later one of its call is stored', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  await hookline.sql(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
    CREATE TRIGGER fail BEFORE INSERT ON event_ids FOR EACH ROW WHEN (NEW.id = 'unlucky') EXECUTE FUNCTION fail()`);
  // More than one write holds.
  const events = [
    tenant.event({ id: 'unlucky' }),
    ...Array.from({ length: 7 }, () => tenant.eventOfSize(1e6)),
  ];

  expectProblem(await post(events), 503);

  const later = await tenant.post();
  expect(await endpoint.eventIds()).toEqual([later]);
});
