import { HttpPublisher, Publisher, RefusedEventsError, UnconfirmedEventsError } from '@hookline/sdk';
import { KafkaPublisher } from '@hookline/sdk/kafka';
import { HooklineModule } from '@hookline/sdk/nest';
import { CREATE_OUTBOX_SQL, Outbox } from '@hookline/sdk/outbox';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientKafka } from '@nestjs/microservices';
import kafkajs from 'kafkajs';
import { lastValueFrom } from 'rxjs';
import { DataSource } from 'typeorm';
import {
  expectInOrder,
  type Hookline,
  inTurn,
  keysInTurn,
  never,
  onCleanup,
  reply,
  startHookline,
  startReceiver,
} from '../harness/index.js';

interface Events {
  'order.completed': { total: bigint | number };
  'note.added': string;
}

const order = { type: 'order.completed', data: { total: 1 } } as const;
const note = (length: number) => ({ type: 'note.added', data: 'x'.repeat(length) }) as const;
const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
let hookline: Hookline;
let kafka: kafkajs.Kafka;

beforeAll(async () => {
  hookline = await startHookline({}, { sourcePartitions: 3 });
  kafka = new kafkajs.Kafka({
    brokers: hookline.kafka.brokers.split(','),
    logLevel: kafkajs.logLevel.NOTHING,
  });
});

const overHttp = (tenant: string, options = {}) =>
  new HttpPublisher<Events>({
    url: hookline.processes[0]!.url,
    key: hookline.adminKey,
    defaults: { tenant },
    ...options,
  });
function overKafka(tenant: string, options = {}) {
  const publisher = new KafkaPublisher<Events>({
    kafka,
    createPartitioner,
    topic: hookline.source,
    defaults: { tenant },
    ...options,
  });
  onCleanup(() => publisher.close());
  return publisher;
}

describe.each([
  ['HTTP', overHttp],
  ['Kafka', overKafka],
])('over %s', (_, publisherFor) => {
  test('a bigint arrives exact, under the id that publish gave', async () => {
    const { tenant, receiver } = await hookline.subscriber();
    const id = await publisherFor(tenant.name).publish({ ...order, data: { total: 2n ** 63n - 1n } });
    const [request] = await receiver.received(1);
    expect(request!.id).toBe(id);
    expect(request!.body.toString()).toContain('"data":{"total":9223372036854775807}');
  });

  test("each key's events arrive in order", async () => {
    const { tenant, receiver } = await hookline.subscriber(200, { ordered: true });
    const events = keysInTurn(40, 5).map((key, n) => ({ ...order, key, id: `evt_${n}` }));
    await publisherFor(tenant.name).publishAll(events);
    await receiver.received(40);
    expectInOrder(receiver, events);
  });

  test('more than fits in a request is split', async () => {
    const { tenant, receiver } = await hookline.subscriber();
    const ids = await publisherFor(tenant.name).publishAll(Array.from({ length: 9 }, () => note(1_000_000)));
    await receiver.received(9);
    expect(receiver.ids.sort()).toEqual(ids.sort());
  });
});

describe('over HTTP', () => {
  test('a refusal is thrown with its place, even past the first 10,000, and the others are taken', async () => {
    const { name } = hookline.tenant();
    const events = [
      { ...order, id: 'used' },
      ...Array.from({ length: 10_000 }, () => order),
      { ...note(1), id: 'used' },
    ];
    const publishing = overHttp(name).publishAll(events);
    await expect(publishing).rejects.toThrow(RefusedEventsError);
    await expect(publishing).rejects.toMatchObject({
      refusals: [{ index: 10_001, id: 'used', status: 409 }],
    });
    expect(await hookline.sql('SELECT count(*)::int FROM events WHERE tenant = $1', [name])).toEqual([
      { count: 10_001 },
    ]);
  });

  test('a hung or failed request is repeated byte for byte, and an answer without results is no success', async () => {
    const server = await startReceiver(inTurn(never, 503, reply(200, {}, '{}')));
    const error = await overHttp('acme', { url: server.url, timeoutMs: 1000 })
      .publish(order)
      .catch((error: unknown) => error);
    expect(error).toBeInstanceOf(UnconfirmedEventsError);
    const bodies = server.requests.map(({ body }) => body.toString());
    expect(bodies.slice(0, 3)).toEqual([bodies[0], bodies[0], bodies[0]]);
    expect(JSON.parse(bodies[0]!)).toMatchObject((error as UnconfirmedEventsError).events);
  });

  test('a wrong key is not tried again', async () => {
    await expect(overHttp('acme', { key: 'wrong' }).publish(order)).rejects.toMatchObject({
      cause: { status: 401 },
    });
  });
});

describe('over Kafka', () => {
  test("an event over the topic's limit is refused, and the others are written", async () => {
    const topic = hookline.sourceNamed('small');
    const configEntries = [{ name: 'max.message.bytes', value: '2000' }];
    await hookline.kafka.admin.createTopics({ topics: [{ topic, configEntries }], waitForLeaders: false });
    const events = [note(1), note(3000), note(2)];
    await expect(overKafka('acme', { topic }).publishAll(events)).rejects.toMatchObject({
      refusals: [{ index: 1, status: 413 }],
    });
    expect(await hookline.kafka.readJson(topic)).toMatchObject([events[0], events[2]]);
  });
});

describe("Nest's ClientKafka", () => {
  let client: ClientKafka;
  const emit = (message: unknown) => lastValueFrom(client.emit(hookline.source, message));

  beforeAll(() => {
    client = new ClientKafka({
      client: { brokers: hookline.kafka.brokers.split(','), logCreator: () => () => undefined },
      producer: { createPartitioner },
      producerOnlyMode: true,
    });
    onCleanup(() => client.close());
  });

  test.each<[string, (event: object) => unknown]>([
    ['an event', (event) => event],
    ['an event with a key of its own', (event) => ({ ...event, key: 'ord_1' })],
    ['a record', (event) => ({ key: 'ord_1', value: event, headers: { source: 'shop' } })],
    ['a record of text', (event) => ({ key: 7, value: JSON.stringify(event) })],
    ['text', (event) => JSON.stringify(event)],
    [
      'a class instance',
      (event) =>
        Object.assign(
          new (class OrderCompleted {
            tenant = '';
          })(),
          event,
        ),
    ],
  ])('emits %s', async (_, shape) => {
    const { tenant, receiver } = await hookline.subscriber();
    const event = tenant.event({ data: { key: 'a', value: 'b' } });
    await emit(shape(event));
    const [request] = await receiver.received(1);
    expect(JSON.parse(request!.body.toString())).toMatchObject({ id: event.id, data: event.data });
  });

  test('lends its client to a KafkaPublisher', async () => {
    const { tenant, receiver } = await hookline.subscriber();
    await client.connect();
    const id = await overKafka(tenant.name, { kafka: client.unwrap() }).publish(order);
    expect(await receiver.received(1)).toMatchObject([{ id }]);
  });
});

test('the Nest module injects a publisher and an outbox, and relays what a TypeORM transaction commits', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const database = await new DataSource({ type: 'postgres', url: hookline.databaseUrl }).initialize();
  onCleanup(() => database.destroy());
  await database.query(CREATE_OUTBOX_SQL);

  @Injectable()
  class Orders {
    constructor(
      readonly publisher: Publisher<Events>,
      readonly outbox: Outbox<Events>,
    ) {}
  }
  const options = {
    publisher: overKafka(tenant.name),
    outbox: { defaults: { tenant: tenant.name } },
    relay: { database },
  };
  @Module({ imports: [HooklineModule.forRoot(options)], providers: [Orders] })
  class Shop {}

  const app = await NestFactory.createApplicationContext(Shop, { logger: false, abortOnError: false });
  const { publisher, outbox } = app.get(Orders);
  try {
    const ids = [
      await publisher.publish(order),
      await database.transaction((manager) => outbox.publish(manager, order)),
    ];
    await receiver.received(2);
    expect(receiver.ids.sort()).toEqual(ids.sort());
    await expect(outbox.publish(database.manager, order)).rejects.toThrow('needs an open transaction');
  } finally {
    await app.close();
  }
  expect(await database.query('SELECT * FROM hookline_outbox_lease')).toEqual([]);
});
