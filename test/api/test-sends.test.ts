import { verify } from '@hookline/sdk/verify';
import { beforeAll, expect, test } from '@jest/globals';
import { cliFor } from '../harness/cli.js';
import {
  type Endpoint,
  eventually,
  expectProblem,
  type Hookline,
  inTurn,
  startHookline,
  startReceiver,
} from '../harness/index.js';

const TYPE = 'payment.succeeded';
const MARK = { name: 'webhook-test', value: 'true', masked: false };

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
  await hookline.api.call(200, 'PUT', `/api/event-types/${TYPE}`, { example: { amount: 5 } });
});

async function sendExample({ path }: Endpoint): Promise<string> {
  return (await hookline.api.call<{ event_id: string }>(200, 'POST', `${path}/test`, { type: TYPE }))
    .event_id;
}

test.each([
  [null, { test: true, data: { amount: 5 } }],
  [{ id_field: 'event_id' }, { test: true, data: { amount: 5 } }],
  ['svix', { amount: 5 }],
  ['github', { amount: 5 }],
] as const)(
  'in the format %j, a test has a signed mark and a header, and a real event has neither',
  async (format, body) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { format });
    const { secret } = endpoint;

    await sendExample(endpoint);
    await tenant.post({ type: TYPE, data: { amount: 5 } });

    const requests = await receiver.received(2);
    const [example, real] = [requests[0]!, requests[1]!];
    expect(example.id).toMatch(/^hookline_test_/);
    expect(example.headers['webhook-test']).toBe('true');
    expect(verify({ ...example, secret })).toMatchObject({ test: true, event: body });
    expect(real.headers).not.toHaveProperty('webhook-test');
    expect(String(real.body)).not.toContain('test');
    expect(verify({ ...real, secret })).not.toHaveProperty('test');
    const unmarked = { ...example.headers, 'webhook-id': real.id };
    expect(() => verify({ ...example, headers: unmarked, secret })).toThrow('does not match');
  },
);

test('a test keeps its mark when it is retried, recovered or rebuilt, and reaches no other webhook', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(500, 400, 200), {
    format: 'github',
  });
  const other = await tenant.subscribe((await startReceiver()).url);
  const since = new Date(Date.now() - 60_000).toISOString();
  const id = await sendExample(endpoint);

  await endpoint.retry(id);
  await endpoint.reaches(id, 'dead');
  for (const { path } of [other, endpoint]) {
    const { data } = await hookline.api.call<{ data: { id: string } }>(202, 'POST', `${path}/recover`, {
      since,
    });
    await eventually(async () =>
      expect(await hookline.api.call(200, 'GET', `/api/jobs/${data.id}`)).toMatchObject({
        data: { status: 'done' },
      }),
    );
  }
  await endpoint.reaches(id, 'delivered');

  expect(receiver.requests).toMatchObject(Array(3).fill({ id, headers: { 'webhook-test': 'true' } }));
  expect((await endpoint.sentRequest(id)).headers).toContainEqual(MARK);
  expect(await hookline.api.call(200, 'POST', `${endpoint.path}/deliveries/${id}/sign`)).toMatchObject({
    data: { headers: expect.arrayContaining([MARK]) },
  });
  expect(await other.eventIds()).toEqual([]);
  expectProblem(await hookline.api.request('POST', `${other.path}/deliveries/${id}/retry`), 404);
});

test('neither a publisher nor a setting of the webhook can make a real event look like a test', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const { api } = hookline;

  await api.call(202, 'POST', '/api/events', {
    ...tenant.event({ id: 'test_1', type: 'test.ping' }),
    test: true,
  });

  const request = (await receiver.received(1))[0]!;
  expect(request.headers).not.toHaveProperty('webhook-test');
  expect(JSON.parse(String(request.body))).not.toHaveProperty('test');
  expect(await api.call(200, 'GET', '/api/events/test_1')).toMatchObject({ data: { test: false } });
  expectProblem(await api.request('POST', '/api/events', tenant.event({ id: 'hookline_test_1' })), 400, 'id');
  expectProblem(
    await api.request('PATCH', endpoint.path, { headers: { 'Webhook-Test': 'true' } }),
    400,
    'headers',
  );
  expectProblem(await api.request('PATCH', endpoint.path, { format: { id_field: 'test' } }), 400, 'format');
});

test('the feed, the search and the command line show the mark, and listen forwards it', async () => {
  const cli = await cliFor(hookline);
  const { tenant, endpoint } = await hookline.subscriber();
  const local = await startReceiver();
  const tail = cli.start('tail', '--tenant', tenant.name);
  await Promise.all([
    tail.says('Waiting'),
    cli.start('listen', '--forward', local.url, '--tenant', tenant.name).says('Forwarding'),
  ]);

  const id = await sendExample(endpoint);
  await tenant.post({ id: 'real', type: TYPE });

  await tail.says(`${TYPE} (test)  ${id}`);
  await tail.says(`${TYPE}  real`);
  expect((await local.received(2)).map(({ headers }) => headers['webhook-test'])).toEqual([
    'true',
    undefined,
  ]);
  expect((await hookline.api.pages('/api/events', { tenant: tenant.name })).flat()).toMatchObject([
    { id: 'real', test: false },
    { id, test: true },
  ]);
});
