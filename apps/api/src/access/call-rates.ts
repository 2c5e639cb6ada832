import { Injectable } from '@nestjs/common';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import { DAY, SECOND, Settings } from '#core';
import { Problem } from '../http/problem.js';

/** A day's audited calls, as a multiple of a second's calls. */
const AUDITED_PER_DAY = 1000;

/** Counts the calls of tenants' keys and portal tokens, as HOOKLINE_TENANT_RATE_LIMIT says. */
@Injectable()
export class CallRates {
  private readonly calls: RateLimiterMemory;
  private readonly auditedCalls: RateLimiterMemory;

  constructor({ tenantRateLimit }: Settings) {
    this.calls = new RateLimiterMemory({ points: tenantRateLimit, duration: 1 });
    this.auditedCalls = new RateLimiterMemory({
      points: tenantRateLimit * AUDITED_PER_DAY,
      duration: DAY / SECOND,
    });
  }

  countCall(tenant: string): Promise<void> {
    return count(this.calls, tenant, 'calls a second');
  }

  /** Every call that stores something is audited, so this bounds the tokens, jobs and other rows that calls leave. */
  countAuditedCall(tenant: string): Promise<void> {
    return count(this.auditedCalls, tenant, 'calls a day that change something or read a payload');
  }
}

async function count(limiter: RateLimiterMemory, tenant: string, what: string): Promise<void> {
  if (limiter.points === 0) return;
  await limiter.consume(tenant).catch((refusal: unknown) => {
    const { msBeforeNext } = refusal as RateLimiterRes;
    throw new Problem(429, `a tenant may make ${limiter.points} ${what}`).retryAfter(msBeforeNext / SECOND);
  });
}
