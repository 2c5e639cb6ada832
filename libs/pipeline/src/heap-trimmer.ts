import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { SECOND } from '#core';
import { Metrics } from '#runtime';
import { Scheduler } from './scheduler.js';

const IDLE_FOR_MS = 10 * SECOND;
const IDLE_YOUNG_GENERATION_BYTES = 16 * 1024 * 1024;
/** Trimming takes a few tenths of a second, and even an idle heap slowly grows back. */
const WORTH_TRIMMING_BYTES = 48 * 1024 * 1024;

/** Gives memory back once no event or attempt has come for a while. V8 would keep the heap at its busiest size. */
@Injectable()
export class HeapTrimmer {
  private workDone: number | undefined;
  private busyAt = 0;
  private isHeld = false;
  private trimmedSize = 0;

  constructor(
    private readonly metrics: Metrics,
    tasks: Scheduler,
  ) {
    if (process.features.inspector) tasks.every(SECOND, 'give memory back', () => this.trimIfIdle());
  }

  private async trimIfIdle(): Promise<void> {
    const isIdle = await this.isIdle();
    this.holdYoungGeneration(isIdle && youngGenerationSize() >= IDLE_YOUNG_GENERATION_BYTES);
    if (!isIdle || process.memoryUsage.rss() < this.trimmedSize + WORTH_TRIMMING_BYTES) return;
    await shrinkHeap();
    this.trimmedSize = process.memoryUsage.rss();
  }

  private async isIdle(): Promise<boolean> {
    const { records, replays, attempts } = this.metrics;
    const counters = await Promise.all([records.get(), replays.get(), attempts.get()]);
    const workDone = counters.flatMap(({ values }) => values).reduce((sum, { value }) => sum + value, 0);
    if (workDone !== this.workDone) this.busyAt = performance.now();
    this.workDone = workDone;
    return performance.now() - this.busyAt > IDLE_FOR_MS;
  }

  /** Polling alone would grow it back to its limit within a minute. */
  private holdYoungGeneration(isHeld: boolean): void {
    if (isHeld !== this.isHeld) setFlagsFromString(`--semi-space-growth-factor=${isHeld ? 1 : 2}`);
    this.isHeld = isHeld;
  }
}

function youngGenerationSize(): number {
  return getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;
}

/** Unlike `gc()`, this also shrinks the young generation. The session stays within the thread, and opens no port. */
async function shrinkHeap(): Promise<void> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  try {
    await session.post('HeapProfiler.collectGarbage');
  } finally {
    // Disconnecting from within the inspector's own callback would deadlock.
    setImmediate(() => session.disconnect());
  }
}
