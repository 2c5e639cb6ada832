import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Admin, ITopicConfig, PartitionMetadata } from 'kafkajs';
import { MINUTE, SECOND, Settings, Topics, isUsedTopic, partitionName } from '#core';
import { createKafka } from './client.js';
import { lowLevelClientOf } from './kafkajs/low-level.js';
import { Logs } from './logs.js';
import { Replaceable } from './replaceable.js';

type Listing = Map<string, PartitionMetadata[]>;

export interface Commit {
  offset: number;
  /** The commit's metadata, which `Feed.noteOn` wrote. */
  note: string | null;
}

export interface ClusterIdentity {
  id: string;
  /** Each as `host:port`. */
  brokers: string[];
}

/** What Hookline asks of the Kafka cluster, besides reading and writing records. */
@Injectable()
export class Cluster {
  readonly logs: Logs;
  private readonly admin: Replaceable<Admin>;
  private listing: { topics: Promise<Listing>; madeAt: number } | undefined;
  private known: { identity: ClusterIdentity; askedAt: number } | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly topics: Topics,
  ) {
    this.admin = new Replaceable(() => createKafka(settings).admin());
    this.logs = new Logs(new Replaceable(() => lowLevelClientOf(createKafka(settings))));
  }

  async ping(): Promise<void> {
    await this.admin.use((admin) => admin.describeCluster());
  }

  /** Its id and its brokers, as it last told them. Only the first call waits, and it rejects if the cluster is down. */
  async identity(): Promise<ClusterIdentity> {
    if (!this.known) return this.identify();
    if (Date.now() - this.known.askedAt > MINUTE) {
      this.known.askedAt = Date.now();
      this.identify().catch(() => undefined);
    }
    return this.known.identity;
  }

  /** The topics that exist, from a listing no older than `maxAgeMs`. */
  async topicNames(maxAgeMs = 0): Promise<Set<string>> {
    return new Set((await this.list(maxAgeMs)).keys());
  }

  /** The names of the partitions with no leader, among Hookline's own topics and its sources. */
  async leaderlessPartitions(maxAgeMs: number): Promise<string[]> {
    return [...(await this.list(maxAgeMs))].flatMap(([topic, partitions]) => {
      const leaderless = partitions.filter(({ leader }) => leader < 0);
      const isOurs = leaderless.length > 0 && isUsedTopic(this.settings, topic);
      return isOurs
        ? leaderless.map(({ partitionId }) => partitionName({ topic, partition: partitionId }))
        : [];
    });
  }

  /** Creates those of Hookline's own topics that are missing, so topics made in advance need no right to create. */
  async ensureOwnTopics(wanted: Iterable<string>): Promise<void> {
    const existing = await this.list(0);
    const topics = [...new Set(wanted)].flatMap((topic) => {
      const layout = this.topics.layoutOf(topic);
      const partitions = existing.get(topic)?.length;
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
    const replicationFactor = await this.logs.defaultReplicationFactor();
    const topics = wanted.map((topic) => ({ ...topic, replicationFactor }));
    // kafkajs's wait for leaders fails while the broker has yet to hear of a new topic.
    await this.admin.use((admin) =>
      admin.createTopics({ topics, waitForLeaders: false, timeout: 9 * SECOND }),
    );
    for (let waited = 0; waited < 2 * SECOND; waited += 50) {
      const known = await this.list(0);
      if (topics.every(({ topic }) => known.has(topic))) return;
      await sleep(50);
    }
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
    await Promise.all([this.admin.close(), this.logs.close()]);
  }

  private async identify(): Promise<ClusterIdentity> {
    const { clusterId: id, brokers } = await this.admin.use((admin) => admin.describeCluster());
    if (!id) throw new Error('the cluster gives no id');
    const advertised = brokers.map(({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`);
    const identity = { id, brokers: [...this.settings.kafkaBrokers, ...advertised] };
    this.known = { identity, askedAt: Date.now() };
    return identity;
  }

  private list(maxAgeMs: number): Promise<Listing> {
    if (!this.listing || Date.now() - this.listing.madeAt >= maxAgeMs) {
      const topics = this.admin
        .use((admin) => admin.fetchTopicMetadata())
        .then(({ topics }) => new Map(topics.map(({ name, partitions }) => [name, partitions])));
      this.listing = { topics, madeAt: Date.now() };
      topics.catch(() => (this.listing = undefined));
    }
    return this.listing.topics;
  }
}
