import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Cluster, type AssignedPartition, type Feed, type Subscription } from '#bus';
import { MINUTE, SECOND, Settings, Topics, isPattern, partitionName, sourceOf } from '#core';
import { attachSource, attachedSources, storedPositions, type SourcePosition } from '#store';
import { SourceIntake } from './source-intake.js';

export const SOURCE_RECORDS = 'source records';

/** The domain topics: which of them exist, and where reading starts in each. */
@Injectable()
export class SourceFeed implements Feed {
  readonly pattern = SOURCE_RECORDS;
  /** Topics and patterns whose start is recorded. */
  private attached: Set<string> | undefined;
  private listingMaxAgeMs = 0;
  /** Named topics that did not exist at the last listing. */
  private awaited: string[] = [];

  constructor(
    private readonly db: EntityManager,
    private readonly cluster: Cluster,
    private readonly settings: Settings,
    private readonly topics: Topics,
    private readonly intake: SourceIntake,
  ) {}

  async subscriptions(): Promise<Subscription[]> {
    if (!this.attached) await this.attachNewSources();
    const { sources } = this.settings;
    const hasNews = this.awaited.length > 0 && !(await this.cluster.lacksAll(this.awaited));
    const existing = await this.cluster.topicNames(hasNews ? 0 : this.listingMaxAgeMs);
    const topics = [...existing].filter((topic) => sourceOf(this.settings, topic)).sort();
    // One that has appeared since its source was attached holds no history.
    for (const topic of topics) await this.attach(topic);
    this.awaited = sources
      .map(({ topic }) => topic)
      .filter((topic) => !isPattern(topic) && !existing.has(topic));
    this.listingMaxAgeMs = sources.some(({ topic }) => isPattern(topic)) ? 5 * SECOND : MINUTE;
    return [
      {
        groupId: this.topics.group('ingest'),
        topics,
        readAhead: { records: 4096, bytes: 32 * 1024 * 1024 },
        fetchBytesPerPartition: 1024 * 1024,
        maxWaitMs: 250,
      },
    ];
  }

  /**
   * Starts from the earlier of Postgres's position and Kafka's, which is right after expired offsets, a
   * restored backup and a deliberate rewind alike. A partition that Postgres has not seen is read whole.
   */
  async prepare(partitions: AssignedPartition[]): Promise<Map<string, number>> {
    const commits = await this.cluster.commitsOf(this.topics.group('ingest'));
    const starts = new Map(partitions.map((partition) => [partitionName(partition), 0]));
    const topics = partitions.map(({ topic }) => topic);
    const stored = (await storedPositions(this.db, topics)).filter((position) =>
      starts.has(partitionName(position)),
    );

    for (const position of stored) {
      const inKafka = commits.get(partitionName(position))?.offset ?? (await this.findInLog(position));
      starts.set(partitionName(position), Math.min(position.offset, inKafka));
    }
    for (const partition of partitions) {
      this.intake.start(partition, starts.get(partitionName(partition)) ?? 0);
    }
    return starts;
  }

  drain(): Promise<void> {
    return this.intake.drain();
  }

  /** Having no commit can also mean that the topic was made again, so the last record read is sought by its time. */
  private async findInLog({ offset, timestamp, ...partition }: SourcePosition): Promise<number> {
    if (timestamp === null || timestamp < 0) return offset;
    const found = await this.cluster.offsetAt(partition, timestamp);
    return found < offset ? found : 0;
  }

  /** What a topic holds when it is first named, or first fits a new pattern, is history. Customers are not sent that by accident. */
  private async attachNewSources(): Promise<void> {
    const attached = new Set(await attachedSources(this.db));
    const existing = [...(await this.cluster.topicNames())];
    for (const source of this.settings.sources.filter(({ topic }) => !attached.has(topic))) {
      const topics = existing.filter(
        (topic) => sourceOf(this.settings, topic) === source && !attached.has(topic),
      );
      for (const topic of source.fromBeginning ? [] : topics) {
        const ranges = await this.cluster.rangesOf(topic);
        await attachSource(
          this.db,
          topic,
          ranges.map(({ partition, end }) => ({ topic, partition, offset: end, timestamp: null })),
        );
      }
      await attachSource(this.db, source.topic, []);
    }
    this.attached = attached;
  }

  private async attach(topic: string): Promise<void> {
    if (this.attached?.has(topic)) return;
    await attachSource(this.db, topic, []);
    this.attached?.add(topic);
  }
}
