import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { pythonWith } from '#local-stack';
import { type Hookline, installHookline, inTurn, shell } from '../harness/index.js';
import { arrived, expectEveryCodecRead } from '../harness/kafka-clients.js';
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
  hookline = await installHookline({
    HOOKLINE_SCHEMA_REGISTRY_URL: registry.url,
    // Often enough that the sweeper would notice a ticket that was not where it should be.
    HOOKLINE_SWEEP_INTERVAL: '500ms',
  });
  const sources = Object.entries({
    serialized: { type: 'header.type', key: 'key' },
    'outbox.event.order': { format: 'debezium-outbox' },
  }).map(([name, fields]) => ({ topic: hookline.sourceNamed(name), ...fields }));
  await Promise.all(sources.map(({ topic }) => hookline.kafka.createTopic(topic)));
  await useSources(hookline, sources);
  await hookline.start();
});

test("kcat and grep replay one tenant's dead letters and leave the others dead", async () => {
  const acme = await hookline.subscriber(inTurn(403, 200));
  const other = await hookline.subscriber(inTurn(403, 200));
  const [acmeId, otherId] = [await acme.tenant.publish(), await other.tenant.publish()];
  await acme.tenant.deadLetters(1);
  await other.tenant.deadLetters(1);

  const broker = hookline.kafka.brokers;
  await shell(
    `kcat -C -b ${broker} -t ${hookline.topic('dead-letter')} -e` +
      ` | grep '"tenant":"${acme.tenant.name}"'` +
      ` | kcat -P -b ${broker} -t ${hookline.topic('replay')}`,
  );

  await acme.endpoint.reaches(acmeId, 'delivered');
  await hookline.consumed(hookline.topic('replay'), acme.endpoint.topic, other.endpoint.topic);
  expect(acme.receiver.ids).toEqual([acmeId, acmeId]);
  expect(await other.endpoint.delivery(otherId)).toMatchObject({ status: 'dead', attempt_count: 1 });
  expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
});

// It frames Snappy differently from Java.
test('every compression codec that librdkafka writes is read', async () => {
  const { kafka, source } = hookline;
  await expectEveryCodecRead(hookline, (codec) => `kcat -P -b ${kafka.brokers} -t ${source} -z ${codec}`);
});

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

test.concurrent("Debezium's outbox record from kcat arrives with its id", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const value = JSON.stringify({ schema: { type: 'string' }, payload: '{"total": 1.10}' });
  const topic = hookline.sourceNamed('outbox.event.order');

  await shell(`kcat -P -b ${hookline.kafka.brokers} -t ${topic} -H id=row-1 -H tenant=${tenant.name}`, value);

  expect(await arrived(receiver, 1)).toEqual(['order {"total": 1.10}']);
  expect(receiver.ids).toEqual(['row-1']);
});
