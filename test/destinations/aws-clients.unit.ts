// The AWS clients against responses that moto never gives.
import { hash } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { destinationFields, type SendResult } from '#core';
import { Sender } from '#sender';
import { connect as eventbridge } from '../../libs/pipeline/src/destinations/eventbridge/index.js';
import { connect as s3 } from '../../libs/pipeline/src/destinations/s3/index.js';
import type {
  ClientContext,
  ServiceMessage,
} from '../../libs/pipeline/src/destinations/services/service-client.js';
import { connect as sqs } from '../../libs/pipeline/src/destinations/sqs/index.js';
import {
  Gateway,
  KEY,
  awsError,
  type AwsRequest,
  type AwsResponse,
  type Responder,
} from '../harness/aws/gateway.js';
import { onCleanup } from '../harness/cleanup.js';

const SERVICES = {
  sqs: { connect: sqs, fields: { queue_url: 'arn:aws:sqs:eu-west-1:123456789012:orders.fifo' } },
  eventbridge: { connect: eventbridge, fields: { event_bus: 'orders', region: 'eu-west-1' } },
  s3: { connect: s3, fields: { bucket: 'acme', region: 'eu-west-1' } },
};
type Type = keyof typeof SERVICES;
const TYPES = Object.keys(SERVICES) as Type[];
const MIB = 1024 * 1024;

function entriesOf({ body }: AwsRequest): Record<string, string>[] {
  return (JSON.parse(body) as { Entries: Record<string, string>[] }).Entries;
}

function confirm(request: AwsRequest): AwsResponse {
  if (request.service === 's3') return { headers: { etag: '"1"' } };
  if (request.action === 'DescribeEventBus') return { body: { Arn: 'arn' } };
  const entries = entriesOf(request);
  if (request.service === 'events') return { body: { Entries: entries.map(() => ({ EventId: '1' })) } };
  return {
    body: {
      Successful: entries.map(({ Id, MessageBody }) => ({ Id, MD5OfMessageBody: hash('md5', MessageBody!) })),
    },
  };
}

async function open(
  type: Type,
  respond: Responder = confirm,
  { access = KEY, allowNetworks = ['127.0.0.1/32'] }: { access?: object; allowNetworks?: string[] } = {},
) {
  const gateway = await Gateway.start((request) =>
    (request.action === 'DescribeEventBus' ? confirm : respond)(request),
  );
  const sender = new Sender({
    allowNetworks,
    allowHttp: true,
    dnsServers: [],
    proxyUrl: undefined,
    caFile: undefined,
  });
  onCleanup(() => sender.close());
  const settings = { awsEndpoint: gateway.url, userAgent: 'Hookline' };
  const context = { tenant: 'acme', webhookId: 'wh_1', timeoutMs: 30_000, sender, settings } as ClientContext;
  const { connect, fields } = SERVICES[type];
  const client = connect(destinationFields.parse({ type, ...fields, ...access }) as never, context);
  const publish = (messages: Partial<ServiceMessage>[] = [{}], signal = new AbortController().signal) =>
    client.publish(messages.map(message), signal);
  const sent = () => gateway.requests.filter(({ action }) => action !== 'DescribeEventBus');
  return { gateway, publish, sent };
}

function message(fields: Partial<ServiceMessage>, n: number): ServiceMessage {
  const id = fields.id ?? `evt_${n}`;
  const usual = { type: 'order.completed', createdAt: '2027-01-01T00:00:00.000Z', key: null };
  return { ...usual, id, body: Buffer.from(`{"n":${n}}`), attributes: { 'webhook-id': id }, ...fields };
}

const ofSize = (bytes: number) => ({ body: Buffer.from(`"${'x'.repeat(bytes - 2)}"`) });
const codesOf = (results: SendResult[]) => results.map(({ failure }) => failure?.code ?? 'delivered');

describe.each(TYPES)('%s', (type) => {
  test("takes nothing from the operator's environment", async () => {
    const elsewhere = await Gateway.start(confirm);
    const before = { ...process.env };
    const ambient = {
      AWS_ACCESS_KEY_ID: 'operator',
      AWS_SECRET_ACCESS_KEY: 'operator',
      AWS_SESSION_TOKEN: 'operator',
      AWS_REGION: 'us-west-2',
      AWS_ENDPOINT_URL: elsewhere.url,
      AWS_EC2_METADATA_SERVICE_ENDPOINT: elsewhere.url,
      AWS_DEFAULTS_MODE: 'operator',
      AWS_USE_FIPS_ENDPOINT: 'true',
      AWS_USE_DUALSTACK_ENDPOINT: 'true',
      AWS_MAX_ATTEMPTS: '5',
      AWS_AUTH_SCHEME_PREFERENCE: 'sigv4a',
      AWS_REQUEST_CHECKSUM_CALCULATION: 'WHEN_SUPPORTED',
      AWS_SDK_UA_APP_ID: 'operator',
      AWS_EXECUTION_ENV: 'operator',
    };
    Object.assign(process.env, ambient);
    onCleanup(() => {
      for (const name of Object.keys(ambient)) Reflect.deleteProperty(process.env, name);
      Object.assign(process.env, before);
    });

    const { publish, sent } = await open(type, (request) => awsError(request, 500, 'InternalError'));
    expect(codesOf(await publish())).toEqual(['service.unavailable']);
    expect(sent()).toMatchObject([{ keyId: KEY.access_key_id, region: 'eu-west-1' }]);
    expect(JSON.stringify(sent()[0]!.headers)).not.toMatch(/operator|checksum/);
    expect(elsewhere.requests).toEqual([]);
  });

  test('sends nothing past the address guard', async () => {
    const { gateway, publish } = await open(type, confirm, { allowNetworks: [] });
    expect(codesOf(await publish())).toEqual(['blocked.private_address']);
    expect(gateway.requests).toEqual([]);
  });

  test('sends nothing for a role, once the operator has turned roles off', async () => {
    const { gateway, publish } = await open(type, confirm, {
      access: { role_arn: 'arn:aws:iam::123456789012:role/a' },
    });
    expect(codesOf(await publish())).toEqual(['blocked.role_not_allowed']);
    expect(gateway.requests).toEqual([]);
  });

  test("goes on signing with its own clock, whatever a response's date", async () => {
    const headers = { date: 'Sat, 13 Sep 275760 00:00:00 GMT' };
    const { publish } = await open(type, () => ({ status: 503, headers }));
    for (let n = 0; n < 3; n++) expect(codesOf(await publish())).toEqual(['service.unavailable']);
  });

  test('follows no redirect', async () => {
    const elsewhere = await Gateway.start(confirm);
    const headers = { location: elsewhere.url, 'x-amz-bucket-region': 'us-west-2' };
    for (const status of [301, 307]) {
      const { publish, sent } = await open(type, () => ({ status, headers }));
      expect(codesOf(await publish())).toEqual(['service.misconfigured']);
      expect(sent()).toHaveLength(1);
    }
    expect(elsewhere.requests).toEqual([]);
  });

  test('takes no odd response for a confirmation, or for a fault of the event', async () => {
    const bodies = [
      ...[
        '',
        'OK',
        '<html><p>Hello</html>',
        'null',
        '[]',
        '{}',
        '<Error><Code><a/></Code></Error>',
        'x'.repeat(100_000),
      ],
      { Successful: 1, Failed: 'a', Entries: 'a', __type: 1, message: {} },
      { Successful: [null], Failed: [null], Entries: [null] },
      { Failed: [{ Id: '0', Code: 1, Message: {} }], Entries: [{ ErrorCode: {}, ErrorMessage: 1 }] },
      { Successful: [{ Id: '0', MD5OfMessageBody: 'other' }], Entries: [{ EventId: '1' }, { EventId: '2' }] },
    ];
    let response: AwsResponse;
    const { publish } = await open(type, () => response);
    for (response of [200, 204, 400, 502].flatMap((status) => bodies.map((body) => ({ status, body })))) {
      expect({ response, results: await publish() }).toMatchObject({ results: [{ kind: 'retry' }] });
    }
  });
});

test.each([
  ['sqs', 400, 'AWS.SimpleQueueService.NonExistentQueue', 'service.not_found'],
  ['sqs', 403, 'InvalidClientTokenId', 'service.credentials'],
  ['sqs', 403, 'AccessDenied', 'service.denied'],
  ['sqs', 400, 'KMS.AccessDeniedException', 'service.denied'],
  ['sqs', 400, 'KMS.ThrottlingException', 'service.throttled'],
  ['sqs', 400, 'KMS.DisabledException', 'service.misconfigured'],
  ['sqs', 403, 'RequestThrottled', 'service.throttled'],
  ['eventbridge', 400, 'UnrecognizedClientException', 'service.credentials'],
  ['eventbridge', 400, 'AccessDeniedException', 'service.denied'],
  ['s3', 403, 'InvalidAccessKeyId', 'service.credentials'],
  ['s3', 301, 'PermanentRedirect', 'service.misconfigured'],
  ['s3', 400, 'InvalidArgument', 'service.misconfigured'],
  ['s3', 400, 'EntityTooLarge', 'service.too_large'],
] as const)('%s: %d %s is %s', async (type, status, name, code) => {
  const { publish } = await open(type, (request) =>
    awsError(request, status, name, 'Why.\n\nx-amz-security-token:a'),
  );
  expect(await publish()).toMatchObject([
    { failure: { code, message: expect.stringMatching(/ responded \S+: Why\.$/) } },
  ]);
});

describe('SQS', () => {
  test('fills each request up to the limit, with attributes counted, and sends nothing that it cannot take', async () => {
    const { publish, sent } = await open('sqs');
    const most = MIB - 'webhook-idStringevt_0'.length;
    const forbidden = [{ body: Buffer.from('"\uFFFF"') }, { body: Buffer.from([0xff]) }];
    const results = await publish([
      ofSize(most),
      ofSize(most + 1),
      ofSize(MIB / 2),
      ofSize(MIB / 2),
      ...forbidden,
      {},
    ]);
    expect(results.map(({ kind, failure }) => failure?.message ?? kind)).toEqual([
      'delivered',
      'The event is too large for SQS. Its message has 1048577 bytes, and the limit is 1048576.',
      'delivered',
      'delivered',
      'The body holds the character U+FFFF, which SQS does not allow.',
      'The body holds bytes that are not UTF-8, which SQS does not allow.',
      'delivered',
    ]);
    expect(sent().map((request) => entriesOf(request).length)).toEqual([1, 1, 2]);
  });

  test("gives each entry's error to its own event", async () => {
    const tooLong = 'One or more parameters are invalid. Reason: Message must be shorter than 1024 bytes.';
    const { publish } = await open('sqs', () => ({
      body: {
        Successful: [{ Id: '1', MD5OfMessageBody: hash('md5', '{"n":1}') }],
        Failed: [
          { Id: '2', Code: 'InvalidParameterValue', Message: tooLong, SenderFault: true },
          { Id: '0', Code: 'Unheard', SenderFault: false },
        ],
      },
    }));
    expect(codesOf(await publish([{}, {}, {}, {}]))).toEqual([
      'service.unavailable',
      'delivered',
      'service.too_large',
      'service.misconfigured',
    ]);
  });

  test('sends a rejected batch one by one, until it is told to stop', async () => {
    const ended = new AbortController();
    const { publish, sent } = await open('sqs', (request) => {
      if (entriesOf(request)[0]!.MessageBody === '{"n":2}') ended.abort();
      return request.body.includes('evt_1')
        ? awsError(request, 400, 'InvalidMessageContents')
        : confirm(request);
    });
    const results = await publish([{}, {}, {}, {}], ended.signal);
    expect(codesOf(results).slice(0, 2)).toEqual(['delivered', 'service.refused']);
    expect(sent().map((request) => entriesOf(request).length)).toEqual([4, 1, 1, 1]);
  });

  test('makes a valid and stable group id of any key', async () => {
    const { publish, sent } = await open('sqs');
    const invalid = [Buffer.from('a b'), Buffer.from('é'), Buffer.from([0xff, 0]), Buffer.alloc(129, 'k')];
    await publish([Buffer.from('cus:9/{a}'), ...invalid, Buffer.alloc(0), null].map((key) => ({ key })));
    expect(entriesOf(sent()[0]!).map((entry) => entry.MessageGroupId)).toEqual([
      'cus:9/{a}',
      ...[...invalid, 'evt_5', 'evt_6'].map((source) => hash('sha256', source)),
    ]);
  });
});

describe('EventBridge', () => {
  test("gives each entry's error to its own event, and checks the bus once", async () => {
    const errors = [
      'ThrottlingException',
      'MalformedDetail',
      'InternalFailure',
      'NotAuthorizedForSourceException',
    ];
    const { gateway, publish } = await open('eventbridge', () => ({
      body: { Entries: [{ EventId: '1' }, ...errors.map((name) => ({ ErrorCode: name }))] },
    }));
    const [results] = await Promise.all([publish([{}, {}, {}, {}, {}]), publish()]);
    expect(codesOf(results)).toEqual([
      'delivered',
      'service.throttled',
      'service.refused',
      'service.unavailable',
      'service.denied',
    ]);
    expect(gateway.requests.map(({ action }) => action)).toEqual([
      'DescribeEventBus',
      'PutEvents',
      'PutEvents',
    ]);
  });

  test('keeps numbers as they are, and takes a long type and a body that is not JSON', async () => {
    const { publish, sent } = await open('eventbridge');
    await publish([
      { body: Buffer.from('[9007199254740993]'), type: 't'.repeat(255) },
      { body: Buffer.from('1,"a":2') },
    ]);
    expect(entriesOf(sent()[0]!)).toMatchObject([
      { DetailType: 't'.repeat(128), Detail: expect.stringContaining('"payload":[9007199254740993]}') },
      { Detail: JSON.stringify({ headers: { 'webhook-id': 'evt_1' }, body: '1,"a":2' }) },
    ]);
  });
});

test('S3: an id that is too long for a key is hashed', async () => {
  const { publish, sent } = await open('s3');
  const id = '/'.repeat(255);
  expect(codesOf(await publish([{ id }]))).toEqual(['delivered']);
  expect(sent()[0]!.url).toContain(`/acme/wh_1/2027/01/01/sha256%3D${hash('sha256', id)}.json`);
});
