import type { Consumer } from 'kafkajs';
import { partitionName, type TopicPartition } from '#core';
import type { KafkaRecord, Start, Subscription } from './feed.js';
import { PartitionProgress, type ConsumerCallbacks } from './partition-progress.js';

/**
 * The partitions assigned to one consumer. It tracks their positions, and pauses those that have read too far ahead.
 */
export class Assignment {
  private readonly byName = new Map<string, PartitionProgress>();
  private readonly busy = new Set<PartitionProgress>();
  private isReading = true;

  constructor(
    private readonly consumer: Pick<Consumer, 'pause' | 'resume' | 'seek'>,
    private readonly readAhead: Subscription['readAhead'],
    private readonly callbacks: Omit<ConsumerCallbacks, 'onFinished'>,
  ) {}

  get partitions(): PartitionProgress[] {
    return [...this.byName.values()];
  }

  /** Applies a group join, and gives the partitions that are new. Those stay paused until `start`. */
  replaceWith(assigned: TopicPartition[]): PartitionProgress[] {
    const names = new Set(assigned.map(partitionName));
    for (const [name, progress] of this.byName) {
      // After a join kafkajs goes back to the committed offsets, and would fetch again what is in flight.
      if (names.has(name)) this.seek(progress);
      else this.remove(progress);
    }
    return assigned
      .filter((partition) => !this.byName.has(partitionName(partition)))
      .map(({ topic, partition }) => {
        const progress = new PartitionProgress(topic, partition, {
          ...this.callbacks,
          onFinished: (finished) => this.onFinished(finished),
        });
        this.byName.set(partitionName(progress), progress);
        this.setPaused(progress, true);
        return progress;
      });
  }

  start(progress: PartitionProgress, { offset, leaderEpoch }: Start): void {
    if (progress.revoked.aborted) return;
    progress.position = offset;
    progress.leaderEpoch = leaderEpoch ?? Infinity;
    progress.phase = 'reading';
    this.seek(progress);
    this.setPaused(progress, this.fullness(progress) >= 1);
  }

  /** Pauses a partition until it is started again. */
  interrupt(progress: PartitionProgress): void {
    progress.phase = 'interrupted';
    if (!progress.revoked.aborted) this.setPaused(progress, true);
  }

  /**
   * The partition that a fetched batch belongs to, or undefined if it is no longer read or has moved to another offset.
   */
  expecting(from: TopicPartition & { offset: number }): PartitionProgress | undefined {
    const progress = this.byName.get(partitionName(from));
    if (progress?.phase !== 'reading' || !this.isReading) return undefined;
    if (progress.position === from.offset) return progress;
    this.seek(progress);
    return undefined;
  }

  /** Counts fetched records as unfinished, and pauses the partition if it has used its share of the read-ahead. */
  admit(progress: PartitionProgress, records: KafkaRecord[], nextOffset: number): void {
    progress.read(records, nextOffset);
    if (progress.unfinishedCount > 0) this.busy.add(progress);
    if (this.fullness(progress) >= 1) this.setPaused(progress, true);
  }

  /** Pauses every partition permanently. Records can still be finished and committed. */
  stopReading(): void {
    for (const progress of this.partitions) this.setPaused(progress, true);
    this.isReading = false;
  }

  revokeAll(): void {
    this.isReading = false;
    for (const progress of this.partitions) this.remove(progress);
  }

  private remove(progress: PartitionProgress): void {
    this.byName.delete(partitionName(progress));
    this.busy.delete(progress);
    progress.revoke();
  }

  private onFinished(progress: PartitionProgress): void {
    if (progress.revoked.aborted) return;
    if (progress.unfinishedCount === 0) this.busy.delete(progress);
    if (progress.phase === 'reading' && progress.isPaused && this.fullness(progress) <= 0.5) {
      this.setPaused(progress, false);
    }
  }

  /** How much of its share of the read-ahead a partition is using. */
  private fullness({ unfinishedCount, unfinishedBytes }: PartitionProgress): number {
    const { records, bytes } = this.readAhead;
    return Math.max(unfinishedCount / records, unfinishedBytes / bytes) * this.busy.size;
  }

  private seek({ topic, partition, position }: PartitionProgress): void {
    if (position !== undefined) {
      this.ignoringCrash(() => this.consumer.seek({ topic, partition, offset: String(position) }));
    }
  }

  private setPaused(progress: PartitionProgress, isPaused: boolean): void {
    if (!this.isReading) return;
    progress.isPaused = isPaused;
    const partitions = [{ topic: progress.topic, partitions: [progress.partition] }];
    this.ignoringCrash(() => (isPaused ? this.consumer.pause(partitions) : this.consumer.resume(partitions)));
  }

  private ignoringCrash(call: () => void): void {
    try {
      call();
    } catch {
      // The consumer has crashed, and kafkajs refuses calls for a moment before it says so.
    }
  }
}
