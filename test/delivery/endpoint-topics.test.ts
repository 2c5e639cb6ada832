import { beforeAll, expect, test } from '@jest/globals';
import {
  eventually,
  type Hookline,
  inTurn,
  startHookline,
  type Subscriber,
  type Ticket,
} from '../harness/index.js';

let hookline: Hookline;
let owners: Subscriber[];

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_TOPIC_BUDGET: '2' });
  owners = [await hookline.subscriber(), await hookline.subscriber()];
});

test('within the budget, each endpoint has a topic of its own', async () => {
  const topics = owners.map(({ endpoint }) => endpoint.topic);

  expect(topics.toSorted()).toEqual((await hookline.kafka.topics(hookline.topic('endpoint.'))).sort());
  for (const { tenant, endpoint } of owners) await endpoint.reaches(await tenant.publish(), 'delivered');
  for (const topic of topics) {
    const tickets = await hookline.kafka.readJson<Ticket>(topic);
    expect(new Set(tickets.map((ticket) => ticket.endpoint)).size).toBe(1);
  }
});

test('past the budget, endpoints share a topic, and one that never answers holds up no other', async () => {
  const stuck = await hookline.subscriber(() => undefined);
  const healthy = await hookline.subscriber(inTurn(500, 200));
  expect([stuck.endpoint.topic, healthy.endpoint.topic]).toEqual(Array(2).fill(hookline.topic('shared')));

  await stuck.tenant.publishMany(500);
  await stuck.receiver.received(1);
  await healthy.endpoint.allReach(await healthy.tenant.publishMany(4), 'delivered');

  expect(healthy.receiver.requests).toHaveLength(8);
  expect(await stuck.endpoint.deliveries('pending')).toHaveLength(500);
  const records = await hookline.kafka.read(hookline.topic('shared'));
  expect(new Set(records.map((record) => record.key)).size).toBe(2);
  await stuck.endpoint.delete();
});

test("a deleted endpoint's topic goes to the next one, without its tickets and without a rebalance", async () => {
  const previous = owners[0]!;
  previous.receiver.answer = () => undefined;
  const earlier = previous.receiver.requests.length;
  await previous.tenant.publishMany(50);
  await previous.receiver.received(earlier + 1);
  await hookline.consumed(hookline.source);
  const joins = await hookline.metric('hookline_rebalances_total');

  await previous.endpoint.delete();
  // The topic is free once the deleted endpoint's backlog is cancelled.
  await eventually(async () => {
    expect(await hookline.sql(`SELECT FROM deliveries WHERE due_at IS NOT NULL`)).toEqual([]);
  });
  const next = await hookline.subscriber();
  expect(next.endpoint.topic).toBe(previous.endpoint.topic);
  await next.endpoint.reaches(await next.tenant.publish({ id: 'for_the_next' }), 'delivered');

  await previous.receiver.close();
  await hookline.consumed(next.endpoint.topic);
  expect(next.receiver.ids).toEqual(['for_the_next']);
  expect(await hookline.metric('hookline_rebalances_total')).toBe(joins);
});
