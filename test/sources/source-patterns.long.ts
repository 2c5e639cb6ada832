import { beforeAll, expect, test } from '@jest/globals';
import {
  eventually,
  type Hookline,
  installHookline,
  runCommand,
  type Subscriber,
  type TopicPlan,
} from '../harness/index.js';
import { KafkaClient } from '../harness/kafka.js';
import { useSources } from '../harness/source-file.js';

let hookline: Hookline;
let subscriber: Subscriber;
const expected: string[] = [];

// The pattern fits the names of Hookline's own topics too.
beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_SOURCE_TOPICS: undefined });
  await useSources(hookline, [{ topic: `${hookline.prefix}*`, types: ['order.*'] }]);
  await hookline.tenant().publish({ id: 'history' });
  await hookline.start();
  subscriber = await hookline.subscriber();
});

async function writeToNewTopic(name: string): Promise<void> {
  const topic = hookline.sourceNamed(name);
  await hookline.kafka.createTopic(topic);
  await subscriber.tenant.publish({ type: 'internal.audit' }, topic);
  expected.push(await subscriber.tenant.publish({}, topic));
}

async function writeToNewPartition(): Promise<void> {
  const { kafka, source } = hookline;
  const partition = (await kafka.endOffsets(source)).length;
  await kafka.admin.createPartitions({ topicPartitions: [{ topic: source, count: partition + 1 }] });
  // A new client, since one that has used the topic remembers its partitions.
  const publisher = new KafkaClient(kafka.brokers);
  await eventually(async () =>
    expect(await new KafkaClient(kafka.brokers).endOffsets(source)).toHaveLength(partition + 1),
  );
  const event = subscriber.tenant.event();
  await publisher.publish(source, [{ partition, value: JSON.stringify(event) }]);
  expected.push(event.id);
}

async function expectOnlyTheNews(): Promise<void> {
  await subscriber.endpoint.allReach(expected, 'delivered');
  const stored = await hookline.sql<{ id: string }>('SELECT id FROM events');
  expect(stored.map(({ id }) => id).sort()).toEqual(expected.toSorted());
  expect(await hookline.api.pages('/api/rejected-records')).toEqual([[]]);
}

test("a topic that appears is read from its start, and neither history nor Hookline's own topics are", async () => {
  await writeToNewTopic('running');

  await expectOnlyTheNews();
});

test('a partition that appears is read from its start', async () => {
  await writeToNewPartition();

  await expectOnlyTheNews();
});

test('a topic and a partition that appear while it is stopped are read from their start', async () => {
  await hookline.stop();
  await writeToNewTopic('stopped');
  await writeToNewPartition();
  await hookline.start();

  await expectOnlyTheNews();
});

test("the plan asks to read a pattern's prefix, and the doctor lists what it matches", async () => {
  const matchless = hookline.sourceNamed('none.*');
  const detail = async () => {
    const { stdout } = await runCommand(['doctor', '--json'], hookline.settings);
    const { checks } = JSON.parse(stdout) as { checks: { check: string; detail: string }[] };
    return checks.find(({ check }) => check === 'kafka.source_topics')!.detail;
  };

  const [plan, found] = await Promise.all([
    runCommand(['topics', 'plan', '--json'], hookline.settings),
    detail(),
  ]);

  expect((JSON.parse(plan.stdout) as TopicPlan).acls).toContainEqual({
    resource_type: 'topic',
    name: hookline.prefix,
    pattern_type: 'prefixed',
    operations: ['Describe', 'Read'],
  });
  expect(found).toContain(hookline.source);
  expect(found).not.toContain(hookline.topic(''));

  await useSources(hookline, [{ topic: matchless, types: ['order.*'] }]);
  expect(await detail()).toBe(`Missing, and waited for: ${matchless}`);
});
