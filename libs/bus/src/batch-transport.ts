import { Injectable } from '@nestjs/common';
import { ServerKafka } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import { Settings } from '#core';
import { Log, Metrics } from '#runtime';
import { Cluster } from './cluster.js';
import { FeedReader } from './feed-reader.js';
import type { Feed, RecordBatch } from './feed.js';

/**
 * Nest's Kafka transport, made to give `@EventPattern` handlers batches of raw records. The stock one takes
 * a message at a time and parses it as JSON, which loses the bytes. A pattern here names a `Feed`, not a topic.
 */
@Injectable()
export class BatchTransport extends ServerKafka {
  private readonly feeds: Feed[] = [];
  private readers: FeedReader[] = [];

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
    return this.readers.flatMap(({ problems }) => problems);
  }

  /** Trouble with single partitions, which holds up nothing else. */
  warnings(): Promise<string[]> {
    return Promise.resolve([]);
  }

  get hasFeeds(): boolean {
    return this.feeds.length > 0;
  }

  addFeed(feed: Feed): void {
    this.feeds.push(feed);
  }

  /** Does not wait for Kafka, so that HTTP is served during an outage. Readiness tells when it is reading. */
  override async listen(callback: () => void): Promise<void> {
    await this.bindEvents();
    callback();
  }

  override bindEvents(): Promise<void> {
    const { settings, log, metrics } = this;
    this.readers = this.feeds.map(
      (feed) => new FeedReader({ settings, log, metrics, feed, handle: this.handlerOf(feed) }, this.cluster),
    );
    return Promise.resolve();
  }

  override async close(): Promise<void> {
    await Promise.all(this.readers.splice(0).map((reader) => reader.stop()));
  }

  private handlerOf({ pattern }: Feed): (batch: RecordBatch) => Promise<void> {
    const handler = this.getHandlerByPattern(pattern);
    if (!handler) throw new Error(`No controller handles the pattern ${pattern}`);
    // A handler that fails resolves all the same, to an Observable that errors.
    return async (batch) => {
      await lastValueFrom(this.transformToObservable(await handler(batch)), { defaultValue: undefined });
    };
  }
}
