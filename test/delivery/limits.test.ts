import { beforeAll, expect, test } from '@jest/globals';
import {
  after,
  byId,
  eventually,
  Gate,
  type Hookline,
  inTurn,
  never,
  reply,
  startHookline,
} from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_TOPIC_BUDGET: '16', HOOKLINE_TIMEOUT: '2m' });
});

test.concurrent.each([
  { max_concurrency: 1, dedicated_topic: true },
  { max_concurrency: 10, dedicated_topic: true },
  { max_concurrency: 10, dedicated_topic: false },
])('a backlog is sent at the limit and never above it, with %j', async (fields) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(after(100, 200), fields);

  await endpoint.allReach(await tenant.publishMany(15 * fields.max_concurrency), 'delivered');

  expect(receiver.mostAtOnce).toBe(fields.max_concurrency);
  expect(receiver.repeats).toEqual([]);
});

test.concurrent('a backlog starts with four requests, and gets more only as they succeed', async () => {
  const gate = new Gate(after(100, 200));
  const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer, { max_concurrency: 100 });
  const witness = await hookline.subscriber(after(500, 200));
  const ids = await tenant.publishMany(200);
  await receiver.received(4);
  await witness.endpoint.reaches(await witness.tenant.publish(), 'delivered');
  expect(receiver.requests).toHaveLength(4);

  gate.open();

  await endpoint.allReach(ids, 'delivered');
  expect(receiver.mostAtOnce).toBeGreaterThan(16);
});

test.concurrent('a lowered max_concurrency applies to the backlog', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(after(200, 200), { max_concurrency: 8 });
  await tenant.publishMany(500);
  await eventually(() => expect(receiver.mostAtOnce).toBe(8));

  await endpoint.update({ max_concurrency: 1 });

  await eventually(() => {
    expect(receiver.requests.slice(-5).flatMap(({ alongside }) => alongside)).toEqual([]);
  });
  expect(receiver.requests.length).toBeLessThan(500);
  await endpoint.delete();
});

test.concurrent('rate_limit paces requests evenly, retries included', async () => {
  const { tenant, endpoint } = await hookline.subscriber(inTurn(500, 200), { rate_limit: 10 });
  const ids = await tenant.publishMany(15);
  await endpoint.allReach(ids, 'delivered');

  const deliveries = await Promise.all(ids.map((id) => endpoint.delivery(id)));
  const times = deliveries
    .flatMap(({ attempts }) => attempts.map((attempt) => Date.parse(attempt.attempted_at)))
    .sort((a, b) => a - b);
  expect(times).toHaveLength(30);
  expect(times.at(-1)! - times[0]!).toBeGreaterThanOrEqual(2800);
  // A second's allowance spent in one burst would put five requests far closer together than this.
  const spansOfFive = times.slice(4).map((time, index) => time - times[index]!);
  expect(Math.min(...spansOfFive)).toBeGreaterThanOrEqual(250);
});

test.concurrent('removing rate_limit frees the backlog', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { rate_limit: 1 });
  const ids = await tenant.publishMany(300);
  await receiver.received(2);

  expect(await endpoint.update({ rate_limit: null })).toMatchObject({ rate_limit: null });

  await endpoint.allReach(ids, 'delivered');
  expect(receiver.repeats).toEqual([]);
});

test.concurrent("an endpoint's timeout ends its attempts, and no other endpoint's", async () => {
  const hasty = await hookline.subscriber(inTurn(never, 200), { timeout: 0.5 });
  const patient = await hookline.subscriber(after(1500, 200));
  const [hastyId, patientId] = [await hasty.tenant.publish(), await patient.tenant.publish()];

  const [first] = (await hasty.endpoint.reaches(hastyId, 'delivered')).attempts;
  expect(first).toMatchObject({ failure: 'timeout', response_status: null });
  expect(first!.duration_ms).toBeGreaterThanOrEqual(490);
  expect(first!.duration_ms).toBeLessThan(5000);
  expect(await patient.endpoint.reaches(patientId, 'delivered')).toMatchObject({ attempt_count: 1 });
});

test.concurrent.each([
  { name: 'a bare 429', answer: reply(429), holdMs: 1000 },
  { name: 'a 429 with Retry-After', answer: reply(429, { 'retry-after': '3' }), holdMs: 3000 },
  { name: 'a 503 with Retry-After', answer: reply(503, { 'retry-after': '2' }), holdMs: 2000 },
])("$name holds back the endpoint's other events too", async ({ answer, holdMs }) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(answer, { max_concurrency: 1 });
  receiver.answer = byId(() => (receiver.requests.length === 1 ? answer : 200));

  await endpoint.allReach(await tenant.publishMany(10), 'delivered');

  const [refused, next] = receiver.requests;
  expect(next!.receivedAt - refused!.receivedAt).toBeGreaterThanOrEqual(holdMs - 5);
  expect(receiver.repeats).toEqual([refused!.id]);
});

test.concurrent(
  '500 events for a receiver that never answers hold up no other, even in its tenant',
  async () => {
    const healthy = await hookline.subscriber(200, { events: ['user.*'] });
    const stuck = await hookline.subscriber(never);
    const stuckEndpoint = await healthy.tenant.subscribe(stuck.receiver.url, { events: ['order.*'] });
    await healthy.tenant.publishMany(500);
    await stuck.receiver.received(4);

    const ids = await Promise.all(
      Array.from({ length: 20 }, () => healthy.tenant.publish({ type: 'user.created' })),
    );

    await healthy.endpoint.allReach(ids, 'delivered');
    expect(await stuckEndpoint.deliveries('pending')).toHaveLength(500);
    expect(stuck.receiver.requests).toHaveLength(4);
  },
);

test.concurrent('a bulk replay yields to live events, and still finishes', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(403, { max_concurrency: 2 });
  const old = await tenant.publishMany(200);
  await endpoint.allReach(old, 'dead');
  const letters = await tenant.deadLetters(200);
  const gate = new Gate(after(10, 200));
  receiver.answer = gate.answer;
  await hookline.kafka.publish(
    hookline.topic('replay'),
    letters.map(({ line }) => line),
  );
  await endpoint.allReach(old, 'pending');
  await receiver.received(201);

  const live = await tenant.publishMany(20);
  await endpoint.allReach(live, 'pending');
  gate.open();

  await endpoint.allReach([...old, ...live], 'delivered');
  const order = receiver.ids.slice(200);
  expect(order).toHaveLength(220);
  expect(order.findLastIndex((id) => live.includes(id))).toBeLessThan(110);
});
