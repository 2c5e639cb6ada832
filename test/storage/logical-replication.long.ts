import { expect, test } from '@jest/globals';
import {
  eventually,
  Gate,
  installHookline,
  onCleanup,
  runCommand,
  startOwnPostgres,
} from '../harness/index.js';

test('with every table published, a process hands over its request, and a subscriber gets every row', async () => {
  const { url: databaseUrl } = await startOwnPostgres({ 'postgresql.auto.conf': 'wal_level = logical\n' });
  const hookline = await installHookline({}, { databaseUrl });
  const copy = await installHookline({}, { databaseUrl });
  await hookline.sql('CREATE PUBLICATION everything FOR ALL TABLES WITH (publish_via_partition_root)');
  const [first] = await Promise.all([hookline.start(), runCommand(['migrate'], copy.settings)]);
  const tables = await copy.sql<{ name: string }>(
    `SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'`,
  );
  await copy.sql(`TRUNCATE ${tables.map(({ name }) => name).join()}`);
  for (const table of ['recent_events', 'first_successes']) {
    await copy.sql(`CREATE TABLE all_${table} PARTITION OF ${table} DEFAULT`);
  }
  // Within one server, a subscription cannot make its own slot.
  await hookline.sql(`SELECT pg_create_logical_replication_slot('copy', 'pgoutput')`);
  await copy.sql(
    `CREATE SUBSCRIPTION copy CONNECTION '${hookline.databaseUrl}' PUBLICATION everything WITH (create_slot = false)`,
  );
  onCleanup(() => copy.sql('DROP SUBSCRIPTION copy'));
  const gate = new Gate();
  const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer);
  const id = await tenant.publish();
  await receiver.received(1);

  const stopped = first.stop();
  await eventually(async () => expect(await hookline.sql('TABLE handed_over')).toHaveLength(1));
  gate.open();
  await stopped;
  await hookline.start();

  await endpoint.reaches(id, 'delivered');
  expect(receiver.ids).toEqual([id]);
  await hookline.stop();
  await hookline.sql('DELETE FROM recent_attempts');
  const everyRow = tables
    .map(({ name }) => `SELECT '${name}' || ${name}::text AS row FROM ${name}`)
    .join(' UNION ALL ');
  const rows = await hookline.sql(`${everyRow} ORDER BY row`);
  await eventually(async () => expect(await copy.sql(`${everyRow} ORDER BY row`)).toEqual(rows));
});
