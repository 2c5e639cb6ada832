import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { Log, reasonOf } from '#runtime';
import { endpointsWithFetchable, type Endpoint } from '#store';
import { Problem } from '../http/problem.js';

const MOST_WAITING = { perTenant: 100, inAll: 10_000 };

/** The more endpoints have a poll waiting, the longer between looks, so that they take a fixed share of Postgres. */
const PAUSE_MS = { least: 15, perEndpoint: 0.05, afterFailure: SECOND };

/** It is told whether there is something to fetch. */
type Wake = (isReady: boolean) => void;

/**
 * The polls that wait in this process. One query looks for all of them, and none runs while none waits. Postgres is
 * asked, and not listened to, since a notification would not pass through PgBouncer.
 */
@Injectable()
export class WaitingPolls implements OnModuleDestroy {
  /** For each endpoint, the longest waiting first. */
  private readonly polls = new Map<number, Set<Wake>>();
  private readonly countByTenant = new Map<string, number>();
  private count = 0;
  private watching: Promise<void> | undefined;
  private isClosed = false;

  constructor(
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  /** True once the endpoint has something to fetch. False at the deadline, as `ended` aborts, or as the process stops. */
  async forDelivery({ seq, tenant }: Endpoint, deadline: number, ended: AbortSignal): Promise<boolean> {
    this.requireRoomFor(tenant);
    if (ended.aborted) return false;
    const polls = this.polls.get(seq) ?? new Set();
    return new Promise((resolve) => {
      const giveUp = (): void => wake(false);
      const timer = setTimeout(giveUp, deadline - Date.now());
      const wake: Wake = (isReady) => {
        clearTimeout(timer);
        ended.removeEventListener('abort', giveUp);
        polls.delete(wake);
        if (polls.size === 0) this.polls.delete(seq);
        this.tally(tenant, -1);
        resolve(isReady);
      };
      ended.addEventListener('abort', giveUp);
      this.polls.set(seq, polls.add(wake));
      this.tally(tenant, 1);
      this.watching ??= this.watch();
    });
  }

  /** One at a time, so that a single event does not set all of an endpoint's consumers to work. */
  wakeOne(endpoint: number): void {
    const [first] = this.polls.get(endpoint) ?? [];
    first?.(true);
  }

  /** This comes before the server waits for its open calls. */
  onModuleDestroy(): void {
    this.isClosed = true;
    for (const polls of this.polls.values()) for (const wake of polls) wake(false);
  }

  private requireRoomFor(tenant: string): void {
    if (this.isClosed) throw new Problem(503, 'this server is stopping; try again');
    if ((this.countByTenant.get(tenant) ?? 0) >= MOST_WAITING.perTenant) {
      throw new Problem(
        429,
        `${MOST_WAITING.perTenant} of the tenant's polls are waiting; make fewer at once`,
      );
    }
    if (this.count >= MOST_WAITING.inAll) throw new Problem(503, 'too many polls are waiting; try again');
  }

  private tally(tenant: string, change: number): void {
    const count = (this.countByTenant.get(tenant) ?? 0) + change;
    if (count === 0) this.countByTenant.delete(tenant);
    else this.countByTenant.set(tenant, count);
    this.count += change;
  }

  private async watch(): Promise<void> {
    for (;;) {
      await sleep(Math.max(PAUSE_MS.least, this.polls.size * PAUSE_MS.perEndpoint));
      if (this.polls.size === 0) break;
      await this.look();
    }
    this.watching = undefined;
  }

  private async look(): Promise<void> {
    try {
      for (const endpoint of await endpointsWithFetchable(this.db, [...this.polls.keys()])) {
        this.wakeOne(endpoint);
      }
    } catch (error) {
      this.log.warn({ reason: reasonOf(error) }, 'could not look for the deliveries that polls wait for');
      await sleep(PAUSE_MS.afterFailure, undefined, { ref: false });
    }
  }
}
