import { beforeAll, describe, expect, test } from '@jest/globals';
import { ACCOUNT, Account, REGION } from '../harness/aws/account.js';
import { Gateway, KEY, awsError, passTo } from '../harness/aws/gateway.js';
import { startMoto } from '../harness/aws/moto.js';
import { OPERATOR, Sts } from '../harness/aws/sts.js';
import type { Endpoint } from '../harness/endpoint.js';
import { eventually, startHookline, type Hookline } from '../harness/index.js';
import { issuePortalToken } from '../harness/keys.js';
import type { Tenant } from '../harness/tenant.js';
import { CONTRACT_SETTINGS, describeContract, type Place, type Received } from './contract.js';

const MASK = '********';

let hookline: Hookline;
let account: Account;
/** Stands in for AWS's own hosts. */
let aws: Gateway;
let sts: Sts;

beforeAll(async () => {
  const moto = startMoto();
  aws = await Gateway.start((request) => passTo(account.url)(request));
  sts = await Sts.start(aws);
  const started = startHookline({
    ...CONTRACT_SETTINGS,
    HOOKLINE_AWS_ENDPOINT: aws.url,
    HOOKLINE_AWS_PRINCIPAL: 'arn:aws:iam::999999999999:role/hookline',
    AWS_ACCESS_KEY_ID: OPERATOR.id,
    AWS_SECRET_ACCESS_KEY: OPERATOR.secret,
    AWS_REGION: 'eu-west-1',
    AWS_ENDPOINT_URL: sts.gateway.url,
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  [hookline, account] = await Promise.all([started, moto.then((url) => new Account(url))]);
}, 300_000);

/** A destination behind a gateway of its own. */
async function placeOf(
  fields: { type: 'sqs' | 'eventbridge' | 's3'; [field: string]: unknown },
  errors: { throttled: [number, string]; refused: [number, string] },
) {
  const gateway = await Gateway.start(passTo(account.url));
  const destination = { ...fields, ...KEY, region: REGION, endpoint: gateway.url };
  const fail = (error: [number, string]) => () =>
    gateway.override((request, usual) =>
      request.action === 'DescribeEventBus' ? usual(request) : awsError(request, ...error),
    );
  return {
    gateway,
    fields: { destination } as Place['fields'],
    wrongCredentials: {
      destination: { ...destination, secret_access_key: 'not-the-secret' },
    } as Place['fields'],
    throttle: fail(errors.throttled),
    refuse: fail(errors.refused),
    stop: () => gateway.stop(),
  };
}

async function openQueue(attributes: Record<string, string> = {}) {
  const queue = await account.createQueue({ MaximumMessageSize: '4096', ...attributes });
  const place = await placeOf(
    { type: 'sqs', queue_url: queue.url },
    { throttled: [400, 'RequestThrottled'], refused: [400, 'InvalidMessageContents'] },
  );
  return { ...place, received: () => queue.received(), tooLargeBytes: 5000 };
}

function placeOfBus(name: string) {
  return placeOf(
    { type: 'eventbridge', event_bus: name },
    { throttled: [400, 'ThrottlingException'], refused: [400, 'ValidationException'] },
  );
}

async function openBus() {
  const bus = await account.createBus({ source: ['hookline'] });
  const received = async () =>
    (await bus.matched()).map(({ detail: { headers, body } }) => ({
      id: headers['webhook-id']!,
      body,
      attributes: headers,
    }));
  return { ...(await placeOfBus(bus.name)), received, tooLargeBytes: 600_000 };
}

async function openBucket(prefix?: string) {
  const bucket = await account.createBucket();
  const place = await placeOf(
    { type: 's3', bucket, prefix },
    { throttled: [503, 'SlowDown'], refused: [400, 'MetadataTooLarge'] },
  );
  // A listing gives times only to the second, so the order is noted here.
  const objects: Promise<Received>[] = [];
  place.gateway.override(async (request, usual) => {
    const response = await usual(request);
    const key = decodeURIComponent(request.url.split('?')[0]!.slice(bucket.length + 2));
    objects.push(account.readObject(bucket, key, String(response.headers?.['x-amz-version-id'])));
    return response;
  });
  return { ...place, bucket, received: () => Promise.all(objects) };
}

async function subscribe({ fields }: Pick<Place, 'fields'>, tenant = hookline.tenant()) {
  return { tenant, endpoint: await tenant.subscribe(undefined, fields) };
}

async function diagnosisOfTest(endpoint: Endpoint) {
  return (await endpoint.ping()).attempt.diagnosis;
}

describeContract('SQS', { hookline: () => hookline, open: () => openQueue() });
describeContract('SQS FIFO', {
  hookline: () => hookline,
  open: () => openQueue({ FifoQueue: 'true', ContentBasedDeduplication: 'true' }),
});
describeContract('EventBridge', { hookline: () => hookline, open: openBus });
describeContract('S3', {
  hookline: () => hookline,
  open: () => openBucket(),
  lacks: { 'too large': 'An object can be far larger than any event.' },
});

test('of a batch that SQS partly fails, only what failed is sent again', async () => {
  const place = await openQueue();
  const { tenant, endpoint } = await subscribe(place);
  await endpoint.update({ paused: true });
  const events = Array.from({ length: 6 }, () => tenant.event());
  const ids = events.map(({ id }) => id);
  await hookline.api.call(202, 'POST', '/api/events', events);
  let failedId: string | undefined;
  const undo = place.gateway.override(async (request, usual) => {
    const { Entries: entries, ...rest } = JSON.parse(request.body) as { Entries: Record<string, string>[] };
    if (entries.length < 2) return usual(request);
    undo();
    const [first, ...others] = entries;
    failedId = (JSON.parse(first!.MessageBody!) as { id: string }).id;
    const body = JSON.stringify({ ...rest, Entries: others });
    const headers = { ...request.headers, 'content-length': String(Buffer.byteLength(body)) };
    const taken = JSON.parse((await usual({ ...request, headers, body })).body as string) as object;
    return { body: { ...taken, Failed: [{ Id: first!.Id, Code: 'InternalError', SenderFault: false }] } };
  });
  await endpoint.update({ paused: false });

  await endpoint.allReach(ids, 'delivered');
  expect((await place.received()).map(({ id }) => id).sort()).toEqual(ids);
  const repeated = (await endpoint.deliveries()).filter((delivery) => delivery.attempt_count > 1);
  expect(repeated).toMatchObject([{ event_id: failedId, attempt_count: 2 }]);
});

test('events for a bus that does not exist wait for it, and its rules can match their data', async () => {
  const name = `late-${hookline.prefix}`;
  const place = await placeOfBus(name);
  const { tenant, endpoint } = await subscribe(place);
  expect((await diagnosisOfTest(endpoint))?.summary).toContain('ResourceNotFoundException');
  expect(place.gateway.requests.map(({ action }) => action)).toEqual(['DescribeEventBus']);

  const bus = await account.createBus({ detail: { payload: { data: { country: ['NO'] } } } }, name);
  const ids = [
    await tenant.post({ data: { country: 'SE' } }),
    await tenant.post({ data: { country: 'NO' } }),
  ];
  await endpoint.allReach(ids, 'delivered');
  expect(await bus.matched()).toMatchObject([
    { source: 'hookline', 'detail-type': 'order.completed', detail: { payload: { id: ids[1] } } },
  ]);
});

test("an object's key is made of the prefix, the webhook, the day and the id, whatever the id holds", async () => {
  const place = await openBucket('/für uns/live/');
  const { tenant, endpoint } = await subscribe(place);
  const id = await tenant.post({ id: "../../a  b?c#d%2F+'*", created_at: '2026-03-04T23:30:00-02:00' });
  await endpoint.reaches(id, 'delivered');
  const key = `für uns/live/${endpoint.id}/2026/03/05/..%2F..%2Fa%20%20b%3Fc%23d%252F%2B'*.json`;
  expect(await account.readObject(place.bucket, key)).toMatchObject({
    attributes: { 'webhook-id': id, 'webhook-type': 'order.completed' },
  });
});

test('a queue or a bucket that does not exist is reported as such', async () => {
  for (const fields of [
    { type: 'sqs', queue_url: `arn:aws:sqs:${REGION}:${ACCOUNT}:missing` },
    { type: 's3', bucket: 'missing', region: REGION },
  ]) {
    const { endpoint } = await subscribe({
      fields: { destination: { ...fields, ...KEY } },
    });
    expect((await diagnosisOfTest(endpoint))?.advice).toMatch(/^Create it/);
  }
});

describe('a secret access key', () => {
  test('is in no response, row or log', async () => {
    const place = await openQueue();
    const { tenant, endpoint } = await subscribe(place);
    place.gateway.override((request) =>
      awsError(request, 400, 'InvalidMessageContents', KEY.secret_access_key),
    );
    const id = await tenant.post();
    const delivery = await endpoint.reaches(id, 'dead');
    const webhook = await endpoint.read();
    expect(webhook.destination).toMatchObject({ access_key_id: KEY.access_key_id, secret_access_key: MASK });
    const everything = JSON.stringify([
      webhook,
      delivery,
      await endpoint.sentRequest(id),
      await tenant.deadLetters(1),
      await hookline.api.call(200, 'GET', '/api/audit'),
      await hookline.sql('SELECT e::text FROM endpoints e'),
      hookline.processes[0]!.log,
    ]);
    expect(everything).not.toContain(KEY.secret_access_key);
    expect(everything).not.toContain(Buffer.from(KEY.secret_access_key).toString('hex'));
  });

  test("stays when it is sent back masked, but a tenant's key cannot take it elsewhere", async () => {
    const { tenant, endpoint } = await subscribe(await openQueue());
    const { api } = await issuePortalToken(hookline, tenant.name);
    const { destination } = await endpoint.read();
    await api.call(200, 'PATCH', endpoint.path, { destination });
    expect(await diagnosisOfTest(endpoint)).toBeNull();
    expect(
      await api.call(400, 'PATCH', endpoint.path, { destination: { ...destination, endpoint: aws.url } }),
    ).toMatchObject({
      errors: [{ field: 'destination.secret_access_key' }],
    });
  });
});

describe('a role', () => {
  async function externalIdOf({ name }: Tenant): Promise<string> {
    const path = `/api/delivery-options?tenant=${name}`;
    return (await hookline.api.call<{ data: { aws_role: { external_id: string } } }>(200, 'GET', path)).data
      .aws_role.external_id;
  }

  async function roleFor(tenant: Tenant, seconds?: number) {
    const externalId = await externalIdOf(tenant);
    return sts.createRole((given) => given === externalId, seconds);
  }

  async function subscribeAs({ arn }: { arn: string }, tenant?: Tenant) {
    const queue = await account.createQueue();
    const fields = { destination: { type: 'sqs', queue_url: queue.arn, role_arn: arn } } as const;
    return { queue, ...(await subscribe({ fields }, tenant)) };
  }

  test("is assumed once for all of its tenant's webhooks, and never for another tenant", async () => {
    const tenant = hookline.tenant();
    const role = await roleFor(tenant);
    const own = [await subscribeAs(role, tenant), await subscribeAs(role, tenant)];
    const id = await tenant.post();
    for (const { endpoint, queue } of own) {
      await endpoint.reaches(id, 'delivered');
      expect(await queue.received()).toMatchObject([{ id }]);
    }
    expect(role.keyIds).toHaveLength(1);
    expect(aws.requests.at(-1)).toMatchObject({
      keyId: role.keyIds[0],
      headers: { 'x-amz-security-token': `token-of-${role.keyIds[0]}` },
    });

    // Hookline's own identity goes only to STS, which gets nothing else.
    expect(aws.requests.map(({ keyId }) => keyId)).not.toContain(OPERATOR.id);
    for (const request of sts.gateway.requests) {
      expect(request).toMatchObject({ service: 'sts', keyId: OPERATOR.id });
    }

    const other = await subscribeAs(role);
    const { summary } = (await diagnosisOfTest(other.endpoint))!;
    expect(summary).toContain('with your external ID');
    expect(summary).not.toContain('operator');
    expect(await other.queue.received()).toEqual([]);
  });

  test.each([
    ['any', () => true],
    ['some', (given: string | null) => given !== null],
  ])('is not used if %s external ID opens it', async (_, trusts) => {
    const { endpoint, queue } = await subscribeAs(sts.createRole(trusts));
    expect((await diagnosisOfTest(endpoint))?.summary).toContain('can be assumed without your external ID');
    expect(await queue.received()).toEqual([]);
  });

  test('is not used if STS leaves open whether it requires the external ID', async () => {
    const { endpoint, queue } = await subscribeAs(sts.createRole(() => true));
    const first = sts.gateway.requests.length;
    const undo = sts.gateway.override((request, usual) =>
      request === sts.gateway.requests[first] ? usual(request) : awsError(request, 400, 'Throttling'),
    );
    const diagnosis = await diagnosisOfTest(endpoint).finally(undo);
    expect(diagnosis?.summary).toBe('AWS STS responded Throttling.');
    expect(await queue.received()).toEqual([]);
  });

  test('is assumed again before its credentials expire', async () => {
    const tenant = hookline.tenant();
    const role = await roleFor(tenant, 290);
    const { endpoint } = await subscribeAs(role, tenant);
    await eventually(async () => {
      await endpoint.reaches(await tenant.post(), 'delivered');
      expect(role.keyIds.indexOf(aws.requests.at(-1)!.keyId)).toBeGreaterThan(0);
    });
  });

  test("is not blamed when STS rejects Hookline's own credentials, which only the operator is told", async () => {
    const { endpoint } = await subscribeAs(sts.createRole(() => false));
    const undo = sts.gateway.override((request) => awsError(request, 403, 'InvalidClientTokenId'));
    const { attempt } = await endpoint.ping().finally(undo);
    expect(attempt.error).toContain('an error in the sender');
    await eventually(() =>
      expect(hookline.processes[0]!.log.join()).toMatch(/own AWS credentials.*InvalidClientTokenId/),
    );
    expect(hookline.processes[0]!.log.join()).not.toContain('a bug in Hookline');
    expect(hookline.processes[0]!.log.filter((line) => !line.startsWith('{'))).toEqual([]);
  });
});
