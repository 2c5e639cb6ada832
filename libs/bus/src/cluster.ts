import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Admin, ITopicConfig } from 'kafkajs';
import { SECOND, Settings, Topics, partitionName, type TopicPartition } from '#core';
import { createKafka } from './client.js';
import { lowLevelClientOf, type LowLevelClient } from './kafkajs/low-level.js';
import { Replaceable } from './replaceable.js';

/** A listing leaves out the topics that we may not see, too. */
const MISSING_TOPIC = new Set<unknown>(['UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED']);

export interface PartitionRange extends TopicPartition {
  start: number;
  end: number;
}

export interface Commit {
  offset: number;
  /** What the consumer noted about the record at that offset. */
  note: string | null;
}

/** What Hookline asks of the Kafka cluster, besides reading and writing records. */
@Injectable()
export class Cluster {
  private readonly admin: Replaceable<Admin>;
  private readonly prober: Replaceable<LowLevelClient>;
  private listing: { counts: Promise<Map<string, number>>; madeAt: number } | undefined;

  constructor(
    settings: Settings,
    private readonly topics: Topics,
  ) {
    this.admin = new Replaceable(() => createKafka(settings).admin());
    this.prober = new Replaceable(() => lowLevelClientOf(createKafka(settings)));
  }

  async ping(): Promise<void> {
    await this.admin.use((admin) => admin.describeCluster());
  }

  /** The topics that exist, from a listing no older than `maxAgeMs`. */
  async topicNames(maxAgeMs = 0): Promise<Set<string>> {
    return new Set((await this.partitionCounts(maxAgeMs)).keys());
  }

  /** Costs far less than a listing. False when in doubt. */
  lacksAll(topics: string[]): Promise<boolean> {
    const probe = async (client: LowLevelClient): Promise<boolean> => {
      const { brokerPool } = client;
      if (!(brokerPool as Partial<typeof brokerPool>).metadata) await client.refreshMetadata();
      const [node] = brokerPool.metadata.brokers;
      if (!node) return false;
      const broker = await brokerPool.findBroker(node);
      const isMissing = (topic: string): Promise<boolean> =>
        broker.metadata([topic]).then(
          () => false,
          (error: unknown) => {
            if (MISSING_TOPIC.has((error as { type?: string }).type)) return true;
            throw error;
          },
        );
      return (await Promise.all(topics.map(isMissing))).every(Boolean);
    };
    return this.prober.use(probe).catch(() => false);
  }

  /** Creates those of Hookline's own topics that are missing, so topics made in advance need no right to create. */
  async ensureOwnTopics(wanted: Iterable<string>): Promise<void> {
    const existing = await this.partitionCounts(0);
    const topics = [...new Set(wanted)].flatMap((topic) => {
      const layout = this.topics.layoutOf(topic);
      const partitions = existing.get(topic);
      if (layout && partitions && partitions < layout.partitions) {
        throw new Error(`${topic} needs ${layout.partitions} partitions, and has ${partitions}`);
      }
      if (!layout || partitions !== undefined) return [];
      const configEntries = Object.entries(layout.configs).map(([name, value]) => ({ name, value }));
      return [{ topic, numPartitions: layout.partitions, configEntries }];
    });
    if (topics.length > 0) await this.createTopics(topics);
  }

  async createTopics(wanted: ITopicConfig[]): Promise<void> {
    // A replication factor of -1 is the cluster's own.
    const topics = wanted.map((topic) => ({ ...topic, replicationFactor: -1 }));
    // kafkajs's wait for leaders fails while the broker has yet to hear of a new topic.
    await this.admin.use((admin) =>
      admin.createTopics({ topics, waitForLeaders: false, timeout: 9 * SECOND }),
    );
    for (let waited = 0; waited < 2 * SECOND; waited += 50) {
      const known = await this.partitionCounts(0);
      if (topics.every(({ topic }) => known.has(topic))) return;
      await sleep(50);
    }
  }

  async rangesOf(topic: string): Promise<PartitionRange[]> {
    const partitions = await this.admin.use((admin) => admin.fetchTopicOffsets(topic));
    return partitions.map(({ partition, low, high }) => ({
      topic,
      partition,
      start: Number(low),
      end: Number(high),
    }));
  }

  /** The offset of a partition's first record from `time` on, or its end. */
  async offsetAt({ topic, partition }: TopicPartition, time: number): Promise<number> {
    const found = await this.admin.use((admin) => admin.fetchTopicOffsetsByTimestamp(topic, time));
    return Number(found.find((entry) => entry.partition === partition)?.offset ?? 0);
  }

  /** By `partitionName`. A partition is left out if the group has committed nothing for it. */
  async commitsOf(groupId: string): Promise<Map<string, Commit>> {
    const topics = await this.admin.use((admin) => admin.fetchOffsets({ groupId }));
    return new Map(
      topics.flatMap(({ topic, partitions }) =>
        partitions
          .filter(({ offset }) => Number(offset) >= 0)
          .map(({ partition, offset, metadata }): [string, Commit] => [
            partitionName({ topic, partition }),
            { offset: Number(offset), note: metadata },
          ]),
      ),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.admin.close(), this.prober.close()]);
  }

  private partitionCounts(maxAgeMs: number): Promise<Map<string, number>> {
    if (!this.listing || Date.now() - this.listing.madeAt >= maxAgeMs) {
      const counts = this.admin
        .use((admin) => admin.fetchTopicMetadata())
        .then(({ topics }) => new Map(topics.map(({ name, partitions }) => [name, partitions.length])));
      this.listing = { counts, madeAt: Date.now() };
      counts.catch(() => (this.listing = undefined));
    }
    return this.listing.counts;
  }
}
