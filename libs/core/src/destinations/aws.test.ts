import { describe, expect, test } from '@jest/globals';
import { destinationFields, destinationType } from './index.js';

const KEY = { access_key_id: 'AKIAIOSFODNN7EXAMPLE', secret_access_key: 'secret' };
const ROLE = {
  access_key_id: undefined,
  secret_access_key: undefined,
  role_arn: 'arn:aws:iam::123456789012:role/a',
};
const QUEUE = 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders';
const BUS = 'arn:aws:events:eu-west-1:123456789012:event-bus/orders';

const sqs = (fields: object = {}) => ({ type: 'sqs', queue_url: QUEUE, ...KEY, ...fields });
const bus = (fields: object = {}) => ({ type: 'eventbridge', event_bus: BUS, ...KEY, ...fields });
const s3 = (fields: object = {}) => ({ type: 's3', bucket: 'acme', region: 'eu-west-1', ...KEY, ...fields });

describe('a destination at AWS', () => {
  test.each([
    [sqs({ queue_url: ` ${QUEUE}/\n` }), QUEUE, 'sqs.eu-west-1.amazonaws.com'],
    [
      sqs({ queue_url: 'arn:aws:sqs:eu-west-1:123456789012:orders', ...ROLE }),
      QUEUE,
      'sqs.eu-west-1.amazonaws.com',
    ],
    [
      sqs({ queue_url: 'arn:aws-cn:sqs:cn-north-1:123456789012:a.fifo' }),
      'https://sqs.cn-north-1.amazonaws.com.cn/123456789012/a.fifo',
      'sqs.cn-north-1.amazonaws.com.cn',
    ],
    [
      sqs({ queue_url: 'https://queue.amazonaws.com/123456789012/a' }),
      'https://queue.amazonaws.com/123456789012/a',
      'sqs.us-east-1.amazonaws.com',
    ],
    [
      sqs({ queue_url: 'https://mq.example/queue/a', region: 'local' }),
      'https://mq.example/queue/a',
      'mq.example',
    ],
    [bus(), 'eventbridge://eu-west-1/orders', 'events.eu-west-1.amazonaws.com'],
    [
      bus({ event_bus: 'orders', region: ' US-GOV-WEST-1' }),
      'eventbridge://us-gov-west-1/orders',
      'events.us-gov-west-1.amazonaws.com',
    ],
    [s3({ bucket: 's3://acme/', prefix: '/a b/' }), 's3://acme/a%20b', 's3.eu-west-1.amazonaws.com'],
    [s3({ region: 'auto', endpoint: 'https://R2.example/' }), 'https://r2.example/acme', 'r2.example'],
  ])('is read as people write it: %#', (given, address, host) => {
    const fields = destinationFields.parse(given);
    const type = destinationType(fields.type);
    expect(type.addressOf(fields)).toBe(address);
    expect(type.serversOf(fields)).toMatchObject([{ host, port: 443, secure: true }]);
    expect(destinationFields.parse(fields)).toEqual(fields);
  });

  test.each([
    ['queue_url', sqs({ queue_url: 'orders' })],
    ['queue_url', sqs({ queue_url: 'https://sqs.eu-west-1.amazonaws.com/orders' })],
    ['queue_url', sqs({ queue_url: `${QUEUE}?Action=DeleteQueue` })],
    ['queue_url', sqs({ queue_url: 'https://user:password@mq.example/a' })],
    ['region', sqs({ region: 'us-east-1' })],
    ['region', sqs({ queue_url: 'https://mq.example/a' })],
    ['region', bus({ event_bus: 'orders' })],
    ['region', s3({ region: 'example.com/' })],
    ['region', s3({ region: 's3-us-west-2' })],
    ['event_bus', bus({ event_bus: 'aws.partner/example.com/a' })],
    ['source', bus({ source: 'aws.ec2' })],
    ['bucket', s3({ bucket: 'example.com/a' })],
    ['bucket', s3({ bucket: '192.0.2.1' })],
    ['bucket', s3({ bucket: 'arn:aws:s3:eu-west-1:123456789012:accesspoint/a' })],
    ['bucket', s3({ bucket: 'acme--usw2-az1--x-s3' })],
    ['prefix', s3({ prefix: 'a/../../other' })],
    ['prefix', s3({ prefix: 'a\\b' })],
    ['prefix', s3({ prefix: 'é'.repeat(129) })],
    ['endpoint', s3({ endpoint: 'https://r2.example/acme' })],
    ['endpoint', s3({ endpoint: 'r2.example' })],
    ['access_key_id', s3({ access_key_id: undefined })],
    ['access_key_id', s3({ access_key_id: 'ASIAIOSFODNN7EXAMPLE' })],
    ['secret_access_key', s3({ secret_access_key: '  ' })],
    ['role_arn', s3({ role_arn: ROLE.role_arn })],
    ['role_arn', s3({ ...ROLE, endpoint: 'https://r2.example' })],
    [
      'role_arn',
      sqs({ ...ROLE, queue_url: 'https://sqs.eu-west-1.amazonaws.com.example/1/a', region: 'eu-west-1' }),
    ],
    [
      'role_arn',
      sqs({ ...ROLE, queue_url: 'https://sqs.s3.amazonaws.com/123456789012/a', region: 'eu-west-1' }),
    ],
  ])('is refused for its %s: %#', (field, given) => {
    expect(destinationFields.safeParse(given).error?.issues.map(({ path }) => path)).toEqual([[field]]);
  });
});
