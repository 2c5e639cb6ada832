import { describe, expect, it } from '@jest/globals';
import { isAmongBrokers, kafka } from './kafka.js';
import { rabbitMqServerOf, rabbitmq } from './rabbitmq.js';

const PEM = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';

describe('Kafka', () => {
  const parse = (fields: object) =>
    kafka.schema.safeParse({ type: 'kafka', brokers: ['kafka.test:9093'], topic: 'orders', ...fields });

  it('takes brokers as they are pasted, and uses TLS unless told', () => {
    const fields = parse({
      brokers: [' SASL_SSL://A.test:1/, [::1]:2 ', '[::1]:2'],
      topic: ' orders ',
    }).data!;
    expect(kafka.serversOf(fields)).toMatchObject([
      { host: 'a.test', port: 1, secure: true },
      { host: '::1', port: 2, secure: true },
    ]);
    expect(fields.topic).toBe('orders');
  });

  it('takes a mechanism in any case', () => {
    const { data } = parse({ sasl_mechanism: 'scram-sha-512', username: 'user', password: 'secret' });
    expect(data?.sasl_mechanism).toBe('SCRAM-SHA-512');
  });

  it.each<[object, string]>([
    [{ brokers: [' '] }, 'brokers'],
    [{ brokers: ['kafka.test'] }, 'brokers'],
    [{ brokers: ['kafka.test:0'] }, 'brokers'],
    [{ brokers: ['user:secret@kafka.test:9093'] }, 'brokers'],
    [{ topic: 'a/b' }, 'topic'],
    [{ topic: '..' }, 'topic'],
    [{ username: 'user', password: 'secret' }, 'sasl_mechanism'],
    [{ sasl_mechanism: 'PLAIN', username: 'user' }, 'password'],
    [{ tls: false, ca: PEM }, 'ca'],
    [{ ca: `${PEM}-----BEGIN PRIVATE KEY-----` }, 'ca'],
  ])('rejects %j', (fields, field) => {
    expect(parse(fields).error?.issues.map(({ path }) => path[0])).toEqual([field]);
  });

  it('knows a broker by other spellings of its address', () => {
    expect(isAmongBrokers({ host: 'kafka.test.', port: 1 }, ['Kafka.test:1'])).toBe(true);
    expect(isAmongBrokers({ host: '127.0.0.1', port: 1 }, ['localhost:1'])).toBe(true);
    expect(isAmongBrokers({ host: 'kafka.test', port: 2 }, ['kafka.test:1'])).toBe(false);
  });
});

describe('RabbitMQ', () => {
  const usual = { type: 'rabbitmq', url: 'amqp://mq.test', exchange: 'orders', username: 'u', password: 'p' };
  const parse = (fields: object) => rabbitmq.schema.safeParse({ ...usual, ...fields });

  it.each([
    [' amqps://MQ.test/ ', { host: 'mq.test', port: 5671, secure: true, vhost: '/' }],
    ['amqp://[::1]:80/%2F', { host: '::1', port: 80, secure: false, vhost: '/' }],
    ['amqp://mq.test/shop%2Feu/', { host: 'mq.test', port: 5672, secure: false, vhost: 'shop/eu' }],
  ])('reads %s', (url, server) => {
    expect(rabbitMqServerOf(parse({ url }).data!)).toEqual(server);
  });

  it.each<[object, string]>([
    [{ url: 'amqp://user:se/cret@mq.test' }, 'must not hold a user name'],
    [{ url: 'https://mq.test' }, 'amqps://'],
    [{ url: 'amqp://mq.test/a/b' }, '%2F'],
    [{ url: 'amqp://mq.test?heartbeat=1' }, 'nothing after'],
    [{ url: 'amqp:///vhost' }, 'valid host'],
    [{ exchange: undefined }, 'is required'],
    [{ routing_key: 'é'.repeat(128) }, '255 bytes'],
    [{ ca: PEM }, 'only for an amqps://'],
  ])('rejects %j', (fields, words) => {
    expect(parse(fields).error?.issues).toMatchObject([{ message: expect.stringContaining(words) }]);
  });
});
