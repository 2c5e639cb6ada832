import { expect, test } from '@jest/globals';
import {
  after,
  byId,
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  inTurn,
  startHookline,
  startLoad,
} from '../harness/index.js';

async function recordsOn({ kafka }: Hookline, topic: string): Promise<number> {
  return (await kafka.endOffsets(topic)).reduce((sum, end) => sum + end, 0);
}

test.concurrent(
  'an endpoint moves to the shared topic and back under load, with no repeat, loss or repair',
  async () => {
    const hookline = await installHookline({ HOOKLINE_SWEEP_INTERVAL: '1s', HOOKLINE_TOPIC_BUDGET: '2' });
    // With two, the old topic and the new one may have different owners.
    await Promise.all([hookline.start(), hookline.start(['delivery'])]);
    const secondTime = inTurn(500, 200);
    const { tenant, receiver, endpoint } = await hookline.subscriber(
      byId((id) => after(10, id.endsWith('00') ? secondTime : 200)),
      { max_concurrency: 16 },
    );
    const load = startLoad(tenant);
    await receiver.received(100);

    for (const dedicated_topic of [false, true, false, true]) {
      const { topic, ...moved } = await endpoint.update({ dedicated_topic });
      expect(moved).toMatchObject({ dedicated_topic });
      expect(topic).toContain(hookline.topic(dedicated_topic ? 'endpoint.' : 'shared'));
      const earlier = await recordsOn(hookline, topic);
      await eventually(async () => expect(await recordsOn(hookline, topic)).toBeGreaterThan(earlier + 100));
      await receiver.received(receiver.requests.length + 100);
    }
    const ids = await load.stop();

    await endpoint.allReach(ids, 'delivered');
    await hookline.consumed(
      hookline.topic('shared'),
      ...(await hookline.kafka.topics(hookline.topic('endpoint.'))),
    );
    expect(receiver.ids.sort()).toEqual([...ids, ...ids.filter((id) => id.endsWith('00'))].sort());
    expect(receiver.mostAtOnce).toBeLessThanOrEqual(16);
    expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
  },
);

test.concurrent(
  'asking for a topic when none is free is refused, until an endpoint gives one up',
  async () => {
    const hookline = await startHookline({ HOOKLINE_TOPIC_BUDGET: '1' });
    const owner = await hookline.subscriber();
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const before = await endpoint.read();
    expect(before).toMatchObject({ dedicated_topic: false, topic: hookline.topic('shared') });

    const webhook = { tenant: tenant.name, url: receiver.url, events: ['*'], dedicated_topic: true };
    expectProblem(await hookline.api.request('POST', '/api/webhooks', webhook), 409);
    expectProblem(
      await hookline.api.request('PATCH', endpoint.path, { dedicated_topic: true, paused: true }),
      409,
    );
    expect(await endpoint.read()).toEqual(before);

    await owner.endpoint.update({ dedicated_topic: false });
    expect(await eventually(() => endpoint.update({ dedicated_topic: true }))).toMatchObject({
      topic: owner.endpoint.topic,
    });
    await endpoint.reaches(await tenant.publish(), 'delivered');
    await owner.endpoint.reaches(await owner.tenant.publish(), 'delivered');
  },
);

test.concurrent('a new retry schedule and a lower budget strand no ticket', async () => {
  // With the sweeper out of the way, only the tickets themselves can bring these deliveries.
  const hookline = await installHookline({
    HOOKLINE_RETRY_SCHEDULE: '300ms,300ms',
    HOOKLINE_TOPIC_BUDGET: '3',
    HOOKLINE_SWEEP_INTERVAL: '1d',
  });
  const [, delivery] = await Promise.all([hookline.start(['api', 'ingest']), hookline.start(['delivery'])]);
  const subscribers = [];
  for (let n = 0; n < 3; n++) {
    const subscriber = await hookline.subscriber(inTurn(500, 500, 200));
    const inOldTier = await subscriber.tenant.post();
    await subscriber.endpoint.reaches(inOldTier, 'retrying');
    subscribers.push({ ...subscriber, ids: [inOldTier] });
  }
  await delivery.stop();
  for (const { tenant, ids } of subscribers) ids.push(await tenant.post());
  await hookline.stop();

  await hookline.start(undefined, { HOOKLINE_RETRY_SCHEDULE: '100ms,150ms', HOOKLINE_TOPIC_BUDGET: '0' });

  for (const { tenant, receiver, endpoint, ids } of subscribers) {
    await endpoint.allReach([...ids, await tenant.publish()], 'delivered');
    expect(receiver.requests).toHaveLength(9);
  }
  expect((await hookline.subscriber()).endpoint.topic).toBe(hookline.topic('shared'));
});
