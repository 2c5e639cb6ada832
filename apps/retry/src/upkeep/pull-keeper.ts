import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { MINUTE, SECOND, Settings, groupBy } from '#core';
import { EndpointCache, PullResults } from '#pipeline';
import { StepLimit, expireUnfetched, findUnacknowledged, firstSeqFrom, pullEndpointsBehind } from '#store';

const DELIVERIES_PER_STATEMENT = 2000;
const LOOK_BACK_MS = 5 * SECOND;

/** Ends the waits of pull endpoints' deliveries: for an acknowledgement, and for a consumer. */
@Injectable()
export class PullKeeper {
  private readonly limits = {
    timeouts: new StepLimit(DELIVERIES_PER_STATEMENT),
    expiries: new StepLimit(DELIVERIES_PER_STATEMENT),
  };
  /** For each endpoint whose old deliveries are being looked through, the last event that was looked at. */
  private readonly walks = new Map<number, number>();
  private lastPassAt = 0;
  private lastFullPassAt = 0;

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly results: PullResults,
    private readonly settings: Settings,
  ) {}

  /** Tells whether there are more. */
  async timeOutSome(): Promise<boolean> {
    const now = Date.now();
    // Most passes look only at recent deadlines, since a held snapshot keeps the index entries of all earlier ones.
    const isFullPass = now - this.lastFullPassAt > MINUTE;
    const since = isFullPass ? 0 : this.lastPassAt - LOOK_BACK_MS;
    const hasMore = await this.limits.timeouts.run((limit) => this.timeOut(since, limit));
    if (hasMore) return true;
    this.lastPassAt = now;
    if (isFullPass) this.lastFullPassAt = now;
    return false;
  }

  /** Tells whether there are more. */
  async expireSome(): Promise<boolean> {
    const before = new Date(Date.now() - this.settings.retentionMs);
    const firstSeq = await firstSeqFrom(this.db, before.getTime());
    if (this.walks.size === 0) {
      for (const endpoint of await pullEndpointsBehind(this.db, firstSeq)) this.walks.set(endpoint, 0);
    }
    for (const [endpoint, after] of this.walks) {
      const last = await this.limits.expiries.run((limit) =>
        expireUnfetched(this.db, { endpoint, before, after, firstSeq, limit }),
      );
      if (last === undefined) this.walks.delete(endpoint);
      else this.walks.set(endpoint, last);
    }
    return this.walks.size > 0;
  }

  private async timeOut(since: number, limit: number): Promise<boolean> {
    const overdue = await findUnacknowledged(this.db, { since, limit });
    if (overdue.length === 0) return false;
    await this.endpoints.refresh();
    let settled = 0;
    for (const [seq, receipts] of groupBy(overdue, ({ endpoint }) => endpoint)) {
      // `Closer` cancels those of a deleted endpoint.
      const endpoint = this.endpoints.get(seq);
      if (endpoint) settled += (await this.results.timeOut(endpoint, receipts)).length;
    }
    return overdue.length === limit && settled > 0;
  }
}
