import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { HOUR, MINUTE, SECOND, Settings } from '#core';
import { Metrics } from '#runtime';
import { expireEvents, expireLeftovers, type Expiry } from '#store';

const MOST_ROWS_PER_STATEMENT = 5000;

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
  private limit = MOST_ROWS_PER_STATEMENT;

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
    let hasMore = false;
    for (const walk of this.walks) hasMore = (await this.advance(walk, now)) || hasMore;
    const { retentionMs, deadRetentionMs, auditRetentionMs } = this.settings;
    const dead = deadRetentionMs ? new Date(now - deadRetentionMs) : null;
    const before = { finished: new Date(now - retentionMs), dead, audit: new Date(now - auditRetentionMs) };
    return hasMore || expireLeftovers(this.db, before);
  }

  private async advance(walk: Walk, now: number): Promise<boolean> {
    const { limit } = this;
    // Large bodies or long histories can make a batch too slow, so the one after a failure is smaller.
    this.limit = Math.ceil(limit / 8);
    const expiry = { kind: walk.kind, before: new Date(now - walk.keptForMs), after: walk.cursor, limit };
    const { lastSeq, removed, hasMore } = await expireEvents(this.db, expiry);
    this.limit = Math.min(Math.ceil(limit * 1.1), MOST_ROWS_PER_STATEMENT);
    this.metrics.expired.inc(removed);
    walk.cursor = lastSeq;

    // What had to be passed over may have finished since, so the walk starts again now and then.
    if (!hasMore && now - walk.startedAt > Math.min(walk.keptForMs, HOUR)) {
      Object.assign(walk, { cursor: 0, startedAt: now });
    }
    return hasMore;
  }
}
