import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { after, type Hookline, onCleanup, startHookline } from '../harness/index.js';

const LONGER_THAN_A_SESSION_MS = 13_000;
let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_SWEEP_INTERVAL: '1s' });
});

/** A subscriber whose first event has arrived, so that the joins of start-up are over. */
async function warmSubscriber() {
  const subscriber = await hookline.subscriber();
  const first = await subscriber.tenant.publish();
  await subscriber.endpoint.reaches(first, 'delivered');
  await hookline.consumed(hookline.source);
  const joins = await hookline.metric('hookline_rebalances_total');
  expect(joins).toBeGreaterThan(0);
  return { ...subscriber, first, joins };
}

test("a receiver slower than Kafka's session causes no rebalance, no repair and no second request", async () => {
  const { tenant, receiver, endpoint, first, joins } = await warmSubscriber();
  receiver.answer = after(LONGER_THAN_A_SESSION_MS, 200);

  const id = await tenant.publish();
  const { attempts } = await endpoint.reaches(id, 'delivered');
  await hookline.consumed(endpoint.topic);

  expect(attempts[0]!.duration_ms).toBeGreaterThan(LONGER_THAN_A_SESSION_MS - 100);
  expect(receiver.ids).toEqual([first, id]);
  expect(await hookline.metric('hookline_rebalances_total')).toBe(joins);
  expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
});

test("a lock on the events table that outlasts Kafka's session only delays events", async () => {
  const { tenant, receiver, endpoint, first, joins } = await warmSubscriber();
  const locker = new pg.Client(hookline.databaseUrl);
  await locker.connect();
  onCleanup(() => locker.end());

  await locker.query('BEGIN; LOCK TABLE events');
  const ids = await tenant.publishMany(50);
  await sleep(LONGER_THAN_A_SESSION_MS);
  expect(await hookline.kafka.lag(hookline.topic('ingest'), hookline.source)).toBe(50);
  await locker.query('COMMIT');

  await endpoint.allReach(ids, 'delivered');
  await hookline.consumed(hookline.source, endpoint.topic);
  expect(await hookline.sql('SELECT id FROM events WHERE tenant = $1', [tenant.name])).toHaveLength(51);
  expect(receiver.ids.sort()).toEqual([first, ...ids].sort());
  expect(await hookline.metric('hookline_rebalances_total')).toBe(joins);
});
