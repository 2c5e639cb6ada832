import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import kafkajs, { type Admin, type Consumer, type KafkaMessage, type Message, type Producer } from 'kafkajs';
import { onCleanup } from './cleanup.js';
import { eventually } from './eventually.js';

const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;

interface KafkaRecord {
  key: string | undefined;
  value: string;
}

/** What a publisher or an operator does with Kafka. */
export class KafkaClient {
  readonly admin: Admin;
  private readonly kafka: kafkajs.Kafka;
  private producer: Producer;

  constructor(readonly brokers: string) {
    this.kafka = new kafkajs.Kafka({
      clientId: 'tests',
      brokers: brokers.split(','),
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 10_000,
      retry: { retries: 10, initialRetryTime: 50, maxRetryTime: 2000 },
    });
    this.admin = this.kafka.admin();
    this.producer = this.newProducer();
    onCleanup(() => Promise.all([this.admin.disconnect(), this.producer.disconnect()]));
  }

  /** `brokers` are those that hold each partition, with its leader first. */
  async createTopic(
    topic: string,
    partitions = 1,
    { configs = {}, brokers }: { configs?: Record<string, string>; brokers?: number[][] } = {},
  ): Promise<void> {
    const layout = brokers
      ? { replicaAssignment: brokers.map((replicas, partition) => ({ partition, replicas })) }
      : { numPartitions: partitions };
    const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value }));
    await this.admin.createTopics({ topics: [{ topic, configEntries, ...layout }], waitForLeaders: false });
    await eventually(() => this.endOffsets(topic));
  }

  /** Removes the first partition's records before `offset`, as retention would. */
  async deleteRecords(topic: string, offset: number): Promise<void> {
    // kafkajs looks for the leader only among the topics that it has met.
    await this.endOffsets(topic);
    await this.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: String(offset) }] });
  }

  async topics(prefix: string): Promise<string[]> {
    return (await this.admin.listTopics()).filter((topic) => topic.startsWith(prefix));
  }

  async groups(prefix: string): Promise<string[]> {
    const { groups } = await this.admin.listGroups();
    return groups.map((group) => group.groupId).filter((id) => id.startsWith(prefix));
  }

  async deleteTopics(topics: string[]): Promise<void> {
    await this.admin.deleteTopics({ topics, timeout: 30_000 });
    // A kafkajs producer that has used a deleted topic fails on every other.
    await this.producer.disconnect();
    this.producer = this.newProducer();
  }

  /** Sends one request, so the records of a partition arrive as one batch. A string is a value with no key. */
  async publish(topic: string, records: (string | Message)[]): Promise<void> {
    await this.producer.connect();
    await this.producer.send({ topic, messages: records.map(toMessage) });
  }

  async transact(topic: string, batches: Message[][], end: 'commit' | 'abort'): Promise<void> {
    const producer = this.kafka.producer({
      createPartitioner,
      transactionalId: randomUUID(),
      maxInFlightRequests: 1,
    });
    try {
      await producer.connect();
      const transaction = await producer.transaction();
      for (const messages of batches) await transaction.send({ topic, messages });
      await transaction[end]();
    } finally {
      await producer.disconnect();
    }
  }

  /** Everything that a topic written without transactions holds now. */
  async read(topic: string): Promise<KafkaRecord[]> {
    const messages = await this.messages(topic);
    return messages.map(({ key, value }) => ({ key: key?.toString(), value: String(value) }));
  }

  /** The offsets that compaction has left. */
  async offsets(topic: string): Promise<number[]> {
    return (await this.messages(topic)).map(({ offset }) => Number(offset));
  }

  async readJson<T>(topic: string): Promise<T[]> {
    return (await this.read(topic)).map((record) => JSON.parse(record.value) as T);
  }

  /** By partition. */
  async endOffsets(topic: string): Promise<number[]> {
    const partitions = await this.admin.fetchTopicOffsets(topic);
    return partitions.sort((a, b) => a.partition - b.partition).map(({ high }) => Number(high));
  }

  /** How many of a topic's offsets a group has yet to commit. */
  async lag(groupId: string, topic: string): Promise<number> {
    const ends = await this.endOffsets(topic);
    const [committed] = await this.admin.fetchOffsets({ groupId, topics: [topic] });
    return committed!.partitions.reduce(
      (lag, { partition, offset }) => lag + ends[partition]! - Math.max(Number(offset), 0),
      0,
    );
  }

  /** Moves a group with no members to the given offsets, by partition. */
  async rewind(groupId: string, topic: string, offsets: number[]): Promise<void> {
    // `admin.setOffsets` would sit through a long poll of five seconds.
    const consumer = this.newConsumer(groupId);
    try {
      await consumer.subscribe({ topic });
      await consumer.run({ autoCommit: false });
      await consumer.commitOffsets(
        offsets.map((offset, partition) => ({ topic, partition, offset: String(offset) })),
      );
    } finally {
      await consumer.disconnect();
    }
  }

  async messages(topic: string): Promise<KafkaMessage[]> {
    const ends = await this.endOffsets(topic);
    const reached = ends.map(() => 0);
    const messages: KafkaMessage[] = [];
    if (ends.every((end) => end === 0)) return messages;

    const consumer = this.newConsumer(`reader-${randomUUID()}`);
    try {
      await consumer.subscribe({ topic, fromBeginning: true });
      await consumer.run({
        autoCommit: false,
        eachMessage: ({ partition, message }) => {
          if (Number(message.offset) < ends[partition]!) {
            messages.push(message);
            reached[partition] = Number(message.offset) + 1;
          }
          return Promise.resolve();
        },
      });
      await eventually(() => expect(reached).toEqual(ends));
      return messages;
    } finally {
      await consumer.disconnect();
    }
  }

  private newConsumer(groupId: string): Consumer {
    return this.kafka.consumer({ groupId, maxWaitTimeInMs: 20, allowAutoTopicCreation: false });
  }

  private newProducer(): Producer {
    return this.kafka.producer({ createPartitioner, allowAutoTopicCreation: false });
  }
}

function toMessage(record: string | Message): Message {
  return typeof record === 'string' ? { value: record } : record;
}
