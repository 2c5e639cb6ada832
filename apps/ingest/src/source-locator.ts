import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Cluster, type AssignedPartition, type Start } from '#bus';
import {
  Settings,
  attachAt,
  groupBy,
  partitionName,
  reconcile,
  sourceOf,
  type Gap,
  type LogPosition,
  type PartitionLog,
  type Source,
} from '#core';
import { Log, Metrics } from '#runtime';
import { historyBefore, replacePosition, storedPosition, type Attachment } from '#store';
import { SourceIntake } from './source-intake.js';

type LogIdentity = Pick<PartitionLog, 'logId' | 'leaderEpoch'>;

/** Finds where each source partition is read from, and reports the records that it will never get to read. */
@Injectable()
export class SourceLocator {
  /** The log that each partition was last located in. */
  private readonly located = new Map<AssignedPartition, LogIdentity>();

  constructor(
    private readonly db: EntityManager,
    private readonly cluster: Cluster,
    private readonly intake: SourceIntake,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  /** Where a new source starts in a topic. Undefined if the topic does not exist, and so will have no history. */
  async attachmentFor(topic: string, { fromBeginning }: Source): Promise<Attachment | undefined> {
    const byTime = new Date(fromBeginning ? 0 : Date.now());
    const found = await this.cluster.logs.describe(topic);
    if (found === 'missing') return undefined;
    if (found === 'forbidden') return { positions: [], historyBefore: byTime };
    const led = found.partitions.filter(({ leader }) => leader >= 0);
    const positions = await Promise.all(
      led.map(async ({ partition }) => {
        const log = await this.cluster.logs.open({ topic, partition });
        return attachAt({ topic, partition }, log, fromBeginning ? log.start : await log.stableEnd());
      }),
    );
    return { positions, historyBefore: led.length < found.partitions.length ? byTime : null };
  }

  /** Checks the position in Postgres against the log, and moves it if the log has changed. */
  async locate(partition: AssignedPartition): Promise<Start> {
    await this.intake.untilStored(partition);
    const stored = await storedPosition(this.db, partition);
    const log = await this.cluster.logs.open(partition);
    const position = stored
      ? pastExpiredMarker(stored, partition.position, log)
      : await this.firstPosition(partition, log);
    const checked = await reconcile(position, log);
    partition.revoked.throwIfAborted();
    const version = await replacePosition(this.db, stored, checked);
    if (version === undefined) throw new Error('another process moved its position');
    for (const gap of checked.gaps) this.report(gap);

    const offset = Math.max(this.rewound(partition, checked.position), log.start);
    this.intake.start(partition, version);
    this.located.set(partition, { logId: log.logId, leaderEpoch: log.leaderEpoch });
    return { offset, leaderEpoch: log.leaderEpoch };
  }

  /** Locates a partition again if its topic id or leader epoch has changed, which fetches do not always reveal. */
  async relocateChanged(): Promise<void> {
    for (const partition of this.located.keys()) {
      if (partition.revoked.aborted) this.located.delete(partition);
    }
    for (const [topic, ofTopic] of groupBy([...this.located], ([partition]) => partition.topic)) {
      const found = await this.cluster.logs.describe(topic);
      if (typeof found === 'string') continue;
      const epochs = new Map(found.partitions.map(({ partition, leaderEpoch }) => [partition, leaderEpoch]));
      for (const [partition, { logId, leaderEpoch }] of ofTopic) {
        if (logId !== found.logId || leaderEpoch !== epochs.get(partition.partition)) partition.relocate();
      }
    }
  }

  report({ cause, firstOffset, lastOffset, ...partition }: Gap): void {
    if (lastOffset !== null) this.metrics.missedRecords.inc(lastOffset - firstOffset + 1);
    this.log.error(
      { partition: partitionName(partition), cause, first_offset: firstOffset, last_offset: lastOffset },
      cause === 'deleted'
        ? 'records were removed before they were read'
        : 'a log has changed, and may have lost unread records',
    );
  }

  /** The position for a partition with none stored. One created after its source was added is read from its start. */
  private async firstPosition(partition: AssignedPartition, log: PartitionLog): Promise<LogPosition> {
    const time = (await historyBefore(this.db, partition.topic))?.getTime();
    if (time === undefined) return attachAt(partition, log, 0);
    return attachAt(partition, log, time === 0 ? log.start : await log.offsetAt(time));
  }

  /**
   * Honours a group commit that an operator moved back, but not past the source's start unless it reads from the
   * beginning.
   */
  private rewound({ topic, position }: AssignedPartition, { offset, historyEnd }: LogPosition): number {
    const earliest = sourceOf(this.settings, topic)?.fromBeginning ? 0 : (historyEnd ?? 0);
    return Math.min(offset, Math.max(position ?? offset, earliest));
  }
}

/**
 * Older versions stored no checksum, and a position before a trailing transaction marker. If that marker has expired
 * and the group's commit is past it, no record was lost.
 */
function pastExpiredMarker(stored: LogPosition, commit: number | undefined, log: PartitionLog): LogPosition {
  const offset = stored.offset + 1;
  return stored.mark?.checksum === null && commit === offset && log.start === offset
    ? { ...stored, offset }
    : stored;
}
