import { readFile, readdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { compressFrame } from 'lz4-napi';
import { startKafka } from '#local-stack';
import {
  eventually,
  type Hookline,
  installHookline,
  onCleanup,
  temporaryDirectory,
} from '../harness/index.js';

const MIB = 1024 * 1024;
const { CompressionTypes, CompressionCodecs, Partitioners, logLevel } = kafkajs;
const require = createRequire(import.meta.url);
Object.assign(CompressionCodecs, {
  [CompressionTypes.Snappy]: require('kafkajs-snappy') as unknown,
  [CompressionTypes.LZ4]: () => ({ compress: ({ buffer }: { buffer: Buffer }) => compressFrame(buffer) }),
});

async function producerFor(hookline: Hookline) {
  const producer = new kafkajs.Kafka({
    brokers: hookline.kafka.brokers.split(','),
    logLevel: logLevel.NOTHING,
  }).producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  onCleanup(() => producer.disconnect());
  return producer;
}

test.each([
  { codec: 'GZIP', partitions: 1, batches: 1, events: 3000, bytes: 100_000 },
  { codec: 'LZ4', partitions: 1, batches: 2, events: 1500, bytes: 100_000 },
  { codec: 'Snappy', partitions: 30, batches: 30, events: 40, bytes: 100_000 },
  { codec: 'GZIP', partitions: 40, batches: 40, events: 150, bytes: 100_000 },
  { codec: 'GZIP', partitions: 1, batches: 1, events: 30_000, bytes: 0 },
] as const)(
  '$batches $codec batches of $events events of $bytes bytes on $partitions partitions are stored in order, in under 512 MiB',
  async ({ codec, partitions, batches, events, bytes }) => {
    const hookline = await installHookline({}, { sourcePartitions: partitions });
    await hookline.start();
    await hookline.stop();
    const producer = await producerFor(hookline);
    const data = 'x'.repeat(bytes);
    for (let batch = 0; batch < batches; batch++) {
      const partition = batch % partitions;
      const messages = Array.from({ length: events }, (_, n) => ({
        partition,
        value: JSON.stringify({ id: `${batch * events + n}`, tenant: `t${partition}`, type: 'a.b', data }),
      }));
      await producer.send({ topic: hookline.source, compression: CompressionTypes[codec], messages });
    }

    await hookline.start();

    let peakBytes = 0;
    await eventually(async () => {
      peakBytes = Math.max(peakBytes, await hookline.metric('process_resident_memory_bytes'));
      expect(await hookline.metric('hookline_records_total', { result: 'accepted' })).toBe(batches * events);
    });
    expect(peakBytes).toBeLessThan(512 * MIB);
    expect(
      await hookline.sql(`SELECT id FROM (
        SELECT id, id::int < lag(id::int) OVER (PARTITION BY tenant ORDER BY seq) AS is_late FROM events
      ) AS stored WHERE is_late`),
    ).toEqual([]);
  },
);

test('a damaged batch and a record that is too large are rejected, and the events behind them arrive', async () => {
  const directory = await temporaryDirectory();
  const kafka = await startKafka({ directory });
  onCleanup(() => kafka.stopBroker(0, 'SIGKILL'));
  const hookline = await installHookline({}, { brokers: kafka.brokers.join() });
  await hookline.start();
  const { tenant, receiver } = await hookline.subscriber();
  await hookline.stop();
  const producer = await producerFor(hookline);
  const send = (...events: object[]) =>
    producer.send({
      topic: hookline.source,
      compression: CompressionTypes.GZIP,
      messages: events.map((event) => ({ value: JSON.stringify(event) })),
    });

  await send(tenant.event(), tenant.event());
  const files = await readdir(directory, { recursive: true });
  const segment = join(
    directory,
    files.find((file) => file.includes(hookline.source) && file.endsWith('.log'))!,
  );
  const bytes = await readFile(segment);
  await writeFile(segment, bytes.fill(0, bytes.length - 20), { flag: 'r+' });
  await send(tenant.eventOfSize(20 * MIB), tenant.event({ id: 'behind' }));
  await hookline.start();

  expect(await hookline.rejected(hookline.source, 2)).toMatchObject([
    { reason: expect.stringContaining('offsets 0 to 1 cannot be unpacked') },
    { reason: expect.stringContaining('over 16 MiB') },
  ]);
  await receiver.received(1);
  expect(receiver.ids).toEqual(['behind']);
});
