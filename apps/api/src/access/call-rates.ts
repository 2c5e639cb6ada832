import { Injectable } from '@nestjs/common';
import { BurstyRateLimiter, RateLimiterMemory } from 'rate-limiter-flexible';
import { DAY, SECOND, Settings } from '#core';
import { Problem } from '../http/problem.js';

/** A day's audited calls, as a multiple of a second's calls. */
const AUDITED_PER_DAY = 1000;

/** Pulls and acknowledgements are counted apart, at this multiple, since an ordered key takes two for each delivery. */
const PULL_CALLS_PER_CALL = 5;

/** Counts the calls of tenants' keys and portal tokens, as HOOKLINE_TENANT_RATE_LIMIT says. */
@Injectable()
export class CallRates {
  private readonly perSecond: number;
  private readonly calls: RateLimiterMemory;
  private readonly pullCalls: RateLimiterMemory;
  private readonly auditedCalls: BurstyRateLimiter;

  constructor({ tenantRateLimit }: Settings) {
    this.perSecond = tenantRateLimit;
    this.calls = new RateLimiterMemory({ points: tenantRateLimit, duration: 1 });
    this.pullCalls = new RateLimiterMemory({ points: tenantRateLimit * PULL_CALLS_PER_CALL, duration: 1 });
    // One call a second is always allowed, so a tenant that has used up its day can still replace a secret.
    this.auditedCalls = new BurstyRateLimiter(
      new RateLimiterMemory({ points: 1, duration: 1 }),
      new RateLimiterMemory({ points: tenantRateLimit * AUDITED_PER_DAY, duration: DAY / SECOND }),
    );
  }

  countCall(tenant: string): Promise<void> {
    return this.count(this.calls, tenant, `${this.perSecond} calls a second`);
  }

  countPullCall(tenant: string): Promise<void> {
    const allowed = `${this.perSecond * PULL_CALLS_PER_CALL} pulls and acknowledgements a second`;
    return this.count(this.pullCalls, tenant, allowed);
  }

  /** Every call that stores something is audited, so this bounds the tokens, jobs and other rows that calls leave. */
  countAuditedCall(tenant: string): Promise<void> {
    const perDay = this.perSecond * AUDITED_PER_DAY;
    const allowed = `${perDay} calls a day that change something or read a payload, and then one a second`;
    return this.count(this.auditedCalls, tenant, allowed);
  }

  private async count(
    limiter: Pick<BurstyRateLimiter, 'consume'>,
    tenant: string,
    allowed: string,
  ): Promise<void> {
    if (this.perSecond === 0) return;
    await limiter.consume(tenant).catch(() => {
      throw new Problem(429, `the limit is ${allowed}; try again shortly`);
    });
  }
}
