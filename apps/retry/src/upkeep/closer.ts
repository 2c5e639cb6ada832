import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { MINUTE } from '#core';
import { StepLimit, closeAbandoned } from '#store';

const DELIVERIES_PER_STATEMENT = 2000;

/** Closes the open deliveries of deleted and disabled endpoints, so that the call which did that need not wait. */
@Injectable()
export class Closer {
  private readonly limit = new StepLimit(DELIVERIES_PER_STATEMENT);
  private lastFullPassAt = 0;

  constructor(private readonly db: EntityManager) {}

  /** Tells whether there is more to close. */
  async closeSome(): Promise<boolean> {
    const now = Date.now();
    // Most passes look only at recent changes, and so cost nothing however many endpoints were ever deleted.
    const isFullPass = now - this.lastFullPassAt > MINUTE;
    const since = isFullPass ? 0 : now - MINUTE;
    const hasMore = (await this.limit.run((limit) => closeAbandoned(this.db, { since, limit }))) > 0;
    if (isFullPass && !hasMore) this.lastFullPassAt = now;
    return hasMore;
  }
}
