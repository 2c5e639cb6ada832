import { Injectable } from '@nestjs/common';
import { SECOND } from '#core';
import { Metrics } from '#runtime';
import { Chores } from './chores.js';

const IDLE_FOR_MS = 10 * SECOND;
/** Trimming takes a few tenths of a second, and even an idle heap slowly grows back. */
const WORTH_TRIMMING_BYTES = 48 * 1024 * 1024;

/** Gives memory back once no event or attempt has come for a while. V8 would keep the heap at its busiest size. */
@Injectable()
export class HeapTrimmer {
  private workDone: number | undefined;
  private trimmedSize = 0;

  constructor(
    private readonly metrics: Metrics,
    chores: Chores,
  ) {
    if (process.features.inspector) chores.every(IDLE_FOR_MS, 'give memory back', () => this.trimIfIdle());
  }

  private async trimIfIdle(): Promise<void> {
    const before = this.workDone;
    const { records, replays, attempts } = this.metrics;
    const counters = await Promise.all([records.get(), replays.get(), attempts.get()]);
    this.workDone = counters.flatMap(({ values }) => values).reduce((sum, { value }) => sum + value, 0);
    if (this.workDone !== before || process.memoryUsage.rss() < this.trimmedSize + WORTH_TRIMMING_BYTES)
      return;
    await shrinkHeap();
    this.trimmedSize = process.memoryUsage.rss();
  }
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
