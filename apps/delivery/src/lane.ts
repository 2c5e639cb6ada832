import Denque from 'denque';
import {
  SECOND,
  failureKindOf,
  isChangingSecrets,
  type AttemptReport,
  type RetryPolicy,
  type Settings,
  type Ticket,
} from '#core';
import type { Destinations } from '#pipeline';
import type { Endpoint, LoadedDelivery } from '#store';
import { Breaker } from './breaker.js';
import { Share, type Capacity } from './capacity.js';
import type { Claimant, Dispatcher } from './dispatcher.js';
import type { HealthWriter } from './health-writer.js';
import { JobQueue, type Origin } from './job-queue.js';
import type { Job, Receipt } from './job.js';
import type { Lease } from './ownership.js';
import type { ParkingWriter } from './parking-writer.js';
import { Puller, type HungryLane } from './puller.js';
import type { ResultWriter } from './result-writer.js';
import { Throttle } from './throttle.js';

const SLOW_ANSWER_MS = SECOND;
const TIME_TO_STORE_MS = 5 * SECOND;

/** On the shared topic, where a lane cannot pause its partition, what is past these limits is parked. */
const SHARED = { ticketsPerLane: 1024, ticketsPerPartition: 4096, waitMs: 5 * SECOND };

export interface LaneServices {
  capacity: Capacity;
  destinations: Destinations;
  dispatcher: Dispatcher;
  healthWriter: HealthWriter;
  parking: ParkingWriter;
  results: ResultWriter;
  retryPolicy: RetryPolicy;
  settings: Settings;
}

/** What a lane is told from outside. */
export interface Standing {
  endpoint: Endpoint;
  /** Undefined if this process may not send for the endpoint. */
  lease: Lease | undefined;
  /** The events that a former owner still has in flight. */
  handedOver: number[];
  /** After this the endpoint may have changed unnoticed, so requests wait for the next review. */
  trustedUntil: number;
  /** The process is stopping, so tickets are left for the partition's next reader. */
  isLeaving: boolean;
}

/** One endpoint's deliveries: in line, then loaded, then in flight, then being stored. */
export class Lane implements Claimant, HungryLane {
  readonly seq: number;
  readonly tenant: string;
  breaker: Breaker;
  private readonly jobs = new JobQueue();
  private readonly loaded = new Denque<{ job: Job; delivery: LoadedDelivery }>();
  /** From each request's start until its result is stored or it is handed over, oldest first. */
  private readonly sent = new Map<Job, { at: number; timeoutMs: number }>();
  private inFlight = 0;
  private readonly throttle = new Throttle();
  private readonly share: Share;
  private readonly puller: Puller;
  private alarm: NodeJS.Timeout | undefined;

  constructor(
    private standing: Standing,
    private readonly services: LaneServices,
  ) {
    const { endpoint, lease } = standing;
    this.seq = endpoint.seq;
    this.tenant = endpoint.tenant;
    this.breaker = this.newBreaker();
    this.share = new Share(services.capacity, endpoint.tenant);
    this.puller = new Puller(this, this.jobs, services.parking);
    if (lease) this.throttle.onTakeOver(lease.since);
  }

  get endpoint(): Endpoint {
    return this.standing.endpoint;
  }

  get handedOver(): number[] {
    return this.standing.handedOver;
  }

  get isIdle(): boolean {
    return this.jobs.isEmpty;
  }

  get mayRun(): boolean {
    const { endpoint, lease } = this.standing;
    return endpoint.active && !endpoint.paused && !this.breaker.hasGivenUp && lease?.isHeld === true;
  }

  get concurrency(): number {
    return this.throttle.concurrency(this.endpoint);
  }

  get wantsSlot(): boolean {
    return this.jobs.liveCount + this.jobs.pulledCount > 0 && this.couldUseSlot;
  }

  private get couldUseSlot(): boolean {
    return this.share.slots < this.usefulSlots;
  }

  /** A quick lane loads the next bodies while its requests are out, so it never waits for Postgres. */
  private get usefulSlots(): number {
    if (this.throttle.isOnHold(Date.now())) return 0;
    const forConcurrency = this.share.pace === 'quick' ? 2 * this.concurrency : this.concurrency;
    return Math.min(forConcurrency, this.inFlight + Math.ceil((this.endpoint.rateLimit ?? Infinity) / 4));
  }

  /** Gives the job, unless the lane holds that delivery already. */
  offer(ticket: Ticket, origin: Origin): Job | undefined {
    if (this.jobs.isEmpty) this.throttle.onWaking(Date.now());
    const job = this.jobs.hold(ticket, origin);
    if (!job) return undefined;
    if (!this.admits(job) || (typeof origin === 'object' && this.overflows(origin))) {
      this.setAside(job);
    } else {
      this.jobs.enqueue(job);
      this.services.dispatcher.notify(this);
    }
    return job;
  }

  /** Gives a job with its slot, if a fresh delivery can start ahead of its ticket. */
  takeEarly(ticket: Ticket, storedFrom: number): Job | undefined {
    // Under an earlier lease, another process may have read the ticket that a repeat of the event is given.
    const isOnlyOwner = (this.standing.lease?.since ?? Infinity) < storedFrom;
    if (!isOnlyOwner || !this.mayRun || this.breaker.isOpen) return undefined;
    if (this.jobs.isEmpty) this.throttle.onWaking(storedFrom);
    if (!this.couldUseSlot || !this.share.mayTake(ticket.bytes)) return undefined;
    const job = this.jobs.holdEarly(ticket);
    if (job) this.share.take(ticket.bytes);
    return job;
  }

  onParkedWork(): void {
    this.puller.onParkedWork();
  }

  /** Takes in a change to the endpoint or to who owns it, and the passing of time. */
  review(standing: Standing, now: number): void {
    const before = this.standing;
    this.standing = standing;
    // A restored database can give a seq to another endpoint.
    const isSameEndpoint =
      standing.endpoint.id === before.endpoint.id && standing.endpoint.healthEpoch === this.breaker.epoch;
    if (!isSameEndpoint || standing.lease !== before.lease) this.startOver(before);
    this.puller.pullIfHungry();
    this.jobs.stopExpectingTickets(now);
    if (this.isIdle) return;

    const [oldest] = this.sent.values();
    if (oldest && now - oldest.at > SLOW_ANSWER_MS && this.share.pace === 'quick') this.share.pace = 'slow';
    if (!standing.lease) this.handOver();
    if (!this.mayRun) {
      for (const job of this.jobs.takeAll()) this.setAside(job);
    } else if (this.breaker.isOpen || this.endpoint.topicNumber === null) {
      const cutoff = this.breaker.isOpen ? Infinity : now - SHARED.waitMs;
      for (const job of this.jobs.takeLiveBefore(cutoff)) this.setAside(job);
    }
    this.advance();
  }

  takeSlot(): Job | undefined {
    const job = this.jobs.nextIf(({ ticket }) => this.share.mayTake(ticket.bytes));
    if (job) this.share.take(job.ticket.bytes);
    this.puller.pullIfHungry();
    return job;
  }

  onLoaded(job: Job, delivery: LoadedDelivery | undefined): void {
    if (delivery) {
      this.loaded.push({ job, delivery });
    } else {
      this.share.giveBack(job.ticket.bytes);
      this.jobs.finish(job);
    }
    this.advance();
  }

  private advance(): void {
    for (let next = this.loaded.peekFront(); next; next = this.loaded.peekFront()) {
      const isAdmitted = this.admits(next.job);
      if (isAdmitted && !this.maySendNow()) break;
      this.loaded.shift();
      if (isAdmitted) void this.send(next.job, next.delivery);
      else this.unload(next.job);
    }
    if (this.share.pace !== 'quick' || this.throttle.isOnHold(Date.now())) this.giveBackSpareRoom();
    this.services.dispatcher.notify(this);
  }

  private giveBackSpareRoom(): void {
    while (this.share.slots > this.usefulSlots) {
      const spare = this.loaded.pop();
      if (!spare) return;
      this.share.giveBack(spare.job.ticket.bytes);
      this.jobs.putBack(spare.job);
    }
  }

  private admits({ errand }: Job): boolean {
    return this.mayRun && this.breaker.isOpen === (errand !== undefined);
  }

  private maySendNow(): boolean {
    const limit = Math.min(this.concurrency, this.endpoint.maxConcurrency - this.handedOver.length);
    const now = Date.now();
    if (this.inFlight >= limit || now > this.standing.trustedUntil) return false;
    const waitMs = this.throttle.waitMs(this.endpoint, now);
    if (waitMs <= 0) return true;
    this.alarm ??= setTimeout(() => {
      this.alarm = undefined;
      this.advance();
    }, waitMs);
    return false;
  }

  private async send(job: Job, { message, shape, stepsUsed, isOrdered }: LoadedDelivery): Promise<void> {
    const { endpoint, breaker } = this;
    const { ticket, errand } = job;
    const { destinations, retryPolicy, results } = this.services;
    const at = Date.now();
    this.sent.set(job, { at, timeoutMs: destinations.timeoutOf(endpoint) });
    this.throttle.onRequest(endpoint, at);
    if (errand === 'probe') breaker.onProbe(at);
    this.inFlight++;
    const attempt = await destinations.send(endpoint, { message, shape });
    const now = Date.now();
    this.learnPace(attempt, now);
    this.inFlight--;
    this.share.giveBack(ticket.bytes);
    // An answer from before a fresh start or a hand-over is no longer ours to judge the endpoint by.
    if (breaker === this.breaker && this.standing.lease) {
      breaker.onResult(attempt.result, { seq: ticket.event, id: message.id }, this.endpoint, now);
    }

    const outcome = retryPolicy.outcomeOf(attempt.result, {
      errand,
      isOrdered,
      stepsUsed,
      retryClientErrors: endpoint.retryClientErrors,
      isChangingSecrets: isChangingSecrets(this.endpoint, now),
      now,
    });
    const onStored = (released: Ticket[] = []): void => {
      this.sent.delete(job);
      // A probe that failed leaves its delivery open, so a ticket that came for it meanwhile must not be lost.
      if (outcome.status === 'waiting') this.setAside(job);
      else this.jobs.finish(job);
      this.puller.onReleased(released);
    };
    const { id: eventId, publishedAt } = message;
    results.add({ ticket, attempt, outcome, isOrdered, endpoint, eventId, publishedAt, onStored });
    this.advance();
  }

  private learnPace({ result, durationMs }: AttemptReport, now: number): void {
    this.throttle.onResult(result, this.endpoint, { wasFull: this.inFlight >= this.concurrency, now });
    if (result.failure && failureKindOf(result.failure) === 'timeout') this.share.pace = 'hanging';
    else this.share.pace = durationMs > SLOW_ANSWER_MS ? 'slow' : 'quick';
  }

  private overflows({ partition }: Receipt): boolean {
    if (this.endpoint.topicNumber !== null) return false;
    const isCrowded = partition.unfinishedCount > SHARED.ticketsPerPartition;
    return this.jobs.liveCount >= (isCrowded ? this.concurrency : SHARED.ticketsPerLane);
  }

  /** Another process may have had the endpoint meanwhile, or it has a new URL, so what was known no longer holds. */
  private startOver(before: Standing): void {
    const { lease } = this.standing;
    if (lease && lease !== before.lease) this.throttle.onTakeOver(lease.since);
    this.throttle.startOver();
    this.breaker = this.newBreaker();
    for (let next = this.loaded.shift(); next; next = this.loaded.shift()) this.unload(next.job);
  }

  private newBreaker(): Breaker {
    const { settings, healthWriter } = this.services;
    return new Breaker(this.endpoint, settings, healthWriter, () => {
      this.throttle.startOver();
      this.puller.onParkedWork();
    });
  }

  private unload(job: Job): void {
    this.share.giveBack(job.ticket.bytes);
    this.setAside(job);
  }

  /** Gives up a job that is not in flight, in a way that loses nothing. */
  private setAside(job: Job): void {
    if (job.parked) return this.jobs.finish(job);
    // An early job's ticket has yet to come, and a revoked partition's goes to its next reader.
    const holdsTicket = job.receipts.some(({ partition }) => !partition.revoked.aborted);
    if (this.standing.isLeaving || !holdsTicket) return this.jobs.forget(job);
    this.services.parking.parkings.add({ row: job.ticket, onDone: () => this.jobs.finish(job) });
  }

  /** The requests go on, and their results are stored here, but their tickets no longer wait for that. */
  private handOver(): void {
    for (const [job, { at, timeoutMs }] of this.sent) {
      this.services.parking.handOvers.add({
        row: { ...job.ticket, since: new Date(at), until: new Date(at + timeoutMs + TIME_TO_STORE_MS) },
        onDone: () => this.jobs.finishReceipts(job),
      });
    }
    this.sent.clear();
  }
}
