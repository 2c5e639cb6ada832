import type { Settings } from '#core';
import { createKafka } from './client.js';
import type { KafkaRecord } from './feed.js';
import { lowLevelClientOf, type LowLevelBroker } from './kafkajs/low-level.js';
import { readRecords } from './kafkajs/read-batch.js';

const FETCH_BYTES = 4 * 1024 * 1024;
const READ_COMMITTED = 1;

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
    const records: KafkaRecord[] = [];
    for (const { partitionId, leader } of partitions) {
      records.push(
        ...(await tailOf(await brokerPool.findBroker({ nodeId: leader }), topic, partitionId, count)),
      );
    }
    return records.sort((a, b) => a.timestamp - b.timestamp).slice(-count);
  } finally {
    await client.disconnect();
  }
}

async function tailOf(
  broker: LowLevelBroker,
  topic: string,
  partition: number,
  count: number,
): Promise<KafkaRecord[]> {
  const offsetAt = async (timestamp: number): Promise<number> => {
    const { responses } = await broker.listOffsets({
      topics: [{ topic, partitions: [{ partition, timestamp }] }],
    });
    return Number(responses[0]?.partitions[0]?.offset);
  };
  const [start, end] = [await offsetAt(-2), await offsetAt(-1)];
  const records: KafkaRecord[] = [];
  // Twice as far back, since each transaction's marker takes an offset too.
  for (let offset = Math.max(start, end - 2 * count); offset < end;) {
    const partitions = [{ partition, fetchOffset: String(offset), maxBytes: FETCH_BYTES }];
    const { responses } = await broker.fetch({
      maxWaitTime: 0,
      isolationLevel: READ_COMMITTED,
      topics: [{ topic, partitions }],
    });
    const batches = responses[0]?.partitions[0]?.messages ?? [];
    const last = batches.at(-1);
    if (!last) break;
    const visible = batches.filter(({ isControlRecord }) => !isControlRecord);
    records.push(...(await readRecords(visible, { topic, partition, offset })).slice(-count));
    offset = Number(last.offset) + 1;
  }
  return records.slice(-count);
}
