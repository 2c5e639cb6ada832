import { beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { onCleanup } from '../harness/cleanup.js';
import { eventually, gapsOf, type Hookline, installHookline, type Subscriber } from '../harness/index.js';

const NAMES = ['expiring', 'remade'] as const;

let hookline: Hookline;
const of = {} as Record<(typeof NAMES)[number], Subscriber & { topic: string; ids: string[] }>;

// The process is frozen while its sources change, so that no failed fetch tells it of that.
beforeAll(async () => {
  hookline = await installHookline();
  const { kafka, settings } = hookline;
  const topics = NAMES.map((name) => hookline.sourceNamed(name));
  for (const topic of topics) await kafka.createTopic(topic);
  settings.HOOKLINE_SOURCE_TOPICS = [hookline.source, ...topics].join();
  const serving = await hookline.start();
  const publish = async (name: keyof typeof of, count: number) =>
    of[name].ids.push(...(await of[name].tenant.publishMany(count, of[name].topic)));
  for (const name of NAMES) {
    of[name] = { ...(await hookline.subscriber()), topic: hookline.sourceNamed(name), ids: [] };
    await publish(name, 3);
    await of[name].endpoint.allReach(of[name].ids, 'delivered');
  }

  await serving.frozenDuring(async () => {
    // This answers the fetch that is waiting, which would otherwise bring word of what follows.
    await publish('expiring', 1);
    await kafka.deleteTopics([of.remade.topic]);
    await kafka.createTopic(of.remade.topic);
    await publish('remade', 10);
    // Last, since a busy broker may answer that fetch late, and with all that has been written by then.
    await publish('expiring', 20);
    await kafka.deleteRecords(of.expiring.topic, 20);
  });
});

test('retention that passes a running process leaves a gap of exactly what did not arrive', async () => {
  const { topic, ids, endpoint, receiver } = of.expiring;

  const [gap] = await gapsOf(hookline, topic, 1);

  expect(gap).toMatchObject({ cause: 'deleted', last_offset: 19 });
  const outsideGap = [...ids.slice(0, gap!.first_offset), ...ids.slice(20)];
  await endpoint.allReach(outsideGap, 'delivered');
  expect(receiver.ids.sort()).toEqual(outsideGap.sort());
});

test('a topic that is made anew and outgrows the position of a running process arrives whole, and once', async () => {
  const { topic, ids, endpoint, receiver } = of.remade;

  await endpoint.allReach(ids, 'delivered');

  await hookline.consumed(topic, endpoint.topic);
  expect(receiver.ids.sort()).toEqual(ids.sort());
  expect(await gapsOf(hookline, topic, 1)).toMatchObject([{ cause: 'recreated' }]);
});

test('a topic that is made anew while its partition is paused arrives whole, as does what was read before', async () => {
  const { kafka, source } = hookline;
  const tenant = hookline.tenant();
  const blocker = new pg.Client(hookline.databaseUrl);
  await blocker.connect();
  onCleanup(() => blocker.end());
  // Only the store of a source's records waits for this row.
  await blocker.query('BEGIN');
  await blocker.query('SELECT FROM source_positions WHERE topic = $1 FOR UPDATE', [source]);
  // It is one batch, and more than a consumer reads ahead.
  await tenant.publishMany(4200);
  await eventually(async () => {
    const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`;
    expect(await hookline.sql(waiting)).not.toEqual([]);
  });

  await kafka.deleteTopics([source]);
  await kafka.createTopic(source);
  await tenant.publishMany(4300);
  await blocker.query('ROLLBACK');

  await eventually(async () =>
    expect(await hookline.sql('SELECT count(*)::int FROM events WHERE tenant = $1', [tenant.name])).toEqual([
      { count: 8500 },
    ]),
  );
  expect(await gapsOf(hookline, source, 1)).toMatchObject([{ cause: 'recreated' }]);
});
