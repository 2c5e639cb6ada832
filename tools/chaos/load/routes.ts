import pRetry from 'p-retry';
import { Cluster, Publisher } from '#bus';
import { Topics, readSettings } from '#core';
import { Batcher } from '#runtime';
import type { Dice } from '../dice.js';
import { FOR_EVER } from '../installation/api.js';
import type { Installation } from '../installation/installation.js';
import type { Entry, Ledger } from '../ledger/ledger.js';
import { eventAt, publishedText, unreplicatedEventAt } from './workload.js';

/** Sends events over HTTP and Kafka. Each is tried until it is acknowledged, and each stream keeps its order. */
export class Routes {
  private readonly httpStreams = new Map<string, Promise<void>>();
  private readonly kafkaQueue = new Batcher<Entry>({ items: 500 }, (batch) =>
    this.produce(this.installation.sourceTopic, batch).catch(this.onError),
  );
  private readonly cluster: Cluster;
  private readonly kafka: Publisher;

  constructor(
    private readonly installation: Installation,
    private readonly ledger: Ledger,
    private readonly dice: Dice,
    private readonly signal: AbortSignal,
    private readonly onError: (error: unknown) => void,
  ) {
    // A plain kafkajs producer can acknowledge a record that it never wrote; this one guards against that.
    const settings = readSettings(installation.environment);
    const topics = new Topics(settings.prefix);
    this.cluster = new Cluster(settings, topics);
    this.kafka = new Publisher(settings, topics, this.cluster);
  }

  publish(count: number): void {
    for (let done = 0; done < count; done++) {
      const entry = this.ledger.open(eventAt(this.ledger.entries.length, this.dice));
      if (entry.route === 'kafka') {
        this.kafkaQueue.add(entry);
      } else {
        const earlier = this.httpStreams.get(entry.stream) ?? Promise.resolve();
        this.httpStreams.set(entry.stream, earlier.then(() => this.post(entry)).catch(this.onError));
      }
    }
  }

  async publishUnreplicated(partition: number, count: number): Promise<Entry[]> {
    const { ledger, installation } = this;
    const entries = Array.from({ length: count }, () =>
      ledger.open(unreplicatedEventAt(ledger.entries.length, partition)),
    );
    await this.produce(installation.unreplicatedTopic, entries);
    return entries;
  }

  async close(): Promise<void> {
    await this.kafkaQueue.drained();
    await Promise.all([this.kafka.close(), this.cluster.close()]);
  }

  private async post(entry: Entry): Promise<void> {
    const { sentAt } = await this.installation.api.call('POST', '/api/events', publishedText(entry));
    entry.acknowledged = { sentAt, at: performance.now() };
  }

  private async produce(topic: string, batch: Entry[]): Promise<void> {
    const records = batch.map((entry) => ({
      topic,
      partition: entry.partition,
      value: publishedText(entry),
    }));
    const sentAt = performance.now();
    await pRetry(() => this.kafka.publish(records), { ...FOR_EVER, signal: this.signal });
    for (const entry of batch) entry.acknowledged = { sentAt, at: performance.now() };
  }
}
