import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Batch, Consumer, EachBatchPayload, TopicPartitionOffsetAndMetadata } from 'kafkajs';
import { SECOND, partitionName, type Settings, type TopicPartition } from '#core';
import { PeriodicTask, retryUntilDone, type Log, type Metrics } from '#runtime';
import { evenAssigner } from './assigner.js';
import { Assignment } from './assignment.js';
import { QUICK_RETRY, createKafka } from './client.js';
import type { Cluster } from './cluster.js';
import type { Feed, RecordBatch, Subscription, Trouble } from './feed.js';
import { failureIn } from './kafkajs/partition-errors.js';
import { leaderEpochOf } from './kafkajs/read-batch.js';
import type { PartitionProgress } from './partition-progress.js';
import { PartitionStarter, type Interruption } from './partition-starter.js';
import { Unpacker, type Portion } from './unpacker.js';

const COMMIT_INTERVAL_MS = 500;
/** A batch may have been damaged on its way, so it is fetched this often before it is passed on as unreadable. */
const FETCHES_OF_DAMAGED_BATCH = 5;

export interface MemberContext {
  settings: Settings;
  cluster: Cluster;
  log: Log;
  metrics: Metrics;
  feed: Feed;
  handle: (batch: RecordBatch) => Promise<void>;
}

/** One kafkajs consumer, from joining its group until it leaves or crashes. It is never restarted. */
export class GroupMember {
  private readonly consumer: Consumer;
  private readonly assignment: Assignment;
  private readonly starter: PartitionStarter;
  private readonly unpacker = new Unpacker();
  private readonly committer: PeriodicTask;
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
    this.assignment = new Assignment(this.consumer, subscription.readAhead, {
      relocate: (progress) => this.starter.restart(progress),
      rejoin: () => {
        this.assignment.revokeAll();
        this.leave();
      },
    });
    this.starter = new PartitionStarter(this.assignment, context.cluster.logs, context);
    this.committer = new PeriodicTask(context.log, 'commit offsets', COMMIT_INTERVAL_MS, () => this.commit());
    this.consumer.on(this.consumer.events.GROUP_JOIN, ({ payload }) => this.onJoin(payload.memberAssignment));
    this.consumer.on(this.consumer.events.CRASH, ({ payload }) => this.life.abort(payload.error));
  }

  get isInGroup(): boolean {
    return this.hasJoined;
  }

  get isReady(): boolean {
    return this.hasJoined && this.assignment.partitions.every(({ phase }) => phase !== 'assigned');
  }

  get troubles(): Trouble[] {
    return this.starter.troubles;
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
    // It rejects only after this member has left the group or crashed.
    this.prepare(added).catch(() => undefined);
  }

  private async prepare(partitions: PartitionProgress[]): Promise<void> {
    if (partitions.length === 0) return;
    const { log, feed, cluster } = this.context;
    const prepare = async (): Promise<void> => {
      const commits = await cluster.commitsOf(this.subscription.groupId);
      for (const progress of partitions) progress.position = commits.get(partitionName(progress))?.offset;
      await feed.prepare?.(partitions);
    };
    await retryUntilDone(log, `prepare to read ${feed.pattern}`, prepare, this.life.signal);
    for (const progress of partitions) this.starter.start(progress);
  }

  private async onBatch(payload: EachBatchPayload): Promise<void> {
    const { batch } = payload;
    const { topic, partition, fetchedOffset } = batch as Batch & { fetchedOffset: string };
    const from = { topic, partition, offset: Number(fetchedOffset) };
    const progress = payload.isStale() ? undefined : this.assignment.expecting(from);
    if (!progress) return;
    const { starts } = progress;
    const read = await this.read(payload, progress, from).catch((failure: unknown) => ({ failure }));
    // The partition may have been revoked or located again while the batch was being unpacked.
    const isCurrent = !payload.isStale() && this.assignment.expecting(from) && progress.starts === starts;
    if (!read || !isCurrent) return;
    if (!('records' in read)) {
      this.starter.restart(progress, read);
      return;
    }

    const { records, hiddenTail, nextOffset } = read;
    this.assignment.admit(progress, records, nextOffset);
    payload.resolveOffset(String(nextOffset - 1));
    // kafkajs would skip the records of a failed handler. Crashing makes a new member start from the last commit.
    await this.context.handle({ partition: progress, records, hiddenTail }).catch((error: unknown) => {
      this.stopReading();
      this.life.abort(new Error('a handler failed', { cause: error }));
    });
  }

  /** Undefined if there is no room, and the partition has been paused. */
  private async read(
    payload: EachBatchPayload,
    progress: PartitionProgress,
    from: TopicPartition & { offset: number },
  ): Promise<Portion | Interruption | undefined> {
    const { messages } = payload.batch;
    const failure = failureIn({ messages });
    if (failure) return { failure };
    const leaderEpoch = leaderEpochOf(messages[0]) ?? 0;
    if (leaderEpoch > progress.leaderEpoch) return { leaderEpoch };
    const room = this.assignment.roomFor(progress);
    if (room === 0) return undefined;

    // kafkajs meets a heartbeat's failure again at its own next one.
    const heartbeat = (): void => void payload.heartbeat().catch(() => undefined);
    const portion = await this.unpacker.unpack(progress, { messages, from }, room, heartbeat);
    const mayBeSound = portion.damage && ++progress.damagedFetches < FETCHES_OF_DAMAGED_BATCH;
    return mayBeSound ? { failure: new Error(portion.damage) } : portion;
  }

  private async commit(): Promise<void> {
    const changed = new Map<PartitionProgress, TopicPartitionOffsetAndMetadata>();
    const summaryOf = ({ offset, metadata }: TopicPartitionOffsetAndMetadata): string =>
      `${offset} ${metadata ?? ''}`;
    for (const progress of this.assignment.partitions) {
      const { topic, partition, committable, oldestUnfinished } = progress;
      if (committable === undefined || progress.phase === 'assigned') continue;
      const metadata = oldestUnfinished && this.context.feed.noteOn?.(oldestUnfinished);
      const commit = { topic, partition, offset: String(committable), metadata };
      if (summaryOf(commit) !== this.lastCommits.get(progress)) changed.set(progress, commit);
    }
    if (changed.size === 0) return;
    await this.consumer.commitOffsets([...changed.values()]);
    for (const [progress, commit] of changed) this.lastCommits.set(progress, summaryOf(commit));
  }
}
