import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { compressFrame } from 'lz4-napi';
import { Assignment } from './assignment.js';
import { HEADER, HEADER_BYTES } from './kafkajs/batch-header.js';
import { packBatch } from './kafkajs/read-batch.js';
import { RecordSplitter } from './kafkajs/record-splitter.js';
import { writeBatch } from './kafkajs/write-batch.js';
import { PartitionProgress } from './partition-progress.js';
import { Unpacker, type Portion } from './unpacker.js';

type Compress = (bytes: Buffer) => Buffer | Promise<Buffer>;
interface Library {
  compress: (encoder: { buffer: Buffer }) => Promise<Buffer>;
}

const KIB = 1024;
const require = createRequire(import.meta.url);
const snappy = (require('kafkajs-snappy') as () => Library)();

function blocksOf(bytes: Buffer, size: number): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
}

async function javaSnappy(bytes: Buffer): Promise<Buffer> {
  const parts: Buffer[] = [Buffer.from('82534e41505059000000000100000001', 'hex')];
  for (const buffer of blocksOf(bytes, 32 * KIB)) {
    const block = await snappy.compress({ buffer });
    parts.push(Buffer.from(block.length.toString(16).padStart(8, '0'), 'hex'), block);
  }
  return Buffer.concat(parts);
}

/** Node 20 has no zstd. A block that repeats one byte is stored as that byte, and any other as it is. */
function zstd(bytes: Buffer): Buffer {
  const blocks = blocksOf(bytes, 4 * KIB).flatMap((block, index, all) => {
    const isRun = block.equals(Buffer.alloc(block.length, block[0]));
    const header = Buffer.alloc(3);
    header.writeUIntLE(8 * block.length + 2 * Number(isRun) + Number(index === all.length - 1), 0, 3);
    return [header, isRun ? block.subarray(0, 1) : block];
  });
  return Buffer.concat([Buffer.from('28b52ffd0020', 'hex'), ...blocks]);
}

const CODECS: [name: string, number: number, Compress][] = [
  ['uncompressed', 0, (bytes) => bytes],
  ['gzip', 1, gzipSync],
  ['snappy', 2, (buffer) => snappy.compress({ buffer })],
  ["Java's snappy", 2, javaSnappy],
  ['lz4', 3, compressFrame],
  ['zstd', 4, zstd],
];

async function batchOf(values: string[], codec: number, compress: Compress, firstOffset = 0) {
  const plain = writeBatch(
    values.map((value) => ({ value })),
    1,
  );
  const batch = Buffer.concat([
    plain.subarray(0, HEADER_BYTES),
    await compress(plain.subarray(HEADER_BYTES)),
  ]);
  batch.writeInt16BE(codec, HEADER.attributes);
  batch.writeBigInt64BE(BigInt(firstOffset), HEADER.firstOffset);
  return packBatch(batch);
}

const idle = () => undefined;
const callbacks = { onFinished: idle, rejoin: idle, relocate: idle };

/** Fetches again from where each portion ends, as a consumer does. */
async function portionsOf(batches: ReturnType<typeof packBatch>[], room: number, { resumes = true } = {}) {
  const unpacker = new Unpacker();
  const progress = new PartitionProgress('events', 0, callbacks);
  const portions: Portion[] = [];
  for (let offset = 0; offset <= Number(batches.at(-1)!.offset); offset = portions.at(-1)!.nextOffset) {
    if (!resumes) progress.starts++;
    const messages = batches.filter((batch) => Number(batch.offset) >= offset);
    const from = { topic: 'events', partition: 0, offset };
    portions.push(await unpacker.unpack(progress, { messages, from }, room, idle));
  }
  return portions;
}

const valuesOf = (portions: Portion[]) =>
  portions.flatMap(({ records }) => records.map(({ value }) => String(value)));

it.each(CODECS)('reads %s batches in portions that fit, whole and in order', async (_, codec, compress) => {
  const large = Array.from({ length: 20 }, (_, n) => String(n).padEnd(100_000, 'x'));
  const tiny = Array.from({ length: 5000 }, (_, n) => String(n));
  const batches = [await batchOf(large, codec, compress), await batchOf(tiny, codec, compress, 20)];

  for (const resumes of [true, false]) {
    const portions = await portionsOf(batches, 256 * KIB, { resumes });

    expect(valuesOf(portions).join() === [...large, ...tiny].join()).toBe(true);
    for (const portion of portions) {
      expect(valuesOf([portion]).join('').length).toBeLessThan(400 * KIB);
      expect(portion.records.length).toBeLessThan(1500);
    }
  }
});

it('finds the same records wherever the pieces end', () => {
  const values = fc.array(fc.string({ maxLength: 200, size: 'max' }), { minLength: 1 });
  fc.assert(
    fc.property(values, fc.integer({ min: 1, max: 300 }), (values, size) => {
      const bytes = writeBatch(
        values.map((value) => ({ value })),
        1,
      ).subarray(HEADER_BYTES);
      const splitter = new RecordSplitter();
      const records = blocksOf(bytes, size)
        .flatMap((piece) => [piece, Buffer.alloc(0)])
        .flatMap((piece) => [...splitter.recordsIn(piece)]);
      expect(records.map(({ value }) => String(value))).toEqual(values);
    }),
    { seed: 1 },
  );
});

it('keeps only the start of a record that is too large, and reads on', async () => {
  const batch = await batchOf(['before', 'x'.repeat(17 * KIB * KIB), 'after'], 4, zstd);

  const [portion] = await portionsOf([batch], 256 * KIB);

  expect(portion?.records).toMatchObject([
    { offset: 0, value: Buffer.from('before') },
    { offset: 1, value: { length: KIB }, fault: expect.stringContaining('over 16 MiB') },
    { offset: 2, value: Buffer.from('after') },
  ]);
});

it('judges a block of snappy by what it unpacks to, however large it is stored', async () => {
  const values = Array.from({ length: 14 }, () => randomBytes(384 * KIB).toString('base64'));
  const large = await batchOf(values, 2, (buffer) => snappy.compress({ buffer }));
  const overLimit = await batchOf(['a'], 2, () => Buffer.from('81808040', 'hex'));

  expect(valuesOf(await portionsOf([large], 256 * KIB)).join() === values.join()).toBe(true);
  expect((await portionsOf([overLimit], 256 * KIB))[0]?.damage).toContain('over 128 MiB');
});

it.each(CODECS)('gives one record for a damaged %s batch, and reads on', async (_, codec, compress) => {
  const cutShort: Compress = async (bytes) => (await compress(bytes)).subarray(0, -5);
  const batches = [
    await batchOf(['before'], codec, compress),
    await batchOf(['a', 'b', 'c'], codec, cutShort, 1),
    await batchOf(['after'], codec, compress, 4),
  ];

  const portions = await portionsOf(batches, 256 * KIB);

  const fault = expect.stringContaining('offsets 1 to 3 cannot be unpacked');
  expect(portions).toMatchObject([
    {
      damage: fault,
      records: [{ offset: 0 }, { offset: 3, fault, value: batches[1]!.batch.subarray(HEADER_BYTES) }],
    },
    { records: [{ offset: 4, value: Buffer.from('after') }] },
  ]);
});

it('bounds what many partitions hold together, and resumes them all once it is finished', async () => {
  const consumer = { pause: idle, resume: idle, seek: idle };
  const assignment = new Assignment(consumer, { records: 4096, bytes: 256 * KIB }, callbacks);
  const places = Array.from({ length: 100 }, (_, partition) => ({ topic: 'events', partition }));
  const partitions = assignment.replaceWith(places);
  const messages = [await batchOf(Array<string>(10).fill('x'.repeat(100 * KIB)), 1, gzipSync)];
  const unpacker = new Unpacker();

  const read = [];
  for (const progress of partitions) {
    assignment.start(progress, { offset: 0 });
    const room = assignment.roomFor(progress);
    if (room === 0) continue;
    const from = { topic: 'events', partition: progress.partition, offset: 0 };
    const { records, nextOffset } = await unpacker.unpack(progress, { messages, from }, room, idle);
    assignment.admit(progress, records, nextOffset);
    read.push(...records);
  }
  expect(read).toHaveLength(6);

  for (const record of read) partitions[record.partition]!.finish(record);
  expect(partitions.filter(({ isPaused }) => isPaused)).toEqual([]);
});

it('resumes a partition that had no room, though another never finishes all that it holds', async () => {
  const consumer = { pause: idle, resume: idle, seek: idle };
  const assignment = new Assignment(consumer, { records: 4096, bytes: 256 * KIB }, callbacks);
  const [busy, quiet] = assignment.replaceWith([0, 1].map((partition) => ({ topic: 'events', partition })));
  for (const progress of [busy!, quiet!]) assignment.start(progress, { offset: 0 });
  const [portion] = await portionsOf([await batchOf(['x'.repeat(600 * KIB), 'x'], 1, gzipSync)], Infinity);
  assignment.admit(busy!, portion!.records, 2);
  expect(assignment.roomFor(quiet!)).toBe(0);

  busy!.finish(portion!.records[0]!);
  assignment.roomFor(busy!);

  expect(quiet!.isPaused).toBe(false);
});
