import { createHmac } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import {
  type Endpoint,
  eventually,
  expectProblem,
  expectSigned,
  type Hookline,
  inTurn,
  startHookline,
  type Subscriber,
} from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

async function stage({ path }: Endpoint, fields = {}): Promise<string> {
  return (await hookline.api.call<{ data: { secret: string } }>(200, 'POST', `${path}/secret/stage`, fields))
    .data.secret;
}

const end = ({ path }: Endpoint, step: 'activate' | 'cancel') =>
  hookline.api.request('POST', `${path}/secret/${step}`);

/** A change takes a moment to reach the lane, so this sends events until one is signed with just these secrets. */
function expectSignedWith({ tenant, receiver, endpoint }: Subscriber, secret: string, next?: string) {
  return eventually(async () => {
    await endpoint.reaches(await tenant.post(), 'delivered');
    const request = receiver.requests.at(-1)!;
    const { headers, body } = request;
    expectSigned(request, secret);
    expect(headers['webhook-signature']!.split(' ')).toHaveLength(next ? 2 : 1);
    if (next) new Webhook(next).verify(body, headers);
    const hmac =
      next && createHmac('sha256', next).update(`${headers['x-webhook-timestamp']!}.`).update(body);
    expect(headers['x-webhook-signature-next']).toBe(hmac && `sha256=${hmac.digest('hex')}`);
  });
}

test.concurrent('a staged secret signs beside the old one, and alone once it is activated', async () => {
  const subscriber = await hookline.subscriber();
  const { endpoint } = subscriber;

  const next = await stage(endpoint);
  await expectSignedWith(subscriber, endpoint.secret, next);
  expect(await endpoint.read()).toMatchObject({ staged_secret: { activates_at: null } });
  expectProblem(await hookline.api.request('POST', `${endpoint.path}/secret/stage`), 409);

  expect(await end(endpoint, 'activate')).toMatchObject({
    status: 200,
    body: { data: { staged_secret: null } },
  });
  await expectSignedWith(subscriber, next);
  expectProblem(await end(endpoint, 'activate'), 409);
});

test.concurrent(
  'within an overlap a request verifies with either secret, and after it only with the new one',
  async () => {
    const subscriber = await hookline.subscriber();
    const { tenant, receiver, endpoint } = subscriber;

    const next = await stage(endpoint, { overlap: 5 });
    await expectSignedWith(subscriber, endpoint.secret, next);
    await endpoint.shows({ staged_secret: null });
    await endpoint.reaches(await tenant.post(), 'delivered');

    const { headers, body } = receiver.requests.at(-1)!;
    expectSigned(receiver.requests.at(-1)!, next);
    expect(() => new Webhook(endpoint.secret).verify(body, headers)).toThrow('No matching signature');
    expect(headers).not.toHaveProperty('x-webhook-signature-next');
  },
);

test.concurrent(
  'a rotation that follows an overlap starts from the secret that the overlap activated',
  async () => {
    const subscriber = await hookline.subscriber();

    const second = await stage(subscriber.endpoint, { overlap: 0, secret: "the receiver's own choice" });
    const third = await stage(subscriber.endpoint);

    expect(second).toBe("the receiver's own choice");
    await expectSignedWith(subscriber, second, third);
  },
);

test.concurrent('cancelling keeps the old secret', async () => {
  const subscriber = await hookline.subscriber();
  const { endpoint } = subscriber;
  await expectSignedWith(subscriber, endpoint.secret, await stage(endpoint));

  await end(endpoint, 'cancel');

  await expectSignedWith(subscriber, endpoint.secret);
});

test.concurrent(
  '401 and 403 are retried from staging until a day after activation, and no other refusal is',
  async () => {
    const subscriber = await hookline.subscriber();
    const { tenant, receiver, endpoint } = subscriber;
    const outcomeOf = async (...answers: number[]) => {
      receiver.answer = inTurn(...answers, 200);
      const id = await tenant.post();
      const { status } = await eventually(async () => {
        const delivery = await endpoint.delivery(id);
        expect(['delivered', 'dead']).toContain(delivery.status);
        return delivery;
      });
      receiver.answer = 200;
      return status;
    };

    const next = await stage(endpoint);
    await expectSignedWith(subscriber, endpoint.secret, next);
    expect([await outcomeOf(401, 403), await outcomeOf(404)]).toEqual(['delivered', 'dead']);

    await end(endpoint, 'activate');
    await expectSignedWith(subscriber, next);
    expect(await outcomeOf(401, 403)).toBe('delivered');

    await hookline.sql(
      `UPDATE endpoints SET secret_activates_at = now() - interval '24 hours' WHERE id = $1`,
      [endpoint.id],
    );
    // Only a change through the API makes lanes read the row again.
    await endpoint.update({ description: 'A day later' });
    await eventually(async () => expect(await outcomeOf(401)).toBe('dead'));
  },
);
