import { beforeAll, expect, test } from '@jest/globals';
import { expectSigned, type Hookline, inTurn, startHookline } from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  // A second apart, so that each attempt has another timestamp.
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '1s,1s' });
});

const entrances = {
  Kafka: (json: string) => hookline.kafka.publish(hookline.source, [json]),
  HTTP: (json: string) => hookline.api.call(202, 'POST', '/api/events', json),
};
const ENTRANCES = ['Kafka', 'HTTP'] as const;

test.concurrent.each(ENTRANCES)(
  'numbers published through %s keep every digit, also on a retry',
  async (entrance) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(500, 200));
    const data = '{"id":9007199254740993,"price":1.10,"big":1.5e308}';
    const { id, json } = tenant.rawEvent(data);
    await entrances[entrance](json);

    const { payload } = await endpoint.reaches(id, 'delivered');
    expect(payload).toContain(`"data":${data}}`);
    expect(receiver.requests.map((request) => request.body.toString())).toEqual([payload, payload]);
  },
);

test.concurrent.each(ENTRANCES)(
  'spaces and escapes published through %s are signed as sent',
  async (entrance) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber();

    for (const [index, data] of [String.raw`{ "b": "café 😀", "a": "\u00e9\/" }`, '{}'].entries()) {
      await entrances[entrance](tenant.rawEvent(data).json);
      const request = (await receiver.received(index + 1))[index]!;
      expect(request.body.toString()).toContain(`"data":${data}}`);
      expect(request.headers['content-length']).toBe(String(request.body.length));
      expectSigned(request, endpoint.secret);
    }
  },
);

test.concurrent('every attempt and a resend by hand carry the same id, and each its own time', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(500, 500, 200));
  const id = await tenant.publish();
  await endpoint.reaches(id, 'delivered');
  await endpoint.retry(id);
  const { attempts } = await endpoint.reaches(id, 'delivered', 4);

  expect(receiver.ids).toEqual([id, id, id, id]);
  const timestamps = receiver.requests.map((request) => Number(request.headers['webhook-timestamp']));
  expect(new Set(timestamps.slice(0, 3)).size).toBe(3);
  for (const [index, request] of receiver.requests.entries()) {
    expectSigned(request, endpoint.secret);
    const attemptedAt = Math.floor(Date.parse(attempts[index]!.attempted_at) / 1000);
    expect(Math.abs(timestamps[index]! - attemptedAt)).toBeLessThanOrEqual(1);
  }
});

test.concurrent('a request has the envelope without the tenant and key, and names its sender', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const given = { api_version: '2026-07-01', created_at: '2026-07-02T03:04:05.678Z', data: { total: 5 } };
  const id = await tenant.publish({ ...given, key: 'ord_1' });

  const [request] = await receiver.received(1);
  expect(JSON.parse(request!.body.toString())).toEqual({ id, type: 'order.completed', ...given });
  expect(request!.headers).toMatchObject({
    'content-type': 'application/json',
    'user-agent': expect.stringMatching(/^Hookline\/\d+\.\d+\.\d+/),
  });
});

test.concurrent.each([`whsec_${btoa('twenty-four bytes, or so')}`, 'a-secret-from-the-previous-sender'])(
  'the imported secret %s signs in both schemes',
  async (secret) => {
    const { tenant, receiver } = await hookline.subscriber(200, { secret });
    await tenant.publish();

    const [request] = await receiver.received(1);
    expectSigned(request!, secret);
  },
);
