import { expect, test } from '@jest/globals';
import { eventually, installHookline, type Hookline } from '../harness/index.js';

function createLimited(hookline: Hookline, topic: string, name: string, value: string) {
  return hookline.kafka.admin.createTopics({
    topics: [{ topic, configEntries: [{ name, value }] }],
    waitForLeaders: false,
  });
}

test('a topic that takes no tickets holds up neither its endpoint nor the others, and readiness names it', async () => {
  const hookline = await installHookline();
  await createLimited(hookline, hookline.topic('endpoint.0'), 'max.message.bytes', '10');
  const { url } = await hookline.start();
  const subscribers = [await hookline.subscriber(), await hookline.subscriber()];

  for (let round = 0; round < 3; round++) {
    for (const { tenant, endpoint } of subscribers) {
      await endpoint.allReach(await tenant.publishMany(10), 'delivered');
    }
  }

  expect(subscribers.map(({ receiver }) => receiver.ids.length)).toEqual([30, 30]);
  expect(await (await fetch(`${url}/health/ready`)).json()).toEqual({
    status: 'degraded',
    problems: [expect.stringContaining(`${hookline.topic('endpoint.0')}/0 takes no tickets`)],
  });
});

test('a dead letter too large for its topic is written without its payload', async () => {
  const hookline = await installHookline();
  await createLimited(hookline, hookline.topic('dead-letter'), 'max.message.bytes', '100000');
  await hookline.start();
  const { tenant } = await hookline.subscriber(400);

  await Promise.all([tenant.post({ id: 'large', data: 'x'.repeat(200_000) }), tenant.post({ id: 'small' })]);

  const letters = await tenant.deadLetters(2);
  expect(letters.find(({ event_id }) => event_id === 'large')).toMatchObject({ omitted: ['payload'] });
  expect(letters.find(({ event_id }) => event_id === 'small')).toHaveProperty('payload');
});

test('a topic made with too few partitions is named, and Hookline starts once they are added', async () => {
  const hookline = await installHookline();
  const topic = hookline.topic('shared');
  await hookline.kafka.createTopic(topic, 1);

  const started = hookline.start();
  await eventually(() =>
    expect(hookline.processes[0]!.log.join()).toContain(`${topic} needs 16 partitions, and has 1`),
  );
  await hookline.kafka.admin.createPartitions({ topicPartitions: [{ topic, count: 16 }] });

  await started;
});

test('a bad record with the largest timestamp there is blocks nothing', async () => {
  const hookline = await installHookline();
  const topic = hookline.sourceNamed('timeless');
  const largest = '9223372036854775807';
  await createLimited(hookline, topic, 'message.timestamp.after.max.ms', largest);
  await hookline.start(undefined, { HOOKLINE_SOURCE_TOPICS: topic });
  const { tenant, endpoint } = await hookline.subscriber();

  await hookline.kafka.publish(topic, [{ value: '{oops', timestamp: largest }]);

  await endpoint.reaches(await tenant.publish({}, topic), 'delivered');
  expect(await hookline.rejected(topic, 1)).toHaveLength(1);
});

test.each([
  ['older', -60_000],
  ['newer', 0],
])('a source that was made again with %s records is read from its start', async (_, shift) => {
  const hookline = await installHookline();
  await hookline.start();
  const { tenant, endpoint } = await hookline.subscriber();
  await endpoint.allReach(await tenant.publishMany(5), 'delivered');
  await hookline.stop();
  await hookline.kafka.deleteTopics([hookline.source]);
  await eventually(async () => expect(await hookline.kafka.topics(hookline.source)).toEqual([]));
  await hookline.kafka.createTopic(hookline.source);
  const events = Array.from({ length: 10 }, () => tenant.event());
  const timestamp = String(Date.now() + shift);
  await hookline.kafka.publish(
    hookline.source,
    events.map((event) => ({ value: JSON.stringify(event), timestamp })),
  );

  await hookline.start();

  await endpoint.allReach(
    events.map(({ id }) => id),
    'delivered',
  );
});
