import type { Consumer } from 'kafkajs';
import { partitionName, type TopicPartition } from '#core';
import type { KafkaRecord, Start, Subscription } from './feed.js';
import { PartitionProgress, type ConsumerCallbacks } from './partition-progress.js';

/** An ordinary fetch of one partition fits in this. */
const MOST_PORTION_BYTES = 8 * 1024 * 1024;
/** Every partition with nothing unfinished may take a portion, until all together hold this many read-aheads. */
const MOST_READ_AHEADS = 2;

/**
 * The partitions assigned to one consumer. It tracks their positions, and pauses those that have read too far ahead.
 */
export class Assignment {
  private readonly byName = new Map<string, PartitionProgress>();
  private readonly busy = new Set<PartitionProgress>();
  /** Paused, since the partitions together hold too much. */
  private readonly crowdedOut = new Set<PartitionProgress>();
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
    progress.starts++;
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

  /**
   * How many bytes a partition may unpack now. With no room it is paused until there is some. Each takes only part
   * of what is free, so partitions that are stuck leave room for the others.
   */
  roomFor(progress: PartitionProgress): number {
    const { bytes } = this.readAhead;
    if (bytes === Infinity) return MOST_PORTION_BYTES;
    const held = this.heldBytes;
    if (held < MOST_READ_AHEADS * bytes) {
      // A partition with a backlog never finishes all that it holds, so the others cannot wait for that.
      this.resumeCrowdedOut();
      return Math.min(Math.max((bytes - held) / 2, bytes / this.byName.size / 2), MOST_PORTION_BYTES);
    }
    this.crowdedOut.add(progress);
    this.setPaused(progress, true);
    return 0;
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
    this.crowdedOut.delete(progress);
    progress.revoke();
    this.resumeCrowdedOut();
  }

  private onFinished(progress: PartitionProgress): void {
    if (progress.revoked.aborted) return;
    if (progress.unfinishedCount === 0) this.busy.delete(progress);
    if (!this.crowdedOut.has(progress)) this.resumeIfRoom(progress);
    // Summing over all partitions is too slow to do for every record.
    if (progress.unfinishedCount === 0) this.resumeCrowdedOut();
  }

  private resumeIfRoom(progress: PartitionProgress): void {
    if (progress.phase === 'reading' && progress.isPaused && this.fullness(progress) <= 0.5) {
      this.setPaused(progress, false);
    }
  }

  private resumeCrowdedOut(): void {
    if (this.crowdedOut.size === 0 || this.heldBytes >= MOST_READ_AHEADS * this.readAhead.bytes) return;
    for (const progress of this.crowdedOut) this.resumeIfRoom(progress);
    this.crowdedOut.clear();
  }

  private get heldBytes(): number {
    let bytes = 0;
    for (const { unfinishedBytes } of this.busy) bytes += unfinishedBytes;
    return bytes;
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
