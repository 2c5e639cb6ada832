import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Batch, Consumer, EachBatchPayload, TopicPartitionOffsetAndMetadata } from 'kafkajs';
import { SECOND, partitionName, type Settings } from '#core';
import { Chore, persist, type Log, type Metrics } from '#runtime';
import { evenAssigner } from './assigner.js';
import { Assignment } from './assignment.js';
import { QUICK_RETRY, createKafka } from './client.js';
import type { Feed, RecordBatch, Subscription } from './feed.js';
import { readRecords } from './kafkajs/read-batch.js';
import type { PartitionProgress } from './partition-progress.js';

const COMMIT_INTERVAL_MS = 500;

export interface MemberContext {
  settings: Settings;
  log: Log;
  metrics: Metrics;
  feed: Feed;
  handle: (batch: RecordBatch) => Promise<void>;
}

/** One kafkajs consumer, from joining its group until it leaves or crashes. It is never restarted. */
export class GroupMember {
  private readonly consumer: Consumer;
  private readonly assignment: Assignment;
  private readonly committer: Chore;
  private readonly lastCommits = new WeakMap<PartitionProgress, string>();
  private readonly life = new AbortController();
  private hasJoined = false;

  constructor(
    private readonly subscription: Subscription,
    private readonly context: MemberContext,
  ) {
    this.consumer = createKafka(context.settings).consumer({
      groupId: subscription.groupId,
      partitionAssigners: [evenAssigner],
      sessionTimeout: 10 * SECOND,
      rebalanceTimeout: 10 * SECOND,
      heartbeatInterval: SECOND,
      maxWaitTimeInMs: subscription.maxWaitMs,
      maxBytesPerPartition: subscription.fetchBytesPerPartition,
      maxBytes: 4 * 1024 * 1024,
      // New partitions are noticed when the metadata is refreshed.
      metadataMaxAge: 10 * SECOND,
      allowAutoTopicCreation: false,
      retry: { ...QUICK_RETRY, restartOnFailure: () => Promise.resolve(false) },
    });
    this.assignment = new Assignment(this.consumer, subscription.readAhead, () => {
      this.assignment.revokeAll();
      this.leave();
    });
    this.committer = new Chore(context.log, 'commit offsets', COMMIT_INTERVAL_MS, () => this.commit());
    this.consumer.on(this.consumer.events.GROUP_JOIN, ({ payload }) => this.onJoin(payload.memberAssignment));
    this.consumer.on(this.consumer.events.CRASH, ({ payload }) => this.life.abort(payload.error));
  }

  get isReady(): boolean {
    return this.hasJoined && this.assignment.partitions.every(({ isPrepared }) => isPrepared);
  }

  /** Resolves after `leave`, and rejects if the consumer crashes. */
  async run(): Promise<void> {
    const { signal } = this.life;
    try {
      await this.consumer.connect();
      await this.consumer.subscribe({ topics: this.subscription.topics, fromBeginning: true });
      await this.consumer.run({
        autoCommit: false,
        eachBatchAutoResolve: false,
        partitionsConsumedConcurrently: 1,
        eachBatch: (payload) => this.onBatch(payload),
      });
      this.committer.start();
      if (!signal.aborted) await once(signal, 'abort');
      if (signal.reason instanceof Error) throw signal.reason;
      await this.committer.stop();
      await this.commit();
    } finally {
      this.hasJoined = false;
      void this.committer.stop();
      this.assignment.revokeAll();
      // kafkajs waits for every answer that it is owed, which a broken connection may never give.
      await Promise.race([this.consumer.disconnect(), sleep(10 * SECOND, undefined, { ref: false })]);
    }
  }

  stopReading(): void {
    this.assignment.stopReading();
  }

  /** Commits what is finished, and leaves the group. */
  leave(): void {
    this.stopReading();
    this.life.abort('leaving');
  }

  private onJoin(assigned: Record<string, number[]>): void {
    this.hasJoined = true;
    this.context.metrics.rebalances.inc();
    const added = this.assignment.replaceWith(
      Object.entries(assigned).flatMap(([topic, partitions]) =>
        partitions.map((partition) => ({ topic, partition })),
      ),
    );
    // It rejects only once this member is gone.
    this.prepare(added).catch(() => undefined);
  }

  private async prepare(partitions: PartitionProgress[]): Promise<void> {
    if (partitions.length === 0) return;
    const { log, feed } = this.context;
    const findStarts = async (): Promise<Map<string, number> | undefined> => feed.prepare?.(partitions);
    const starts = await persist(log, `prepare to read ${feed.pattern}`, findStarts, this.life.signal);
    for (const progress of partitions) this.assignment.start(progress, starts?.get(partitionName(progress)));
  }

  private async onBatch(payload: EachBatchPayload): Promise<void> {
    const { batch } = payload;
    const { topic, partition } = batch;
    const offset = Number((batch as Batch & { fetchedOffset: string }).fetchedOffset);
    const records = await readRecords(batch.messages, { topic, partition, offset });
    // The partition may have been sent elsewhere while a batch was being decompressed.
    if (payload.isStale()) return;
    const progress = this.assignment.admit(batch, records, Number(batch.lastOffset()) + 1);
    if (!progress) return;
    payload.resolveOffset(batch.lastOffset());
    // kafkajs would retry past a failed handler's records. A new member starts from the last commit.
    await this.context.handle({ partition: progress, records }).catch((error: unknown) => {
      this.stopReading();
      this.life.abort(new Error('a handler failed', { cause: error }));
    });
  }

  private async commit(): Promise<void> {
    const changed = new Map<PartitionProgress, TopicPartitionOffsetAndMetadata>();
    const summaryOf = ({ offset, metadata }: TopicPartitionOffsetAndMetadata): string =>
      `${offset} ${metadata ?? ''}`;
    for (const progress of this.assignment.partitions) {
      const { topic, partition, committable, oldestUnfinished } = progress;
      if (committable === undefined) continue;
      const metadata = oldestUnfinished && this.context.feed.noteOn?.(oldestUnfinished);
      const commit = { topic, partition, offset: String(committable), metadata };
      if (summaryOf(commit) !== this.lastCommits.get(progress)) changed.set(progress, commit);
    }
    if (changed.size === 0) return;
    await this.consumer.commitOffsets([...changed.values()]);
    for (const [progress, commit] of changed) this.lastCommits.set(progress, summaryOf(commit));
  }
}
