import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND, partitionName } from '#core';
import { reasonOf, type Log, type Metrics } from '#runtime';
import type { Assignment } from './assignment.js';
import type { Feed, Start, Trouble } from './feed.js';
import type { Logs } from './logs.js';
import type { PartitionProgress } from './partition-progress.js';

/** A leader change causes a failure or two, so fewer than this many are not reported. */
const FAILURES_WORTH_TELLING = 3;
/** A partition counts as healthy after this long without a failure, even if no record has arrived. */
const FORGOTTEN_AFTER_MS = 3 * SECOND;

/** Why a partition stopped being read. With neither field, its feed asked for it. */
export interface Interruption {
  failure?: unknown;
  /** The epoch of a batch that came from a new leader. */
  leaderEpoch?: number;
}

/** Starts a consumer's partitions, and starts again each that is interrupted. One that fails holds up no other. */
export class PartitionStarter {
  constructor(
    private readonly assignment: Assignment,
    private readonly logs: Logs,
    private readonly context: { feed: Feed; log: Log; metrics: Metrics },
  ) {}

  /** The partitions that keep failing. */
  get troubles(): Trouble[] {
    return this.assignment.partitions.flatMap((progress): Trouble[] => {
      const trouble = currentTroubleOf(progress);
      return trouble && trouble.failures >= FAILURES_WORTH_TELLING
        ? [[partitionName(progress), trouble.reason]]
        : [];
    });
  }

  /** It goes on trying until the partition is read or revoked. */
  start(progress: PartitionProgress, interruption: Interruption = {}): void {
    // It rejects only once the partition is revoked.
    this.keepTrying(progress, interruption).catch(() => undefined);
  }

  restart(progress: PartitionProgress, interruption: Interruption = {}): void {
    if (progress.phase !== 'reading') return;
    progress.trouble = currentTroubleOf(progress);
    this.assignment.interrupt(progress);
    this.start(progress, interruption);
  }

  private async keepTrying(
    progress: PartitionProgress,
    { failure, leaderEpoch = 0 }: Interruption,
  ): Promise<void> {
    const isOutOfRange = (failure as { type?: string } | undefined)?.type === 'OFFSET_OUT_OF_RANGE';
    if (failure) await this.backOff(progress, failure);
    for (;;) {
      try {
        const start = await this.locate(progress, isOutOfRange);
        // The metadata's epoch can lag behind the batch's. Take the later, or the same batch would interrupt again.
        const checked = Math.max(start.leaderEpoch ?? Infinity, leaderEpoch);
        if (progress.trouble) progress.trouble.lastAt = Date.now();
        this.assignment.start(progress, { offset: start.offset, leaderEpoch: checked });
        return;
      } catch (error) {
        progress.revoked.throwIfAborted();
        this.assignment.interrupt(progress);
        await this.backOff(progress, error);
      }
    }
  }

  private async locate(progress: PartitionProgress, isOutOfRange: boolean): Promise<Start> {
    const { feed } = this.context;
    if (feed.locate) return feed.locate(progress);
    return { offset: isOutOfRange ? (await this.logs.open(progress)).start : (progress.position ?? 0) };
  }

  private async backOff(progress: PartitionProgress, error: unknown): Promise<void> {
    const failures = (progress.trouble?.failures ?? 0) + 1;
    const reason = reasonOf(error);
    progress.trouble = { reason, failures, lastAt: Date.now() };
    if (failures >= FAILURES_WORTH_TELLING) this.context.metrics.failedReads.inc();
    if (failures === FAILURES_WORTH_TELLING) {
      this.context.log.warn(
        { partition: partitionName(progress), reason },
        'could not read a partition; trying again',
      );
    }
    await sleep(Math.min((failures - 1) * 250, SECOND), undefined, { signal: progress.revoked });
  }
}

function currentTroubleOf({ phase, trouble }: PartitionProgress): PartitionProgress['trouble'] {
  const isOver = phase === 'reading' && Date.now() - (trouble?.lastAt ?? 0) > FORGOTTEN_AFTER_MS;
  return isOver ? undefined : trouble;
}
