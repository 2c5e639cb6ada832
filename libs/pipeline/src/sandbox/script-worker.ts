import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { MINUTE, takeBatch, type BatchLimit } from '#core';
import type { Verdict } from './interpreter.js';
import type { Batch, ThreadOptions, Verdicts } from './script-thread.js';
import type { ScriptInput } from './script.js';

export interface Run {
  script: string;
  input?: ScriptInput;
  tenant: string;
  signal?: AbortSignal;
}

interface Waiting extends Run {
  resolve: (verdict: Verdict) => void;
  reject: (error: unknown) => void;
}

const BATCH_LIMIT: BatchLimit<Waiting> = {
  items: 128,
  bytes: 1024 * 1024,
  bytesOf: ({ script, input }) => script.length + (input?.payload.length ?? 0),
  tenantOf: ({ tenant }) => tenant,
};
const QUIET_MS = 5 * MINUTE;

/** Runs scripts on a thread of its own, in batches, by tenants' turns. The thread exists only while it is being used. */
export class ScriptWorker {
  private waiting: Waiting[] = [];
  private isWorking = false;
  private thread: Worker | undefined;
  /** Ends the thread if it is idle or stuck for long. */
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly options: ThreadOptions) {}

  ask(run: Run): Promise<Verdict> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ ...run, resolve, reject });
      if (!this.isWorking) void this.work();
    });
  }

  /** Rejects whatever is under way. */
  async close(): Promise<void> {
    for (const { reject } of this.waiting.splice(0)) reject(new Error('Hookline is shutting down'));
    clearTimeout(this.timer);
    await this.thread?.terminate();
  }

  private async work(): Promise<void> {
    this.isWorking = true;
    await nextTurn();
    for (let runs = this.nextBatch(); runs.length > 0; runs = this.nextBatch()) {
      try {
        const verdicts = await this.send(batchOf(runs));
        this.waiting.unshift(...runs.filter((_run, index) => !verdicts[index]));
        for (const [index, verdict] of verdicts.entries()) if (verdict) runs[index]?.resolve(verdict);
      } catch (error) {
        for (const { reject } of runs) reject(error);
      }
    }
    this.isWorking = false;
  }

  private nextBatch(): Waiting[] {
    this.waiting = this.waiting.filter(({ signal, reject }) => {
      if (signal?.aborted) reject(signal.reason);
      return !signal?.aborted;
    });
    return takeBatch(this.waiting, BATCH_LIMIT);
  }

  private send(batch: Batch): Promise<Verdicts> {
    const thread = (this.thread ??= this.start());
    this.timer?.refresh();
    return new Promise((resolve, reject) => {
      const onExit = (): void => {
        reject(new Error('The thread that runs scripts has ended'));
      };
      thread.once('error', reject).once('exit', onExit);
      thread.once('message', (verdicts: Verdicts) => {
        thread.off('error', reject).off('exit', onExit).unref();
        resolve(verdicts);
      });
      thread.ref();
      thread.postMessage(batch);
    });
  }

  private start(): Worker {
    const thread = new Worker(new URL('script-thread.js', import.meta.url), {
      workerData: this.options,
      resourceLimits: { maxYoungGenerationSizeMb: 8, stackSizeMb: 32 },
    });
    const forget = (): void => {
      if (this.thread === thread) this.thread = undefined;
    };
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      forget();
      void thread.terminate();
    }, QUIET_MS).unref();
    return thread.on('error', forget).on('exit', forget);
  }
}

function batchOf(runs: Run[]): Batch {
  const scripts = [...new Set(runs.map(({ script }) => script))];
  return {
    scripts,
    runs: runs.map(({ script, tenant, input }) => ({
      script: scripts.indexOf(script),
      tenant,
      input: input && { eventType: input.eventType, payload: input.payload.toString() },
    })),
  };
}
