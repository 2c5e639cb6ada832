import { setMaxListeners } from 'node:events';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import {
  EventContent,
  TenantQueue,
  bodyShapeOf,
  inTurns,
  matching,
  spend,
  type Pin,
  type Steps,
} from '#core';
import { Log, reasonOf } from '#runtime';
import {
  nextFanOutStep,
  storeFanOut,
  tenantsWithPendingFanOuts,
  writeInParts,
  type FanOutStep,
  type NewDelivery,
} from '#store';
import { ConvertedEvent } from '../bodies/converted-event.js';
import { VersionBodies } from '../bodies/version-bodies.js';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { TicketWriter } from '../tickets/ticket-writer.js';

/** A step goes on to no further endpoint once it has this many deliveries, or has matched for this long. */
const PER_STEP = { deliveries: 500, matchingMs: 100 };
/** How often a step converts its events to an older version, each of which it then holds too. */
const CONVERSIONS_PER_STEP = 4;
/** Each step holds its events in memory. With only one at a time, a costly filter would hold up the other tenants. */
const STEPS_AT_ONCE = 16;

interface StepEvent {
  event: number;
  converted: ConvertedEvent;
}

interface PinnedEndpoint {
  endpoint: FanOutStep['endpoints'][number];
  pin: Pin | null;
}

interface Conversion {
  pin: Pin;
  events: ConvertedEvent[];
}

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
    private readonly bodies: VersionBodies,
    private readonly log: Log,
  ) {
    // Each event that is being converted listens.
    setMaxListeners(0, this.stopping.signal);
  }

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
    const matched = await this.match(tenant, step);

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

  /** The first of a step's endpoints, each with its deliveries. */
  private async match(tenant: string, step: FanOutStep): Promise<MatchedEndpoint[]> {
    const { signal } = this.stopping;
    const events = step.events.map(({ seq, type, body, channels }) => ({
      event: seq,
      converted: new ConvertedEvent(new EventContent(type, Buffer.from(body), channels)),
    }));
    // Taken once, so that a delivery is made by the same transforms as its filter read.
    const endpoints = step.endpoints.map((endpoint) => ({ endpoint, pin: this.endpoints.pinOf(endpoint) }));
    const matched: MatchedEndpoint[] = [];
    for (let conversions = 0; ; conversions++) {
      const needed = await inTurns(tenant, matchFurther(matched, endpoints, events), signal);
      if (!needed || conversions === CONVERSIONS_PER_STEP) return matched;
      await Promise.all(needed.events.map((event) => event.convert(this.bodies, needed.pin, tenant, signal)));
    }
  }
}

/** Adds to `matched` until the step has done enough, or until the next endpoint's filter needs events converted. */
function* matchFurther(
  matched: MatchedEndpoint[],
  endpoints: PinnedEndpoint[],
  events: StepEvent[],
): Steps<Conversion | undefined> {
  let endsAt: number | undefined;
  let count = matched.reduce((sum, { deliveries }) => sum + deliveries.length, 0);
  for (const { endpoint, pin } of endpoints.slice(matched.length)) {
    if (pin && endpoint.filter) {
      const lacking: ConvertedEvent[] = [];
      for (const { converted } of events) {
        if (spend(1)) yield;
        if (converted.lacksVersionOf(endpoint)) lacking.push(converted);
      }
      if (lacking.length > 0) return { pin, events: lacking };
    }
    const { seq, ordered } = endpoint;
    const shape = bodyShapeOf(endpoint, pin);
    const deliveries: NewDelivery[] = [];
    for (const { event, converted } of events) {
      const mismatch = yield* matching(endpoint, converted.content, converted.inVersion);
      if (!mismatch) deliveries.push({ event, endpoint: seq, shape, ordered });
    }
    matched.push({ seq, deliveries });
    count += deliveries.length;
    // The first endpoint is not timed, since it pays for parsing the events.
    endsAt ??= performance.now() + PER_STEP.matchingMs;
    if (count >= PER_STEP.deliveries || performance.now() > endsAt) break;
  }
  return undefined;
}
