import { createRequire } from 'node:module';
import { HEADER, HEADER_BYTES, LENGTH_END } from './batch-header.js';

const crc32c = createRequire(import.meta.url)('kafkajs/src/protocol/recordBatch/crc32C') as (
  bytes: Buffer,
) => number;

const MORE_FOLLOWS = 0x80;
const MOST_BYTES_AROUND_A_RECORD = 16;
const NO_HEADERS: [] = [];

type Field = string | Buffer | undefined;

export interface WrittenRecord {
  key?: string | Buffer;
  value: string | Buffer;
  headers?: [name: string, value: string][];
}

/** A record batch in Kafka's format, with no compression or transactions. */
export function writeBatch(records: WrittenRecord[], now: number): Buffer {
  const sizes = records.map(({ key, value, headers = NO_HEADERS }) => {
    let size = sizeOfField(key) + sizeOfField(value) + sizeOfVarint(headers.length);
    for (const [name, text] of headers) size += sizeOfField(name) + sizeOfField(text);
    return size;
  });
  const mostBytes = sizes.reduce((sum, size) => sum + size + MOST_BYTES_AROUND_A_RECORD, HEADER_BYTES);
  const batch = Buffer.allocUnsafe(mostBytes).fill(0, 0, HEADER_BYTES);
  let end = HEADER_BYTES;
  const writeVarint = (value: number): void => {
    let rest = zigzag(value);
    for (; rest >= MORE_FOLLOWS; rest >>>= 7) batch[end++] = rest | MORE_FOLLOWS;
    batch[end++] = rest;
  };
  const writeField = (field: Field): void => {
    writeVarint(lengthOf(field));
    if (field) end += typeof field === 'string' ? batch.write(field, end) : field.copy(batch, end);
  };

  records.forEach(({ key, value, headers = NO_HEADERS }, offsetDelta) => {
    writeVarint(2 + sizeOfVarint(offsetDelta) + (sizes[offsetDelta] ?? 0));
    batch[end++] = 0; // Attributes
    batch[end++] = 0; // Timestamp delta
    writeVarint(offsetDelta);
    writeField(key);
    writeField(value);
    writeVarint(headers.length);
    for (const header of headers) header.forEach(writeField);
  });

  batch.writeInt32BE(end - LENGTH_END, HEADER.length);
  batch.writeInt8(2, HEADER.formatVersion);
  batch.writeInt32BE(records.length - 1, HEADER.lastOffsetDelta);
  batch.writeBigInt64BE(BigInt(now), HEADER.firstTimestamp);
  batch.writeBigInt64BE(BigInt(now), HEADER.maxTimestamp);
  // A producer's id, epoch and sequence are all -1 when it is not idempotent.
  batch.fill(0xff, HEADER.producerId, HEADER.count);
  batch.writeInt32BE(records.length, HEADER.count);
  batch.writeUInt32BE(crc32c(batch.subarray(HEADER.attributes, end)), HEADER.checksum);
  return batch.subarray(0, end);
}

function lengthOf(field: Field): number {
  return field === undefined ? -1 : Buffer.byteLength(field);
}

function sizeOfField(field: Field): number {
  const length = lengthOf(field);
  return sizeOfVarint(length) + Math.max(length, 0);
}

function zigzag(value: number): number {
  return (value << 1) ^ (value >> 31);
}

function sizeOfVarint(value: number): number {
  return Math.ceil((32 - Math.clz32(zigzag(value) | 1)) / 7);
}
