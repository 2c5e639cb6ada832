import { beforeAll, expect, test } from '@jest/globals';
import { consoleProducer, eventually, type Hookline, startHookline } from '../harness/index.js';
import { expectEveryCodecRead } from '../harness/kafka-clients.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

async function nextOffset(): Promise<number> {
  return (await hookline.kafka.endOffsets(hookline.source))[0]!;
}

/** What is on the rejected topic from `offset` of the source onwards, with offsets counted from there. */
function rejectedSince(offset: number, count: number) {
  return eventually(async () => {
    const records = (await hookline.rejected(hookline.source, count))
      .map((record) => ({ ...record, offset: Number(record.offset) - offset }))
      .filter((record) => record.offset >= 0);
    expect(records.length).toBeGreaterThanOrEqual(count);
    return records;
  });
}

test('every compression codec that Java writes is read', async () => {
  await expectEveryCodecRead(hookline, (codec) =>
    consoleProducer(hookline.kafka.brokers, hookline.source, '--compression-codec', codec),
  );
});

test('records that are no events are rejected once, with their bytes, and block nothing', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const start = await nextOffset();
  const skippedBefore = await hookline.metric('hookline_records_total', { result: 'skipped' });
  const good = tenant.event();
  const key = Buffer.from([0, 0xff]);
  const values = [Buffer.from('{oops'), null, Buffer.from([0xff, 0xfe]), Buffer.from('[]')];
  await hookline.kafka.publish(hookline.source, [
    ...values.map((value) => ({ key, value })),
    JSON.stringify(good),
  ]);
  await endpoint.reaches(good.id, 'delivered');
  await hookline.consumed(hookline.source);
  expect(await hookline.metric('hookline_records_total', { result: 'skipped' })).toBe(skippedBefore + 1);

  await hookline.stop();
  await hookline.start();
  const marker = await tenant.publish();
  await endpoint.reaches(marker, 'delivered');

  const bad = [0, 2, 3].map((offset) => ({
    offset,
    value: values[offset]!,
    reason: expect.stringMatching(/\w/),
  }));
  expect(receiver.ids).toEqual([good.id, marker]);
  expect(await rejectedSince(start, 3)).toMatchObject(
    bad.map(({ offset, value, reason }) => ({
      partition: 0,
      offset,
      reason,
      key_base64: key.toString('base64'),
      value_base64: value.toString('base64'),
    })),
  );
  const stored = await hookline.sql(
    `SELECT ("offset" - $1)::int AS "offset", key, value, reason FROM rejected_records WHERE "offset" >= $1 ORDER BY 1`,
    [start],
  );
  expect(stored).toEqual(bad.map((record) => ({ ...record, key })));
});

test('a record with no tenant is rejected, since no default tenant is set', async () => {
  const start = await nextOffset();
  await hookline.tenant().publish({ tenant: undefined });

  expect(await rejectedSince(start, 1)).toMatchObject([
    { offset: 0, reason: expect.stringContaining('tenant') },
  ]);
});

test('a repeat changes nothing, and the same id with another type or data is rejected', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const start = await nextOffset();
  const event = tenant.event({ data: 'original' });
  const batch = [event, event, { ...event, data: 'other' }].map((record) => JSON.stringify(record));

  // Within one batch, and then against what is stored.
  await hookline.kafka.publish(hookline.source, batch);
  await hookline.consumed(hookline.source);
  await hookline.kafka.publish(hookline.source, [
    ...batch,
    JSON.stringify({ ...event, type: 'order.other' }),
  ]);
  await hookline.consumed(hookline.source, endpoint.topic);

  expect((await rejectedSince(start, 3)).map((record) => record.offset)).toEqual([2, 5, 6]);
  expect((await endpoint.reaches(event.id, 'delivered')).payload).toContain('"data":"original"');
  expect(receiver.ids).toEqual([event.id]);
});

test('identical records with no id are separate events', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const record = JSON.stringify(tenant.event({ id: undefined }));
  await hookline.kafka.publish(hookline.source, [record, record]);

  await receiver.received(2);
  expect(new Set(receiver.ids).size).toBe(2);
});

test.each([
  { name: 'a text key', key: Buffer.from('ord_1') },
  { name: 'a key of four zero bytes, like an abort marker', key: Buffer.alloc(4) },
])('an aborted transaction with $name is never sent, and a committed one is', async ({ key }) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const records = (...ids: string[]) =>
    ids.map((id) => ({ key, value: JSON.stringify(tenant.event({ id })) }));

  await hookline.kafka.transact(
    hookline.source,
    [records('aborted_1', 'aborted_2'), records('aborted_3')],
    'abort',
  );
  await hookline.kafka.transact(hookline.source, [records('committed_1'), records('committed_2')], 'commit');
  await hookline.kafka.transact(hookline.source, [records('aborted_4'), records('aborted_5')], 'abort');
  await tenant.publish({ id: 'marker' });

  const wanted = ['committed_1', 'committed_2', 'marker'];
  await endpoint.allReach(wanted, 'delivered');
  expect((await endpoint.eventIds()).sort()).toEqual(wanted);
  expect(receiver.ids.sort()).toEqual(wanted);
});
