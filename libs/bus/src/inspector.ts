import { takeBatch, type Settings, type TopicPlan } from '#core';
import { reasonOf } from '#runtime';
import { createKafka } from './client.js';
import {
  describeGroups,
  describeTopics,
  type GroupFacts,
  type TopicFacts,
} from './kafkajs/authorized-operations.js';
import {
  defaultReplicationFactor,
  lowLevelClientOf,
  type BrokerAddress,
  type LowLevelClient,
} from './kafkajs/low-level.js';
import { partitionsIn, type LedPartition } from './logs.js';

export type { BrokerAddress, GroupFacts, TopicFacts };

/** A controller refuses a request for more than 10,000 partitions. */
const TOPICS_PER_REQUEST = 1000;

export interface CreationRefusal {
  topic: string;
  reason: string;
  isForbidden: boolean;
}

/** Asks a cluster what it holds and what it would allow, and changes nothing in it. */
export class Inspector {
  private readonly client: LowLevelClient;

  constructor(settings: Settings) {
    this.client = lowLevelClientOf(createKafka(settings));
  }

  /** Gives the addresses that the brokers advertise. Call it first. */
  async connect(): Promise<BrokerAddress[]> {
    await this.client.connect();
    await this.client.refreshMetadata();
    return this.client.brokerPool.metadata.brokers;
  }

  get topicNames(): string[] {
    return this.client.brokerPool.metadata.topicMetadata.map(({ topic }) => topic);
  }

  /** Every partition that the caller may see. A leader of -1 is none. */
  get partitions(): (LedPartition & { replicas: number })[] {
    return partitionsIn(this.client);
  }

  get brokerCount(): number {
    return this.client.brokerPool.metadata.brokers.length;
  }

  async ping(address: BrokerAddress): Promise<void> {
    await (await this.client.brokerPool.findBroker(address)).apiVersions();
  }

  async topics(names: string[]): Promise<TopicFacts[]> {
    return describeTopics(await this.client.findControllerBroker(), names);
  }

  /** Asks every broker, since looking for a coordinator makes a new cluster create `__consumer_offsets`. */
  async groups(names: string[]): Promise<GroupFacts[]> {
    const { brokerPool } = this.client;
    const answers = await Promise.all(
      brokerPool.metadata.brokers.map(async (address) =>
        describeGroups(await brokerPool.findBroker(address), names),
      ),
    );
    const facts = answers.flat().filter(({ members, operations }) => (members ?? operations) !== undefined);
    return names.map(
      (name) =>
        facts.find((group) => group.name === name) ?? { name, members: undefined, operations: undefined },
    );
  }

  /** Which of these topics the cluster would refuse to create. */
  async dryRunCreation(planned: TopicPlan['topics']): Promise<CreationRefusal[]> {
    const replicationFactor = await defaultReplicationFactor(this.client);
    const waiting = planned.map(({ name, partitions, configs }) => ({
      topic: name,
      numPartitions: partitions,
      replicationFactor,
      configEntries: Object.entries(configs).map(([name, value]) => ({ name, value })),
    }));
    const controller = await this.client.findControllerBroker();
    const refusals: CreationRefusal[] = [];
    while (waiting.length > 0) {
      const topics = takeBatch(waiting, { items: TOPICS_PER_REQUEST });
      refusals.push(
        ...(await controller.createTopics({ topics, validateOnly: true }).then(() => [], refusalsIn)),
      );
    }
    return refusals;
  }

  close(): Promise<void> {
    return this.client.disconnect();
  }
}

function refusalsIn(error: unknown): CreationRefusal[] {
  const { errors } = error as { errors?: (Error & { topic: string; type: string })[] };
  if (!errors) throw error;
  return errors
    .filter(({ type }) => type !== 'TOPIC_ALREADY_EXISTS')
    .map((refusal) => ({
      topic: refusal.topic,
      reason: reasonOf(refusal),
      isForbidden: refusal.type.endsWith('AUTHORIZATION_FAILED'),
    }));
}
