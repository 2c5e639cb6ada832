// Whether a source's log is still the one that was read before, and where to go on in it.
import type { TopicPartition } from './topics.js';

/** Identifies a record, so that another record at the same offset of a recreated or truncated log is noticed. */
export interface LogMark {
  timestamp: number;
  /** Null in a position from before checksums were kept. */
  checksum: number | null;
  /** The epoch of the leader that wrote the record. Null if the broker or the record's format has none. */
  leaderEpoch: number | null;
}

/** Where reading goes on. Everything before it is stored. */
export interface SourcePosition extends TopicPartition {
  offset: number;
  /** Identifies the record before `offset`. Null if there was none. */
  mark: LogMark | null;
}

/** A position, and the log that it is a position in. */
export interface LogPosition extends SourcePosition {
  logId: string | null;
  /** The offset at which reading first began. Earlier records are never sent. Null if it was not recorded. */
  historyEnd: number | null;
}

/** A partition's log, as its leader holds it now. */
export interface PartitionLog {
  /** `<cluster id>/<topic id>`. Null if the broker gives topics no ids. */
  logId: string | null;
  leaderEpoch: number | null;
  start: number;
  end: number;
  /** The last stable offset: the end, or the start of the oldest open transaction. */
  stableEnd(): Promise<number>;
  /** The first record from this time on, or the end. */
  offsetAt(time: number): Promise<number>;
  /** Where the records of this epoch and earlier ones end. Undefined if the broker cannot tell. */
  endOfEpoch(epoch: number): Promise<number | undefined>;
  /** Undefined if no record stands there. */
  markAt(offset: number): Promise<LogMark | undefined>;
}

export const GAP_CAUSES = ['deleted', 'truncated', 'recreated'] as const;
export type GapCause = (typeof GAP_CAUSES)[number];

/** Offsets at which Hookline has missed records, or may have. */
export interface Gap extends TopicPartition {
  cause: GapCause;
  firstOffset: number;
  /** Null where the old log is gone, and with it any knowledge of where it ended. */
  lastOffset: number | null;
}

/** Where a source starts in a partition that it has no position in. */
export async function attachAt(
  partition: TopicPartition,
  log: PartitionLog,
  offset: number,
): Promise<LogPosition> {
  // A record that may not or cannot be read must not keep other sources from being attached. `reconcile` tries again.
  const mark = (await log.markAt(offset - 1).catch(() => undefined)) ?? null;
  return {
    topic: partition.topic,
    partition: partition.partition,
    offset,
    mark,
    logId: log.logId,
    historyEnd: offset,
  };
}

/** Compares a stored position with the log. Gives the position to go on from, and the gaps before it. */
export async function reconcile(
  stored: LogPosition,
  log: PartitionLog,
): Promise<{ position: LogPosition; gaps: Gap[] }> {
  const { topic, partition } = stored;
  const gaps: Gap[] = [];
  let { offset, historyEnd } = stored;

  const lastMark = await log.markAt(offset - 1);
  const change = await findChange(stored, log, lastMark);
  if (change) {
    const firstOffset = change.cause === 'truncated' ? change.offset : offset;
    gaps.push({ topic, partition, cause: change.cause, firstOffset, lastOffset: null });
    offset = change.offset;
    historyEnd = Math.min(historyEnd ?? offset, offset);
  }
  if (offset < log.start) {
    gaps.push({ topic, partition, cause: 'deleted', firstOffset: offset, lastOffset: log.start - 1 });
    offset = log.start;
  }
  // Keep the stored mark after its record has expired, since its epoch can still reveal a later truncation.
  const mark = gaps.length === 0 ? (lastMark ?? stored.mark) : ((await log.markAt(offset - 1)) ?? null);
  return { position: { topic, partition, offset, mark, logId: log.logId, historyEnd }, gaps };
}

/** The offset from which the log holds other records than it did, if there is one before the position. */
async function findChange(
  { offset, mark, logId, historyEnd }: LogPosition,
  log: PartitionLog,
  lastMark: LogMark | undefined,
): Promise<{ cause: GapCause; offset: number } | undefined> {
  // Ids and epochs mean nothing in another cluster, which may hold a copy of the topic.
  const isSameCluster = logId !== null && clusterOf(logId) === clusterOf(log.logId);
  if (isSameCluster && logId !== log.logId) return { cause: 'recreated', offset: 0 };

  const epoch = isSameCluster ? (mark?.leaderEpoch ?? null) : null;
  const epochEnd = epoch === null ? undefined : await log.endOfEpoch(epoch);
  if (epochEnd !== undefined && epochEnd < offset) return { cause: 'truncated', offset: epochEnd };

  const isReplaced = mark !== null && lastMark !== undefined && !isSameRecord(mark, lastMark);
  if (offset <= log.end && !isReplaced) return undefined;
  // Without epochs only timestamps are left, so every record at least as new as the last one read is read again.
  const since = mark && mark.timestamp >= 0 ? mark.timestamp + (offset === historyEnd ? 1 : 0) : null;
  const byTime = Math.min(since === null ? log.end : await log.offsetAt(since), offset - 1);
  return { cause: byTime <= log.start && !isSameCluster ? 'recreated' : 'truncated', offset: byTime };
}

function clusterOf(logId: string | null): string | undefined {
  return logId?.slice(0, logId.lastIndexOf('/'));
}

function isSameRecord(stored: LogMark, found: LogMark): boolean {
  return stored.timestamp === found.timestamp && (stored.checksum ?? found.checksum) === found.checksum;
}
