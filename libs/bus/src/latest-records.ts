import type { Settings, TopicPartition } from '#core';
import { createKafka } from './client.js';
import type { KafkaRecord } from './feed.js';
import { lowLevelClientOf, type LowLevelBroker } from './kafkajs/low-level.js';
import { recordsOf } from './kafkajs/read-batch.js';

const FETCH_BYTES = 4 * 1024 * 1024;
const READ_COMMITTED = 1;
const EARLIEST = -2;
const LATEST = -1;

/** A topic's newest records, oldest first. It joins no group. Undefined if there is no such topic. */
export async function latestRecords(
  settings: Settings,
  topic: string,
  count: number,
): Promise<KafkaRecord[] | undefined> {
  const client = lowLevelClientOf(createKafka(settings));
  try {
    await client.connect();
    await client.refreshMetadata();
    const { brokerPool } = client;
    const partitions = brokerPool.metadata.topicMetadata.find(
      (known) => known.topic === topic,
    )?.partitionMetadata;
    if (!partitions) return undefined;
    const tails: KafkaRecord[][] = [];
    for (const { partitionId, leader } of partitions) {
      if (leader < 0) throw new Error(`${topic}/${partitionId} has no leader, so it cannot be read.`);
      const broker = await brokerPool.findBroker({ nodeId: leader });
      tails.push(await tailOf(broker, { topic, partition: partitionId }, count));
    }
    return newestOf(tails, count);
  } finally {
    await client.disconnect();
  }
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
  const offsetAt = async (timestamp: number): Promise<number> => {
    const { responses } = await broker.listOffsets({
      isolationLevel: READ_COMMITTED,
      topics: [{ topic: place.topic, partitions: [{ partition: place.partition, timestamp }] }],
    });
    return Number(responses[0]?.partitions[0]?.offset);
  };
  const first = await offsetAt(EARLIEST);
  let records: KafkaRecord[] = [];
  // Markers, aborted records and compaction leave gaps, so it goes back in growing steps.
  for (let end = await offsetAt(LATEST), step = count; end > first && records.length < count; step *= 2) {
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
