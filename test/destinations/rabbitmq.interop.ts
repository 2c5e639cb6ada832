import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import amqp, { type Channel, type GetMessage } from 'amqplib';
import { choosePort, startRabbitMq } from '#local-stack';
import { connect } from '../../libs/pipeline/src/destinations/rabbitmq/index.js';
import { clientOf, message } from '../../libs/pipeline/test/broker-client.js';
import { cleanUp } from '../../libs/sender/test/fixtures.js';
import { issueCertificates, type Certificates } from '../harness/certificates.js';
import { onCleanup, startHookline, temporaryDirectory, type Hookline } from '../harness/index.js';
import { startTcpProxy, type TcpProxy } from '../harness/tcp-proxy.js';
import { CONTRACT_SETTINGS, describeContract } from './contract.js';

const PASSWORD = 'a-password-for-tests';
const VHOST = 'shop/eu';
const MOST_BYTES = 100_000;

let hookline: Hookline;
let certificates: Certificates;
let proxy: TcpProxy;
let tlsPort: number;
let admin: Channel;
let places = 0;

/** The user `writer` has only what the access steps ask for, and `stranger` has no rights. */
const definitions = {
  vhosts: [{ name: VHOST }],
  users: ['admin', 'writer', 'stranger'].map((name) => ({ name, password: PASSWORD, tags: [] })),
  permissions: [
    { user: 'admin', vhost: VHOST, configure: '.*', write: '.*', read: '.*' },
    { user: 'writer', vhost: VHOST, configure: '^$', write: '^(orders-|amq\\.(default|topic)$)', read: '^$' },
  ],
  topic_permissions: [{ user: 'writer', vhost: VHOST, exchange: 'amq.topic', write: '^order', read: '^$' }],
};

beforeAll(async () => {
  const directory = await temporaryDirectory();
  certificates = await issueCertificates('127.0.0.1');
  tlsPort = await choosePort(directory, 'amqps');
  const settings = {
    max_message_size: MOST_BYTES,
    'listeners.ssl.default': `127.0.0.1:${tlsPort}`,
    'ssl_options.certfile': certificates.server.certFile,
    'ssl_options.keyfile': certificates.server.keyFile,
  };
  const starting = startRabbitMq({ directory, definitions, settings });
  onCleanup(async () => (await starting).stop());
  const [{ port }, started] = await Promise.all([starting, startHookline(CONTRACT_SETTINGS)]);
  hookline = started;
  proxy = await startTcpProxy(port);
  const login = { username: 'admin', password: PASSWORD, vhost: encodeURIComponent(VHOST) };
  const connection = await amqp.connect({ hostname: '127.0.0.1', port, ...login });
  onCleanup(() => connection.close());
  admin = await connection.createChannel();
});
afterEach(cleanUp);

function destination(fields: object) {
  const url = `amqp://127.0.0.1:${proxy.port}/${encodeURIComponent(VHOST)}`;
  return { type: 'rabbitmq', url, username: 'writer', password: PASSWORD, ...fields };
}

/** An exchange, and a queue of the same name that takes the type `order.completed` from it. */
async function newExchange() {
  const name = `orders-${++places}`;
  await admin.assertExchange(name, 'direct');
  await admin.assertQueue(name);
  await admin.bindQueue(name, name, 'order.completed');
  const taken: GetMessage[] = [];
  async function messages() {
    for (let next; (next = await admin.get(name, { noAck: true }));) taken.push(next);
    return taken;
  }
  return { name, messages };
}

describeContract('RabbitMQ', {
  hookline: () => hookline,
  lacks: { refused: 'RabbitMQ judges a message only by its size.' },
  async open() {
    const { name, messages } = await newExchange();
    return {
      fields: { destination: destination({ exchange: name }) },
      wrongCredentials: { destination: destination({ exchange: name, password: 'not-the-one' }) },
      tooLargeBytes: MOST_BYTES + 1000,
      received: async () =>
        (await messages()).map(({ content, properties: { messageId, headers = {} } }) => ({
          id: messageId as string,
          body: content.toString(),
          attributes: headers,
          key: (headers['webhook-key'] as string | undefined) ?? null,
        })),
      stop: () => proxy.stop(),
      // A full queue makes the broker nack.
      async throttle() {
        const full = `${name}-full`;
        await admin.assertQueue(full, { maxLength: 1, arguments: { 'x-overflow': 'reject-publish' } });
        admin.sendToQueue(full, Buffer.alloc(1));
        await admin.bindQueue(full, name, 'order.completed');
        await admin.unbindQueue(name, name, 'order.completed');
        return async () => {
          // Were both bound, a message would reach one and be nacked for the other.
          await admin.deleteQueue(full);
          await admin.bindQueue(name, name, 'order.completed');
        };
      },
    };
  },
});

describe('the client', () => {
  const publisherFor = (fields: object) => clientOf(connect, destination(fields));
  const overTls = () => `amqps://127.0.0.1:${tlsPort}/shop%2Feu`;

  test('publishes persistent messages with their properties, over TLS', async () => {
    const { name, messages } = await newExchange();
    const sent = { ...message(null, 'x'.repeat(90_000)), key: Buffer.from([0xff, 0]) };
    const { outcomes } = publisherFor({ url: overTls(), ca: certificates.ca.cert, routing_key: name });
    expect(await outcomes([sent])).toEqual(['delivered']);
    const [{ content, properties }] = (await messages()) as [GetMessage];
    expect(content.equals(sent.body)).toBe(true);
    expect(properties).toMatchObject({ deliveryMode: 2, messageId: sent.id, type: sent.type });
    expect([...(properties.headers!['webhook-key'] as Buffer)]).toEqual([0xff, 0]);
  });

  test('gives each message its own result, and sends none twice', async () => {
    const { name, messages } = await newExchange();
    const unroutable = { ...message(null, 'x'.repeat(60_000)), type: 'order.cancelled' };
    const large = message(null, 'x'.repeat(MOST_BYTES + 1));
    const sent = [message(), large, unroutable, message('k'.repeat(3000)), message()];
    expect(await publisherFor({ exchange: name }).outcomes(sent)).toEqual([
      'delivered',
      'refused service.too_large',
      'retry service.not_found',
      'refused service.too_large',
      'delivered',
    ]);
    const ids = (await messages()).map(({ properties }) => properties.messageId as string);
    expect(ids).toEqual([sent[0]!.id, sent[4]!.id]);
  });

  test('keeps calls that overlap apart', async () => {
    const { name, messages } = await newExchange();
    const { outcomes } = publisherFor({ exchange: name });
    const bodies = Array.from({ length: 20 }, (_, n) => 'x'.repeat(n % 2 ? MOST_BYTES + 1 : 10));
    const all = await Promise.all(bodies.map((body) => outcomes([message(null, body)])));
    expect(all.flat()).toEqual(bodies.map((_, n) => (n % 2 ? 'refused service.too_large' : 'delivered')));
    expect(await messages()).toHaveLength(10);
  });

  test('has a batch split if one routing key in it is forbidden', async () => {
    const { outcomes } = publisherFor({ exchange: 'amq.topic' });
    const forbidden = { ...message(), type: 'invoice.paid' };
    expect(await outcomes([forbidden, message()])).toEqual(Array(2).fill('split http.batch_refused'));
    expect(await outcomes([forbidden])).toEqual(['retry service.denied']);
  });

  test.each<[string, () => object, RegExp]>([
    ['a missing exchange', () => ({}), /^service\.not_found .*no exchange 'orders-0'/],
    ['a forbidden exchange', () => ({ exchange: 'amq.direct' }), /^service\.denied/],
    ['a missing virtual host', () => ({ url: `amqp://127.0.0.1:${proxy.port}/x` }), /^service\.not_found/],
    ['a forbidden virtual host', () => ({ username: 'stranger' }), /^service\.denied/],
    ['an unknown authority', () => ({ url: overTls() }), /^tls\.(untrusted|incomplete_chain)/],
    ['needless TLS', () => ({ url: `amqps://127.0.0.1:${proxy.port}` }), /^tls\.failed/],
    ['no TLS', () => ({ url: `amqp://127.0.0.1:${tlsPort}` }), /whether it needs TLS/],
  ])('names the cause with %s', async (_, fields, cause) => {
    const failure = await publisherFor({ exchange: 'orders-0', ...fields() }).failure();
    expect(`${failure?.code} ${failure?.message}`).toMatch(cause);
  });
});
