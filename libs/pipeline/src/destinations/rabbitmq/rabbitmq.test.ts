import { createServer } from 'node:net';
import { afterEach, describe, expect, it } from '@jest/globals';
import { cleanUp, listen, until } from '../../../../sender/test/fixtures.js';
import { clientOf, message, outcomeOf, type ClientOptions } from '../../../test/broker-client.js';
import {
  BLOCKED,
  OPENED,
  UNBLOCKED,
  ack,
  closeChannel,
  frame,
  method,
  mockRabbitMq,
  returned,
  type MockRabbitMq,
} from '../../../test/mock-rabbitmq.js';
import { connect } from './index.js';

afterEach(cleanUp);

function publisherFor({ port }: { port: number }, options?: ClientOptions, host = '127.0.0.1') {
  const fields = {
    url: `amqp://${host}:${port}`,
    exchange: 'orders',
    username: 'user',
    password: 'password',
  };
  return clientOf(connect, { type: 'rabbitmq', ...fields }, options);
}

it('passes the address guard', async () => {
  const outside = await listen(createServer(), { host: '127.0.0.2' });
  expect(await publisherFor(outside, {}, '127.0.0.2').outcomes()).toEqual(['retry blocked.private_address']);
  expect(outside.sockets).toEqual([]);
});

it('keeps one connection, and closes it with the client', async () => {
  const broker = await mockRabbitMq();
  const { client, outcomes } = publisherFor(broker);
  const all = [...(await Promise.all([outcomes(), outcomes()])), await outcomes()];
  expect(all.flat()).toEqual(Array(3).fill('delivered'));
  expect(broker.sockets).toHaveLength(1);
  await client.close();
  await broker.allClosed();
});

it('counts what was confirmed before the connection was lost', async () => {
  const broker = await mockRabbitMq({
    onPublish: (channel, tag, socket) => (tag === 2 ? void socket.end(ack(channel, 1)) : undefined),
  });
  const outcomes = await publisherFor(broker).outcomes([message(), message()]);
  expect(outcomes).toEqual(['delivered', 'retry connection.closed']);
});

it('has a batch split if a small message in it is too large', async () => {
  const text = 'PRECONDITION_FAILED - message size 21 is larger than configured max size 20';
  const broker = await mockRabbitMq({
    onPublish: (channel, tag) => (tag === 1 ? closeChannel(channel, 406, text) : undefined),
  });
  const { outcomes } = publisherFor(broker);
  expect(await outcomes([message(), message()])).toEqual(Array(2).fill('split http.batch_refused'));
  expect(await outcomes()).toEqual(['refused service.too_large']);
});

it('is throttled while the broker blocks it, and sends nothing more meanwhile', async () => {
  const broker = await mockRabbitMq();
  const { publish, outcomes } = publisherFor(broker);
  const call = new AbortController();
  broker.replies.onPublish = () => undefined;
  const waiting = publish([message()], call.signal);
  await until(() => broker.seen.published === 1);
  // This call's confirm follows the notice, so the notice has come when it ends.
  broker.replies.onPublish = (channel, tag) => Buffer.concat([BLOCKED, ack(channel, tag)]);
  expect(await outcomes()).toEqual(['delivered']);
  call.abort();
  expect((await waiting).map(outcomeOf)).toEqual(['throttled service.throttled']);

  const { published } = broker.seen;
  expect(await outcomes()).toEqual(['throttled service.throttled']);
  expect([broker.seen.published, broker.sockets.length]).toEqual([published, 1]);

  broker.replies.onPublish = ack;
  broker.sockets[0]!.write(UNBLOCKED);
  await broker.allClosed();
  expect(await outcomes()).toEqual(['delivered']);
});

describe('a broker that misbehaves', () => {
  const piece = (channel: number) => frame(3, channel, Buffer.alloc(100_000));

  it.each<[string, MockRabbitMq, string]>([
    ['speaks HTTP', { onGreeting: () => Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n') }, "is RabbitMQ's"],
    ['greets with a heartbeat', { onGreeting: () => frame(8, 0) }, 'did not keep to AMQP'],
    ['greets with an empty method', { onGreeting: () => frame(1, 0) }, 'did not keep to AMQP'],
    ['greets with an unknown method', { onGreeting: () => method(0, [99, 99]) }, 'did not keep to AMQP'],
    [
      'opens with a stray frame',
      { onOpen: () => Buffer.concat([OPENED, ack(7, 1)]) },
      'did not keep to AMQP',
    ],
    ['begins a huge frame', { onPublish: () => Buffer.from('0100017fffffff', 'hex') }, 'more than 131072'],
    ['confirms what was never sent', { onPublish: (channel) => ack(channel, 2e9) }, 'did not keep to AMQP'],
    ['responds to no request', { onPublish: (channel) => method(channel, [85, 11]) }, 'did not keep to AMQP'],
    [
      'returns an endless message',
      {
        onPublish: (channel) =>
          Buffer.concat([returned(channel, 2e9), ...Array<Buffer>(5).fill(piece(channel))]),
      },
      'far more than it was asked for',
    ],
  ])('fails only the attempt if it %s', async (_, replies, words) => {
    const broker = await mockRabbitMq(replies);
    expect(await publisherFor(broker).publish()).toMatchObject([
      { kind: 'retry', failure: { message: expect.stringContaining(words) } },
    ]);
    await broker.allClosed();
  });

  it.each(['onGreeting', 'onPublish'])('is hung up on if it is silent %s', async (moment) => {
    const broker = await mockRabbitMq({ [moment]: () => undefined });
    const outcomes = await publisherFor(broker, { timeoutMs: 500 }).outcomes();
    expect(outcomes).toEqual([expect.stringMatching(/^retry timeout\./)]);
    await broker.allClosed();
  });
});
