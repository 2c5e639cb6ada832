import { setMaxListeners } from 'node:events';
import { pause } from '../pause.js';
import { HOUR, type WorkerSettings } from './inbox-options.js';
import type { InboxTable } from './inbox-table.js';

export interface InboxWorker {
  /** Takes nothing more, and resolves when the attempts in flight have ended. */
  stop(): Promise<void>;
}

/** Keeps processing what is due, and forgetting what is old. */
export class WorkerLoops implements InboxWorker {
  private readonly stopping = new AbortController();
  private waking = newAlarm();
  private readonly loops: Promise<void>[];

  constructor(
    processor: { processNext(takesInterrupted: boolean): Promise<boolean> },
    table: InboxTable,
    private readonly settings: WorkerSettings,
  ) {
    const { concurrency, pollIntervalMs, retentionMs } = settings;
    // A crash interrupts every attempt in flight. They are retried on one loop, one at a time, so that the
    // webhook at fault does not use up the others' attempts along with its own.
    this.loops = Array.from({ length: concurrency }, (_, index) =>
      this.repeat(
        () => processor.processNext(index === 0),
        pollIntervalMs,
        () => this.waking.signal,
      ),
    );
    this.loops.push(
      this.repeat(
        () => table.removeDone(retentionMs),
        Math.min(retentionMs, HOUR),
        () => this.stopping.signal,
      ),
    );
  }

  wake(): void {
    this.waking.abort();
    this.waking = newAlarm();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.wake();
    await Promise.all(this.loops);
  }

  private async repeat(
    step: () => Promise<boolean>,
    restMs: number,
    alarm: () => AbortSignal,
  ): Promise<void> {
    while (!this.stopping.signal.aborted) {
      // Taken before the step, so that a call to wake during it is not missed.
      const signal = alarm();
      const hasMore = await step().catch((error: unknown) => this.settings.onError(error));
      if (hasMore !== true) await pause(restMs, signal).catch(() => undefined);
    }
  }
}

function newAlarm(): AbortController {
  const alarm = new AbortController();
  // Every loop listens to it, which Node would take for a leak.
  setMaxListeners(0, alarm.signal);
  return alarm;
}
