import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { MINUTE, SECOND, millisecondsOf } from '#core';
import { EndpointCache, Scheduler } from '#pipeline';
import { Metrics } from '#runtime';
import { StepLimit, eraseOldEvents, tenantsWithOldEvents } from '#store';

/** Few, since every tenant's replays wait for a step of erasure. */
const EVENTS_PER_STEP = 500;

/** Erases the finished events of tenants that have a retention of their own. The tenants take a step each in turn. */
@Injectable()
export class TenantRetention {
  private readonly limit = new StepLimit(EVENTS_PER_STEP);
  /** The tenants that have yet to take their step in this round. */
  private round: string[] = [];
  /** When each tenant was last found to have nothing to erase. */
  private readonly idleSince = new Map<string, number>();

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly metrics: Metrics,
    scheduler: Scheduler,
  ) {
    scheduler.every(SECOND, "apply tenants' retentions", () => this.eraseSome());
  }

  /** Tells whether there may be more to do. A tenant whose step fails has had its turn, so it holds up no other. */
  private async eraseSome(): Promise<boolean> {
    if (this.round.length === 0) this.round = await this.tenantsWithWork();
    const tenant = this.round.pop();
    if (tenant === undefined) return false;
    this.metrics.expired.inc(await this.limit.run((limit) => eraseOldEvents(this.db, tenant, limit)));
    return true;
  }

  private async tenantsWithWork(): Promise<string[]> {
    const now = Date.now();
    const due: string[] = [];
    for (const [tenant, { retention }] of this.endpoints.tenantLimits) {
      if (!retention) continue;
      const restMs = Math.max(Math.min(millisecondsOf(retention) / 100, MINUTE), SECOND);
      if (now - (this.idleSince.get(tenant) ?? 0) >= restMs) due.push(tenant);
    }
    if (due.length === 0) return [];
    const busy = await tenantsWithOldEvents(this.db, due);
    for (const tenant of due) this.idleSince.set(tenant, now);
    for (const tenant of busy) this.idleSince.delete(tenant);
    return busy;
  }
}
