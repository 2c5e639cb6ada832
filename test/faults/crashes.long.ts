import { expect, test } from '@jest/globals';
import {
  eventually,
  type Hookline,
  installHookline,
  ROLES,
  startLoad,
  startReceiver,
} from '../harness/index.js';

/** Kills every process while requests are in flight, retries are waiting and events are arriving. */
async function eventsLostToKill(hookline: Hookline, start: () => Promise<unknown>): Promise<string[]> {
  await start();
  const seen = new Set<string>();
  const accepted = new Set<string>();
  const busy = await startReceiver((response, { id }) => {
    const failing = !seen.has(id) && seen.size % 5 === 0;
    seen.add(id);
    if (!failing) accepted.add(id);
    response.writeHead(failing ? 500 : 200).end();
  });
  const stuck = await startReceiver(() => undefined);
  const tenant = hookline.tenant();
  const busyEndpoint = await tenant.subscribe(busy.url);
  const stuckEndpoint = await tenant.subscribe(stuck.url);

  const load = startLoad(tenant);
  await busy.received(300);
  await stuck.received(1);
  await hookline.kill();
  const ids = [...(await load.stop()), ...(await tenant.publishMany(100))];

  const unanswered = stuck.requests.length;
  stuck.answer = 200;
  await start();
  await busyEndpoint.allReach(ids, 'delivered');
  await stuckEndpoint.allReach(ids, 'delivered');
  await eventually(async () => {
    expect(await hookline.sql(`SELECT * FROM deliveries WHERE status <> 'delivered'`)).toEqual([]);
  });

  const answered = new Set(stuck.ids.slice(unanswered));
  return ids.filter((id) => !accepted.has(id) || !answered.has(id));
}

function install(schedule = '500ms,1s'): Promise<Hookline> {
  return installHookline(
    { HOOKLINE_RETRY_SCHEDULE: schedule, HOOKLINE_SWEEP_INTERVAL: '1s' },
    { sourcePartitions: 3 },
  );
}

// Concurrent, since each spends most of its time waiting for the dead members' sessions to expire.
test.concurrent('kill -9 under load loses nothing', async () => {
  const hookline = await install();
  expect(await eventsLostToKill(hookline, () => hookline.start())).toEqual([]);
});

test.concurrent('kill -9 under load loses nothing with each role in its own process', async () => {
  const hookline = await install();
  const startEach = () => Promise.all(ROLES.map((role) => hookline.start([role])));
  expect(await eventsLostToKill(hookline, startEach)).toEqual([]);
});

test.concurrent('a schedule of thirty steps runs to its end through a kill -9 halfway', async () => {
  const hookline = await install(Array(30).fill('100ms').join());
  await hookline.start();
  const { tenant, receiver, endpoint } = await hookline.subscriber(500);
  const id = await tenant.publish();
  await receiver.received(15);

  await hookline.kill();
  expect(receiver.requests.length).toBeLessThan(31);
  await hookline.start();

  expect(await endpoint.reaches(id, 'dead')).toMatchObject({ attempt_count: 31, next_attempt_at: null });
  // The kill may have come between a request and the storing of its result.
  expect([31, 32]).toContain(receiver.requests.length);
  expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: id, reason: 'exhausted' }]);
});
