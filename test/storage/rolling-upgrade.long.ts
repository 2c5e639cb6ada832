import { appendFile, cp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { CLI, ROLES, eventually, installHookline, onCleanup, temporaryDirectory } from '../harness/index.js';
import { LoadBalancer } from './load-balancer.js';
import { BOTH_VALID, NEXT_VERSION, SAMPLE, SAMPLE_INDEXES } from './sample-migration.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const HISTORY = 20_000;

/** A copy of this build with one more migration, and another text for every routine. */
async function buildNextVersion(): Promise<string> {
  const root = await temporaryDirectory();
  for (const path of ['dist', 'package.json'])
    await cp(join(ROOT, path), join(root, path), { recursive: true });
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
  await hookline.sql(`INSERT INTO lasting_events (seq, tenant, id, type, body)
    SELECT n, 'history', n, 'any', '{}' FROM generate_series(1, ${HISTORY}) AS n`);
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
  console.log('TEMP', accepted.length, hookline.logged('migrating'));
}, 400_000);
