import { Injectable } from '@nestjs/common';
import { ServerKafka } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import { SECOND, Settings } from '#core';
import { Log, Metrics, within } from '#runtime';
import { Cluster } from './cluster.js';
import { FeedReader } from './feed-reader.js';
import type { Feed, RecordBatch } from './feed.js';
import { NO_LEADER } from './logs.js';

const LISTING = { maxAgeMs: 5 * SECOND, timeoutMs: 1500 };
const MOST_PARTITIONS_NAMED = 20;

/**
 * Nest's Kafka transport, made to give `@EventPattern` handlers batches of raw records. The stock one takes
 * a message at a time and parses it as JSON, which loses the bytes. A pattern here names a `Feed`, not a topic.
 */
@Injectable()
export class BatchTransport extends ServerKafka {
  private readonly feeds: Feed[] = [];
  private readers: FeedReader[] = [];
  private heldBackBy: string | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly cluster: Cluster,
    private readonly log: Log,
    private readonly metrics: Metrics,
  ) {
    super({});
  }

  /** Why records are not being read, if they are not. */
  get problems(): string[] {
    if (this.heldBackBy && this.hasFeeds) return [this.heldBackBy];
    return this.readers.flatMap(({ problems }) => problems);
  }

  /** Those of `problems` that pass by themselves, as when another process starts or stops. */
  get rebalances(): string[] {
    return this.readers.flatMap(({ rebalances }) => rebalances);
  }

  /** Trouble with single partitions, which holds up nothing else. */
  async warnings(): Promise<string[]> {
    const leaderless = await within(LISTING.timeoutMs, this.cluster.leaderlessPartitions(LISTING.maxAgeMs))
      // The Kafka check in `Health` already reports a cluster that does not answer.
      .catch(() => []);
    const troubles = new Map(this.readers.flatMap((reader) => reader.troubles));
    for (const partition of leaderless) troubles.set(partition, NO_LEADER);
    const warnings = [...troubles].map(([partition, reason]) => `${partition} is held up: ${reason}`);
    const unnamed = warnings.splice(MOST_PARTITIONS_NAMED).length;
    return unnamed > 0 ? [...warnings, `${unnamed} more partitions are held up`] : warnings;
  }

  get hasFeeds(): boolean {
    return this.feeds.length > 0;
  }

  addFeed(feed: Feed): void {
    this.feeds.push(feed);
  }

  /** Makes the readers, which wait for `startReading`. Readiness tells when they are reading. */
  override async listen(callback: () => void): Promise<void> {
    await this.bindEvents();
    callback();
  }

  override bindEvents(): Promise<void> {
    const { settings, cluster, log, metrics } = this;
    this.readers = this.feeds.map(
      (feed) => new FeedReader({ settings, cluster, log, metrics, feed, handle: this.handlerOf(feed) }),
    );
    return Promise.resolve();
  }

  /** Sets the reason that readiness gives until `startReading` is called. */
  holdBack(reason: string): void {
    this.heldBackBy = reason;
  }

  startReading(): void {
    this.heldBackBy = undefined;
    for (const reader of this.readers) reader.start();
  }

  override async close(): Promise<void> {
    await Promise.all(this.readers.splice(0).map((reader) => reader.stop()));
  }

  private handlerOf({ pattern }: Feed): (batch: RecordBatch) => Promise<void> {
    const handler = this.getHandlerByPattern(pattern);
    if (!handler) throw new Error(`No controller handles the pattern ${pattern}`);
    // Nest turns a handler's error into an Observable that errors, so the promise alone would hide it.
    return async (batch) => {
      await lastValueFrom(this.transformToObservable(await handler(batch)), { defaultValue: undefined });
    };
  }
}
