import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { compressFrame } from 'lz4-napi';
import { eventually, installHookline, onCleanup } from '../harness/index.js';

const MIB = 1024 * 1024;
const { CompressionTypes, CompressionCodecs, Partitioners, logLevel } = kafkajs;
const require = createRequire(import.meta.url);
Object.assign(CompressionCodecs, {
  [CompressionTypes.Snappy]: require('kafkajs-snappy') as unknown,
  [CompressionTypes.LZ4]: () => ({ compress: ({ buffer }: { buffer: Buffer }) => compressFrame(buffer) }),
});

test.each([
  { codec: 'GZIP', partitions: 1, batches: 1, events: 3000, bytes: 100_000 },
  { codec: 'LZ4', partitions: 1, batches: 2, events: 1500, bytes: 100_000 },
  { codec: 'Snappy', partitions: 30, batches: 30, events: 40, bytes: 100_000 },
  { codec: 'GZIP', partitions: 40, batches: 40, events: 150, bytes: 100_000 },
  { codec: 'GZIP', partitions: 1, batches: 1, events: 100_000, bytes: 0 },
] as const)(
  '$batches $codec batches of $events events of $bytes bytes on $partitions partitions are stored in order, in under 512 MiB',
  async ({ codec, partitions, batches, events, bytes }) => {
    const hookline = await installHookline({}, { sourcePartitions: partitions });
    await hookline.start();
    await hookline.stop();
    const producer = new kafkajs.Kafka({
      brokers: hookline.kafka.brokers.split(','),
      logLevel: logLevel.NOTHING,
    }).producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    onCleanup(() => producer.disconnect());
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
    console.log(
      codec,
      partitions,
      peakBytes / MIB,
      await hookline.metric('nodejs_eventloop_lag_max_seconds').catch(() => 0),
    );
    expect(peakBytes).toBeLessThan(512 * MIB);
    expect(
      await hookline.sql(`SELECT id FROM (
        SELECT id, id::int < lag(id::int) OVER (PARTITION BY tenant ORDER BY seq) AS is_late FROM events
      ) AS stored WHERE is_late`),
    ).toEqual([]);
  },
);
