import { beforeAll, expect, test } from '@jest/globals';
import { cliFor } from '../harness/cli.js';
import {
  eventually,
  findingsFor,
  gapsOf,
  type Hookline,
  installHookline,
  startReceiver,
  type Subscriber,
} from '../harness/index.js';

const HOUR = 3_600_000;
const NAMES = [
  'expiring',
  'transactional',
  'upgraded',
  'trimmed',
  'remade',
  'rewound',
  'backfilled',
  'ageing',
  'late',
] as const;
type Name = (typeof NAMES)[number];

let hookline: Hookline;
let notices: Awaited<ReturnType<typeof startReceiver>>;
let whileStopped: Awaited<ReturnType<typeof findingsFor>>;
const of = {} as Record<Name, Subscriber & { topic: string; ids: string[] }>;

const publish = async (name: Name, count: number) => {
  const ids = await of[name].tenant.publishMany(count, of[name].topic);
  of[name].ids.push(...ids);
  return ids;
};

/** Publishes one more, so that whatever else would be sent has been, and gives all that arrived before it. */
async function arrivals(name: Name): Promise<string[]> {
  const { tenant, topic, endpoint, receiver } = of[name];
  const last = await tenant.publish({}, topic);
  await endpoint.reaches(last, 'delivered');
  await hookline.consumed(topic, endpoint.topic);
  return receiver.ids.filter((id) => id !== last).sort();
}

// Each source meets its fault during the same stop.
beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_TOPIC_BUDGET: '16' });
  const { kafka, settings } = hookline;
  const topics = NAMES.map((name) => hookline.sourceNamed(name));
  settings.HOOKLINE_SOURCE_TOPICS = topics.join().replace('-trimmed', '-trimmed:beginning');
  const api = await hookline.start(['api']);
  for (const name of NAMES) {
    of[name] = { ...(await hookline.subscriber()), topic: hookline.sourceNamed(name), ids: [] };
    const configs = { 'retention.ms': String(4 * HOUR) };
    if (name !== 'late') await kafka.createTopic(of[name].topic, 1, { configs });
  }
  notices = await startReceiver();
  await hookline.tenant('hookline:operator').subscribe(notices.url, { events: ['hookline.*'] });
  for (const name of ['trimmed', 'remade', 'rewound', 'backfilled'] as const) await publish(name, 5);
  await kafka.deleteRecords(of.trimmed.topic, 3);
  await api.stop();

  await hookline.start();
  for (const name of ['expiring', 'remade', 'rewound'] as const) await publish(name, 2);
  const inTransaction = () => [[{ value: JSON.stringify(of.transactional.tenant.event()) }]];
  await kafka.transact(of.transactional.topic, inTransaction(), 'commit');
  await kafka.transact(of.transactional.topic, inTransaction(), 'abort');
  await kafka.transact(
    of.upgraded.topic,
    [[{ value: JSON.stringify(of.upgraded.tenant.event()) }]],
    'commit',
  );
  await eventually(async () => {
    const positions = await hookline.sql(`SELECT next_offset::int FROM source_positions WHERE topic = $1`, [
      of.transactional.topic,
    ]);
    expect(positions).toEqual([{ next_offset: 4 }]);
  });
  await hookline.consumed(...topics.slice(0, -1));
  await hookline.stop();

  await publish('expiring', 100);
  await kafka.deleteRecords(of.expiring.topic, 92);
  await kafka.deleteRecords(of.transactional.topic, 4);
  await kafka.deleteRecords(of.upgraded.topic, 2);
  await hookline.sql(
    `UPDATE source_positions SET next_offset = 1, last_checksum = NULL, last_epoch = NULL, log_id = NULL WHERE topic = $1`,
    [of.upgraded.topic],
  );
  await kafka.deleteTopics([of.remade.topic]);
  await kafka.createTopic(of.remade.topic);
  await publish('remade', 10);
  await kafka.createTopic(of.late.topic);
  await publish('late', 5);
  await kafka.deleteRecords(of.late.topic, 2);
  whileStopped = await findingsFor(settings);
  for (const { topic } of [of.rewound, of.backfilled]) {
    await kafka.rewind(hookline.topic('ingest'), topic, [0]);
  }
  settings.HOOKLINE_SOURCE_TOPICS = settings.HOOKLINE_SOURCE_TOPICS.replace(
    '-backfilled',
    '-backfilled:beginning',
  );
  await hookline.start();
}, 120_000);

test('records that retention removed unread are reported with their offsets, and the rest arrive', async () => {
  const { topic, ids } = of.expiring;

  expect(await arrivals('expiring')).toEqual([...ids.slice(0, 2), ...ids.slice(92)].sort());
  const gap = { topic, partition: 0, cause: 'deleted', first_offset: 2, last_offset: 91, records: 90 };
  expect(await gapsOf(hookline, topic, 1)).toMatchObject([{ ...gap, acknowledged_at: null }]);
  expect(hookline.logged('records were removed before they were read').join()).toContain(`${topic}/0`);
  await eventually(() =>
    expect(notices.requests.map(({ body }) => JSON.parse(String(body)) as unknown)).toContainEqual(
      expect.objectContaining({ type: 'hookline.source.gap', data: expect.objectContaining(gap) }),
    ),
  );
});

test('a topic that appeared and was trimmed during a stop has a gap from its start', async () => {
  expect(await arrivals('late')).toEqual(of.late.ids.slice(2).sort());
  expect(await gapsOf(hookline, of.late.topic, 1)).toMatchObject([{ first_offset: 0, last_offset: 1 }]);
});

test("the expiry of transactions' markers and aborted records is no gap", async () => {
  expect(await arrivals('transactional')).toEqual(['evt_1']);
  await gapsOf(hookline, of.transactional.topic, 0);
});

test('nor is that of a marker which an earlier version left its position before', async () => {
  expect(await arrivals('upgraded')).toEqual(['evt_1']);
  await gapsOf(hookline, of.upgraded.topic, 0);
});

test('what retention removed before a source was attached from its beginning is no gap', async () => {
  expect(await arrivals('trimmed')).toEqual(of.trimmed.ids.slice(3));
  await gapsOf(hookline, of.trimmed.topic, 0);
});

test('a topic that was made anew, and has grown past the position, is read whole', async () => {
  expect(await arrivals('remade')).toEqual(of.remade.ids.slice(5).sort());
  expect(await gapsOf(hookline, of.remade.topic, 1)).toMatchObject([
    { cause: 'recreated', first_offset: 7, records: null },
  ]);
});

test('a rewind reaches history only for a source that is read from its beginning', async () => {
  expect(await arrivals('rewound')).toEqual(of.rewound.ids.slice(5));
  expect(await arrivals('backfilled')).toEqual(of.backfilled.ids);
});

test('the doctor tells of records that have expired unread even before a start', () => {
  expect(whileStopped['kafka.source_retention']).toMatchObject({
    status: 'failed',
    detail: `Removed before they were read: 90 on ${of.expiring.topic}`,
  });
});

test('gaps fail the doctor and show in the metrics until they are acknowledged, and are found only once', async () => {
  const { api, settings } = hookline;
  const [gap] = await gapsOf(hookline, of.expiring.topic, 1);
  await eventually(async () => expect(await hookline.metric('hookline_source_gaps')).toBe(3));
  expect(await hookline.metric('hookline_missed_records_total')).toBe(92);
  expect((await findingsFor(settings))['postgres.source_gaps']).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining(
      `${gap!.id} (${of.expiring.topic}/0: offsets 2 to 91 were removed unread)`,
    ),
  });

  await hookline.stop();
  const { url } = await hookline.start();
  const cli = (await cliFor(hookline)).with({ HOOKLINE_URL: url });
  expect(await cli.text('sources', 'gaps')).toContain('offsets 2 to 91 were removed unread');
  const gaps = (await api.pages<{ id: string }>('/api/source-gaps', { acknowledged: 'false' })).flat();
  expect(gaps).toHaveLength(3);
  for (const { id } of gaps) await cli.text('sources', 'acknowledge', id);
  const [acknowledged] = await gapsOf(hookline, of.expiring.topic, 1);
  expect(await api.call(200, 'POST', `/api/source-gaps/${gap!.id}/acknowledge`)).toEqual({
    data: acknowledged,
  });

  expect((await api.pages('/api/source-gaps', { acknowledged: 'false' })).flat()).toEqual([]);
  expect((await findingsFor(settings))['postgres.source_gaps']).toMatchObject({ status: 'ok' });
  expect(await hookline.metric('hookline_source_gaps')).toBe(0);
  expect(notices.requests).toHaveLength(3);
});

test('unread records near the end of their retention are counted, and lines lost on the replay topic are a gap', async () => {
  const { kafka, settings } = hookline;
  const { topic, tenant } = of.ageing;
  const replay = hookline.topic('replay');
  await hookline.stop();
  const aged = (hours: number) => ({
    value: JSON.stringify(tenant.event()),
    timestamp: String(Date.now() - hours * HOUR),
  });
  await kafka.publish(topic, [aged(3.5), aged(3.2), aged(2), aged(0)]);
  await kafka.publish(replay, ['a', 'b', 'c']);
  await kafka.deleteRecords(replay, 2);

  await hookline.start(['api', 'retry']);

  expect(await hookline.metric('hookline_source_records_near_expiry', { topic })).toBe(2);
  expect((await findingsFor(settings))['kafka.source_retention']).toMatchObject({
    status: 'warning',
    detail: `Unread, and soon removed: 2 on ${topic}`,
  });
  await hookline.start(['ingest']);
  expect(await gapsOf(hookline, replay, 1)).toMatchObject([{ first_offset: 0, last_offset: 1 }]);
  await eventually(async () => expect(await hookline.metric('hookline_source_records_near_expiry')).toBe(0));
});
