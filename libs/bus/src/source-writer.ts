import { type Settings, Topics } from '#core';
import { Cluster } from './cluster.js';
import { Publisher } from './publisher.js';

export interface RecordToWrite {
  key?: string;
  value: string;
}

/** Writes to a source topic of one partition, in place of a publisher's own service. */
export class SourceWriter {
  private readonly cluster: Cluster;
  private readonly publisher: Publisher;

  constructor(
    settings: Settings,
    private readonly topic: string,
  ) {
    const topics = new Topics(settings.prefix);
    this.cluster = new Cluster(settings, topics);
    this.publisher = new Publisher(settings, topics, this.cluster);
  }

  async ensureTopic(): Promise<void> {
    if ((await this.cluster.topicNames()).has(this.topic)) return;
    await this.cluster.createTopics([{ topic: this.topic, numPartitions: 1 }]);
  }

  write(records: RecordToWrite[]): Promise<void> {
    return this.publisher.publish(records.map((record) => ({ ...record, topic: this.topic, partition: 0 })));
  }

  async close(): Promise<void> {
    await Promise.all([this.publisher.close(), this.cluster.close()]);
  }
}
