import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  byId,
  eventually,
  type Hookline,
  startHookline,
  startReceiver,
  type Subscriber,
} from '../harness/index.js';

const PROBE_INTERVAL_MS = 500;
const BREAKER = {
  HOOKLINE_BREAKER_AFTER: '300ms',
  HOOKLINE_PROBE_INTERVAL: `${PROBE_INTERVAL_MS}ms`,
  HOOKLINE_SWEEP_INTERVAL: '1s',
};

/** Publishes to an endpoint that fails until its breaker is open, and returns the ids. */
async function trip({ tenant, endpoint }: Subscriber): Promise<string[]> {
  const ids: string[] = [];
  await eventually(async () => {
    ids.push(...(await tenant.publishMany(3)));
    expect(await endpoint.read()).toMatchObject({ breaker: 'open' });
  });
  return ids;
}

/** Waits for ten more requests, and checks that they came as probes do, whose waits reach the longest by then. */
async function expectOnlyProbes({ receiver }: Subscriber): Promise<void> {
  const earlier = receiver.requests.length;
  const probes = (await receiver.received(earlier + 10)).slice(earlier, earlier + 10);
  expect(probes.at(-1)!.receivedAt - probes[0]!.receivedAt).toBeGreaterThanOrEqual(2 * PROBE_INTERVAL_MS);
}

describe('with a schedule that outlasts the outage', () => {
  // No test waits an hour, so a delivery on the last step arrives only if the breaker releases it.
  const settings = { ...BREAKER, HOOKLINE_RETRY_SCHEDULE: '50ms,1h' };
  let hookline: Hookline;

  beforeAll(async () => {
    hookline = await startHookline(settings);
  });

  test.concurrent.each([true, false])(
    'an outage is probed, makes no dead letter, and its end releases everything (dedicated_topic: %s)',
    async (dedicated_topic) => {
      const subscriber = await hookline.subscriber(503, { dedicated_topic });
      const { tenant, receiver, endpoint } = subscriber;
      const early = await tenant.publish();
      await endpoint.reaches(early, 'retrying', 2);
      const ids = [early, ...(await trip(subscriber)), ...(await tenant.publishMany(200))];
      await expectOnlyProbes(subscriber);
      expect(await endpoint.read()).toMatchObject({
        active: true,
        breaker: 'open',
        failing_since: expect.any(String),
      });
      expect(await endpoint.deliveries('dead')).toEqual([]);

      const failures = receiver.requests.length;
      receiver.answer = 200;

      await endpoint.allReach(ids, 'delivered');
      await endpoint.shows({ breaker: 'closed', failing_since: null });
      expect(receiver.ids.slice(failures).sort()).toEqual(ids.sort());
      const stored = (await endpoint.deliveries()).reduce((sum, { attempt_count }) => sum + attempt_count, 0);
      expect(stored).toBe(receiver.requests.length);
      expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
    },
  );

  test.concurrent(
    'a few events that always fail do not keep the breaker open, though they are the oldest',
    async () => {
      const subscriber = await hookline.subscriber(500);
      const { tenant, receiver, endpoint } = subscriber;
      const poisonous = await tenant.publishMany(4);
      const others = await trip(subscriber);

      receiver.answer = byId((id) => (poisonous.includes(id) ? 500 : 200));

      await endpoint.allReach(others, 'delivered');
      expect(await endpoint.shows({ breaker: 'closed' })).toMatchObject({ active: true });
    },
  );

  test.concurrent('an endpoint that keeps going up and down does not use up the schedule early', async () => {
    let successes = 0;
    const subscriber = await hookline.subscriber((response, { id }) => {
      response.writeHead(id !== 'unlucky' && successes-- > 0 ? 200 : 503).end();
    });
    const { tenant, endpoint } = subscriber;
    await endpoint.reaches(await tenant.publish({ id: 'unlucky' }), 'retrying', 2);

    for (let flap = 0; flap < 3; flap++) {
      await trip(subscriber);
      const { attempt_count } = await endpoint.delivery('unlucky');
      successes = 1;
      await endpoint.reaches('unlucky', 'retrying', attempt_count + 1);
      await eventually(() => expect(successes).toBeLessThan(0));
    }

    await trip(subscriber);
    expect(await endpoint.delivery('unlucky')).toMatchObject({ status: 'retrying' });
  });

  test.concurrent('an open breaker survives a restart', async () => {
    const restarted = await startHookline(settings);
    const subscriber = await restarted.subscriber(503);
    const { tenant, receiver, endpoint } = subscriber;
    const ids = await trip(subscriber);
    const { failing_since } = await endpoint.read();
    await restarted.stop();
    ids.push(...(await tenant.publishMany(200)));

    await Promise.all([restarted.start(), expectOnlyProbes(subscriber)]);

    expect(await endpoint.read()).toMatchObject({ breaker: 'open', failing_since });
    receiver.answer = 200;
    await endpoint.allReach(ids, 'delivered');
  });

  test.concurrent('a new URL closes the breaker, and gets the events that waited behind it', async () => {
    const subscriber = await hookline.subscriber(503);
    await trip(subscriber);
    const ids = await subscriber.tenant.publishMany(20);
    await hookline.consumed(hookline.source, subscriber.endpoint.topic);
    const mended = await startReceiver();

    expect(await subscriber.endpoint.update({ url: mended.url })).toMatchObject({ breaker: 'closed' });

    await subscriber.endpoint.allReach(ids, 'delivered');
    expect(mended.ids).toEqual(expect.arrayContaining(ids));
  });

  test.concurrent.each([
    { name: 'resuming', off: { paused: true }, on: { paused: false } },
    { name: 'enabling', off: { active: false }, on: { active: true } },
  ])('$name closes the breaker', async ({ off, on }) => {
    const subscriber = await hookline.subscriber(503);
    const { tenant, receiver, endpoint } = subscriber;
    await trip(subscriber);
    await endpoint.update(off);

    expect(await endpoint.update(on)).toMatchObject({ breaker: 'closed' });

    receiver.answer = 200;
    await endpoint.reaches(await tenant.post(), 'delivered');
  });
});

describe('with a schedule that runs out', () => {
  const STEPS = 10;
  const LIFE_MS = STEPS * 300;
  let hookline: Hookline;

  beforeAll(async () => {
    hookline = await startHookline({
      ...BREAKER,
      HOOKLINE_RETRY_SCHEDULE: Array(STEPS).fill('300ms').join(),
    });
  });

  /** Waits until a delivery to another endpoint has gone through the whole schedule. */
  async function outliveADelivery(): Promise<void> {
    const { tenant, endpoint } = await hookline.subscriber(500);
    await endpoint.reaches(await tenant.post(), 'dead');
  }

  test.concurrent('a few events that always fail do not open the breaker', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(500);

    await endpoint.allReach(await tenant.publishMany(4), 'dead');

    expect(receiver.requests).toHaveLength(4 * (STEPS + 1));
    expect(await endpoint.read()).toMatchObject({ breaker: 'closed' });
  });

  test.concurrent(
    'behind an open breaker, a delivery gets a last attempt when its schedule would have run out',
    async () => {
      const subscriber = await hookline.subscriber(503);
      const { tenant, receiver, endpoint } = subscriber;
      const earlier = await trip(subscriber);
      const publishedAt = Date.now();
      const ids = await tenant.publishMany(30);

      await endpoint.allReach([...earlier, ...ids], 'dead');

      for (const id of ids) {
        const last = receiver.requests.findLast((request) => request.id === id);
        expect(last?.receivedAt).toBeGreaterThanOrEqual(publishedAt + LIFE_MS);
      }
      expect(receiver.ids.filter((id) => ids.includes(id)).length).toBeLessThan(2 * ids.length);
      const letters = await tenant.deadLetters(earlier.length + ids.length);
      expect(letters.map(({ reason }) => reason)).toEqual(
        Array(earlier.length + ids.length).fill('exhausted'),
      );
    },
  );

  test.concurrent.each([true, false])(
    'a pause collects new events and retries, and none expires (dedicated_topic: %s)',
    async (dedicated_topic) => {
      const { tenant, receiver, endpoint } = await hookline.subscriber(500, { dedicated_topic });
      const retried = await tenant.post();
      await receiver.received(1);

      expect(await endpoint.update({ paused: true })).toMatchObject({ paused: true, active: true });
      await outliveADelivery();
      const failures = receiver.requests.length;
      const collected = [await tenant.post(), ...(await tenant.publishMany(50))];
      await outliveADelivery();

      expect(receiver.requests).toHaveLength(failures);
      expect(await endpoint.delivery(retried)).toMatchObject({ status: 'retrying' });
      expect(await endpoint.deliveries('pending')).toHaveLength(collected.length);
      receiver.answer = 200;
      await endpoint.update({ paused: false });
      await endpoint.allReach([retried, ...collected], 'delivered');
      expect(receiver.ids.slice(failures).sort()).toEqual([retried, ...collected].sort());
      expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
    },
  );

  test.concurrent(
    "time spent paused does not count against a delivery's life behind the breaker",
    async () => {
      const { tenant, endpoint } = await hookline.subscriber(503, { paused: true });
      const ids = await tenant.publishMany(30);
      await outliveADelivery();

      const resumedAt = Date.now();
      await endpoint.update({ paused: false });
      await endpoint.shows({ breaker: 'open' });

      await endpoint.allReach(ids, 'dead');
      const deaths = (await endpoint.deliveries()).map(({ dead_lettered_at }) =>
        Date.parse(dead_lettered_at!),
      );
      expect(Math.min(...deaths)).toBeGreaterThanOrEqual(resumedAt + LIFE_MS);
    },
  );
});
