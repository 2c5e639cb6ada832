import { createServer } from 'node:net';
import { afterEach, describe, expect, it } from '@jest/globals';
import { cleanUp, listen, stubDns, until } from '../../../../sender/test/fixtures.js';
import { OWN_CLUSTER, clientOf, message, type ClientOptions } from '../../../test/broker-client.js';
import { mockKafka, saslReply, type MockCluster } from '../../../test/mock-kafka.js';
import { SetupFault } from '../services/service-client.js';
import { connect } from './index.js';
import { partitionOf } from './partitioner.js';
import { int16, int32 } from './wire.js';

afterEach(cleanUp);

const SCRAM = { sasl_mechanism: 'SCRAM-SHA-512', username: 'user', password: 'password' };

function producerFor(brokers: string[], options?: ClientOptions, fields = {}) {
  return clientOf(connect, { type: 'kafka', brokers, topic: 'orders', tls: false, ...fields }, options);
}

function messageFor(partition: number, partitions: number) {
  let key = 0;
  while (partitionOf(Buffer.from(String(key)), partitions) !== partition) key++;
  return message(String(key));
}

describe('results', () => {
  it('are by partition, and only a confirmed one is delivered', async () => {
    const kafka = await mockKafka({ leaders: [0, 0, 0, 0, -1, 0], errors: [0, 19, 10, 10, 0, null] });
    const messages = [0, 1, 2, 3, 3, 4, 5, 0].map((partition) => messageFor(partition, 6));
    expect(await producerFor([kafka.address]).outcomes(messages)).toEqual([
      'delivered',
      'retry service.unavailable',
      'refused service.too_large',
      'split http.batch_refused',
      'split http.batch_refused',
      'retry service.unavailable',
      'retry service.misconfigured',
      'delivered',
    ]);
    expect(kafka.written).toEqual([0, 1, 2, 3, 5]);
  });

  it('ask for a smaller batch if the keys are huge', async () => {
    const { outcomes } = producerFor([(await mockKafka()).address]);
    const huge = message('k'.repeat(600_000));
    expect(await outcomes([huge, huge])).toEqual(Array(2).fill('split http.batch_refused'));
    expect(await outcomes([huge])).toEqual(['delivered']);
  });

  it('follow a leader that moves, whose connection is then closed', async () => {
    const [former, next] = [await mockKafka({ errors: [6] }), await mockKafka()];
    const bootstrap = await mockKafka({ brokers: [former, next] });
    const { outcomes } = producerFor([bootstrap.address]);
    expect(await outcomes()).toEqual(['retry service.unavailable']);
    bootstrap.cluster.leaders = [1];
    expect(await outcomes()).toEqual(['delivered']);
    await former.allClosed();
  });

  it('are good for events with no key while any partition has a leader', async () => {
    const { outcomes } = producerFor([(await mockKafka({ leaders: [-1, 0, -1, -1] })).address]);
    for (let n = 0; n < 10; n++) expect(await outcomes()).toEqual(['delivered']);
  });

  it('are good while any bootstrap server is up', async () => {
    const [down, up] = [await mockKafka(), await mockKafka()];
    await down.close();
    expect(await producerFor([down.address]).outcomes()).toEqual(['retry connection.refused']);
    expect(await producerFor([down.address, up.address]).outcomes()).toEqual(['delivered']);
  });
});

describe('connections', () => {
  it('are shared by calls that overlap, and closed with the client', async () => {
    const kafka = await mockKafka();
    const { client, outcomes } = producerFor([kafka.address]);
    const all = await Promise.all(Array.from({ length: 30 }, () => outcomes()));
    expect(new Set(all.flat())).toEqual(new Set(['delivered']));
    expect(kafka.sockets).toHaveLength(2);
    await client.close();
    await kafka.allClosed();
  });

  it('carry nothing more for a call that has ended', async () => {
    const kafka = await mockKafka();
    const { publish } = producerFor([kafka.address]);
    await publish([message()], AbortSignal.abort());
    expect(kafka.asked).not.toContain('Produce');

    kafka.cluster.instead = { Produce: () => undefined };
    const call = new AbortController();
    const published = publish([message()], call.signal);
    await until(() => kafka.asked.includes('Produce'));
    call.abort();
    await published;
    await until(() => kafka.sockets.at(-1)!.destroyed);
  });

  it('pass the address guard when the cluster advertises the broker', async () => {
    const outside = await mockKafka({}, '127.0.0.2');
    const dns = await stubDns(() => ['127.0.0.2']);
    for (const host of ['127.0.0.2', 'broker.example.com']) {
      const bootstrap = await mockKafka({ brokers: [{ host, port: outside.port }] });
      const { failure } = producerFor([bootstrap.address], { sender: { dnsServers: [dns.address] } });
      expect(await failure()).toMatchObject({ code: 'blocked.private_address' });
    }
    expect(outside.sockets).toEqual([]);
  });
});

describe("Hookline's own cluster", () => {
  it('is known by its id, as a bootstrap server and as one that another advertises', async () => {
    const own = await mockKafka({ id: OWN_CLUSTER.id });
    for (const { address } of [own, await mockKafka({ brokers: [own] })]) {
      expect(await producerFor([address]).outcomes()).toEqual(['retry blocked.own_cluster']);
    }
    expect(own.written).toEqual([]);
    await own.allClosed();
  });

  it('is looked for on each new connection', async () => {
    const kafka = await mockKafka();
    const bootstrap = await mockKafka({ brokers: [kafka] });
    const { outcomes } = producerFor([bootstrap.address]);
    expect(await outcomes()).toEqual(['delivered']);
    kafka.cluster.id = OWN_CLUSTER.id;
    kafka.cluster.instead = { Produce: (_, socket) => void socket.destroy() };
    expect(await outcomes()).toEqual(['retry connection.closed']);
    expect(await outcomes()).toEqual(['retry blocked.own_cluster']);
  });

  it('is not connected to at an address that it is known to have', async () => {
    const own = await mockKafka();
    const identity = () => Promise.resolve({ ...OWN_CLUSTER, brokers: [`localhost:${own.port}`] });
    expect(await producerFor([own.address], { identity }).outcomes()).toEqual(['retry blocked.own_cluster']);
    expect(own.sockets).toEqual([]);
  });

  it('could be any cluster while either id is unknown', async () => {
    const [nameless, named] = [await mockKafka({ id: null }), await mockKafka()];
    expect((await producerFor([nameless.address]).failure())?.message).toContain('no cluster id');
    const identity = () => Promise.reject(new Error('down'));
    await expect(producerFor([named.address], { identity }).publish()).rejects.toThrow(SetupFault);
    expect([...nameless.written, ...named.sockets]).toEqual([]);
  });
});

describe('a broker that misbehaves', () => {
  // Were one of these dialled, the guard would refuse it before any connection.
  const many = (length: number) => Array.from({ length }, (_, n) => ({ host: '127.0.0.2', port: 1 + n }));
  const challenge = (iterations: number): MockCluster['instead'] => ({
    SaslAuthenticate(request) {
      const [, nonce] = /^n,,.*,r=(.*)/.exec(request.longString()) ?? [];
      return saslReply(nonce ? `r=${nonce}x,s=c2FsdA==,i=${iterations}` : 'v=AAAA');
    },
  });

  it.each<[string, MockCluster, string, object?]>([
    [
      'begins a huge frame',
      { instead: { Metadata: (_, socket) => void socket.write(int32(2 ** 31 - 1)) } },
      'more than 131072 bytes',
    ],
    [
      'speaks HTTP',
      { instead: { ApiVersions: (_, socket) => void socket.write('HTTP/1.1 400 Bad Request\r\n\r\n') } },
      "Check that the port is Kafka's",
    ],
    [
      'responds to another request',
      { instead: { Produce: (_, socket) => void socket.write(Buffer.concat([int32(4), int32(99)])) } },
      'another request',
    ],
    ['cuts a response short', { instead: { Produce: () => [int32(1)] } }, 'cannot be read'],
    ['claims a huge array', { instead: { Metadata: () => [int32(0), int32(30e6)] } }, '1000 brokers'],
    ['advertises thousands of brokers', { brokers: many(3000) }, 'more than 1000 brokers'],
    ['has too many partitions', { leaders: Array<number>(10_001).fill(0) }, 'more than 10000 partitions'],
    ['has too many leaders', { brokers: many(65), leaders: [...many(65).keys()] }, 'more than 64 brokers'],
    ['advertises text as a host', { brokers: [{ host: 'a\r\nb/c', port: 1 }] }, 'host or port is not valid'],
    ['advertises no port', { brokers: [{ host: '127.0.0.2', port: -1 }] }, 'host or port is not valid'],
    ['is too old', { instead: { ApiVersions: () => [int16(0), int32(0)] } }, 'Kafka 2.2 or later'],
    ['wants endless hashing', { instead: challenge(2e9) }, '2000000000 SCRAM iterations', SCRAM],
    ['wants weak hashing', { instead: challenge(1) }, '1 SCRAM iterations', SCRAM],
    ['does not know the password', { instead: challenge(4096) }, 'could not prove', SCRAM],
  ])('fails only the attempt if it %s', async (_, cluster, words, fields = {}) => {
    const kafka = await mockKafka(cluster);
    const { client, publish } = producerFor([kafka.address], {}, fields);
    expect(await publish()).toMatchObject([
      { kind: 'retry', failure: { message: expect.stringContaining(words) } },
    ]);
    await client.close();
    await kafka.allClosed();
  });

  it('is hung up on if it is silent, or never ends a frame', async () => {
    for (const start of ['', int32(1000)]) {
      const server = await listen(createServer((socket) => socket.on('data', () => socket.write(start))));
      const { outcomes } = producerFor([`127.0.0.1:${server.port}`], { timeoutMs: 500 });
      expect(await outcomes()).toEqual([expect.stringMatching(/^retry timeout\./)]);
      await server.allClosed();
    }
  });
});
