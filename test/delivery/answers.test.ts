import { beforeAll, expect, test } from '@jest/globals';
import { type Answer, type Hookline, inTurn, reply, startHookline } from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '200ms,200ms' });
});

test.concurrent.each([200, 202, 204])('%i is a delivery', async (status) => {
  const { tenant, endpoint } = await hookline.subscriber(status);

  expect(await endpoint.reaches(await tenant.publish(), 'delivered')).toMatchObject({
    response_status: status,
    attempt_count: 1,
    last_error: null,
    delivered_at: expect.any(String),
    next_attempt_at: null,
    dead_lettered_at: null,
  });
});

test.concurrent.each([408, 425, 429, 500, 503])('%i is retried at each step, then dead', async (status) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(status);
  const id = await tenant.publish();

  const { attempts } = await endpoint.reaches(id, 'dead');
  expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: id, reason: 'exhausted' }]);
  expect(attempts.map((attempt) => attempt.response_status)).toEqual([status, status, status]);
  expect(receiver.requests).toHaveLength(3);
});

test.concurrent.each([400, 401, 403, 404, 422])('%i is dead at once', async (status) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(reply(status, {}, 'not for us'));
  const id = await tenant.publish();

  expect(await endpoint.reaches(id, 'dead')).toMatchObject({
    delivered_at: null,
    next_attempt_at: null,
    dead_lettered_at: expect.any(String),
    attempts: [{ response_status: status, response_excerpt: 'not for us', response_truncated: false }],
  });
  expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: id, reason: 'refused' }]);
  expect(receiver.requests).toHaveLength(1);
  expect(await endpoint.read()).toMatchObject({ active: true });
});

test.concurrent('an endpoint with retry_client_errors has its 4xx retried', async () => {
  const { tenant, endpoint } = await hookline.subscriber(inTurn(404, 403, 200), {
    retry_client_errors: true,
  });

  const { attempts } = await endpoint.reaches(await tenant.publish(), 'delivered');
  expect(attempts.map((attempt) => attempt.response_status)).toEqual([404, 403, 200]);
});

test.concurrent('410 disables the endpoint until it is enabled again', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(410);
  const gone = await tenant.publish();
  await endpoint.reaches(gone, 'dead');
  expect(await endpoint.read()).toMatchObject({ active: false, disabled_reason: expect.any(String) });
  await tenant.post();

  receiver.answer = 200;
  expect(await endpoint.update({ active: true })).toMatchObject({ active: true, disabled_reason: null });
  const back = await tenant.post();
  await endpoint.reaches(back, 'delivered');
  expect(await endpoint.eventIds()).toEqual([gone, back]);
  expect(receiver.ids).toEqual([gone, back]);
});

test.concurrent('Retry-After lengthens the wait, in seconds or as a date', async () => {
  let date = '';
  const untilDate: Answer = (response) => {
    date = new Date(Date.now() + 3000).toUTCString();
    response.writeHead(503, { 'retry-after': date }).end();
  };
  const { tenant, receiver, endpoint } = await hookline.subscriber(
    inTurn(reply(429, { 'retry-after': '2' }), untilDate, 200),
  );

  await endpoint.reaches(await tenant.publish(), 'delivered');
  const [first, second, third] = receiver.requests.map((request) => request.receivedAt);
  expect(second).toBeGreaterThanOrEqual(first! + 2000);
  expect(third).toBeGreaterThanOrEqual(Date.parse(date));
});

test.concurrent('Retry-After is obeyed for 24 hours at most', async () => {
  const { tenant, endpoint } = await hookline.subscriber(reply(429, { 'retry-after': '31536000' }));

  const { next_attempt_at } = await endpoint.reaches(await tenant.publish(), 'retrying');
  expect((Date.parse(next_attempt_at!) - Date.now()) / 3_600_000).toBeCloseTo(24, 1);
});

test.concurrent('an answer that is not text is stored like any other', async () => {
  const { tenant, endpoint } = await hookline.subscriber((response) =>
    response.end(Buffer.from('ok\0\xff', 'latin1')),
  );

  const { attempts } = await endpoint.reaches(await tenant.publish(), 'delivered');
  expect(attempts).toMatchObject([{ response_excerpt: expect.stringMatching(/^ok/) }]);
});

test('a request that succeeds after its endpoint was disabled is delivered, not dead', async () => {
  const answers: (() => void)[] = [];
  const { tenant, receiver, endpoint } = await hookline.subscriber((response) =>
    answers.push(() => response.end()),
  );
  const id = await tenant.post();
  await receiver.received(1);
  await endpoint.update({ active: false });
  await endpoint.reaches(id, 'dead');

  answers[0]!();

  await endpoint.reaches(id, 'delivered', 1);
});
