import type { RecordPosition, Settings, TopicPartition } from '#core';
import { createKafka } from './client.js';
import type { KafkaRecord } from './feed.js';
import { lowLevelClientOf, type LowLevelBroker } from './kafkajs/low-level.js';
import { recordsOf } from './kafkajs/read-batch.js';

const FETCH_BYTES = 4 * 1024 * 1024;
const READ_COMMITTED = 1;
const EARLIEST = -2;
const LATEST = -1;

/** A topic's newest records, oldest first. It joins no group. Undefined if there is no such topic. */
export function latestRecords(
  settings: Settings,
  topic: string,
  count: number,
): Promise<KafkaRecord[] | undefined> {
  return withLeaders(settings, topic, async (leaders) => {
    const tails: KafkaRecord[][] = [];
    for (const [partition, leader] of leaders) {
      tails.push(await tailOf(await leader(), { topic, partition }, count));
    }
    return newestOf(tails, count);
  });
}

/** Undefined if the topic no longer holds that record. */
export function recordAt(settings: Settings, position: RecordPosition): Promise<KafkaRecord | undefined> {
  const { topic, partition, offset, timestamp } = position;
  return withLeaders(settings, topic, async (leaders) => {
    const broker = await leaders.get(partition)?.();
    if (!broker) return undefined;
    const [first, end] = [
      await offsetAt(broker, position, EARLIEST),
      await offsetAt(broker, position, LATEST),
    ];
    if (offset < first || offset >= end) return undefined;
    const [record] = await lastBetween(broker, position, { start: offset, end: offset + 1 }, 1);
    // A topic that was made anew has other records at the same offsets.
    return record?.timestamp === timestamp ? record : undefined;
  });
}

/** Gives `read` the way to each partition's leader. Undefined if there is no such topic. */
async function withLeaders<Result>(
  settings: Settings,
  topic: string,
  read: (leaders: Map<number, () => Promise<LowLevelBroker>>) => Promise<Result>,
): Promise<Result | undefined> {
  const client = lowLevelClientOf(createKafka(settings));
  try {
    await client.connect();
    await client.refreshMetadata();
    const { brokerPool } = client;
    const partitions = brokerPool.metadata.topicMetadata.find(
      (known) => known.topic === topic,
    )?.partitionMetadata;
    if (!partitions) return undefined;
    const leaders = new Map<number, () => Promise<LowLevelBroker>>();
    for (const { partitionId, leader } of partitions) {
      leaders.set(partitionId, () => {
        if (leader < 0) throw new Error(`${topic}/${partitionId} has no leader, so it cannot be read.`);
        return brokerPool.findBroker({ nodeId: leader });
      });
    }
    return await read(leaders);
  } finally {
    await client.disconnect();
  }
}

async function offsetAt(
  broker: LowLevelBroker,
  { topic, partition }: TopicPartition,
  timestamp: number,
): Promise<number> {
  const { responses } = await broker.listOffsets({
    isolationLevel: READ_COMMITTED,
    topics: [{ topic, partitions: [{ partition, timestamp }] }],
  });
  return Number(responses[0]?.partitions[0]?.offset);
}

/** Merges the partitions' last records by timestamp, without reordering the records of any one partition. */
function newestOf(tails: KafkaRecord[][], count: number): KafkaRecord[] {
  const timeOf = (tail: KafkaRecord[]): number => tail.at(-1)?.timestamp ?? -Infinity;
  const records: KafkaRecord[] = [];
  while (records.length < count) {
    const newest = tails.reduce((best, tail) => (timeOf(tail) > timeOf(best) ? tail : best), []).pop();
    if (!newest) break;
    records.unshift(newest);
  }
  return records;
}

async function tailOf(broker: LowLevelBroker, place: TopicPartition, count: number): Promise<KafkaRecord[]> {
  const first = await offsetAt(broker, place, EARLIEST);
  let records: KafkaRecord[] = [];
  // Markers, aborted records and compaction leave gaps, so it goes back in growing steps.
  for (
    let end = await offsetAt(broker, place, LATEST), step = count;
    end > first && records.length < count;
    step *= 2
  ) {
    const start = Math.max(first, end - step);
    records = [...(await lastBetween(broker, place, { start, end }, count)), ...records];
    end = start;
  }
  return records.slice(-count);
}

async function lastBetween(
  broker: LowLevelBroker,
  { topic, partition }: TopicPartition,
  { start, end }: { start: number; end: number },
  count: number,
): Promise<KafkaRecord[]> {
  let records: KafkaRecord[] = [];
  for (let offset = start; offset < end;) {
    const partitions = [{ partition, fetchOffset: String(offset), maxBytes: FETCH_BYTES }];
    const { responses } = await broker.fetch({
      maxWaitTime: 0,
      isolationLevel: READ_COMMITTED,
      topics: [{ topic, partitions }],
    });
    const batches = responses[0]?.partitions[0]?.messages ?? [];
    const last = batches.at(-1);
    if (!last) break;
    const visible = batches.filter(({ isHidden }) => !isHidden);
    for await (const group of recordsOf(visible, { topic, partition, offset })) {
      records = [...records, ...group.records.filter((record) => record.offset < end)].slice(-count);
    }
    offset = Number(last.offset) + 1;
  }
  return records;
}
