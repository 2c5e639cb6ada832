import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { MINUTE } from '#core';
import { StepLimit, closeAbandoned, withdrawInternalEvents } from '#store';

const DELIVERIES_PER_STATEMENT = 2000;
const EVENTS_PER_STATEMENT = 1000;

/** Closes the deliveries of deleted and disabled endpoints and of internal types, so that no call need wait for that. */
@Injectable()
export class Closer {
  private readonly limit = new StepLimit(DELIVERIES_PER_STATEMENT);
  private readonly eventLimit = new StepLimit(EVENTS_PER_STATEMENT);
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

  /** Tells whether there is more to withdraw. */
  withdrawSome(): Promise<boolean> {
    return this.eventLimit.run((limit) => withdrawInternalEvents(this.db, limit));
  }
}
