import { request } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import { CloudEvent, HTTP } from 'cloudevents';
import {
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  type Receiver,
} from '../harness/index.js';
import { issueKey } from '../harness/keys.js';
import { useSources } from '../harness/source-file.js';

let hookline: Hookline;

// With a default tenant, an event whose tenant is misread is not refused, and goes astray.
beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_DEFAULT_TENANT: 'the-default', HOOKLINE_API_VERSION: 'v0' });
  const keyed = { type: 'header.type', id: 'key' };
  const sources = Object.entries({
    'outbox.event.order': { format: 'debezium-outbox' },
    hex: keyed,
    numbers: { ...keyed, key_format: 'number' },
    skipping: { skip: ['*Internal'] },
  }).map(([name, fields]) => ({ topic: hookline.sourceNamed(name), ...fields }));
  await Promise.all(sources.map(({ topic }) => hookline.kafka.createTopic(topic)));
  await useSources(hookline, sources);
  await hookline.start();
});

const post = (body: unknown, headers = {}, api = hookline.api) =>
  api.request('POST', '/api/events', body, headers);

async function bodies(receiver: Receiver, count: number) {
  return (await receiver.received(count)).map(({ body }) => JSON.parse(String(body)) as object);
}

const storedIds = async (tenant: string) =>
  (await hookline.sql<{ id: string }>('SELECT id FROM events WHERE tenant = $1', [tenant])).map(
    ({ id }) => id,
  );

const rejectedFor = (reason: string) =>
  eventually(async () => {
    const records = await hookline.api.pages<{ id: string; reason: string }>('/api/rejected-records');
    const record = records.flat().find((one) => one.reason.startsWith(reason));
    expect(record).toBeDefined();
    return record!;
  });

const ceHeaders = (prefix: string, attributes: object) =>
  Object.fromEntries(
    Object.entries({ specversion: '1.0', source: '/shop', id: '1', type: 'order.paid', ...attributes }).map(
      ([name, text]) => [prefix + name, text],
    ),
  );

test.concurrent(
  "Debezium's envelope gives its type, and its payload as the data of that tenant",
  async () => {
    const { tenant, receiver } = await hookline.subscriber();
    const payload = { order: 1, tenant: tenant.name, payload: { kept: true } };

    await hookline.kafka.publish(hookline.sourceNamed('outbox.event.order'), [
      JSON.stringify({ payload, type: 'order.created' }),
    ]);

    expect(await bodies(receiver, 1)).toEqual([
      expect.objectContaining({ type: 'order.created', data: payload }),
    ]);
  },
);

test.concurrent('a CloudEvent is one and the same event in every mode, over HTTP and Kafka', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const time = '2026-07-01T12:00:00.860Z';
  const data = [{ type: 'card', data: {} }, 5];
  const event = new CloudEvent({
    id: '1',
    source: '/shop',
    type: 'order.paid',
    time,
    tenantid: tenant.name,
    data,
  });

  const [structured, binary] = [HTTP.structured(event), HTTP.binary(event)];
  const answers = [
    await post(structured.body, structured.headers),
    await post(binary.body, binary.headers),
    await post([event], { 'content-type': 'application/cloudevents-batch+json' }),
  ];
  await hookline.kafka.publish(hookline.source, [JSON.stringify(event)]);
  await hookline.consumed(hookline.source);

  const [id, ...others] = await storedIds(tenant.name);
  expect(others).toEqual([]);
  expect(answers).toMatchObject(
    [{ id }, { id }, [{ id }]].map((given) => ({ status: 202, body: { data: given } })),
  );
  expect(await bodies(receiver, 1)).toEqual([
    { id, type: 'order.paid', api_version: 'v0', created_at: time, data },
  ]);
  expect(await hookline.sql('SELECT 1 FROM rejected_records WHERE tenant = $1', [tenant.name])).toEqual([]);
});

test.concurrent("Spring's ce- headers make a CloudEvent of a value that looks like an envelope", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const data = { type: 'card', data: {}, amount: 5 };

  await hookline.kafka.publish(hookline.source, [
    { value: JSON.stringify(data), headers: ceHeaders('ce-', { tenantid: tenant.name }) },
  ]);

  expect(await bodies(receiver, 1)).toMatchObject([{ type: 'order.paid', data }]);
});

test.concurrent('a bound key publishes CloudEvents for its own tenant, and for no other', async () => {
  const [own, other] = [hookline.tenant().name, hookline.tenant().name];
  const { api } = await issueKey(hookline, 'publish', { tenant: own });

  expectProblem(await post({}, ceHeaders('ce-', { tenantid: other }), api), 404);
  expectProblem(await post(ceHeaders('', { tenantid: other }), {}, api), 404);
  expectProblem(await post({ tenantId: other, type: 'paid', data: 1 }, {}, api), 404);
  expect(await post({}, ceHeaders('ce-', {}), api)).toMatchObject({ status: 202 });

  expect([await storedIds(own), await storedIds(other)]).toEqual([[expect.any(String)], []]);
});

test.concurrent(
  'a header that names two tenants is refused over HTTP, on Kafka and when reprocessed',
  async () => {
    const headers = ceHeaders('ce-', { tenantid: ['one', 'two'] });

    // fetch would join the two into one header.
    const status = await new Promise((resolve, reject) => {
      const options = {
        method: 'POST',
        headers: { ...headers, authorization: `Bearer ${hookline.adminKey}` },
      };
      request(`${hookline.processes[0]!.url}/api/events`, options, (answer) =>
        resolve(answer.resume().statusCode),
      )
        .on('error', reject)
        .end('{}');
    });
    await hookline.kafka.publish(hookline.source, [{ value: '{}', headers }]);

    expect(status).toBe(400);
    const record = await rejectedFor('ce-tenantid is given twice');
    expect(record).toMatchObject({ tenant: null });
    expectProblem(await hookline.api.request('POST', `/api/rejected-records/${record.id}/reprocess`), 422);
  },
);

test.concurrent('a refusal names the field as its producer did', async () => {
  await hookline.kafka.publish(hookline.source, [
    { value: '{}', headers: ceHeaders('ce_', { time: 'noon' }) },
  ]);

  await rejectedFor('ce_time must be');
  expectProblem(await post({ type: 'paid', data: 1, createdAt: 'noon' }), 400, 'createdAt');
});

test.concurrent('an envelope with eventId is stored once, however often it comes', async () => {
  const tenant = hookline.tenant().name;
  const event = JSON.stringify({ eventId: 'e1', tenant, type: 'paid', data: 1 });

  await hookline.kafka.publish(hookline.source, [event, event]);
  await hookline.consumed(hookline.source);

  expect(await post(event)).toMatchObject({ status: 202, body: { data: { id: 'e1' } } });
  expect(await storedIds(tenant)).toEqual(['e1']);
});

test.concurrent('the same id with another api_version is a conflict, and with none a repeat', async () => {
  const event = hookline.tenant().event();
  await post({ ...event, api_version: 'v1' });

  expectProblem(await post({ ...event, api_version: 'v2' }), 409, 'id');
  expect(await post({ ...event, api_version: 'v1' })).toMatchObject({ status: 202 });
  expect(await post(event)).toMatchObject({ status: 202 });
});

test.concurrent.each([
  ['hex', '00000000000004d2'],
  ['numbers', '1234'],
])("the key 1234 from Java's LongSerializer, in the source %s, is the id %s", async (source, id) => {
  const { tenant, receiver } = await hookline.subscriber();
  const key = Buffer.from('00000000000004d2', 'hex');

  await hookline.kafka.publish(hookline.sourceNamed(source), [
    { key, value: '{}', headers: { type: 'paid', tenant: tenant.name } },
  ]);

  expect(await bodies(receiver, 1)).toMatchObject([{ id }]);
});

test.concurrent('a type that fits a pattern under skip is not stored', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const topic = hookline.sourceNamed('skipping');

  await tenant.publish({ type: 'OrderInternal' }, topic);
  const id = await tenant.publish({ type: 'OrderPaid' }, topic);

  await endpoint.reaches(id, 'delivered');
  expect(await storedIds(tenant.name)).toEqual([id]);
});
