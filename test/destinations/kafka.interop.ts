import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, describe, expect, jest, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { choosePort } from '#local-stack';
import { Frames } from '../../libs/pipeline/src/destinations/brokers/frames.js';
import { int16, int32, string } from '../../libs/pipeline/src/destinations/kafka/wire.js';
import { clientOf, message } from '../../libs/pipeline/test/broker-client.js';
import { mockKafka } from '../../libs/pipeline/test/mock-kafka.js';
import { cleanUp } from '../../libs/sender/test/fixtures.js';
import { issueCertificates, type Certificates } from '../harness/certificates.js';
import { eventually, startHookline, temporaryDirectory, type Hookline } from '../harness/index.js';
import { KafkaClient } from '../harness/kafka.js';
import { KAFKA_PASSWORD, SESSION_MS, startSecureKafka, type Listeners } from '../harness/secure-kafka.js';
import { startTcpProxy, type TcpProxy } from '../harness/tcp-proxy.js';
import { CONTRACT_SETTINGS, describeContract, type Fields } from './contract.js';

// The whole of the bus would change kafkajs for the harness's clients too. The client needs only this part.
jest.unstable_mockModule('#bus', () => import('../../libs/bus/src/kafkajs/write-batch.js'));
const { connect } = await import('../../libs/pipeline/src/destinations/kafka/index.js');

const MOST_BYTES = 20_000;

let hookline: Hookline;
let certificates: Certificates;
let listeners: Listeners;
let customer: KafkaClient;
/** The listener `bare` advertises it. */
let proxy: TcpProxy;
let topics = 0;

beforeAll(async () => {
  const port = await choosePort(await temporaryDirectory(), 'bare');
  [certificates, proxy] = [await issueCertificates('127.0.0.1'), await startTcpProxy(port)];
  [listeners, hookline] = await Promise.all([
    startSecureKafka(certificates, { bare: { port, advertisedPort: proxy.port } }),
    startHookline(CONTRACT_SETTINGS),
  ]);
  customer = new KafkaClient(listeners.plaintext);
});
afterEach(cleanUp);

async function newTopic(partitions = 1, configs = {}): Promise<string> {
  const topic = `orders-${++topics}`;
  await customer.createTopic(topic, partitions, { configs });
  return topic;
}

function signedIn(sasl_mechanism: string, username = 'hookline', password = KAFKA_PASSWORD) {
  return { sasl_mechanism, username, password };
}

/** Puts a pause in each Metadata response, as a broker does for a client that is past its quota of requests. */
function askForPause(): (chunk: Buffer) => Buffer {
  const frames = new Frames(4, (head) => 4 + head.readInt32BE());
  return (chunk) => {
    const responses = [...frames.completedBy(chunk)];
    for (const response of responses) if (response.includes('127.0.0.1')) response.writeInt32BE(1500, 8);
    return Buffer.concat(responses);
  };
}

describeContract('Kafka', {
  hookline: () => hookline,
  async open() {
    const topic = await newTopic(3, { 'max.message.bytes': String(MOST_BYTES) });
    const fieldsWith = (password?: string) =>
      ({
        destination: {
          type: 'kafka',
          brokers: [listeners.bare],
          topic,
          tls: false,
          ...signedIn('SCRAM-SHA-256', 'hookline', password),
        },
      }) as Fields;
    const setPolicy = async (value: string) => {
      const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: topic };
      const configEntries = [{ name: 'cleanup.policy', value }];
      await customer.admin.alterConfigs({ validateOnly: false, resources: [{ ...resource, configEntries }] });
      await eventually(async () => {
        const resources = [{ ...resource, configNames: ['cleanup.policy'] }];
        const described = await customer.admin.describeConfigs({ includeSynonyms: false, resources });
        expect(described.resources[0]!.configEntries[0]!.configValue).toBe(value);
      });
    };
    return {
      fields: fieldsWith(),
      wrongCredentials: fieldsWith('not-the-password'),
      tooLargeBytes: MOST_BYTES + 1,
      received: async () =>
        (await customer.messages(topic)).map(({ key, value, headers = {} }) => {
          const attributes = Object.fromEntries(
            Object.entries(headers).map(([name, text]) => [name, String(text)]),
          );
          return { id: attributes['webhook-id']!, body: String(value), attributes, key: key && String(key) };
        }),
      stop: () => proxy.stop(),
      throttle() {
        proxy.rewrite = askForPause;
        return () => (proxy.rewrite = undefined);
      },
      // A compacted topic takes no record without a key.
      async refuse() {
        await setPolicy('compact');
        return () => setPolicy('delete');
      },
    };
  },
});

describe("Hookline's own cluster", () => {
  const own = () => hookline.kafka.brokers.split(',')[0]!;
  const destinationAt = (broker: string) => ({
    type: 'kafka',
    brokers: [broker],
    topic: hookline.source,
    tls: false,
  });

  test('is rejected at registration', async () => {
    const webhook = { tenant: 'acme', events: ['*'], destination: destinationAt(own()) };
    const problem = await hookline.api.call(400, 'POST', '/api/webhooks', webhook);
    expect(JSON.stringify(problem)).toContain('own Kafka cluster');
  });

  test('is not written to at another address, or when a bootstrap server advertises it', async () => {
    const ownPort = Number(own().split(':')[1]);
    const { port } = await startTcpProxy(ownPort);
    const advertising = (port: number) => mockKafka({ brokers: [{ host: '127.0.0.1', port }] });
    const brokers = [
      `127.0.0.1:${port}`,
      (await advertising(port)).address,
      (await advertising(ownPort)).address,
    ];
    const before = await hookline.kafka.endOffsets(hookline.source);
    for (const broker of brokers) {
      const endpoint = await hookline.tenant().subscribe(undefined, { destination: destinationAt(broker) });
      expect((await endpoint.ping()).attempt.diagnosis?.summary).toContain("the sender's own Kafka cluster");
    }
    expect(await hookline.kafka.endOffsets(hookline.source)).toEqual(before);
  });
});

describe('the client', () => {
  const producerFor = (listener: keyof Listeners, topic: string, fields = {}) => {
    const security = ['plaintext', 'bare'].includes(listener) ? { tls: false } : { ca: certificates.ca.cert };
    return clientOf(connect, {
      type: 'kafka',
      brokers: [listeners[listener]],
      topic,
      ...security,
      ...fields,
    });
  };

  test('writes over TLS, alone and with SASL', async () => {
    const topic = await newTopic();
    expect(await producerFor('tls', topic).outcomes()).toEqual(['delivered']);
    for (const mechanism of ['PLAIN', 'SCRAM-SHA-512']) {
      const large = message(null, 'x'.repeat(600_000));
      expect(await producerFor('sasl', topic, signedIn(mechanism)).outcomes([large])).toEqual(['delivered']);
    }
    expect(await customer.endOffsets(topic)).toEqual([3]);
  });

  test.each<[string, keyof Listeners, object, RegExp]>([
    ['an unknown authority', 'tls', { ca: undefined }, /^tls\.(untrusted|incomplete_chain)/],
    ['no client certificate', 'mutual', {}, /client certificate/],
    ['no TLS', 'tls', { tls: false, ca: undefined }, /whether it needs TLS/],
    ['needless TLS', 'plaintext', { tls: true }, /^tls\.failed/],
    ['no SASL', 'sasl', {}, /^service\.credentials .* wants SASL/],
    ['needless SASL', 'tls', signedIn('PLAIN'), /does not use SASL/],
    ['another mechanism', 'bare', signedIn('PLAIN'), /It offers SCRAM-SHA-256/],
    ['a wrong password', 'sasl', signedIn('PLAIN', 'hookline', 'wrong'), /^service\.credentials/],
    ['no right', 'sasl', signedIn('PLAIN', 'limited'), /^service\.denied/],
    ['a missing topic', 'plaintext', {}, /^service\.not_found/],
  ])('names the cause with %s', async (_, listener, fields, cause) => {
    const failure = await producerFor(listener, 'missing', fields).failure();
    expect(`${failure?.code} ${failure?.message}`).toMatch(cause);
    expect(await customer.topics('missing')).toEqual([]);
  });

  test('needs only the right to write, and goes on past the end of a SASL session', async () => {
    const topic = await newTopic();
    const acl = {
      resourceType: kafkajs.AclResourceTypes.TOPIC,
      resourceName: topic,
      resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
      principal: 'User:limited',
      host: '*',
      operation: kafkajs.AclOperationTypes.WRITE,
      permissionType: kafkajs.AclPermissionTypes.ALLOW,
    };
    await customer.admin.createAcls({ acl: [acl] });
    const { outcomes } = producerFor('sasl', topic, signedIn('PLAIN', 'limited'));
    await eventually(async () => expect(await outcomes()).toEqual(['delivered']));
    await sleep(SESSION_MS);
    expect(await outcomes()).toEqual(['delivered']);
  });

  test("puts each key where another client's default partitioner does", async () => {
    const [ours, theirs] = [await newTopic(7), await newTopic(7)];
    const keys = Array.from({ length: 200 }, (_, n) => `${'é'.repeat(n % 9)}${n}`);
    await producerFor('plaintext', ours).publish(keys.map((key) => message(key)));
    await customer.publish(
      theirs,
      keys.map((key) => ({ key, value: '{}' })),
    );
    expect(await customer.endOffsets(ours)).toEqual(await customer.endOffsets(theirs));
  });

  test('pauses for as long as a quota asks', async () => {
    await limitBytesPerSecond('hookline', 10);
    const { publish } = producerFor('sasl', await newTopic(), signedIn('PLAIN'));
    await eventually(async () => {
      const [result] = await publish([message(null, 'x'.repeat(100_000))]);
      expect(result).toMatchObject({ kind: 'throttled', waitMs: expect.any(Number) });
    });
  });
});

/** AlterClientQuotas, which kafkajs lacks. */
async function limitBytesPerSecond(user: string, bytes: number): Promise<void> {
  const value = Buffer.alloc(8);
  value.writeDoubleBE(bytes);
  const request = Buffer.concat([
    ...[int16(49), int16(0), int32(1), string('tests')],
    ...[int32(1), int32(1), string('user'), string(user)],
    ...[int32(1), string('producer_byte_rate'), value, Buffer.alloc(2)],
  ]);
  const socket = connectTcp(Number(listeners.plaintext.split(':')[1]), '127.0.0.1');
  socket.write(Buffer.concat([int32(request.length), request]));
  await once(socket, 'data');
  socket.destroy();
}
