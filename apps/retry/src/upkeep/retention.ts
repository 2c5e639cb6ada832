import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { HOUR, MINUTE, SECOND, Settings } from '#core';
import { Metrics } from '#runtime';
import {
  StepLimit,
  addPartition,
  expireLasting,
  expireLeftovers,
  expirePartition,
  expireScript,
  type Expiry,
} from '#store';

const MOST_ROWS_PER_STATEMENT = 5000;
const MOST_LEFTOVERS_PER_STATEMENT = 2000;
const SCRIPT_STEPS_PER_ROUND = 25;

/** A pass through the events in their order, for one kind of work. */
interface Walk {
  kind: Expiry['kind'];
  keptForMs: number;
  cursor: number;
  startedAt: number;
}

/** Removes finished work once it is old enough, in bounded batches. */
@Injectable()
export class Retention {
  readonly intervalMs: number;
  private readonly walks: Walk[];
  private readonly limits = {
    lasting: new StepLimit(MOST_ROWS_PER_STATEMENT),
    partition: new StepLimit(MOST_ROWS_PER_STATEMENT),
    scripts: new StepLimit(MOST_ROWS_PER_STATEMENT),
    leftovers: new StepLimit(MOST_LEFTOVERS_PER_STATEMENT),
  };

  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
  ) {
    const { retentionMs, deadRetentionMs } = settings;
    this.walks = [{ kind: 'finished', keptForMs: retentionMs, cursor: 0, startedAt: 0 }];
    if (deadRetentionMs) {
      this.walks.push({ kind: 'dead', keptForMs: deadRetentionMs, cursor: 0, startedAt: 0 });
    }
    this.intervalMs = Math.max(
      Math.min(...this.walks.map(({ keptForMs }) => keptForMs / 100), MINUTE),
      SECOND,
    );
  }

  /** Tells whether there is more to do. */
  async removeSome(): Promise<boolean> {
    const now = Date.now();
    const { retentionMs, deadRetentionMs, auditRetentionMs } = this.settings;
    await addPartition(this.db, retentionMs);
    let hasMore = false;
    for (const walk of this.walks) hasMore = (await this.advance(walk, now)) || hasMore;
    const dead = deadRetentionMs ? new Date(now - deadRetentionMs) : null;
    const before = { finished: new Date(now - retentionMs), dead, audit: new Date(now - auditRetentionMs) };
    const hasLeftovers = await this.limits.leftovers.run((limit) => expireLeftovers(this.db, before, limit));
    await this.removeUnusedScripts();
    // Last, since it fails while something such as a backup keeps it from dropping a table.
    const partition = await this.limits.partition.run((limit) =>
      expirePartition(this.db, { before: before.finished, limit }),
    );
    this.metrics.expired.inc(partition.removed);
    return hasMore || hasLeftovers || partition.hasMore;
  }

  /** A tenant can cause this work by editing a script, so a round does only so much of it. */
  private async removeUnusedScripts(): Promise<void> {
    for (let step = 0; step < SCRIPT_STEPS_PER_ROUND; step++) {
      if (!(await this.limits.scripts.run((limit) => expireScript(this.db, limit)))) return;
    }
  }

  private async advance(walk: Walk, now: number): Promise<boolean> {
    const expiry = { kind: walk.kind, before: new Date(now - walk.keptForMs), after: walk.cursor };
    const { lastSeq, removed, hasMore } = await this.limits.lasting.run((limit) =>
      expireLasting(this.db, { ...expiry, limit }),
    );
    walk.cursor = lastSeq;
    this.metrics.expired.inc(removed);

    // What had to be passed over may have finished since, so the walk starts again now and then.
    if (!hasMore && now - walk.startedAt > Math.min(walk.keptForMs, HOUR)) {
      Object.assign(walk, { cursor: 0, startedAt: now });
    }
    return hasMore;
  }
}
