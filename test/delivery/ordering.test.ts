import { beforeAll, expect, test } from '@jest/globals';
import {
  after,
  byId,
  expectInOrder,
  Gate,
  type Hookline,
  inTurn,
  type KeyedEvent,
  keysInTurn,
  startHookline,
} from '../harness/index.js';

const settings = { HOOKLINE_SWEEP_INTERVAL: '1s', HOOKLINE_TIMEOUT: '2m', HOOKLINE_TOPIC_BUDGET: '16' };
const idsOf = (events: KeyedEvent[]) => events.map(({ id }) => id);
let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline(settings, { sourcePartitions: 3 });
});

/** Fails the first two attempts of one event in five. */
function flaky() {
  const thirdTime = inTurn(500, 503, 200);
  return byId((id) => after(5, /[05]$/.test(id) ? thirdTime : 200));
}

test.concurrent.each([true, false])(
  'events with one Kafka key arrive in order through retries (dedicated_topic: %s)',
  async (dedicated_topic) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(flaky(), {
      ordered: true,
      dedicated_topic,
    });

    const events = await tenant.publishKeyed(keysInTurn(120, 6));

    await endpoint.allReach(idsOf(events), 'delivered');
    expectInOrder(receiver, events);
    expect(receiver.requests).toHaveLength(120 + 2 * 24);
    expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
  },
);

test.concurrent(
  'events posted while earlier ones finish arrive in order, and none is left blocked',
  async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { ordered: true });
    const events: KeyedEvent[] = [];

    await Promise.all(
      keysInTurn(6, 6).map(async (key) => {
        for (let n = 0; n < 40; n++) events.push({ key, id: await tenant.post({ key }) });
      }),
    );

    await endpoint.allReach(idsOf(events), 'delivered');
    expectInOrder(receiver, events);
    expect(receiver.repeats).toEqual([]);
  },
);

test.concurrent('a stuck event blocks its own key, from HTTP and Kafka alike, and nothing else', async () => {
  const gate = new Gate();
  const { tenant, receiver, endpoint } = await hookline.subscriber(
    byId((id) => (id === 'head' ? gate.answer : 200)),
    { ordered: true },
  );
  const unordered = await hookline.subscriber();
  const sibling = await tenant.subscribe(unordered.receiver.url);
  const key = 'ord_é';
  const line = [await tenant.post({ id: 'head', key }), ...idsOf(await tenant.publishKeyed([key]))];
  await endpoint.reaches(line[1]!, 'pending');
  line.push(await tenant.post({ key }));

  const others = [await tenant.post({ key: 'another' }), await tenant.post()];
  await endpoint.allReach(others, 'delivered');
  await sibling.allReach(line, 'delivered');
  for (const id of line.slice(1)) {
    expect(await endpoint.delivery(id)).toMatchObject({
      status: 'pending',
      next_attempt_at: null,
      attempts: [],
    });
  }

  gate.open();
  await endpoint.allReach(line, 'delivered');
  expectInOrder(
    receiver,
    line.map((id) => ({ id, key })),
  );
});

test.concurrent.each([
  { name: 'different keys', ordered: true, keys: ['a', 'b', 'c'] },
  { name: 'no key', ordered: true, keys: [undefined, undefined, undefined] },
  { name: 'one key, on an endpoint that is not ordered,', ordered: false, keys: ['a', 'a', 'a'] },
])('events with $name are sent at the same time', async ({ ordered, keys }) => {
  const gate = new Gate();
  const { tenant, receiver } = await hookline.subscriber(gate.answer, { ordered });

  for (const key of keys) await tenant.publish({ key });

  await receiver.received(3);
  expect(receiver.mostAtOnce).toBe(3);
  gate.open();
});

test.concurrent.each([
  { reason: 'refused', status: 400, attempts: 1 },
  { reason: 'exhausted', status: 500, attempts: 3 },
])('a dead letter that is $reason releases the next event', async ({ reason, status, attempts }) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(
    byId((id) => (id === 'evt_1' ? status : 200)),
    { ordered: true },
  );

  const [doomed, ...rest] = idsOf(await tenant.publishKeyed(['k', 'k', 'k']));

  await endpoint.allReach(rest, 'delivered');
  expect(receiver.ids).toEqual([...Array<string>(attempts).fill(doomed!), ...rest]);
  expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: doomed, reason }]);
});

test.concurrent.each(['the API', 'the replay topic'])('a replay through %s joins the tail', async (way) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(400, { ordered: true });
  const replayed = await tenant.post({ key: 'k' });
  const [letter] = await tenant.deadLetters(1);
  const gate = new Gate();
  receiver.answer = gate.answer;
  const ahead = [await tenant.post({ key: 'k' }), await tenant.post({ key: 'k' })];

  if (way === 'the API') await endpoint.retry(replayed);
  else await hookline.kafka.publish(hookline.topic('replay'), [letter!.line]);
  expect(await endpoint.reaches(replayed, 'pending')).toMatchObject({ next_attempt_at: null });
  const behind = await tenant.post({ key: 'k' });
  gate.open();

  await endpoint.allReach([replayed, behind], 'delivered');
  expect(receiver.ids).toEqual([replayed, ...ahead, replayed, behind]);
});

test.concurrent('events with an empty key stay unordered when they are replayed', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(400, { ordered: true });
  const ids = [await tenant.post({ key: '' }), await tenant.post({ key: '' })];
  await endpoint.allReach(ids, 'dead');
  const gate = new Gate();
  receiver.answer = gate.answer;

  for (const id of ids) await endpoint.retry(id);

  expect(await receiver.received(4)).toHaveLength(4);
  gate.open();
});

test.concurrent('retrying a blocked delivery does not let it jump the queue', async () => {
  const gate = new Gate();
  const { tenant, receiver, endpoint } = await hookline.subscriber(
    byId((id) => (id === 'head' ? gate.answer : 200)),
    { ordered: true },
  );
  const line = [
    await tenant.post({ id: 'head', key: 'k' }),
    await tenant.post({ key: 'k' }),
    await tenant.post({ key: 'k' }),
  ];

  await endpoint.retry(line[2]!);
  await endpoint.reaches(await tenant.post(), 'delivered');
  gate.open();

  await endpoint.allReach(line, 'delivered');
  expectInOrder(
    receiver,
    line.map((id) => ({ id, key: 'k' })),
  );
});

test.concurrent(
  'disabling an ordered endpoint ends its blocked deliveries too, and leaves the key free',
  async () => {
    const { tenant, endpoint } = await hookline.subscriber(200, { ordered: true, paused: true });
    const line = [
      await tenant.post({ key: 'k' }),
      await tenant.post({ key: 'k' }),
      await tenant.post({ key: 'k' }),
    ];

    await endpoint.update({ active: false });
    await endpoint.allReach(line, 'dead');
    await endpoint.update({ active: true, paused: false });

    expect(await endpoint.reaches(await tenant.post({ key: 'k' }), 'delivered')).toMatchObject({
      attempt_count: 1,
    });
  },
);

test.concurrent('turning ordering off strands no blocked delivery', async () => {
  const gate = new Gate();
  const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer, { ordered: true });
  const ids = idsOf(await tenant.publishKeyed(keysInTurn(10, 1)));
  await endpoint.allReach(ids, 'pending');

  await endpoint.update({ ordered: false });
  gate.open();

  await endpoint.allReach(ids, 'delivered');
  expect(receiver.repeats).toEqual([]);
});

test.concurrent('order is kept through a restart', async () => {
  const restarted = await startHookline(settings, { sourcePartitions: 3 });
  const { tenant, receiver, endpoint } = await restarted.subscriber(flaky(), { ordered: true });
  const events = await tenant.publishKeyed(keysInTurn(120, 6));
  await receiver.received(20);

  await restarted.stop();
  expect(new Set(receiver.ids).size).toBeLessThan(120);
  events.push(...(await tenant.publishKeyed(keysInTurn(30, 6))));
  await restarted.start();

  await endpoint.allReach(idsOf(events), 'delivered');
  expectInOrder(receiver, events);
  expect(receiver.requests).toHaveLength(150 + 2 * 30);
});
