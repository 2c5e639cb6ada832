import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { crc32, gunzip } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';
import { HeaderList, type LogMark, type RecordHeader, type RecordHeaders, type TopicPartition } from '#core';
import type { KafkaRecord } from '../feed.js';
import { ATTRIBUTES, HEADER, HEADER_BYTES } from './batch-header.js';

interface Codec {
  decompress: (compressed: Buffer) => Promise<Buffer> | Buffer;
}

const require = createRequire(import.meta.url);
const snappy = require('kafkajs-snappy') as () => Codec;
let lz4: Codec | undefined;

function loadLz4(): Codec {
  const Lz4 = require('@2l/kafkajs-lz4') as new () => { codec: () => Codec };
  return new Lz4().codec();
}

/** The codecs, by their number in a batch's attributes. Hookline compresses nothing itself. */
export const CODECS: Partial<Record<number, Codec>> = {
  1: { decompress: promisify(gunzip) },
  2: snappy(),
  3: { decompress: (compressed) => (lz4 ??= loadLz4()).decompress(compressed) },
  4: { decompress: (compressed) => Buffer.from(decompressZstd(compressed)) },
};

const MORE_FOLLOWS = 0x80;
const NO_HEADERS: RecordHeaders = new HeaderList();
const NO_TIMESTAMP = -1;

/** A whole record batch, which kafkajs takes for one message at the batch's last offset. */
export interface PackedBatch {
  offset: string;
  /** Never set, since kafkajs would step over the batch unseen, and no position would move past it. */
  isControlRecord: boolean;
  /** A transaction's marker, or records of an aborted transaction. */
  isHidden: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
  batch: Buffer;
}

/** What kafkajs itself gives for a record in a format from before Kafka 0.11. */
interface OldMessage {
  offset: string;
  timestamp?: string;
  key: Buffer | null;
  value: Buffer | null;
}

export function packBatch(batch: Buffer): PackedBatch {
  const attributes = batch.readInt16BE(HEADER.attributes);
  return {
    offset: String(numberAt(batch, HEADER.firstOffset) + batch.readInt32BE(HEADER.lastOffsetDelta)),
    isControlRecord: false,
    isHidden: (attributes & ATTRIBUTES.control) !== 0,
    batchContext: {
      producerId: String(batch.readBigInt64BE(HEADER.producerId)),
      inTransaction: (attributes & ATTRIBUTES.transactional) !== 0,
    },
    batch,
  };
}

/** What one fetch brought from a partition. */
export interface Fetched {
  records: KafkaRecord[];
  /** The last record, if that one is hidden. */
  hiddenTail: KafkaRecord | undefined;
  /** The leader epoch of the first batch. */
  leaderEpoch: number | undefined;
}

export async function readFetched(
  messages: (PackedBatch | OldMessage)[],
  from: TopicPartition & { offset: number },
): Promise<Fetched> {
  const isHidden = (message: PackedBatch | OldMessage): boolean => 'batch' in message && message.isHidden;
  const [first] = messages;
  return {
    records: await readRecords(
      messages.filter((message) => !isHidden(message)),
      from,
    ),
    hiddenTail: (await readRecords(messages.slice(-1).filter(isHidden), from)).at(-1),
    leaderEpoch: first && 'batch' in first ? leaderEpochOf(first.batch) : undefined,
  };
}

export function markOf({ timestamp, value, leaderEpoch }: KafkaRecord): LogMark {
  return { timestamp, checksum: crc32(value ?? ''), leaderEpoch: leaderEpoch ?? null };
}

function leaderEpochOf(batch: Buffer): number | undefined {
  const epoch = batch.readInt32BE(HEADER.leaderEpoch);
  return epoch < 0 ? undefined : epoch;
}

/** The records from `offset` on. A broker gives whole batches, so the first can start earlier. */
export async function readRecords(
  messages: (PackedBatch | OldMessage)[],
  from: TopicPartition & { offset: number },
): Promise<KafkaRecord[]> {
  const records: KafkaRecord[] = [];
  for (const message of messages) {
    if (!('batch' in message)) {
      const { offset, timestamp, key, value } = message;
      const time = timeOf(Number(timestamp));
      records.push({ ...from, offset: Number(offset), timestamp: time, key, value, headers: NO_HEADERS });
      continue;
    }
    const { batch } = message;
    if (batch.readInt32BE(HEADER.count) === 0) continue;
    const codec = CODECS[batch.readInt16BE(HEADER.attributes) & ATTRIBUTES.codec];
    const stored = batch.subarray(HEADER_BYTES);
    unpack(batch, new FieldReader(codec ? await codec.decompress(stored) : stored), from, records);
  }
  return records;
}

function unpack(
  header: Buffer,
  reader: FieldReader,
  { topic, partition, offset: wantedOffset }: TopicPartition & { offset: number },
  records: KafkaRecord[],
): void {
  const firstOffset = numberAt(header, HEADER.firstOffset);
  const isAppendTime = (header.readInt16BE(HEADER.attributes) & ATTRIBUTES.logAppendTime) !== 0;
  const baseTime = numberAt(header, isAppendTime ? HEADER.maxTimestamp : HEADER.firstTimestamp);
  const leaderEpoch = leaderEpochOf(header);
  for (let left = header.readInt32BE(HEADER.count); left > 0; left--) {
    reader.varint(); // Length
    reader.varint(); // Attributes, a byte that is always 0
    const timeDelta = reader.varint();
    const record = {
      topic,
      partition,
      offset: firstOffset + reader.varint(),
      timestamp: timeOf(isAppendTime ? baseTime : baseTime + timeDelta),
      key: reader.bytes(),
      value: reader.bytes(),
      headers: reader.headers(),
      leaderEpoch,
    };
    if (record.offset >= wantedOffset) records.push(record);
  }
}

function numberAt(bytes: Buffer, position: number): number {
  return Number(bytes.readBigInt64BE(position));
}

/** A producer can set any 64-bit timestamp. One that a JavaScript number cannot hold counts as missing. */
function timeOf(timestamp: number): number {
  return Number.isSafeInteger(timestamp) ? timestamp : NO_TIMESTAMP;
}

class FieldReader {
  private at = 0;

  constructor(private readonly records: Buffer) {}

  /** In floating point, since a timestamp delta can be wider than the 32 bits that shifts work on. */
  varint(): number {
    let zigzag = 0;
    let byte;
    let weight = 1;
    do {
      byte = this.records.readUInt8(this.at++);
      zigzag += (byte % MORE_FOLLOWS) * weight;
      weight *= MORE_FOLLOWS;
    } while (byte >= MORE_FOLLOWS);
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  bytes(): Buffer | null {
    const length = this.varint();
    return length < 0 ? null : this.records.subarray(this.at, (this.at += length));
  }

  headers(): RecordHeaders {
    let left = this.varint();
    if (left === 0) return NO_HEADERS;
    const headers: RecordHeader[] = [];
    for (; left > 0; left--) headers.push([String(this.bytes()), this.bytes()]);
    return new HeaderList(headers);
  }
}
