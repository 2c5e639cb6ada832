import { expect, test } from '@jest/globals';
import {
  after,
  byId,
  expectInOrder,
  Gate,
  installHookline,
  inTurn,
  type KeyedEvent,
  keysInTurn,
} from '../harness/index.js';

function install(settings = {}) {
  return installHookline(
    { HOOKLINE_SWEEP_INTERVAL: '2s', HOOKLINE_TIMEOUT: '2m', ...settings },
    { sourcePartitions: 3 },
  );
}

test.concurrent(
  'limits and order hold, and nothing is repeated, as a process joins and another leaves',
  async () => {
    const hookline = await install();
    await hookline.start(['api', 'ingest', 'retry']);
    const first = await hookline.start(['delivery']);
    const narrow = [
      await hookline.subscriber(after(20, 200), { max_concurrency: 3 }),
      await hookline.subscriber(after(20, 200), { max_concurrency: 3 }),
      await hookline.subscriber(after(20, 200), { max_concurrency: 3, dedicated_topic: false }),
    ];
    const paced = await hookline.subscriber(200, { rate_limit: 20 });
    const flaky = inTurn(500, 200);
    const ordered = await hookline.subscriber(
      byId((id) => after(20, id.endsWith('7') ? flaky : 200)),
      { ordered: true },
    );
    const ids = new Map([...narrow, paced].map((subscriber) => [subscriber, [] as string[]]));
    const keyed: KeyedEvent[] = [];

    /** Makes the change while every endpoint has a backlog. */
    async function underLoad(change: () => Promise<unknown>): Promise<void> {
      for (const [{ tenant }, own] of ids) {
        own.push(...(await tenant.publishMany(tenant === paced.tenant ? 80 : 400)));
      }
      keyed.push(...(await ordered.tenant.publishKeyed(keysInTurn(200, 4))));
      await narrow[0]!.receiver.received(narrow[0]!.receiver.requests.length + 10);
      await change();
    }
    await underLoad(() => hookline.start(['delivery']));
    await underLoad(() => first.stop());

    for (const [{ endpoint, receiver }, own] of ids) {
      await endpoint.allReach(own, 'delivered');
      expect(receiver.ids.sort()).toEqual(own.sort());
    }
    expect(narrow.map(({ receiver }) => receiver.mostAtOnce)).toEqual([3, 3, 3]);
    const times = paced.receiver.requests.map(({ receivedAt }) => receivedAt);
    expect(times.at(-1)! - times[0]!).toBeGreaterThanOrEqual(7500);
    await ordered.endpoint.allReach(
      keyed.map(({ id }) => id),
      'delivered',
    );
    expectInOrder(ordered.receiver, keyed);
    expect(ordered.receiver.repeats.sort()).toEqual(
      keyed
        .map(({ id }) => id)
        .filter((id) => id.endsWith('7'))
        .sort(),
    );
    expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
  },
);

test.concurrent(
  "requests that hang in a stopping process count against the new owner's limit, and delay no other endpoint",
  async () => {
    const hookline = await install();
    const first = await hookline.start();
    const gate = new Gate();
    const hanging = [];
    const healthy = [];
    for (const dedicated_topic of [true, false]) {
      const subscriber = await hookline.subscriber(gate.answer, { max_concurrency: 2, dedicated_topic });
      hanging.push({ ...subscriber, ids: await subscriber.tenant.publishMany(10) });
      await subscriber.receiver.received(2);
      healthy.push(await hookline.subscriber(after(500, 200), { dedicated_topic }));
    }
    await hookline.start();

    const stopped = first.stop();
    for (const { tenant, endpoint } of [...healthy, ...healthy]) {
      await endpoint.reaches(await tenant.publish(), 'delivered');
    }
    expect(first.running).toBe(true);
    expect(hanging.map(({ receiver }) => receiver.requests.length)).toEqual([2, 2]);
    gate.open();
    await stopped;

    for (const { endpoint, receiver, ids } of hanging) {
      await endpoint.allReach(ids, 'delivered');
      await hookline.consumed(endpoint.topic);
      expect(receiver.ids.sort()).toEqual(ids.sort());
      expect(receiver.mostAtOnce).toBe(2);
    }
    expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
  },
);

test.concurrent(
  'with two processes sweeping, an answer that takes longer than a lease causes one request',
  async () => {
    const hookline = await install({ HOOKLINE_TIMEOUT: '20s' });
    await hookline.start();
    const { tenant, receiver, endpoint } = await hookline.subscriber(after(12_000, 200));
    const id = await tenant.publish();
    await receiver.received(1);

    await hookline.start(['delivery', 'retry']);

    expect(await endpoint.reaches(id, 'delivered')).toMatchObject({ attempt_count: 1 });
    await hookline.consumed(endpoint.topic);
    expect(receiver.ids).toEqual([id]);
    expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
  },
);
