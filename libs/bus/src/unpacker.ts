import { setImmediate as nextTurn } from 'node:timers/promises';
import { HeaderList, type RecordHeader, type TopicPartition } from '#core';
import type { KafkaRecord } from './feed.js';
import { memoryToRead, recordsOf, type Message, type RecordGroup } from './kafkajs/read-batch.js';
import type { PartitionProgress } from './partition-progress.js';

/** For all of a consumer's fetches that are partly read. One is kept whatever it needs. */
const MOST_SUSPENDED_BYTES = 64 * 1024 * 1024;
/** Starting a batch over wastes work, so a partition that must takes this much, and so does it less often. */
const PORTION_AFTER_STARTING_OVER = 4 * 1024 * 1024;
const MOST_UNBROKEN_MS = 10;

/** What a partition is given at one time. */
export interface Portion {
  records: KafkaRecord[];
  nextOffset: number;
  /** A transaction's marker or an aborted record, if the portion ends with one. */
  hiddenTail?: KafkaRecord;
  /** Why the last record stands for a batch that cannot be unpacked, if it does. */
  damage?: string;
}

/** A fetch that is being read. */
interface Reading {
  groups: AsyncIterator<RecordGroup>;
  nextOffset: number;
  endOffset: number;
  bytes: number;
  /** The partition's count of starts. After another, its log may hold other records. */
  starts: number;
}

/**
 * Unpacks a consumer's fetches only as far as there is room. The rest is fetched again in the partition's next turn.
 * Unpacking then goes on where it stopped, or else starts over and passes by what was read.
 */
export class Unpacker {
  private readonly suspended = new Map<PartitionProgress, Reading>();
  /** The partitions whose last fetch was cut short, with no room to keep it. */
  private readonly startingOver = new WeakSet<PartitionProgress>();

  /** It gives a record however little `room` is. `onBreak` is called now and then while it works. */
  async unpack(
    progress: PartitionProgress,
    { messages, from }: { messages: Message[]; from: TopicPartition & { offset: number } },
    room: number,
    onBreak: () => void,
  ): Promise<Portion> {
    const reading = this.resume(progress, from.offset) ?? {
      groups: recordsOf(messages, from),
      nextOffset: from.offset,
      endOffset: Number(messages.at(-1)?.offset) + 1,
      bytes: memoryToRead(messages),
      starts: progress.starts,
    };
    const limit = this.startingOver.delete(progress) ? Math.max(room, PORTION_AFTER_STARTING_OVER) : room;
    const records: KafkaRecord[] = [];
    let hiddenTail: KafkaRecord | undefined;
    for (let weight = 0, breakAt = performance.now() + MOST_UNBROKEN_MS; weight < limit;) {
      const next = await reading.groups.next();
      if (next.done) return { records, hiddenTail, nextOffset: reading.endOffset };
      const { records: found, isHidden, damagedFrom } = next.value;
      const last = found.at(-1);
      if (last) reading.nextOffset = last.offset + 1;
      if (isHidden) hiddenTail = last ?? hiddenTail;
      else if (damagedFrom !== undefined) {
        // What a damaged batch gave before its fault showed cannot be trusted.
        const sound = records.filter(({ offset }) => offset < damagedFrom);
        return { records: [...sound, ...found], nextOffset: reading.nextOffset, damage: last?.fault };
      } else {
        records.push(...found);
        for (const record of found) weight += record.weight;
      }
      if (performance.now() < breakAt) continue;
      onBreak();
      await nextTurn();
      breakAt = performance.now() + MOST_UNBROKEN_MS;
    }
    if (reading.nextOffset < reading.endOffset) this.suspend(progress, reading);
    return { records: records.map(copyOf), nextOffset: reading.nextOffset };
  }

  private resume(progress: PartitionProgress, offset: number): Reading | undefined {
    for (const other of this.suspended.keys()) if (other.revoked.aborted) this.suspended.delete(other);
    const reading = this.suspended.get(progress);
    this.suspended.delete(progress);
    return reading?.nextOffset === offset && reading.starts === progress.starts ? reading : undefined;
  }

  private suspend(progress: PartitionProgress, reading: Reading): void {
    const bytes = [...this.suspended.values()].reduce((sum, other) => sum + other.bytes, reading.bytes);
    if (this.suspended.size === 0 || bytes <= MOST_SUSPENDED_BYTES) this.suspended.set(progress, reading);
    else this.startingOver.add(progress);
  }
}

/** A record's bytes are part of its whole fetch or piece, which a small portion would otherwise keep in memory. */
function copyOf(record: KafkaRecord): KafkaRecord {
  const copy = (bytes: Buffer | null): Buffer | null => bytes && Buffer.from(bytes);
  const headers = Array.from(record.headers, ([name, bytes]): RecordHeader => [name, copy(bytes)]);
  return { ...record, key: copy(record.key), value: copy(record.value), headers: new HeaderList(headers) };
}
