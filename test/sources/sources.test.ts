import { beforeAll, expect, test } from '@jest/globals';
import { eventually, type Hookline, installHookline, startReceiver } from '../harness/index.js';

let hookline: Hookline;

// Throughout, one of the sources does not exist.
beforeAll(async () => {
  hookline = await installHookline();
  const sources = ['events', 'missing', 'late', 'doomed'].map((name) => hookline.sourceNamed(name));
  hookline.settings.HOOKLINE_SOURCE_TOPICS = sources.join(',');
  await hookline.kafka.createTopic(hookline.sourceNamed('doomed'));
  await hookline.tenant('veteran').publish({ id: 'history' });
  await hookline.start();
});

test('what a source held before it was first attached is not read', async () => {
  const tenant = hookline.tenant('veteran');
  const endpoint = await tenant.subscribe((await startReceiver()).url);

  await endpoint.reaches(await tenant.publish({ id: 'news' }), 'delivered');

  expect(await hookline.sql(`SELECT id FROM events WHERE tenant = 'veteran'`)).toEqual([{ id: 'news' }]);
});

test('a source that appears later is read from its start', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const late = hookline.sourceNamed('late');
  await hookline.kafka.createTopic(late, 2);
  const ids = await tenant.publishMany(10, late);

  await endpoint.allReach(ids, 'delivered');
  expect(receiver.ids.sort()).toEqual(ids.sort());
});

test('sources that are missing or get deleted stop no other, and are not created', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const [missing, doomed] = [hookline.sourceNamed('missing'), hookline.sourceNamed('doomed')];
  await endpoint.reaches(await tenant.publish({}, doomed), 'delivered');

  await hookline.kafka.deleteTopics([doomed]);

  // Twice, since a fetch that was already waiting may bring the first.
  await endpoint.reaches(await tenant.publish(), 'delivered');
  await endpoint.reaches(await tenant.publish(), 'delivered');
  await eventually(() => hookline.api.call(200, 'GET', '/health/ready'));
  expect([...(await hookline.kafka.topics(missing)), ...(await hookline.kafka.topics(doomed))]).toEqual([]);
});

test('a rewound group reads its records again and repeats nothing, also for records with no id', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const start = await hookline.kafka.endOffsets(hookline.source);
  await tenant.publishMany(4);
  await tenant.publish({ id: undefined });
  await receiver.received(5);

  await hookline.stop();
  await hookline.kafka.rewind(hookline.topic('ingest'), hookline.source, start);
  await hookline.start();
  await endpoint.reaches(await tenant.publish(), 'delivered');
  await hookline.consumed(hookline.source, endpoint.topic);

  expect(await hookline.metric('hookline_records_total', { result: 'repeated' })).toBe(5);
  expect(receiver.requests).toHaveLength(6);
});

test('a group whose offsets are gone skips nothing, and still reads no history', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const before = await tenant.publish();
  await endpoint.reaches(before, 'delivered');

  await hookline.stop();
  const whileDown = await tenant.publishMany(5);
  await hookline.kafka.admin.deleteGroups([hookline.topic('ingest')]);
  await hookline.start();

  await endpoint.allReach(whileDown, 'delivered');
  expect(receiver.ids.sort()).toEqual([before, ...whileDown].sort());
  expect(await hookline.sql(`SELECT id FROM events WHERE id = 'history'`)).toEqual([]);
});
