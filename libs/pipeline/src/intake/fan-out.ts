import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { EventContent, TenantQueue, bodyShapeOf, inTurns, matching, type Steps } from '#core';
import { Log, reasonOf } from '#runtime';
import {
  nextFanOutStep,
  storeFanOut,
  tenantsWithPendingFanOuts,
  writeInParts,
  type FanOutStep,
  type NewDelivery,
} from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { TicketWriter } from '../tickets/ticket-writer.js';

/** A step goes on to no further endpoint once it has this many deliveries, or has matched for this long. */
const PER_STEP = { deliveries: 500, matchingMs: 100 };
/** Each step holds its events in memory. With only one at a time, a costly filter would hold up the other tenants. */
const STEPS_AT_ONCE = 16;

interface MatchedEndpoint {
  seq: number;
  deliveries: NewDelivery[];
}

/**
 * Makes the deliveries of the events that were stored without them. Each tenant's events go in their order, a step at
 * a time, and tenants take turns. Any number of processes may do this, since only one can store a given step.
 */
@Injectable()
export class FanOut implements BeforeApplicationShutdown {
  /** Tenants, in the order of their turns. */
  private readonly waiting = new Set<string>();
  private readonly running = new Map<string, Promise<void>>();
  /** All steps share one connection. */
  private readonly queries = new TenantQueue();
  private readonly stopping = new AbortController();

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly tickets: TicketWriter,
    private readonly log: Log,
  ) {}

  /** Call once these tenants have pending events. */
  wake(tenants: string[]): void {
    for (const tenant of tenants) this.waiting.add(tenant);
    this.startSteps();
  }

  /** Finds the work that another process has left, or that a failed step has. */
  async lookForWork(): Promise<void> {
    this.wake(await tenantsWithPendingFanOuts(this.db));
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.running.values());
  }

  private startSteps(): void {
    for (const tenant of this.waiting) {
      if (this.running.size >= STEPS_AT_ONCE || this.stopping.signal.aborted) return;
      if (this.running.has(tenant)) continue;
      this.waiting.delete(tenant);
      this.running.set(tenant, this.takeTurn(tenant));
    }
  }

  private async takeTurn(tenant: string): Promise<void> {
    const hasMore = await this.step(tenant).catch((error: unknown) => {
      if (this.stopping.signal.aborted) return;
      this.log.warn({ tenant, reason: reasonOf(error) }, 'could not fan out events; trying again');
    });
    this.running.delete(tenant);
    // Deleting sends it to the back, if it was woken during its step.
    this.wake(this.waiting.delete(tenant) || hasMore ? [tenant] : []);
  }

  /** False if nothing is pending, or another process is at it. */
  private async step(tenant: string): Promise<boolean> {
    const step = await this.queries.run(tenant, () => nextFanOutStep(this.db, tenant));
    if (!step) return false;
    // A ticket is written only for an endpoint that the cache knows.
    if (this.endpoints.revision < step.revision) await this.endpoints.refresh();
    const matched = await inTurns(tenant, match(step, this.endpoints), this.stopping.signal);

    const events = step.events.map(({ seq }) => seq);
    const writes: Promise<void>[] = [];
    let from = step.matchedTo;
    await writeInParts(matched, async (part) => {
      const last = part.at(-1)?.seq;
      const isComplete = last === undefined || (step.isLast && last === step.endpoints.at(-1)?.seq);
      const deliveries = part.flatMap(({ deliveries }) => deliveries);
      const tickets = await this.queries.run(tenant, () =>
        storeFanOut(this.db, { events, from, to: isComplete ? null : last, deliveries }),
      );
      // Even if this part was not stored, so that the next one cannot skip it.
      from = last ?? from;
      if (tickets) writes.push(this.tickets.issue(tickets));
    });
    // Waiting keeps a tenant to one step's tickets in the queue that all tenants share.
    await Promise.all(writes);
    return writes.length > 0;
  }
}

/** The first of a step's endpoints, each with its deliveries. */
function* match({ events, endpoints }: FanOutStep, cache: EndpointCache): Steps<MatchedEndpoint[]> {
  const contents = events.map(({ seq, type, body, channels }) => ({
    event: seq,
    content: new EventContent(type, Buffer.from(body), channels),
  }));
  let endsAt: number | undefined;
  const matched: MatchedEndpoint[] = [];
  let count = 0;
  for (const endpoint of endpoints) {
    const { seq, ordered } = endpoint;
    const shape = bodyShapeOf(endpoint, cache.pinOf(endpoint));
    const deliveries: NewDelivery[] = [];
    for (const { event, content } of contents) {
      if (!(yield* matching(endpoint, content))) deliveries.push({ event, endpoint: seq, shape, ordered });
    }
    matched.push({ seq, deliveries });
    count += deliveries.length;
    // The first endpoint is not timed, since it pays for parsing the events.
    endsAt ??= performance.now() + PER_STEP.matchingMs;
    if (count >= PER_STEP.deliveries || performance.now() > endsAt) break;
  }
  return matched;
}
