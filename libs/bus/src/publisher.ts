import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Producer } from 'kafkajs';
import { SECOND, Settings, Topics, groupBy, partitionName, takeBatch, type TopicPartition } from '#core';
import { Batcher, threadLoad } from '#runtime';
import { QUICK_RETRY, createKafka } from './client.js';
import { Cluster } from './cluster.js';
import { kafkajs } from './kafkajs/index.js';
import { writeBatch } from './kafkajs/write-batch.js';
import { Replaceable } from './replaceable.js';

export interface OutgoingRecord extends TopicPartition {
  key?: string;
  value: string;
}

/** The records of one `publish` call for one topic, and the promise to settle once they are written. */
interface PendingWrite {
  records: OutgoingRecord[];
  resolve: () => void;
  reject: (error: unknown) => void;
}

interface Channel {
  producer: Replaceable<Producer>;
  writes: Batcher<PendingWrite>;
}

const BYTES_FOR_KEY_AND_FRAME = 60;

/** kafkajs never splits a send, and brokers take 1 MB by default. */
const SEND_LIMIT = {
  items: 5000,
  bytes: 900_000,
  bytesOf: ({ value }: OutgoingRecord) => Buffer.byteLength(value) + BYTES_FOR_KEY_AND_FRAME,
};

/** Writing to a topic and fetching from it cost as much for one ticket as for dozens. */
const SPACING_PER_TOPIC_MS = { light: 0, busy: 1, full: 4 };

/** The pause after a send grows with the number of topics in it. Each pending write has one topic. */
function spacingAfter(writes: PendingWrite[]): number {
  return SPACING_PER_TOPIC_MS[threadLoad()] * new Set(writes.map(({ records }) => records[0]?.topic)).size;
}

export function isTooLarge(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (error as { type?: string }).type === 'MESSAGE_TOO_LARGE' || isTooLarge(error.cause);
}

/** Writes to Hookline's own topics, batched by load, with `acks=all`. */
@Injectable()
export class Publisher {
  private readonly channels = new Map<number | string, Channel>();

  constructor(
    private readonly settings: Settings,
    private readonly topics: Topics,
    private readonly cluster: Cluster,
  ) {}

  /** Resolves once every record is written, perhaps twice. If it rejects, any of them may have been. */
  async publish(records: OutgoingRecord[]): Promise<void> {
    const byTopic = groupBy(records, ({ topic }) => topic);
    await Promise.all([...byTopic].map(([topic, some]) => this.enqueue(this.channelNameOf(topic), some)));
  }

  /** For a topic that may be broken: the record shares its send with no other. */
  publishAlone(record: OutgoingRecord): Promise<void> {
    return this.enqueue('alone', [record], 1);
  }

  async close(): Promise<void> {
    await Promise.all([...this.channels.values()].map(({ producer }) => producer.close()));
  }

  /**
   * Each block of endpoint topics has its own producer, which keeps sends cheap and dead letters from delaying tickets.
   */
  private channelNameOf(topic: string): number | string {
    return this.topics.blockOf(topic) ?? (topic.startsWith(this.topics.retry('')) ? 'retry' : topic);
  }

  private enqueue(
    name: number | string,
    records: OutgoingRecord[],
    writesAtOnce = SEND_LIMIT.items,
  ): Promise<void> {
    const channel = this.channels.get(name) ?? this.openChannel(writesAtOnce);
    this.channels.set(name, channel);
    return new Promise((resolve, reject) => channel.writes.add({ records, resolve, reject }));
  }

  private openChannel(writesAtOnce: number): Channel {
    // kafkajs can drop a record that it has acknowledged, both when idempotent and in its own retries.
    const producer = new Replaceable(() =>
      createKafka(this.settings).producer({
        idempotent: false,
        retry: { ...QUICK_RETRY, retries: 0 },
        allowAutoTopicCreation: false,
        createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      }),
    );
    const write = async (batch: PendingWrite[]): Promise<void> => {
      try {
        const unsent = ([] as OutgoingRecord[]).concat(...batch.map(({ records }) => records));
        while (unsent.length > 0) await this.sendWithRepair(producer, takeBatch(unsent, SEND_LIMIT));
        for (const { resolve } of batch) resolve();
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    };
    return { producer, writes: new Batcher({ items: writesAtOnce }, write, spacingAfter) };
  }

  /** A second try, on a fresh client, gets past a leader that moved or a topic that was missing. */
  private async sendWithRepair(producer: Replaceable<Producer>, records: OutgoingRecord[]): Promise<void> {
    try {
      await producer.use((client) => send(client, records));
    } catch (error) {
      if (isTooLarge(error)) throw error;
      await this.cluster.ensureOwnTopics(records.map(({ topic }) => topic));
      await sleep(100);
      await producer.use((client) => send(client, records));
    }
  }
}

async function send(producer: Producer, records: OutgoingRecord[]): Promise<void> {
  const topicMessages = [...groupBy(records, ({ topic }) => topic)].map(([topic, ofTopic]) => ({
    topic,
    messages: [...groupBy(ofTopic, ({ partition }) => partition)].map(([partition, ofPartition]) => ({
      partition,
      value: writeBatch(ofPartition, Date.now()),
    })),
  }));
  const answers = await producer.sendBatch({ topicMessages, acks: -1, timeout: 8 * SECOND });
  // kafkajs leaves out a partition that it knows no leader of, and still resolves.
  const written = new Set(
    answers.map(({ topicName, partition }) => partitionName({ topic: topicName, partition })),
  );
  const skipped = topicMessages
    .flatMap(({ topic, messages }) => messages.map(({ partition }) => partitionName({ topic, partition })))
    .find((name) => !written.has(name));
  if (skipped) throw new Error(`${skipped} does not exist or has no leader`);
}
