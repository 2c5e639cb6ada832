import { crc32 } from 'node:zlib';
import type { LogMark, TopicPartition } from '#core';
import { reasonOf } from '#runtime';
import type { KafkaRecord } from '../feed.js';
import { ATTRIBUTES, HEADER, HEADER_BYTES } from './batch-header.js';
import { CODECS, MOST_PIECE_BYTES, lz4, type Codec } from './codecs.js';
import { NO_HEADERS, OVERHEAD, RecordSplitter } from './record-splitter.js';

/** zstd's own limit, unless it is told otherwise. */
const MOST_WINDOW_BYTES = 128 * 1024 * 1024;
/** The weight of records at which a group ends. */
const GROUP_BYTES = 64 * 1024;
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

export type Message = PackedBatch | OldMessage;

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

/** Some records of one batch. */
export interface RecordGroup {
  records: KafkaRecord[];
  isHidden: boolean;
  /** The first offset of a batch that cannot be unpacked. The group's only record then stands for that batch. */
  damagedFrom?: number;
}

type Place = TopicPartition & { offset: number };

/**
 * The records from `offset` on, unpacked as they are asked for. A broker gives whole batches, so the first can start
 * earlier. Of the hidden batches, only one that ends the fetch is read.
 */
export async function* recordsOf(messages: Message[], from: Place): AsyncGenerator<RecordGroup> {
  for (const message of messages) {
    if (!('batch' in message)) yield { records: [oldRecordOf(message, from)], isHidden: false };
    else if (!message.isHidden || message === messages.at(-1)) yield* recordsOfBatch(message, from);
  }
}

async function* recordsOfBatch(packed: PackedBatch, from: Place): AsyncGenerator<RecordGroup> {
  const { batch, isHidden } = packed;
  const { topic, partition } = from;
  const firstOffset = numberAt(batch, HEADER.firstOffset);
  const isAppendTime = (batch.readInt16BE(HEADER.attributes) & ATTRIBUTES.logAppendTime) !== 0;
  const baseTime = numberAt(batch, isAppendTime ? HEADER.maxTimestamp : HEADER.firstTimestamp);
  const leaderEpoch = leaderEpochOf(packed);
  const stored = batch.subarray(HEADER_BYTES);
  const codec = codecOf(batch);
  // A library that fails to load says nothing of the batch.
  if (codec === CODECS[3]) lz4();

  const splitter = new RecordSplitter();
  let left = batch.readInt32BE(HEADER.count);
  if (left === 0) return;
  let records: KafkaRecord[] = [];
  let groupWeight = 0;
  try {
    if (!codec) throw new Error('its compression is unknown');
    if (windowOf(batch) > MOST_WINDOW_BYTES) throw new Error('it needs over 128 MiB of memory');
    for await (const piece of codec.piecesOf(stored)) {
      for (const { timeDelta, offsetDelta, key, value, headers, weight, fault } of splitter.recordsIn(
        piece,
      )) {
        if (groupWeight >= GROUP_BYTES) {
          yield { records, isHidden };
          [records, groupWeight] = [[], 0];
        }
        left--;
        groupWeight += weight;
        const offset = firstOffset + offsetDelta;
        if (offset < from.offset) continue;
        const timestamp = timeOf(isAppendTime ? baseTime : baseTime + timeDelta);
        records.push({
          topic,
          partition,
          offset,
          timestamp,
          key,
          value,
          headers,
          leaderEpoch,
          weight,
          fault,
        });
      }
      // Its reader needs a chance to pause, even while a record of any size is passed by.
      if (splitter.isSkipping) yield { records: [], isHidden };
    }
    if (left !== 0) throw new Error('it does not hold as many records as it says');
  } catch (error) {
    const fault = `the batch with offsets ${firstOffset} to ${packed.offset} cannot be unpacked: ${reasonOf(error)}`;
    const whole = oldRecordOf({ offset: packed.offset, key: null, value: Buffer.from(stored) }, from);
    records = [{ ...whole, timestamp: timeOf(baseTime), leaderEpoch, fault }];
    yield { records, isHidden, damagedFrom: firstOffset };
    return;
  }
  yield { records, isHidden };
}

function oldRecordOf({ offset, timestamp, key, value }: OldMessage, from: Place): KafkaRecord {
  const weight = (key?.length ?? 0) + (value?.length ?? 0) + OVERHEAD.record;
  const time = timeOf(Number(timestamp));
  return { ...from, offset: Number(offset), timestamp: time, key, value, headers: NO_HEADERS, weight };
}

/** What stays in memory while these are partly read: the fetch that they are part of, a piece and a codec's window. */
export function memoryToRead(messages: Message[]): number {
  return messages.reduce((most, message) => {
    if (!('batch' in message)) return most;
    return Math.max(most, message.batch.buffer.byteLength + MOST_PIECE_BYTES + windowOf(message.batch));
  }, 0);
}

function codecOf(batch: Buffer): Codec | undefined {
  return CODECS[batch.readInt16BE(HEADER.attributes) & ATTRIBUTES.codec];
}

function windowOf(batch: Buffer): number {
  return codecOf(batch)?.windowOf?.(batch.subarray(HEADER_BYTES)) ?? 0;
}

export function markOf({ timestamp, value, leaderEpoch }: KafkaRecord): LogMark {
  return { timestamp, checksum: crc32(value ?? ''), leaderEpoch: leaderEpoch ?? null };
}

export function leaderEpochOf(message: Message | undefined): number | undefined {
  const epoch = message && 'batch' in message ? message.batch.readInt32BE(HEADER.leaderEpoch) : -1;
  return epoch < 0 ? undefined : epoch;
}

function numberAt(bytes: Buffer, position: number): number {
  return Number(bytes.readBigInt64BE(position));
}

/** A producer can set any 64-bit timestamp. One that a JavaScript number cannot hold counts as missing. */
function timeOf(timestamp: number): number {
  return Number.isSafeInteger(timestamp) ? timestamp : NO_TIMESTAMP;
}
