import { expect, test } from '@jest/globals';
import { startHookline, type Hookline } from '../harness/index.js';

const TABLES = [
  'recent_events',
  'lasting_events',
  'event_ids',
  'first_successes',
  'finished_deliveries',
  'separate_attempts',
  'source_positions',
];

const backUp = (hookline: Hookline) =>
  hookline.sql(TABLES.map((table) => `CREATE TABLE ${table}_backup AS TABLE ${table}`).join(';'));
const restore = (hookline: Hookline) =>
  hookline.sql(
    TABLES.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE ${table}_backup`).join(';'),
  );

test.each([
  ['stays quiet', 0],
  ['goes on', 5],
])('what a restore took from Postgres is read again from a source that %s', async (_, laterEvents) => {
  const hookline = await startHookline();
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const kept = await tenant.publishMany(5);
  await endpoint.allReach(kept, 'delivered');
  await backUp(hookline);
  const taken = await tenant.publishMany(5);
  await endpoint.allReach(taken, 'delivered');
  await hookline.consumed(hookline.source);

  await restore(hookline);
  const later = laterEvents > 0 ? await tenant.publishMany(laterEvents) : [];

  await endpoint.allReach([...taken, ...later], 'delivered');
  expect(receiver.ids.toSorted()).toEqual([...kept, ...taken, ...taken, ...later].sort());
});

test('a record that was stored ahead of the position is read again after a restore', async () => {
  const hookline = await startHookline({}, { sourcePartitions: 1 });
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const schema = { pattern: '^(a*)(a*)(a*)\\1\\2\\3b' };
  await hookline.api.call(200, 'PUT', '/api/event-types/costly', { schema });
  const kept = await tenant.publishMany(1);
  await endpoint.allReach(kept, 'delivered');
  await backUp(hookline);
  const [costly, ahead] = [
    hookline.tenant().event({ type: 'costly', data: 'a'.repeat(5000) }),
    tenant.event(),
  ];
  await hookline.kafka.publish(hookline.source, [JSON.stringify(costly), JSON.stringify(ahead)]);
  await endpoint.allReach([ahead.id], 'delivered');

  await restore(hookline);

  await endpoint.allReach([ahead.id], 'delivered');
  expect(receiver.ids).toEqual([...kept, ahead.id, ahead.id]);
});
