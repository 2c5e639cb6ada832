import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND, type AttemptReport } from '#core';
import { RESULTS_KEPT, addRecentResults, type Endpoint, type RecentResults } from '#store';
import { Scheduler } from '../process/scheduler.js';

/** The more endpoints were busy, the longer until the next write, so that this takes a fixed share of Postgres. */
const PAUSE_PER_ENDPOINT_MS = 1;

/** Stores each endpoint's latest results, which its condition is read from. Nothing that sends depends on them. */
@Injectable()
export class ConditionWriter {
  private readonly unwritten = new Map<number, RecentResults>();
  private nextWriteAt = 0;

  constructor(
    private readonly db: EntityManager,
    scheduler: Scheduler,
  ) {
    scheduler.every(SECOND, "store endpoints' latest results", async () => {
      if (Date.now() >= this.nextWriteAt) await this.write();
    });
  }

  count({ seq, healthEpoch }: Endpoint, { result, startedAt, durationMs }: AttemptReport, holdMs = 0): void {
    this.add({
      seq,
      healthEpoch,
      results: result.kind === 'delivered' ? 's' : 'f',
      heldUntil: holdMs > 0 ? new Date(startedAt + durationMs + holdMs) : undefined,
    });
  }

  async write(): Promise<void> {
    const batch = this.take();
    if (batch.length === 0) return;
    this.nextWriteAt = Date.now() + batch.length * PAUSE_PER_ENDPOINT_MS;
    await addRecentResults(this.db, batch).catch((error: unknown) => {
      for (const recent of [...batch, ...this.take()]) this.add(recent);
      throw error;
    });
  }

  private add(later: RecentResults): void {
    const earlier = this.unwritten.get(later.seq);
    if (!earlier || earlier.healthEpoch < later.healthEpoch) {
      this.unwritten.set(later.seq, later);
    } else if (earlier.healthEpoch === later.healthEpoch) {
      earlier.results = (earlier.results + later.results).slice(-RESULTS_KEPT);
      if ((later.heldUntil ?? 0) > (earlier.heldUntil ?? 0)) earlier.heldUntil = later.heldUntil;
    }
  }

  private take(): RecentResults[] {
    const taken = [...this.unwritten.values()];
    this.unwritten.clear();
    return taken;
  }
}
