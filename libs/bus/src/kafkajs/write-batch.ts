import { createRequire } from 'node:module';
import { HEADER, HEADER_BYTES, LENGTH_END } from './batch-header.js';

const crc32c = createRequire(import.meta.url)('kafkajs/src/protocol/recordBatch/crc32C') as (
  bytes: Buffer,
) => number;

const MORE_FOLLOWS = 0x80;
const MOST_BYTES_AROUND_A_RECORD = 24;

/** A record batch in Kafka's format. Hookline writes text, with no headers, compression or transactions. */
export function writeBatch(records: { key?: string; value: string }[], now: number): Buffer {
  let mostBytes = HEADER_BYTES;
  for (const { key = '', value } of records) {
    mostBytes += MOST_BYTES_AROUND_A_RECORD + Buffer.byteLength(key) + Buffer.byteLength(value);
  }
  const batch = Buffer.allocUnsafe(mostBytes).fill(0, 0, HEADER_BYTES);
  let end = HEADER_BYTES;
  const writeVarint = (value: number): void => {
    let rest = zigzag(value);
    for (; rest >= MORE_FOLLOWS; rest >>>= 7) batch[end++] = rest | MORE_FOLLOWS;
    batch[end++] = rest;
  };

  records.forEach(({ key, value }, offsetDelta) => {
    const keyBytes = key === undefined ? -1 : Buffer.byteLength(key);
    const valueBytes = Buffer.byteLength(value);
    const varintBytes = sizeOfVarint(offsetDelta) + sizeOfVarint(keyBytes) + sizeOfVarint(valueBytes);
    writeVarint(3 + varintBytes + Math.max(keyBytes, 0) + valueBytes);
    batch[end++] = 0; // Attributes
    batch[end++] = 0; // Timestamp delta
    writeVarint(offsetDelta);
    writeVarint(keyBytes);
    if (key) end += batch.write(key, end);
    writeVarint(valueBytes);
    end += batch.write(value, end);
    batch[end++] = 0; // Header count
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

function zigzag(value: number): number {
  return (value << 1) ^ (value >> 31);
}

function sizeOfVarint(value: number): number {
  return Math.ceil((32 - Math.clz32(zigzag(value) | 1)) / 7);
}
