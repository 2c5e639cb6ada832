import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { CloudEvent, Kafka } from 'cloudevents';
import { execa } from 'execa';
import { pythonWith } from '#local-stack';
import { consoleProducer, type Hookline, installHookline, type Receiver, shell } from '../harness/index.js';
import { type MockRegistry, startRegistry } from '../harness/schema-registry.js';
import { useSources } from '../harness/source-file.js';

const confluent = (file: string) => fileURLToPath(new URL(`../harness/confluent/${file}`, import.meta.url));

let hookline: Hookline;
let registry: MockRegistry;
let python: string;

// The first run installs Python's packages.
beforeAll(async () => {
  python = await pythonWith(confluent('requirements.txt'));
}, 600_000);

beforeAll(async () => {
  registry = await startRegistry();
  hookline = await installHookline({ HOOKLINE_SCHEMA_REGISTRY_URL: registry.url });
  const sources = Object.entries({
    serialized: { type: 'header.type', key: 'key' },
    spring: { format: 'spring', rename: { OrderPlaced: 'order.placed' } },
    'outbox.event.order': { format: 'debezium-outbox' },
  }).map(([name, fields]) => ({ topic: hookline.sourceNamed(name), ...fields }));
  await Promise.all(sources.map(({ topic }) => hookline.kafka.createTopic(topic)));
  await useSources(hookline, sources);
  await hookline.start();
});

/** The type and the very text of the data of each request, sorted. */
async function arrived(receiver: Receiver, count: number): Promise<string[]> {
  const bodies = (await receiver.received(count)).map(({ body }) => String(body));
  return bodies.map((body) => body.replace(/^.*?"type":"(.*?)".*?"data":(.*)}$/s, '$1 $2')).sort();
}

test.concurrent.each(['prefix', 'header'])(
  "Confluent's serializers' numbers and times arrive exact, with the schema's id in a %s",
  async (idPlace) => {
    const { tenant, receiver } = await hookline.subscriber();
    const topic = hookline.sourceNamed('serialized');

    await execa(python, [
      confluent('publish.py'),
      hookline.kafka.brokers,
      registry.url,
      topic,
      tenant.name,
      idPlace,
    ]);

    const start = `{"tenant":"${tenant.name}"`;
    expect(await arrived(receiver, 4)).toEqual([
      `avro ${start},"range":[-9223372036854775808,9223372036854775807,9007199254740993],` +
        '"total":{"amount":123456789012345678901234.5600},"refund":{"amount":-0.0100},' +
        '"at":"2026-07-01T12:00:00.123456Z","due":"1969-12-31"}',
      expect.stringMatching(/^json-schema .*\[-9223372036854775808, ?18446744073709551615\]}$/),
      `protobuf ${start},"range":[-9223372036854775808,9223372036854775807],"unsigned":18446744073709551615,` +
        '"total":{"amount":-123456789012345678901234.5600},"paid_at":"2026-07-01T12:00:00.123456789Z",' +
        '"stock":{"-9223372036854775808":18446744073709551615},"discount":0}',
      `protobuf ${start}}`,
    ]);
    const keys = `SELECT convert_from(key, 'utf8') AS key FROM events WHERE tenant = $1 AND type = 'avro'`;
    expect(await hookline.sql(keys, [tenant.name])).toEqual([{ key: '9223372036854775807' }]);
  },
);

test.concurrent("Spring's JSON from Java's console producer arrives under its public name", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const options = ['--property', 'parse.headers=true', '--property', 'parse.key=true'];
  const producer = await consoleProducer(hookline.kafka.brokers, hookline.sourceNamed('spring'), ...options);

  await shell(producer, `__TypeId__:com.shop.OrderPlaced,tenant:"${tenant.name}"\tord_1\t{"total": 1.10}\n`);

  expect(await arrived(receiver, 1)).toEqual(['order.placed {"total": 1.10}']);
});

test.concurrent("Debezium's outbox record from kcat arrives with its id", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const value = JSON.stringify({ schema: { type: 'string' }, payload: '{"total": 1.10}' });
  const topic = hookline.sourceNamed('outbox.event.order');

  await shell(`kcat -P -b ${hookline.kafka.brokers} -t ${topic} -H id=row-1 -H tenant=${tenant.name}`, value);

  expect(await arrived(receiver, 1)).toEqual(['order {"total": 1.10}']);
  expect(receiver.ids).toEqual(['row-1']);
});

test.concurrent.each(['structured', 'binary'] as const)(
  'CloudEvents in %s mode need no configuration, and are told apart by source and id',
  async (mode) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const time = '2026-07-01T12:00:00.000Z';
    const record = (source: string, data?: object) => {
      const attributes = { id: '1', source, type: 'order.paid', time, tenant: tenant.name };
      const event = new CloudEvent({ ...attributes, datacontenttype: 'application/json', data });
      const { headers, value } = Kafka[mode](event);
      const text = typeof value === 'string' ? value : value && JSON.stringify(value);
      // kafkajs refuses the attributes that the package leaves undefined.
      const given = Object.entries(headers).filter(([, header]) => header !== undefined);
      return { headers: Object.fromEntries(given), value: (text ?? null) as string | null };
    };

    await hookline.kafka.publish(hookline.source, [
      record('/shop', { n: 1 }),
      record('/shop', { n: 1 }),
      record('/billing', { n: 2 }),
      record('/no-data'),
    ]);
    await hookline.consumed(hookline.source, endpoint.topic);

    expect(await arrived(receiver, 3)).toEqual([
      'order.paid null',
      'order.paid {"n":1}',
      'order.paid {"n":2}',
    ]);
    expect(JSON.parse(String(receiver.requests[0]!.body))).toMatchObject({ created_at: time });
  },
);
