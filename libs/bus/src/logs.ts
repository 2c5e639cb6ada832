import { setImmediate as nextTurn } from 'node:timers/promises';
import { groupBy, partitionName, type LogMark, type PartitionLog, type TopicPartition } from '#core';
import { describeLog, endOfEpoch, type TopicLog } from './kafkajs/log-identity.js';
import {
  defaultReplicationFactor,
  type LowLevelBroker,
  type LowLevelClient,
  type OffsetsAnswer,
} from './kafkajs/low-level.js';
import { markOf, recordsOf } from './kafkajs/read-batch.js';
import type { Replaceable } from './replaceable.js';

/** What ListOffsets takes in place of a time. */
export const TIMESTAMP_OF = { start: -2, end: -1 };
const READ_UNCOMMITTED = 0;

const ABSENCES: Record<string, Absence | undefined> = {
  UNKNOWN_TOPIC_OR_PARTITION: 'missing',
  TOPIC_AUTHORIZATION_FAILED: 'forbidden',
};

/** Why a topic cannot be described. Kafka does not say whether a forbidden topic exists. */
type Absence = 'missing' | 'forbidden';

export type LedPartition = TopicPartition & { leader: number };

interface PartitionRange extends TopicPartition {
  start: number;
  end: number;
}

export const NO_LEADER = 'it has no leader';

/** Asks what the partitions' logs hold, without joining a group. */
export class Logs {
  /** Requests in flight, by topic, so that the partitions of one topic share a request. */
  private readonly descriptions = new Map<string, Promise<TopicLog | Absence>>();
  /** Fetches run one at a time, since kafkajs opens an extra connection for each that starts concurrently. */
  private lastFetch: Promise<unknown> = Promise.resolve();

  constructor(private readonly client: Replaceable<LowLevelClient>) {}

  describe(topic: string): Promise<TopicLog | Absence> {
    let description = this.descriptions.get(topic);
    if (!description) {
      description = this.use(async (client) =>
        describeLog(await client.brokerPool.findConnectedBroker(), topic),
      )
        .catch((error: unknown) => {
          const absence = ABSENCES[(error as { type?: string }).type ?? ''];
          if (absence) return absence;
          throw error;
        })
        .finally(() => this.descriptions.delete(topic));
      this.descriptions.set(topic, description);
    }
    return description;
  }

  /** By `partitionName`. A partition with no leader is null, and a missing topic is left out. */
  async rangesOf(topics: Iterable<string>): Promise<Map<string, PartitionRange | null>> {
    const partitions: LedPartition[] = [];
    for (const topic of topics) {
      const log = await this.describe(topic);
      if (typeof log !== 'string') partitions.push(...log.partitions.map((one) => ({ ...one, topic })));
    }
    const [starts, ends] = await this.use((client) =>
      Promise.all([
        offsetsOf(client, partitions, () => TIMESTAMP_OF.start),
        offsetsOf(client, partitions, () => TIMESTAMP_OF.end),
      ]),
    );
    return new Map(
      partitions.map(({ topic, partition }) => {
        const name = partitionName({ topic, partition });
        const [start, end] = [starts.get(name), ends.get(name)];
        return [name, start === undefined || end === undefined ? null : { topic, partition, start, end }];
      }),
    );
  }

  /** One partition, as its leader holds it now. It rejects if there is no leader. */
  async open({ topic, partition }: TopicPartition): Promise<PartitionLog> {
    const log = await this.describe(topic);
    if (typeof log === 'string') throw new Error(`its topic is ${log}`);
    const found = log.partitions.find((one) => one.partition === partition);
    if (!found || found.leader < 0) throw new Error(NO_LEADER);

    const place = { topic, partition };
    const ask = <Answer>(question: (leader: LowLevelBroker) => Promise<Answer>): Promise<Answer> =>
      this.use(async (client) => question(await client.findBroker({ nodeId: found.leader })));
    const offsetAt = (timestamp: number, isolationLevel?: number): Promise<number> =>
      ask(async (leader) => {
        const topics = [{ topic, partitions: [{ partition, timestamp }] }];
        return Number(
          (await leader.listOffsets({ isolationLevel, topics })).responses[0]?.partitions[0]?.offset,
        );
      });
    const [start, end] = await Promise.all([
      offsetAt(TIMESTAMP_OF.start),
      offsetAt(TIMESTAMP_OF.end, READ_UNCOMMITTED),
    ]);
    return {
      logId: log.logId,
      leaderEpoch: found.leaderEpoch,
      start,
      end,
      stableEnd: () => offsetAt(TIMESTAMP_OF.end),
      offsetAt: async (time) => {
        const offset = await offsetAt(Math.max(time, 0), READ_UNCOMMITTED);
        return offset < 0 ? end : offset;
      },
      endOfEpoch: (epoch) => ask((leader) => endOfEpoch(leader, place, epoch)),
      markAt: async (offset) => {
        if (offset < start || offset >= end) return undefined;
        const mark = this.lastFetch.then(() => ask((leader) => markAt(leader, place, offset)));
        this.lastFetch = mark.catch(() => undefined);
        return mark;
      },
    };
  }

  defaultReplicationFactor(): Promise<number> {
    return this.use(defaultReplicationFactor);
  }

  close(): Promise<void> {
    return this.client.close();
  }

  /** A protocol error does not replace the client, since requests about other partitions are using its connections. */
  private async use<Answer>(question: (client: LowLevelClient) => Promise<Answer>): Promise<Answer> {
    const outcome = await this.client.use(async (client) => {
      if (client.getNodeIds().length === 0) await client.refreshMetadata();
      return question(client).then(
        (answer) => ({ answer }),
        (error: unknown) => {
          if (error instanceof Error && error.name === 'KafkaJSProtocolError') return error;
          throw error;
        },
      );
    });
    if (outcome instanceof Error) throw outcome;
    return outcome.answer;
  }
}

async function markAt(
  leader: LowLevelBroker,
  { topic, partition }: TopicPartition,
  offset: number,
): Promise<LogMark | undefined> {
  // However small the limit, a broker gives one whole batch.
  const { responses } = await leader.fetch({
    maxWaitTime: 0,
    isolationLevel: READ_UNCOMMITTED,
    topics: [{ topic, partitions: [{ partition, fetchOffset: String(offset), maxBytes: 1 }] }],
  });
  const batches = responses[0]?.partitions[0]?.messages.slice(0, 1) ?? [];
  for await (const {
    records: [record],
  } of recordsOf(batches, { topic, partition, offset })) {
    if (record) return record.offset === offset ? markOf(record) : undefined;
    // Passing by the start of a large batch takes a while.
    await nextTurn();
  }
  return undefined;
}

/** Every partition in the metadata that the client last loaded. */
export function partitionsIn({ brokerPool }: LowLevelClient): (LedPartition & { replicas: number })[] {
  return brokerPool.metadata.topicMetadata.flatMap(({ topic, partitionMetadata }) =>
    partitionMetadata.map(({ partitionId, leader, replicas }) => ({
      topic,
      partition: partitionId,
      leader,
      replicas: replicas.length,
    })),
  );
}

/** By `partitionName`, in one request to each leader. Partitions with no leader are left out. */
export async function offsetsOf<Partition extends LedPartition>(
  client: LowLevelClient,
  partitions: Partition[],
  timestampOf: (partition: Partition) => number,
): Promise<Map<string, number>> {
  const byLeader = groupBy(
    partitions.filter(({ leader }) => leader >= 0),
    ({ leader }) => leader,
  );
  const answers = [...byLeader].map(async ([nodeId, led]) => {
    const topics = [...groupBy(led, ({ topic }) => topic)].map(([topic, ofTopic]) => ({
      topic,
      partitions: ofTopic.map((one) => ({ partition: one.partition, timestamp: timestampOf(one) })),
    }));
    return (await client.findBroker({ nodeId })).listOffsets({ topics });
  });
  return byPartitionName(await Promise.all(answers));
}

export function byPartitionName(answers: OffsetsAnswer[]): Map<string, number> {
  return new Map(
    answers
      .flatMap(({ responses }) => responses)
      .flatMap(({ topic, partitions }) =>
        partitions.map(
          ({ partition, offset }) => [partitionName({ topic, partition }), Number(offset)] as const,
        ),
      ),
  );
}
