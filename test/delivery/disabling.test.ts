import { beforeAll, expect, test } from '@jest/globals';
import { byId, eventually, type Hookline, installHookline, inTurn, never, reply } from '../harness/index.js';

const DISABLE_AFTER_MS = 3000;
let hookline: Hookline;

beforeAll(async () => {
  hookline = await installHookline({
    HOOKLINE_DISABLE_AFTER: `${DISABLE_AFTER_MS}ms`,
    HOOKLINE_BREAKER_AFTER: '1s',
    HOOKLINE_PROBE_INTERVAL: '500ms',
    HOOKLINE_RETRY_SCHEDULE: `${Array(30).fill('200ms').join()},1h`,
  });
  await Promise.all([hookline.start(), hookline.start()]);
});

test.concurrent(
  'two processes deliver 1,000 events at the first attempt, then disable the failing endpoint and announce it once',
  async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const healthy: string[] = [];
    while (healthy.length < 1000) {
      healthy.push(...(await Promise.all(Array.from({ length: 50 }, () => tenant.post()))));
    }
    await endpoint.allReach(healthy, 'delivered');
    expect(receiver.requests).toHaveLength(1000);

    receiver.answer = 500;
    const brokeAt = Date.now();
    const open = await tenant.publishMany(10);

    await endpoint.shows({ active: false, disabled_reason: 'failing' });
    await endpoint.allReach(open, 'dead');
    const letters = await tenant.deadLetters(10);
    expect(letters.map(({ event_id }) => event_id).sort()).toEqual(open.sort());
    for (const { reason, dead_lettered_at } of letters) {
      expect(reason).toBe('disabled');
      expect(Date.parse(dead_lettered_at)).toBeGreaterThanOrEqual(brokeAt + DISABLE_AFTER_MS);
    }
    expect(
      await hookline.api.call(200, 'GET', `/api/dead-letters/causes?tenant=${tenant.name}`),
    ).toMatchObject({
      data: [{ reason: 'disabled', response_status: null, last_error: null, count: 10 }],
    });
    await eventually(async () => {
      const query = { tenant: tenant.name, type: 'hookline.endpoint.disabled' };
      expect((await hookline.api.pages('/api/events', query)).flat()).toHaveLength(1);
    });
    expect(hookline.logged('disabled a webhook').filter((line) => line.includes(endpoint.id))).toHaveLength(
      1,
    );
    expect(hookline.processes.flatMap(({ log }) => log).filter((line) => line.includes('deadlock'))).toEqual(
      [],
    );
  },
);

test.concurrent(
  'events for a disabled endpoint are stored, and once enabled it starts with a clean record',
  async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(500);
    const dead = await tenant.publish();
    await endpoint.shows({ active: false, disabled_reason: 'failing' });
    const [letter] = await tenant.deadLetters(1);

    const missed = [await tenant.post(), await tenant.post(), await tenant.publish()];
    await eventually(async () => {
      const query = { tenant: tenant.name, type: 'order.completed' };
      const stored = (await hookline.api.pages<{ id: string }>('/api/events', query)).flat();
      expect(stored.map(({ id }) => id).reverse()).toEqual([dead, ...missed]);
    });

    receiver.answer = inTurn(500, 200);
    expect(await endpoint.update({ active: true })).toMatchObject({
      disabled_reason: null,
      failing_since: null,
    });
    await hookline.kafka.publish(hookline.topic('replay'), [letter!.line]);
    await endpoint.reaches(dead, 'delivered');
    expect(await endpoint.read()).toMatchObject({ active: true });
    expect(receiver.ids.filter((id) => missed.includes(id))).toEqual([]);
  },
);

test.concurrent('fewer than five failures disable nothing, however far apart', async () => {
  const later = reply(503, { 'retry-after': '2' });
  const { tenant, endpoint } = await hookline.subscriber(inTurn(later, later, later, 200));
  const id = await tenant.publish();

  expect(await endpoint.reaches(id, 'delivered')).toMatchObject({ attempt_count: 4 });

  await endpoint.shows({ active: true, failing_since: null });
});

test.concurrent('the reason tells a 410 from a change by hand', async () => {
  const gone = await hookline.subscriber(410);
  await gone.tenant.publish();
  await gone.endpoint.shows({ active: false, disabled_reason: 'gone' });

  const { endpoint } = await hookline.subscriber();
  expect(await endpoint.update({ active: false })).toMatchObject({ disabled_reason: 'manual' });
});

test.concurrent(
  'a receiver that times out on every tenth first attempt stays enabled, and gets everything',
  async () => {
    const secondTime = inTurn(never, 200);
    const { tenant, receiver, endpoint } = await hookline.subscriber(
      byId((id) => (id.endsWith('0') ? secondTime : 200)),
      { timeout: 0.5, max_concurrency: 100 },
    );

    for (let batch = 0; batch < 3; batch++) await tenant.publishMany(1000);

    await receiver.received(3300);
    await eventually(async () => {
      const counts = await hookline.sql(
        `SELECT status, count(*)::int FROM deliveries
       WHERE endpoint_seq = (SELECT seq FROM endpoints WHERE id = $1) GROUP BY status`,
        [endpoint.id],
      );
      expect(counts).toEqual([{ status: 'delivered', count: 3000 }]);
    });
    expect(new Set(receiver.ids).size).toBe(3000);
    expect(await endpoint.read()).toMatchObject({ active: true });
  },
);
