// The layer under kafkajs's admin client, which asks for offsets one topic at a time and knows nothing of rights.
import type { DescribeConfigResponse, ITopicConfig, Kafka, ResourceConfigQuery } from 'kafkajs';
import type { TopicFetch } from './fetch-session.js';
import type { PackedBatch } from './read-batch.js';

export interface BrokerAddress {
  nodeId: number;
  host: string;
  port: number;
}

interface Metadata {
  brokers: BrokerAddress[];
  topicMetadata: {
    topic: string;
    partitionMetadata: { partitionId: number; leader: number; replicas: number[] }[];
  }[];
}

export interface OffsetsAnswer {
  responses: {
    topic: string;
    partitions: { partition: number; offset: string; metadata?: string | null }[];
  }[];
}

export interface LowLevelBroker {
  versions: Record<number, { maxVersion: number } | undefined>;
  connectionPool: { send(exchange: { request: object; response: object }): Promise<unknown> };
  metadata(topics: string[]): Promise<Metadata>;
  apiVersions(): Promise<unknown>;
  createTopics(request: { topics: ITopicConfig[]; validateOnly: boolean }): Promise<unknown>;
  describeConfigs(request: { resources: ResourceConfigQuery[] }): Promise<DescribeConfigResponse>;
  offsetCommit(request: {
    groupId: string;
    groupGenerationId: number;
    memberId: string;
    topics: { topic: string; partitions: { partition: number; offset: string; metadata: string }[] }[];
  }): Promise<unknown>;
  listOffsets(request: {
    isolationLevel?: number;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<OffsetsAnswer>;
  fetch(request: {
    maxWaitTime: number;
    isolationLevel: number;
    topics: TopicFetch[];
  }): Promise<{ responses: { partitions: { messages: PackedBatch[] }[] }[] }>;
  /** With no topics, everything that the group has committed. */
  offsetFetch(request: { groupId: string; topics: [] }): Promise<OffsetsAnswer>;
}

export interface LowLevelClient {
  brokerPool: {
    metadata: Metadata;
    findBroker(node: { nodeId: number }): Promise<LowLevelBroker>;
    findConnectedBroker(): Promise<LowLevelBroker>;
  };
  /** Empty until the metadata is first refreshed. */
  getNodeIds(): string[];
  findBroker(node: { nodeId: number }): Promise<LowLevelBroker>;
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  /** Loads the metadata of every topic into `brokerPool.metadata`. */
  refreshMetadata(): Promise<void>;
  findControllerBroker(): Promise<LowLevelBroker>;
  findGroupCoordinator(group: { groupId: string }): Promise<LowLevelBroker>;
}

export function lowLevelClientOf(kafka: Kafka): LowLevelClient {
  const members = kafka as unknown as Record<symbol, (options: object) => LowLevelClient>;
  const key = Object.getOwnPropertySymbols(kafka).find(({ description }) =>
    description?.endsWith('createCluster'),
  );
  const create = key && members[key];
  if (!create) throw new Error('Hookline needs kafkajs 2.2.4');
  return create({ allowAutoTopicCreation: false });
}

const CREATE_TOPICS = { apiKey: 19, firstVersionWithDefaults: 4 };

/** Returns -1, which asks for the cluster's default. Kafka before 2.4 lacks that, so it gets up to 3. */
export async function defaultReplicationFactor(client: LowLevelClient): Promise<number> {
  const { versions } = await client.brokerPool.findConnectedBroker();
  const hasDefaults =
    (versions[CREATE_TOPICS.apiKey]?.maxVersion ?? 0) >= CREATE_TOPICS.firstVersionWithDefaults;
  return hasDefaults ? -1 : Math.min(client.getNodeIds().length, 3);
}
