import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { CLI, installHookline, inTurn, type TopicPlan } from '../harness/index.js';

const settings = {
  HOOKLINE_PREFIX: 'hooks',
  HOOKLINE_TOPIC_BUDGET: '2',
  HOOKLINE_RETRY_SCHEDULE: '30s,30s,24h',
  HOOKLINE_SOURCE_TOPICS: 'orders,users:beginning',
};

/** Runs with these variables and no other, so with no database, broker or key. */
async function printPlan(env: Record<string, string>, ...options: string[]): Promise<string> {
  return (await promisify(execFile)(process.execPath, [CLI, 'topics', 'plan', ...options], { env })).stdout;
}

async function plan(env: Record<string, string>): Promise<TopicPlan> {
  return JSON.parse(await printPlan(env, '--json')) as TopicPlan;
}

/** What the ACLs allow on a topic or a group, in lower case. */
function allowed({ acls }: TopicPlan, type: 'topic' | 'group', name: string): string[] {
  return acls
    .filter((acl) => acl.resource_type.toLowerCase() === type)
    .filter((acl) =>
      acl.pattern_type.toLowerCase() === 'prefixed' ? name.startsWith(acl.name) : name === acl.name,
    )
    .flatMap(({ operations }) => operations.map((operation) => operation.toLowerCase()));
}

test("the plan lists each of Hookline's topics once, and lets it only read the sources", async () => {
  const planned = await plan(settings);

  expect(planned.topics.map(({ name }) => name).sort()).toEqual(
    ['dead-letter', 'endpoint.0', 'endpoint.1', 'rejected', 'replay', 'retry.24h', 'retry.30s', 'shared'].map(
      (name) => `hooks.${name}`,
    ),
  );
  for (const { configs } of planned.topics) {
    expect(Number(configs['retention.ms'])).toBeGreaterThan(86_400_000);
  }
  for (const source of ['orders', 'users']) {
    expect(allowed(planned, 'topic', source)).toContain('read');
    expect(allowed(planned, 'topic', source)).not.toContain('write');
  }
  expect(allowed(planned, 'topic', 'payroll')).toEqual([]);
});

test("without --json, the plan is command lines for Kafka's tools", async () => {
  const { topics, acls } = await plan(settings);

  const lines = (await printPlan(settings, '--principal', 'User:sender')).split('\n');

  const creations = lines.filter((line) => line.startsWith('kafka-topics.sh'));
  expect(creations).toHaveLength(topics.length);
  for (const { name, partitions, configs } of topics) {
    const line = creations.find((creation) => creation.includes(`--topic ${name} `));
    expect(line).toContain(`--partitions ${partitions}`);
    for (const [config, value] of Object.entries(configs)) {
      expect(line).toContain(`--config ${config}=${value}`);
    }
  }
  const grants = lines.filter((line) => line.startsWith('kafka-acls.sh'));
  expect(grants).toEqual(Array(acls.length).fill(expect.stringMatching(/--allow-principal '?User:sender/)));
});

test('topics made from the plan are all that Hookline needs, and its ACLs cover them and every group', async () => {
  const shape = { HOOKLINE_TOPIC_BUDGET: '1', HOOKLINE_RETRY_SCHEDULE: '100ms,200ms' };
  const hookline = await installHookline(shape);
  const { kafka, prefix, source } = hookline;
  const planned = await plan({ ...shape, HOOKLINE_PREFIX: prefix, HOOKLINE_SOURCE_TOPICS: source });
  await kafka.admin.createTopics({
    waitForLeaders: false,
    topics: planned.topics.map(({ name, partitions, configs }) => ({
      topic: name,
      numPartitions: partitions,
      configEntries: Object.entries(configs).map(([config, value]) => ({
        name: config,
        value: String(value),
      })),
    })),
  });
  await hookline.start();

  for (const dedicated_topic of [true, false]) {
    const { tenant, endpoint } = await hookline.subscriber(inTurn(500, 500, 500, 200), { dedicated_topic });
    const id = await tenant.publish();
    const [letter] = await tenant.deadLetters(1);
    await kafka.publish(hookline.topic('replay'), [letter!.line]);
    await endpoint.reaches(id, 'delivered');
  }
  await kafka.publish(source, ['{oops']);
  await hookline.rejected(source, 1);

  const topics = await kafka.topics(hookline.topic(''));
  expect(topics.sort()).toEqual(planned.topics.map(({ name }) => name).sort());
  for (const topic of topics) {
    const written = (await kafka.endOffsets(topic)).some((end) => end > 0);
    expect({ topic, written }).toEqual({ topic, written: true });
    if (topic !== hookline.topic('replay')) expect(allowed(planned, 'topic', topic)).toContain('write');
    if (!/dead-letter|rejected/.test(topic)) expect(allowed(planned, 'topic', topic)).toContain('read');
  }
  const groups = await kafka.groups(prefix);
  expect(groups).toContain(hookline.topic('ingest'));
  expect(groups.filter((group) => !allowed(planned, 'group', group).includes('read'))).toEqual([]);
});
