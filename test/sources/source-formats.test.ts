import { beforeAll, expect, test } from '@jest/globals';
import { CloudEvent, Kafka } from 'cloudevents';
import { consoleProducer, type Hookline, installHookline, shell } from '../harness/index.js';
import { arrived } from '../harness/kafka-clients.js';
import { useSources } from '../harness/source-file.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await installHookline();
  const topic = hookline.sourceNamed('spring');
  await hookline.kafka.createTopic(topic);
  await useSources(hookline, [{ topic, format: 'spring', rename: { OrderPlaced: 'order.placed' } }]);
  await hookline.start();
});

test.concurrent("Spring's JSON from Java's console producer arrives under its public name", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const options = ['--property', 'parse.headers=true', '--property', 'parse.key=true'];
  const producer = await consoleProducer(hookline.kafka.brokers, hookline.sourceNamed('spring'), ...options);

  await shell(producer, `__TypeId__:com.shop.OrderPlaced,tenant:"${tenant.name}"\tord_1\t{"total": 1.10}\n`);

  expect(await arrived(receiver, 1)).toEqual(['order.placed {"total": 1.10}']);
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
