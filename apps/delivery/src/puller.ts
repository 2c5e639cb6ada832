import { SECOND, type Ticket } from '#core';
import type { Breaker } from './breaker.js';
import type { JobQueue, Origin } from './job-queue.js';
import type { Job } from './job.js';
import type { ParkingWriter } from './parking-writer.js';

/** How often an open breaker looks for deliveries whose time has run out. */
const ERRAND_INTERVAL_MS = 2 * SECOND;

/** A lane, as its puller sees it. */
export interface HungryLane {
  readonly seq: number;
  readonly mayRun: boolean;
  readonly concurrency: number;
  readonly breaker: Breaker;
  readonly handedOver: number[];
  offer(ticket: Ticket, origin: Origin): Job | undefined;
}

/** Fetches a lane's work from Postgres as it has room: what is parked and due, or an open breaker's errands. */
export class Puller {
  private hasParkedWork = false;
  private isPulling = false;
  private lastLookAt = 0;
  private lastProbeLookAt = 0;
  private probe: Job | undefined;
  private probeAlarm: NodeJS.Timeout | undefined;

  constructor(
    private readonly lane: HungryLane,
    private readonly jobs: JobQueue,
    private readonly parking: ParkingWriter,
  ) {}

  onParkedWork(): void {
    this.hasParkedWork = true;
    this.pullIfHungry();
  }

  /** These are parked and due. Taking them as they are saves a pull, unless others were waiting first. */
  onReleased(tickets: Ticket[]): void {
    for (const ticket of tickets) {
      if (this.hasParkedWork || this.isSated) this.hasParkedWork = true;
      else this.lane.offer(ticket, 'parked');
    }
    this.pullIfHungry();
  }

  pullIfHungry(): void {
    const { breaker } = this.lane;
    if (!this.hasParkedWork && !breaker.isOpen) return;
    if (this.isPulling || this.isSated || !this.lane.mayRun) return;
    if (breaker.openedAt) this.pullErrands(breaker.openedAt);
    else if (!breaker.isOpen) this.pullParked();
  }

  private get isSated(): boolean {
    return this.jobs.pulledCount > 2 * this.lane.concurrency;
  }

  private pullParked(): void {
    const request = {
      endpoint: this.lane.seq,
      limit: Math.min(8 * this.lane.concurrency, 1000),
      held: [...this.jobs.parkedEvents, ...this.lane.handedOver],
    };
    this.isPulling = true;
    this.hasParkedWork = false;
    this.parking.pulls.add({
      request,
      onFound: (tickets) => {
        for (const ticket of tickets) this.lane.offer(ticket, 'parked');
        this.isPulling = false;
        if (tickets.length === request.limit) this.onParkedWork();
      },
    });
  }

  private pullErrands(breakerOpenedAt: Date): void {
    const now = Date.now();
    const { probeDueAt } = this.lane.breaker;
    const wantsProbe = now >= probeDueAt && !(this.probe && this.jobs.holds(this.probe));
    if (now < probeDueAt) {
      this.probeAlarm ??= setTimeout(() => {
        this.probeAlarm = undefined;
        this.pullIfHungry();
      }, probeDueAt - now);
    }
    const isProbeNewlyDue = wantsProbe && this.lastProbeLookAt < probeDueAt;
    if (!isProbeNewlyDue && now - this.lastLookAt < ERRAND_INTERVAL_MS) return;

    const request = {
      endpoint: this.lane.seq,
      limit: 32,
      held: [...this.jobs.events, ...this.lane.handedOver],
      breakerOpenedAt,
      wantsProbe,
    };
    this.isPulling = true;
    this.lastLookAt = now;
    if (wantsProbe) this.lastProbeLookAt = now;
    this.parking.errandPulls.add({
      request,
      onFound: (errands) => {
        for (const { errand, ...ticket } of errands) {
          const job = this.lane.offer(ticket, errand);
          if (errand === 'probe') this.probe = job;
        }
        this.isPulling = false;
        if (errands.length >= request.limit) this.lastLookAt = 0;
      },
    });
  }
}
