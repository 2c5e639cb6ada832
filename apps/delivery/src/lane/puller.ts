import { SECOND, type Ticket } from '#core';
import type { Breaker } from './breaker.js';
import type { LaneContext, LaneServices } from './lane-services.js';
import type { Arrival, WorkItem } from './work-item.js';
import type { WorkQueue } from './work-queue.js';

/** How often an open breaker looks for deliveries whose time has run out. */
const LAST_ATTEMPT_INTERVAL_MS = 2 * SECOND;

/** A lane, as its puller sees it. */
export interface PullingLane {
  readonly seq: number;
  readonly mayRun: boolean;
  readonly tenant: string;
  /** The measure of how many items it should keep queued. */
  readonly depth: number;
  readonly breaker: Breaker;
  readonly context: LaneContext;
  offer(ticket: Ticket, arrival: Arrival): WorkItem | undefined;
}

/** Fetches a lane's work from Postgres: what is parked and due, or an open breaker's probes and last attempts. */
export class Puller {
  private hasParkedWork = false;
  private isPulling = false;
  private lastLookAt = 0;
  private lastProbeLookAt = 0;
  private probe: WorkItem | undefined;
  private probeTimer: unknown;

  constructor(
    private readonly lane: PullingLane,
    private readonly work: WorkQueue,
    private readonly services: Pick<LaneServices, 'clock' | 'parking' | 'retryPolicy'>,
  ) {}

  /** More may be waiting in Postgres than the lane holds. */
  get hasMore(): boolean {
    return this.hasParkedWork || (this.isPulling && !this.lane.breaker.isOpen);
  }

  onParkedWork(): void {
    this.hasParkedWork = true;
    this.pullIfRoom();
  }

  /** These are parked and due. Taking them as they are saves a pull, unless others were waiting first. */
  onUnblocked(tickets: Ticket[]): void {
    for (const ticket of tickets) {
      if (this.hasParkedWork || this.isFull) this.hasParkedWork = true;
      else this.lane.offer(ticket, 'unblocked');
    }
    this.pullIfRoom();
  }

  pullIfRoom(): void {
    const { breaker } = this.lane;
    if (!this.hasParkedWork && !breaker.isOpen) return;
    if (this.isPulling || this.isFull || !this.lane.mayRun) return;
    if (breaker.openedAt) this.pullExempt(breaker.openedAt);
    else if (!breaker.isOpen) this.pullParked();
  }

  private get isFull(): boolean {
    return this.work.pulled.length > 2 * this.lane.depth;
  }

  private get pullSize(): number {
    return Math.min(8 * this.lane.depth, 1000);
  }

  private pullParked(): void {
    const request = {
      endpoint: this.lane.seq,
      limit: this.pullSize,
      held: this.eventsToSkip(this.work.parked),
    };
    this.isPulling = true;
    this.hasParkedWork = false;
    this.services.parking.pulls.add({
      tenant: this.lane.tenant,
      request,
      onFound: (tickets) => {
        // The tenant's other lanes may have filled its queues meanwhile.
        const taken = tickets.slice(0, this.pullSize);
        for (const ticket of taken) this.offerPulled(ticket, 'parked');
        this.isPulling = false;
        if (tickets.length === request.limit || taken.length < tickets.length) this.onParkedWork();
      },
    });
  }

  private pullExempt(breakerOpenedAt: Date): void {
    const { clock, parking, retryPolicy } = this.services;
    const now = clock.now();
    const { probeDueAt } = this.lane.breaker;
    const wantsProbe = now >= probeDueAt && (!this.probe || this.probe.phase === 'done');
    if (now < probeDueAt) {
      this.probeTimer ??= clock.setTimeout(() => {
        this.probeTimer = undefined;
        this.pullIfRoom();
      }, probeDueAt - now);
    }
    const isProbeNewlyDue = wantsProbe && this.lastProbeLookAt < probeDueAt;
    if (!isProbeNewlyDue && now - this.lastLookAt < LAST_ATTEMPT_INTERVAL_MS) return;

    const held = this.eventsToSkip(this.work.held.values());
    const remainingMs = retryPolicy.remainingMs(this.lane.context.endpoint.retrySchedule);
    const request = { endpoint: this.lane.seq, limit: 32, held, breakerOpenedAt, wantsProbe, remainingMs };
    this.isPulling = true;
    this.lastLookAt = now;
    if (wantsProbe) this.lastProbeLookAt = now;
    parking.exemptPulls.add({
      tenant: this.lane.tenant,
      request,
      onFound: (found) => {
        for (const { exemption, ...ticket } of found) {
          const item = this.offerPulled(ticket, exemption);
          if (exemption === 'probe') this.probe = item;
        }
        this.isPulling = false;
        if (found.length >= request.limit) this.lastLookAt = 0;
      },
    });
  }

  /** A pull can outlast a lease, and another owner may have handed the delivery over meanwhile. */
  private offerPulled(ticket: Ticket, arrival: Arrival): WorkItem | undefined {
    const { handedOver } = this.lane.context;
    return handedOver.includes(ticket.event) ? undefined : this.lane.offer(ticket, arrival);
  }

  private eventsToSkip(items: Iterable<WorkItem>): number[] {
    return Array.from(items, ({ ticket }) => ticket.event).concat(this.lane.context.handedOver);
  }
}
