import { createRequire } from 'node:module';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { HeaderList, type RecordHeader } from '#core';
import { packBatch, recordsOf, type Message } from './read-batch.js';
import { writeBatch } from './write-batch.js';

// kafkajs's own encoder is the reference.
const require = createRequire(import.meta.url);
const theirRecord = require('kafkajs/src/protocol/recordBatch/record/v0') as (record: object) => object;
const { RecordBatch: theirBatch } = require('kafkajs/src/protocol/recordBatch/v0') as {
  RecordBatch: (batch: object) => Promise<{ buffer: Buffer }>;
};

const NOW = 1_800_000_000_000;
const from = { topic: 'events', partition: 3, offset: 0 };

async function readRecords(messages: Message[], place: typeof from) {
  const records = [];
  for await (const group of recordsOf(messages, place)) records.push(...group.records);
  return records;
}

it('writes the same bytes as kafkajs', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.nat(10_000).map((length) => 'é'.repeat(length)),
  );
  const field = fc.oneof(
    text,
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
  const headers = fc
    .dictionary(
      fc.string().map((name) => `h${name}`),
      text,
      { maxKeys: 3 },
    )
    .map((all) => Object.entries(all));
  const record = fc.record({
    key: fc.option(field, { nil: undefined }),
    value: field,
    headers: fc.option(headers, { nil: undefined }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(record, { minLength: 1, maxLength: 80, size: 'max' }), async (records) => {
      const theirs = await theirBatch({
        records: records.map((fields, offsetDelta) =>
          theirRecord({ ...fields, headers: Object.fromEntries(fields.headers ?? []), offsetDelta }),
        ),
        lastOffsetDelta: records.length - 1,
        firstTimestamp: NOW,
        maxTimestamp: NOW,
        producerEpoch: -1,
        firstSequence: -1,
      });
      expect(writeBatch(records, NOW).equals(theirs.buffer)).toBe(true);
    }),
    { seed: 1, numRuns: 30 },
  );
});

it('reads what kafkajs writes, from the offset that was asked for', async () => {
  const record = fc.record({
    timestampDelta: fc.integer({ min: -(2 ** 40), max: 2 ** 40 }),
    key: fc.option(fc.string()),
    value: fc.option(fc.string()),
    headers: fc.dictionary(fc.constantFrom('a', 'b', 'é'), fc.array(fc.string(), { minLength: 1 })),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(record), fc.nat(1), fc.nat(4), async (written, compression, skipped) => {
      const firstOffset = 5_000_000_000;
      const { buffer } = await theirBatch({
        // Compaction leaves gaps.
        records: written.map((fields, index) => theirRecord({ ...fields, offsetDelta: 100 * index })),
        firstOffset,
        firstTimestamp: NOW,
        partitionLeaderEpoch: 7,
        compression,
      });

      const offset = firstOffset + 100 * skipped;
      const records = await readRecords([packBatch(buffer)], { ...from, offset });

      const expected = written.map(({ timestampDelta, key, value, headers }, index) => ({
        ...from,
        offset: firstOffset + 100 * index,
        timestamp: NOW + timestampDelta,
        leaderEpoch: 7,
        weight: expect.any(Number),
        key: key === null ? null : Buffer.from(key),
        value: value === null ? null : Buffer.from(value),
        headers: new HeaderList(
          Object.entries(headers).flatMap(([name, all]) =>
            all.map((text): RecordHeader => [name, Buffer.from(text)]),
          ),
        ),
      }));
      expect(records).toEqual(expected.slice(skipped));
    }),
    { seed: 1 },
  );
});

it("gives every record the broker's time on a topic that is set to", async () => {
  const records = [theirRecord({ value: 'a', timestampDelta: 5 })];
  const { buffer } = await theirBatch({ records, firstTimestamp: 1, maxTimestamp: NOW });
  buffer.writeInt16BE(0x08, 21);

  expect(await readRecords([packBatch(buffer)], from)).toMatchObject([{ timestamp: NOW }]);
});

it('reads records in the format from before batches, which may have no time', async () => {
  const old = { offset: '7', key: null, value: Buffer.from('a') };

  expect(await readRecords([old], from)).toMatchObject([{ ...from, ...old, offset: 7, timestamp: -1 }]);
});
