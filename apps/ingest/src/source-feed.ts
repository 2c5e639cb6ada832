import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import {
  Cluster,
  type AssignedPartition,
  type Feed,
  type Start,
  type Subscription,
  type Trouble,
} from '#bus';
import { MINUTE, SECOND, Settings, Topics, isPattern, sourceOf } from '#core';
import { Metrics } from '#runtime';
import { attachSource, attachedSources } from '#store';
import { SourceIntake } from './source-intake.js';
import { SourceLocator } from './source-locator.js';

export const SOURCE_RECORDS = 'source records';

/** Tells the transport which source topics exist, and where to start reading each. */
@Injectable()
export class SourceFeed implements Feed {
  readonly pattern = SOURCE_RECORDS;
  troubles: Trouble[] = [];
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
    private readonly locator: SourceLocator,
    private readonly metrics: Metrics,
  ) {}

  async subscriptions(): Promise<Subscription[]> {
    if (!this.attached) await this.attachNewSources();
    const { sources } = this.settings;
    const hasNews = await this.hasAwaitedTopic();
    const existing = await this.cluster.topicNames(hasNews ? 0 : this.listingMaxAgeMs);
    const topics = [...existing].filter((topic) => sourceOf(this.settings, topic)).sort();
    // A topic that was created after its source was added is read from its start.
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

  locate(partition: AssignedPartition): Promise<Start> {
    return this.locator.locate(partition);
  }

  drain(): Promise<void> {
    return this.intake.drain();
  }

  /** Whether a missing topic has appeared. Describing a few topics is much cheaper than listing them all. */
  private async hasAwaitedTopic(): Promise<boolean> {
    const answers = await Promise.all(this.awaited.map((topic) => this.cluster.logs.describe(topic)));
    const forbidden = this.awaited.filter((_, index) => answers[index] === 'forbidden');
    this.troubles = forbidden.map((topic) => [topic, "Kafka's ACLs do not let Hookline see it"]);
    this.metrics.failedReads.inc(forbidden.length);
    return answers.some((answer) => typeof answer !== 'string');
  }

  /** Records where each new source starts, so that what its topics already hold is not sent by accident. */
  private async attachNewSources(): Promise<void> {
    const attached = new Set(await attachedSources(this.db));
    const existing = [...(await this.cluster.topicNames())];
    for (const source of this.settings.sources.filter(({ topic }) => !attached.has(topic))) {
      const topics = isPattern(source.topic)
        ? existing.filter((topic) => sourceOf(this.settings, topic) === source)
        : [source.topic];
      for (const topic of topics.filter((topic) => !attached.has(topic))) {
        await attachSource(this.db, topic, await this.locator.attachmentFor(topic, source));
      }
      await attachSource(this.db, source.topic);
    }
    this.attached = attached;
  }

  private async attach(topic: string): Promise<void> {
    if (this.attached?.has(topic)) return;
    await attachSource(this.db, topic);
    this.attached?.add(topic);
  }
}
