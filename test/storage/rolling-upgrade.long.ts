import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFile, cp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import pg from 'pg';
import {
  CLI,
  runCommand,
  ROLES,
  eventually,
  installHookline,
  onCleanup,
  temporaryDirectory,
} from '../harness/index.js';
import { LoadBalancer } from './load-balancer.js';
import { BOTH_VALID, NEXT_VERSION, SAMPLE, SAMPLE_INDEXES } from './sample-migration.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const HISTORY = 20_000;
const ADD_HISTORY = `INSERT INTO lasting_events (seq, tenant, id, type, body)
  SELECT n, 'history', n, 'any', '{}' FROM generate_series(1, ${HISTORY}) AS n`;

/** A copy of this build with one more migration, and another text for every routine. */
async function buildNextVersion(): Promise<string> {
  const root = await temporaryDirectory();
  for (const path of ['dist', 'package.json']) {
    await cp(join(ROOT, path), join(root, path), { recursive: true });
  }
  await symlink(join(ROOT, 'node_modules'), join(root, 'node_modules'));
  const store = join(root, 'dist/libs/store/src');
  await appendFile(
    join(store, 'migrations/online.js'),
    `\nONLINE_MIGRATIONS.push(${JSON.stringify(SAMPLE)});`,
  );
  const routine = join(store, 'sql/routine.js');
  await writeFile(
    routine,
    (await readFile(routine, 'utf8')).replace('END $$', () => 'END /* next */ $$'),
  );
  return join(root, 'dist/apps/cli/src/main.js');
}

test('three processes are upgraded one at a time and rolled back, with no refused publish, loss or repeat', async () => {
  const nextVersion = await buildNextVersion();
  const hookline = await installHookline({ HOOKLINE_DRAIN_DELAY: '3s' }, { sourcePartitions: 3 });
  const balancer = new LoadBalancer();
  const start = async () => balancer.add((await hookline.start(ROLES)).url);
  await Promise.all([start(), start(), start()]);
  const { tenant, receiver } = await hookline.subscriber();
  await hookline.sql(ADD_HISTORY);
  const countRoutines = async () =>
    (await hookline.sql(`SELECT FROM pg_proc WHERE proname LIKE 'store_events_%'`)).length;
  const routinesBefore = await countRoutines();

  const accepted: string[] = [];
  const refused: unknown[] = [];
  let isLoaded = true;
  const overHttp = async () => {
    const event = tenant.event();
    const outcome = await balancer.post('/api/events', hookline.adminKey, event);
    if (outcome === 202) accepted.push(event.id);
    else refused.push(outcome);
  };
  const overKafka = async () => void accepted.push(...(await tenant.publishMany(5)));
  const publishers = [overHttp, overHttp, overHttp, overHttp, overKafka].map(async (publish) => {
    while (isLoaded) await Promise.all([publish(), sleep(50)]);
  });
  const stopLoad = () => ((isLoaded = false), Promise.all(publishers));
  onCleanup(stopLoad);

  async function replaceEach(program: string): Promise<void> {
    hookline.program = program;
    for (const old of hookline.running()) {
      await start();
      await old.stop();
    }
  }
  await receiver.received(200);
  const beforeUpgrade = [...accepted];
  await replaceEach(nextVersion);

  expect(
    await hookline.sql('SELECT max(version) FROM schema_versions WHERE finished_at IS NOT NULL'),
  ).toEqual([{ max: NEXT_VERSION }]);
  expect(await hookline.sql(SAMPLE_INDEXES)).toEqual(BOTH_VALID);
  expect(await countRoutines()).toBe(2 * routinesBefore);
  const filled = await hookline.sql<{ id: string }>(`SELECT id FROM recent_events WHERE sample_bytes > 0
    UNION ALL SELECT id FROM lasting_events WHERE sample_bytes > 0`);
  expect(filled.length).toBeGreaterThan(HISTORY + beforeUpgrade.length / 2);

  await replaceEach(CLI);
  await stopLoad();

  expect([...new Set(refused)]).toEqual([]);
  await eventually(async () => {
    expect(new Set(receiver.ids).size).toBe(accepted.length);
    expect(await hookline.sql('SELECT FROM open_deliveries')).toEqual([]);
  });
  await hookline.stop();
  expect(receiver.ids.toSorted()).toEqual(accepted.toSorted());
}, 400_000);

test('a migration that is killed during its backfill goes on from there', async () => {
  const nextVersion = await buildNextVersion();
  const hookline = await installHookline();
  const migrate = () =>
    spawn(process.execPath, [nextVersion, 'migrate'], { env: hookline.settings, stdio: 'ignore' });
  await runCommand(['migrate'], hookline.settings);
  // The trigger holds up one row's update for as long as the obstacle has its lock.
  await hookline.sql(`${ADD_HISTORY};
    CREATE FUNCTION hold_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
    CREATE TRIGGER hold_up BEFORE UPDATE ON lasting_events FOR EACH ROW WHEN (OLD.seq = 2500) EXECUTE FUNCTION hold_up()`);
  const obstacle = new pg.Client(hookline.databaseUrl);
  await obstacle.connect();
  onCleanup(() => obstacle.end());
  await obstacle.query('SELECT pg_advisory_lock(1)');

  const killed = migrate();
  onCleanup(() => killed.kill('SIGKILL'));
  await eventually(async () =>
    expect(await hookline.sql('SELECT FROM schema_versions WHERE backfilled_to = 2000')).toHaveLength(1),
  );
  killed.kill('SIGKILL');
  await once(killed, 'exit');
  await obstacle.query('SELECT pg_advisory_unlock(1)');

  expect(await runCommand(['migrate'], hookline.settings)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('measure-bodies has begun and not finished'),
  });
  expect(await once(migrate(), 'exit')).toEqual([0, null]);
  expect(await hookline.sql('SELECT FROM lasting_events WHERE sample_bytes IS NULL')).toEqual([]);
  expect(await hookline.sql(SAMPLE_INDEXES)).toEqual(BOTH_VALID);
});
