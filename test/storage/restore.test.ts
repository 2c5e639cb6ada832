import { expect, test } from '@jest/globals';
import { startHookline } from '../harness/index.js';

test.each([
  ['stays quiet', 0],
  ['goes on', 5],
])('what a restore took from Postgres is read again from a source that %s', async (_, laterEvents) => {
  const hookline = await startHookline();
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const kept = await tenant.publishMany(5);
  await endpoint.allReach(kept, 'delivered');
  const tables = [
    'recent_events',
    'lasting_events',
    'event_ids',
    'first_successes',
    'finished_deliveries',
    'separate_attempts',
    'source_positions',
  ];
  await hookline.sql(tables.map((table) => `CREATE TABLE ${table}_backup AS TABLE ${table}`).join(';'));
  const taken = await tenant.publishMany(5);
  await endpoint.allReach(taken, 'delivered');
  await hookline.consumed(hookline.source);

  await hookline.sql(
    tables.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE ${table}_backup`).join(';'),
  );
  const later = laterEvents > 0 ? await tenant.publishMany(laterEvents) : [];

  await endpoint.allReach([...taken, ...later], 'delivered');
  expect(receiver.ids.toSorted()).toEqual([...kept, ...taken, ...taken, ...later].sort());
});
