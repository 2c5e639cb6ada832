import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { MINUTE, TenantQueue } from '#core';
import type { Answer } from './validation-thread.js';

/** Checks events on a thread of its own, by tenants' turns. The thread exists only while it is being used. */
export class ValidationWorker {
  private readonly queue = new TenantQueue();
  private thread: Worker | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  /** `steps` is the budget of each event. */
  constructor(private readonly steps: number) {}

  ask(tenant: string, schema: string, body?: Buffer, signal?: AbortSignal): Promise<Answer> {
    return this.queue.run(tenant, async () => {
      signal?.throwIfAborted();
      clearTimeout(this.idleTimer);
      const thread = (this.thread ??= this.start());
      try {
        thread.ref();
        // A copy, since a body can be a small part of a large buffer, which would be sent whole.
        thread.postMessage({ schema, body: body && new Uint8Array(body), steps: this.steps });
        const [answer] = (await once(thread, 'message', { signal })) as [Answer];
        thread.unref();
        this.idleTimer = setTimeout(() => {
          this.stop();
        }, MINUTE).unref();
        return answer;
      } catch (error) {
        this.stop();
        throw error;
      }
    });
  }

  private start(): Worker {
    const thread = new Worker(new URL('validation-thread.js', import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 8, stackSizeMb: 16 },
    });
    // An error that comes while nobody awaits an answer would otherwise end the process.
    return thread.on('error', () => {
      if (this.thread === thread) this.thread = undefined;
    });
  }

  private stop(): void {
    void this.thread?.terminate();
    this.thread = undefined;
  }
}
