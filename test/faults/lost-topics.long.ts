import { expect, test } from '@jest/globals';
import { eventually, type Hookline, installHookline, inTurn, startHookline } from '../harness/index.js';

const settings = { HOOKLINE_TOPIC_BUDGET: '1', HOOKLINE_SWEEP_INTERVAL: '500ms' };

async function deleteOwnTopics({ kafka, prefix }: Hookline): Promise<void> {
  await kafka.deleteTopics(await kafka.topics(`${prefix}.`));
}

test.concurrent('tickets that are deleted with their topics are repaired by the sweeper', async () => {
  const hookline = await installHookline(settings);
  // With no retry role, and then no delivery role, tickets stay where they were written.
  const [, delivery] = await Promise.all([hookline.start(['api', 'ingest']), hookline.start(['delivery'])]);
  const subscribers = [await hookline.subscriber(500), await hookline.subscriber(500)];
  expect(subscribers[1]!.endpoint.topic).toBe(hookline.topic('shared'));
  for (const { tenant, endpoint } of subscribers) {
    await endpoint.allReach(await tenant.publishMany(3), 'retrying');
  }
  await delivery.stop();
  for (const { tenant } of subscribers) await tenant.publishMany(3);
  await hookline.consumed(hookline.source);

  await deleteOwnTopics(hookline);
  for (const { receiver } of subscribers) receiver.answer = 200;
  await hookline.start(['delivery', 'retry']);

  for (const { receiver, endpoint } of subscribers) {
    const ids = await endpoint.eventIds();
    expect(ids).toHaveLength(6);
    await endpoint.allReach(ids, 'delivered');
    expect(receiver.ids.slice(3).sort()).toEqual(ids.sort());
  }
  expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(12);
});

test.concurrent('a running process makes its deleted topics again, and all of them work', async () => {
  const hookline = await startHookline(settings);
  const { tenant, endpoint } = await hookline.subscriber(inTurn(500, 403, 200));
  await tenant.publish();
  await tenant.deadLetters(1);

  await deleteOwnTopics(hookline);

  const id = await tenant.publish();
  await endpoint.reaches(id, 'dead');
  const letters = await tenant.deadLetters(1);
  expect(letters).toMatchObject([{ event_id: id }]);
  await eventually(() => hookline.kafka.publish(hookline.topic('replay'), [letters[0]!.line]));
  expect(await endpoint.reaches(id, 'delivered')).toMatchObject({ response_status: 200 });
});

test.concurrent('a topic that is deleted and made again at once is read from its start', async () => {
  const hookline = await startHookline(settings);
  const { kafka, source } = hookline;
  const { tenant, endpoint } = await hookline.subscriber();
  const replay = hookline.topic('replay');
  await Promise.all([tenant.publish(), kafka.publish(replay, ['first'])]);
  await hookline.consumed(source, replay);

  await kafka.deleteTopics([source, replay]);
  await Promise.all([kafka.createTopic(source), kafka.createTopic(replay)]);
  const [id] = await Promise.all([tenant.publish(), kafka.publish(replay, ['second'])]);

  await endpoint.reaches(id, 'delivered');
  await hookline.rejected(replay, 2);
});
