import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { MINUTE, SECOND } from '#core';
import { StepLimit, foldCounts } from '#store';

const COUNTS_PER_STEP = 2000;

/** The more endpoints were busy, the longer until the next fold, so that folding takes a fixed share of Postgres. */
const PAUSE_PER_ROW_MS = 5;

/** A count bears the time at which its transaction began, so it can appear behind those that are already folded. */
const LOOK_BACK_MS = 15 * SECOND;

const START = new Date(0);

/** Moves pending counts into the usage and the statistics. */
@Injectable()
export class CountFolder {
  private readonly limit = new StepLimit(COUNTS_PER_STEP);
  private since = START;
  private nextFoldAt = 0;
  private nextFullScanAt = 0;

  constructor(private readonly db: EntityManager) {}

  /** Returns true if there are more. */
  async foldSome(): Promise<boolean> {
    const now = Date.now();
    if (now < this.nextFoldAt) return false;
    // A held snapshot keeps every folded row in the index, so a scan seldom begins at the start.
    if (now >= this.nextFullScanAt) {
      this.since = START;
      this.nextFullScanAt = now + MINUTE;
    }
    return this.limit.run(async (limit) => {
      const fold = await foldCounts(this.db, { since: this.since, limit });
      if (!fold?.lastAt) return false;
      this.since = new Date(fold.lastAt.getTime() - LOOK_BACK_MS);
      if (fold.taken === limit) return true;
      this.nextFoldAt = Date.now() + Math.min(fold.written * PAUSE_PER_ROW_MS, MINUTE);
      return false;
    });
  }
}
