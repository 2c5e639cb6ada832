import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { EndpointCache, Scheduler } from '#pipeline';
import { Batcher } from '#runtime';
import { areIdsTaken, takeTokens, type EventName } from '#store';
import { Problem } from '../http/problem.js';

/** A process reserves tokens for this many seconds ahead, so most small requests write to no bucket. */
const SPARE_SECONDS = 0.05;
/** How long a bucket that was found empty is taken to stay so. */
const EMPTY_FOR_MS = { least: 50, most: SECOND };

/** What this process knows of one tenant's bucket. */
interface Account {
  rate: number;
  /** Taken from the bucket, and not yet used. */
  tokens: number;
  empty?: { foundAt: number; forMs: number };
  /** Charges are made one at a time, so a tenant uses one connection however many requests it makes. */
  latestCharge: Promise<unknown>;
}

interface Lookup {
  events: EventName[];
  resolve: (areStored: boolean[]) => void;
  reject: (error: unknown) => void;
}

/** Holds each tenant to its limit on publishing over HTTP. */
@Injectable()
export class PublishRates {
  private readonly accounts = new Map<string, Account>();
  private readonly lookups = new Batcher<Lookup>(
    { items: 500, bytes: 1000, bytesOf: ({ events }) => events.length },
    (batch) => this.lookUp(batch),
  );

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    scheduler: Scheduler,
  ) {
    scheduler.every(SECOND, "refresh tenants' limits", () => endpoints.refresh());
  }

  /** Undefined once the process has read the limits. */
  untilKnown(): Promise<void> | undefined {
    return this.endpoints.revision < 0 ? this.endpoints.refresh() : undefined;
  }

  rateOf(tenant: string): number | undefined {
    return this.endpoints.tenantLimits.get(tenant)?.publishRateLimit ?? undefined;
  }

  areStored(events: EventName[]): Promise<boolean[]> {
    if (events.length === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => this.lookups.add({ events, resolve, reject }));
  }

  /**
   * Counts events against a tenant's limit, however many they are, if it has any allowance left. Otherwise it counts
   * none, and gives the problem to respond with. A request that was `admitted` is not rejected half-way.
   */
  charge(tenant: string, events: number, request: 'new' | 'admitted'): Promise<Problem | undefined> {
    const rate = this.rateOf(tenant);
    if (rate === undefined) return Promise.resolve(undefined);
    const known = this.accounts.get(tenant);
    const account = known?.rate === rate ? known : { rate, tokens: 0, latestCharge: Promise.resolve() };
    this.accounts.set(tenant, account);
    const charge = (): Promise<Problem | undefined> => this.draw(tenant, account, events, request === 'new');
    const charged = account.latestCharge.then(charge, charge);
    account.latestCharge = charged;
    return charged;
  }

  private async draw(
    tenant: string,
    account: Account,
    events: number,
    mayBeRefused: boolean,
  ): Promise<Problem | undefined> {
    if (account.tokens < events) {
      const { empty, rate } = account;
      if (mayBeRefused && empty) {
        const age = Date.now() - empty.foundAt;
        const trustedMs = Math.min(Math.max(empty.forMs, EMPTY_FOR_MS.least), EMPTY_FOR_MS.most);
        if (age < trustedMs) return overLimit(rate, empty.forMs - age);
      }
      const request = {
        tenant,
        tokens: events - account.tokens,
        spare: Math.floor(rate * SPARE_SECONDS),
        mayBeRefused,
      };
      const grant = (await takeTokens(this.db, 'publish', [request])).get(tenant);
      if (!grant) return undefined;
      if (grant.granted === 0) {
        account.empty = { foundAt: Date.now(), forMs: ((1 - grant.balance) / grant.rate) * SECOND };
        return overLimit(grant.rate, account.empty.forMs);
      }
      account.tokens += grant.granted;
    }
    account.tokens -= events;
    return undefined;
  }

  private async lookUp(batch: Lookup[]): Promise<void> {
    try {
      const found = await areIdsTaken(
        this.db,
        batch.flatMap(({ events }) => events),
      );
      for (const { events, resolve } of batch) resolve(found.splice(0, events.length));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }
}

function overLimit(rate: number, waitMs: number): Problem {
  const detail = `the tenant is over its limit of ${rate} ${rate === 1 ? 'event' : 'events'} a second; try again later`;
  return new Problem(429, detail).retryAfter(waitMs / SECOND);
}
