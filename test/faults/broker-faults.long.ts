import { beforeAll, expect, test } from '@jest/globals';
import type { LocalKafka } from '#local-stack';
import {
  consoleProducer,
  eventually,
  findingsFor,
  gapsOf,
  type Hookline,
  installHookline,
  shell,
  startOwnKafka,
} from '../harness/index.js';
import { KafkaClient } from '../harness/kafka.js';

let cluster: LocalKafka;

// The first broker is the only controller, and holds the groups, so that either of the others can be lost.
beforeAll(async () => {
  cluster = await startOwnKafka({
    brokers: 3,
    properties: (usual) => ({
      'controller.quorum.voters': String(usual['controller.quorum.voters']).split(',')[0]!,
      'default.replication.factor': 3,
      'min.insync.replicas': 1,
      'log.cleaner.backoff.ms': 200,
      'broker.heartbeat.interval.ms': 500,
      'broker.session.timeout.ms': 3000,
      ...(usual['node.id'] !== 0 && {
        'process.roles': 'broker',
        listeners: String(usual.listeners).split(',')[0]!,
      }),
    }),
  });
  const configs = { 'cleanup.policy': 'compact' };
  await client().createTopic('__consumer_offsets', 3, { brokers: [[0], [0], [0]], configs });
}, 120_000);

const client = () => new KafkaClient(cluster.brokers[0]!);

async function install(sources: Record<string, number[][]>, configs = {}): Promise<Hookline> {
  const hookline = await installHookline(
    { HOOKLINE_TOPIC_BUDGET: '1', HOOKLINE_RETRY_SCHEDULE: '200ms' },
    { brokers: cluster.brokers[0] },
  );
  const topics = Object.keys(sources).map((name) => hookline.sourceNamed(name));
  for (const [index, brokers] of Object.values(sources).entries()) {
    await hookline.kafka.createTopic(topics[index]!, brokers.length, { brokers, configs });
  }
  hookline.settings.HOOKLINE_SOURCE_TOPICS = topics.join();
  return hookline;
}

/** Uses a new client, since a kafkajs producer fails while any topic that it has used lacks a leader. */
async function produce(topic: string, events: object[], partition = 0): Promise<void> {
  const kafka = client();
  await eventually(() => kafka.endOffsets(topic));
  await kafka.publish(
    topic,
    events.map((event) => ({ partition, value: JSON.stringify(event) })),
  );
}

const eventsOf = (tenant: string, ...ids: string[]) => ids.map((id) => ({ id, tenant, type: 'a', data: {} }));

test('no history is sent once the last record read is compacted away and the group is deleted', async () => {
  const configs = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' };
  const hookline = await install({ a: [[0]] }, configs);
  const source = hookline.sourceNamed('a');
  const write = (key: string, id: string) =>
    hookline.kafka.publish(source, [{ key, value: JSON.stringify(eventsOf('acme', id)[0]) }]);
  const stored = async () =>
    (await hookline.sql<{ id: string }>('SELECT id FROM events ORDER BY seq')).map(({ id }) => id);
  await write('old', 'history');
  await hookline.start();
  await write('order', 'first');
  await eventually(async () => expect(await stored()).toEqual(['first']));
  await hookline.stop();

  await write('order', 'second');
  // The cleaner leaves the newest segment alone.
  await write('other', 'third');
  await eventually(async () => expect(await hookline.kafka.offsets(source)).toEqual([0, 2, 3]));
  await hookline.kafka.admin.deleteGroups([hookline.topic('ingest')]);
  await hookline.start();

  await eventually(async () => expect(await stored()).toEqual(['first', 'second', 'third']));
  await gapsOf(hookline, source, 0);
});

test("a broker that is lost holds up only its own partitions, and another team's are no trouble", async () => {
  const [bystander, affected] = [await install({ a: [[0]] }), await install({ a: [[0], [1]] })];
  const source = affected.sourceNamed('a');
  await client().createTopic('another-team', 1, { brokers: [[1]] });
  await client().createTopic(affected.topic('endpoint.0'), 1, { brokers: [[1]] });
  await produce(source, eventsOf('acme', 'history'), 1);

  await cluster.stopBroker(1);
  const [ready, degraded] = await Promise.all([bystander.start(), affected.start()]);

  expect(await ready.readiness()).toEqual({ httpStatus: 200, status: 'ready', problems: [] });
  const { tenant, endpoint } = await bystander.subscriber();
  await produce(bystander.sourceNamed('a'), eventsOf(tenant.name, 'through'));
  await endpoint.reaches('through', 'delivered');
  const leaderless = [`${source}/1`, `${affected.topic('endpoint.0')}/0`];
  const { problems, status } = await degraded.readiness();
  expect([status, problems.sort()]).toEqual([
    'degraded',
    leaderless.map((name) => `${name} is held up: it has no leader`).sort(),
  ]);
  expect(await affected.metric('hookline_leaderless_partitions')).toBe(2);
  expect(await findingsFor(affected.settings)).toMatchObject({
    'kafka.leaders': { status: 'failed', detail: expect.stringContaining(`${source}/1`) },
    'kafka.replication': { status: 'warning', detail: expect.stringContaining(source) },
    'kafka.lag': { status: 'ok' },
  });
  const receivers = [await affected.subscriber(), await affected.subscriber()];
  // Unlike kafkajs, Java's producer writes to the partitions that still have a leader.
  const meanwhile = receivers.map(({ tenant }) => JSON.stringify(eventsOf(tenant.name, 'meanwhile')[0]));
  await shell(await consoleProducer(cluster.brokers[0]!, source), meanwhile.join('\n'));
  for (const { endpoint } of receivers) await endpoint.reaches('meanwhile', 'delivered');

  await cluster.startBroker(1);

  await produce(source, eventsOf(receivers[0]!.tenant.name, 'afterwards'), 1);
  await receivers[0]!.endpoint.reaches('afterwards', 'delivered');
  await eventually(async () => expect(await degraded.readiness()).toMatchObject({ status: 'ready' }));
  expect(await affected.sql(`SELECT id FROM events WHERE id = 'history'`)).toEqual([]);
  await gapsOf(affected, source, 0);
});

test('a log that is cut back during a stop is read from the cut, and never from its history', async () => {
  const hookline = await install({ longer: [[1]], shorter: [[1]], history: [[1]], untouched: [[1]] });
  const names = ['longer', 'shorter', 'history', 'untouched'] as const;
  const write = (name: string, ...ids: string[]) =>
    produce(hookline.sourceNamed(name), eventsOf(name, ...ids));
  const mark = (name: string) => cluster.markLog(1, { topic: hookline.sourceNamed(name), partition: 0 });
  for (const name of names) await write(name, 'old-1', 'old-2');
  const cuts = [await mark('history')];
  await write('history', 'old-3', 'old-4');
  await hookline.start();
  for (const name of ['longer', 'shorter', 'untouched']) await write(name, 'kept');
  cuts.push(await mark('longer'), await mark('shorter'));
  for (const name of ['longer', 'shorter']) await write(name, 'cut-1', 'cut-2');
  const stored = async () =>
    Object.fromEntries(
      (
        await hookline.sql<{ tenant: string; ids: string }>(
          `SELECT tenant, string_agg(id, ' ' ORDER BY seq) AS ids FROM events WHERE tenant <> 'hookline:operator' GROUP BY tenant`,
        )
      ).map(({ tenant, ids }) => [tenant, ids]),
    );
  const before = { longer: 'kept cut-1 cut-2', shorter: 'kept cut-1 cut-2', untouched: 'kept' };
  await eventually(async () => expect(await stored()).toEqual(before));
  await hookline.stop();

  await cluster.stopBroker(1, 'SIGKILL');
  for (const cut of cuts) await cut();
  await cluster.startBroker(1);
  await write('longer', 'new-1', 'new-2', 'new-3');
  for (const name of ['shorter', 'history', 'untouched']) await write(name, 'new-1');
  await hookline.start();

  await eventually(async () =>
    expect(await stored()).toEqual({
      longer: `${before.longer} new-1 new-2 new-3`,
      shorter: `${before.shorter} new-1`,
      history: 'new-1',
      untouched: 'kept new-1',
    }),
  );
  expect(await hookline.metric('hookline_records_total', { result: 'repeated' })).toBe(0);
  const gaps = await Promise.all(
    names.map((name) => gapsOf(hookline, hookline.sourceNamed(name), name === 'untouched' ? 0 : 1)),
  );
  expect(gaps.flat()).toMatchObject([3, 3, 2].map((first_offset) => ({ cause: 'truncated', first_offset })));
});

test('an unclean election under a running process loses none of what the new leader is given', async () => {
  const hookline = await install({ a: [[1, 2]] }, { 'unclean.leader.election.enable': 'true' });
  const source = hookline.sourceNamed('a');
  await hookline.start();
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  await produce(source, eventsOf(tenant.name, 'on-both'));
  await cluster.stopBroker(2);
  await produce(source, eventsOf(tenant.name, 'on-one-1', 'on-one-2'));
  await endpoint.reaches('on-one-2', 'delivered');

  await cluster.stopBroker(1);
  await cluster.startBroker(2);
  await produce(source, eventsOf(tenant.name, 'new-1', 'new-2', 'new-3'));

  await endpoint.allReach(['new-1', 'new-2', 'new-3'], 'delivered');
  expect(receiver.ids.sort()).toEqual(['new-1', 'new-2', 'new-3', 'on-both', 'on-one-1', 'on-one-2']);
  expect(await gapsOf(hookline, source, 1)).toMatchObject([{ cause: 'truncated', first_offset: 1 }]);
});
