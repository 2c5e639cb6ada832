import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { takeBatch, type BatchLimit } from '#core';

/**
 * Writes items in batches, in order, with no timer: a lone item is written at once, and whatever arrives during a write
 * forms the next batch. Callers must bound the queue, using `size` and `bytes`.
 */
export class Batcher<Item> {
  /** The items that are queued or being written. */
  size = 0;
  bytes = 0;
  private readonly queue: Item[] = [];
  private nextWriteAt = 0;
  private writing: Promise<void> | undefined;

  /**
   * `write` must not reject: it settles its own items. The next write starts no sooner than `spacingMs` after a
   * batch's, since fewer and larger writes leave more time for everything else.
   */
  constructor(
    private readonly limit: BatchLimit<Item>,
    private readonly write: (batch: Item[]) => Promise<void>,
    private readonly spacingMs?: (batch: Item[]) => number,
  ) {}

  add(item: Item): void {
    this.queue.push(item);
    this.tally(item, 1);
    this.writing ??= this.writeQueue();
  }

  /** Resolves once nothing is left to write. */
  async drained(): Promise<void> {
    await this.writing;
  }

  private async writeQueue(): Promise<void> {
    // What one turn of the event loop brings goes in one batch.
    await nextTurn();
    while (this.queue.length > 0) {
      const waitMs = this.nextWriteAt - performance.now();
      if (waitMs >= 1 && this.queue.length < this.limit.items / 2) await sleep(waitMs);
      const batch = takeBatch(this.queue, this.limit);
      if (this.spacingMs) this.nextWriteAt = performance.now() + this.spacingMs(batch);
      await this.write(batch);
      for (const item of batch) this.tally(item, -1);
    }
    this.writing = undefined;
  }

  private tally(item: Item, sign: number): void {
    this.size += sign;
    this.bytes += sign * (this.limit.bytesOf?.(item) ?? 0);
  }
}

const SAMPLE_MS = 100;
const SHARES = { busy: 0.6, full: 0.95 };

let sampledAt = 0;
let sample = performance.eventLoopUtilization();
let share = 0;

/** How much of its time this thread has lately been at work. When it is `full`, work is piling up. */
export function threadLoad(): 'light' | 'busy' | 'full' {
  const now = performance.now();
  if (now - sampledAt >= SAMPLE_MS) {
    const before = sample;
    sampledAt = now;
    sample = performance.eventLoopUtilization();
    share = performance.eventLoopUtilization(sample, before).utilization;
  }
  if (share > SHARES.full) return 'full';
  return share > SHARES.busy ? 'busy' : 'light';
}
