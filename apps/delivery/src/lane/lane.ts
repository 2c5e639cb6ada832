import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import {
  SECOND,
  failureKindOf,
  hasScripts,
  isChangingSecrets,
  isScriptsDoing,
  type AttemptReport,
  type PacedWorker,
  type Ticket,
} from '#core';
import type { Endpoint, LoadedDelivery } from '#store';
import { Share, type ReadyDelivery } from '../scheduling/capacity.js';
import type { WaitingLane } from '../scheduling/dispatcher.js';
import { Allowance } from './allowance.js';
import { Batches } from './batches.js';
import { Breaker } from './breaker.js';
import type { LaneContext, LaneServices } from './lane-services.js';
import { Puller, type PullingLane } from './puller.js';
import { Throttle, moreTelling } from './throttle.js';
import type { Arrival, Receipt, WorkItem } from './work-item.js';
import { WorkQueue } from './work-queue.js';

const SLOW_ANSWER_MS = SECOND;
const TIME_TO_STORE_MS = 5 * SECOND;

/** On the shared topic, where a lane cannot pause its partition, what is past these limits is parked. */
const SHARED = { ticketsPerLane: 1024, ticketsPerPartition: 4096, waitMs: 5 * SECOND };

/** The `depth` of each lane of a tenant that has a backlog in memory already. */
const BACKLOGGED_DEPTH = 4;

/** The most that batching adds to a lane's `depth` while its tenant is backlogged or its partition is crowded. */
const SHORT_BATCH = 16;

/** So many bytes are signed in one turn of the event loop. A request costs as much as `least`, however small. */
const SIGNED_BYTES = { perTurn: 512 * 1024, least: 8 * 1024 };

interface SentItem {
  item: WorkItem;
  delivery: ReadyDelivery;
}

/** Nothing is sent for a delivery that its script has failed or cancelled. */
const isRequested = ({ delivery: { prepared } }: SentItem): boolean => !prepared || !isScriptsDoing(prepared);

/** Takes one endpoint's deliveries through the phases of a `WorkItem`, within the endpoint's limits. */
export class Lane implements WaitingLane, PullingLane, PacedWorker {
  readonly seq: number;
  readonly tenant: string;
  readonly puller: Puller;
  breaker: Breaker;
  private readonly throttle = new Throttle();
  private readonly share: Share;
  private readonly work: WorkQueue;
  private batches: Batches;
  /** Undefined unless its tenant has a rate limit. */
  private allowance: Allowance | undefined;
  /** Requests, each of which carries one item or a batch. */
  private inFlight = 0;
  private resumesAt = Infinity;
  /** Ends the wait of the scripts that the lane has asked to have run. */
  private scripts: AbortController | undefined;

  constructor(
    public context: LaneContext,
    private readonly services: LaneServices,
  ) {
    this.seq = context.endpoint.seq;
    this.tenant = context.endpoint.tenant;
    this.breaker = this.newBreaker();
    this.share = new Share(services.capacity, this.tenant);
    this.work = new WorkQueue(this.share);
    this.batches = this.newBatches();
    this.allowance = this.newAllowance();
    this.puller = new Puller(this, this.work, services);
    if (context.lease) this.throttle.onTakeOver(context.lease.since);
  }

  get endpoint(): Endpoint {
    return this.context.endpoint;
  }

  get isIdle(): boolean {
    return this.work.held.size === 0;
  }

  get mayRun(): boolean {
    const { endpoint, lease } = this.context;
    const isHeld = endpoint.paused || endpoint.isUnverified || endpoint.destinationType === 'pull';
    return endpoint.active && !isHeld && !this.breaker.hasGivenUp && lease?.isHeld === true;
  }

  get concurrency(): number {
    return this.throttle.concurrency(this.endpoint);
  }

  get depth(): number {
    return this.depthFor(this.share.tenant.isBacklogged ? SHORT_BATCH : Infinity);
  }

  private depthFor(largestBatch: number): number {
    const requests = Math.min(this.concurrency, this.share.tenant.isBacklogged ? BACKLOGGED_DEPTH : Infinity);
    return Math.max(requests, Math.min(this.batches.limits.events, largestBatch));
  }

  get wantsSlot(): boolean {
    return this.hasRequestToMake && (this.allowance?.covers(this.batches.limits.events) ?? true);
  }

  private get hasRequestToMake(): boolean {
    if (this.work.next === undefined || this.spareRequests() >= 0) return false;
    const { dueAt } = this.batches;
    return dueAt === 0 || dueAt <= this.services.clock.now();
  }

  /** How many more requests it holds slots for than it has use for. */
  private spareRequests(leftOut?: WorkItem): number {
    return this.inFlight + this.batches.upcoming(leftOut) - this.usefulRequests;
  }

  /** A quick lane loads the next bodies while its requests are out, so it never waits for Postgres. */
  private get usefulRequests(): number {
    if (this.throttle.isOnHold(this.services.clock)) return 0;
    const forConcurrency = this.share.pace === 'quick' ? 2 * this.concurrency : this.concurrency;
    const forRate = this.inFlight + Math.ceil((this.endpoint.rateLimit ?? Infinity) / 4);
    return Math.min(forConcurrency, forRate);
  }

  /** Gives the item, unless the lane holds that delivery already. */
  offer(ticket: Ticket, arrival: Arrival, receipt?: Receipt): WorkItem | undefined {
    const now = this.services.clock.now();
    if (this.isIdle) this.throttle.onWaking(now);
    const item = this.work.hold(ticket, arrival, now, receipt);
    if (!item) return undefined;
    if (!this.admits(item) || (receipt && this.overflows(receipt))) {
      this.letGo(item, 'open');
    } else {
      this.work.move(item, 'queued');
      this.askForSlots();
    }
    return item;
  }

  /** Gives an item with its slot, if a delivery that was just stored can start ahead of its ticket. */
  takeShortcut(ticket: Ticket, storedFrom: number): WorkItem | undefined {
    // If the lease is newer than the delivery, another process may have sent it already.
    const isOnlyOwner = (this.context.lease?.since ?? Infinity) < storedFrom;
    if (!isOnlyOwner || !this.mayRun || this.breaker.isOpen) return undefined;
    if (this.batches.limits.events > 1 || this.allowance) return undefined;
    if (this.isIdle) this.throttle.onWaking(storedFrom);
    if (this.spareRequests() >= 0 || !this.hasRoomFor(ticket)) return undefined;
    const item = this.work.hold(ticket, 'shortcut', this.services.clock.now());
    if (item) this.work.move(item, 'loading');
    return item;
  }

  /** Takes in a change to the endpoint or to who owns it, and the passing of time. */
  review(context: LaneContext): void {
    const { work, context: before } = this;
    const now = this.services.clock.now();
    this.context = context;
    if (context.endpoint !== before.endpoint) this.batches = this.newBatches();
    if (context.tenantRate !== before.tenantRate) this.allowance = this.newAllowance();
    else if (this.isIdle) this.allowance?.forfeit();
    // A restored database can give a seq to another endpoint.
    const isSameEndpoint =
      context.endpoint.id === before.endpoint.id && context.endpoint.healthEpoch === this.breaker.epoch;
    if (!isSameEndpoint || context.lease !== before.lease) this.startOver(before);
    this.puller.pullIfRoom();
    work.stopExpectingTickets(now);
    if (this.isIdle) return;

    const [oldest] = work.started;
    const isSlow = oldest && now - oldest.sentAt > SLOW_ANSWER_MS;
    if (isSlow && this.share.pace === 'quick') this.share.pace = 'slow';
    if (!context.lease) this.handOver();
    if (!this.mayRun) {
      while (work.next) this.letGo(work.next, 'open');
    } else if (this.breaker.isOpen || this.endpoint.topicNumber === null) {
      const cutoff = this.breaker.isOpen ? Infinity : now - SHARED.waitMs - this.batches.limits.waitMs;
      for (let item; (item = work.live.peekFront()) && item.takenAt < cutoff;) this.letGo(item, 'open');
    }
    this.resume();
  }

  takeSlots(): WorkItem[] {
    const items = this.batches.load(
      (item) => (this.allowance?.unclaimed ?? 1) > 0 && this.hasRoomFor(item.ticket, item),
    );
    this.puller.pullIfRoom();
    return items;
  }

  onLoaded(item: WorkItem, delivery: LoadedDelivery | undefined): void {
    // If the lane has started over since the load began, it has let go of the item.
    if (item.phase !== 'loading') return;
    const shared = delivery && this.share.withSharedBody(item, delivery);
    if (shared) this.batches.onLoaded(item, shared);
    if (shared && hasScripts(shared.shape)) return void this.prepare(item, shared);
    item.delivery = shared;
    if (delivery) this.work.move(item, 'loaded');
    else this.letGo(item, 'settled');
    this.resume();
  }

  /** Sends the loaded items that the limits allow, and gives back the slots that the lane has no use for. */
  resume(): void {
    const { loaded } = this.work;
    for (let item = loaded.peekFront(); item?.delivery; item = loaded.peekFront()) {
      if (!this.admits(item)) this.letGo(item, 'open');
      else if (this.maySendNow(item)) void this.send(this.takeLoaded(this.batches.sizeOfNext()));
      else break;
    }
    if (this.givesBackSpare) {
      for (let spare; this.spareRequests() > 0 && (spare = loaded.peekBack());) {
        // It would be loaded again at once.
        if (this.spareRequests(spare) < 0) break;
        this.work.move(spare, 'queued');
      }
    }
    this.askForSlots();
  }

  private get givesBackSpare(): boolean {
    // One batch's items can turn out to need many requests, and nothing stops one that is erased while it is loaded.
    // They go back together, so that they keep their order.
    if (this.work.leastRequests() > 0) return this.work.loading === 0;
    return this.share.pace !== 'quick' || this.throttle.isOnHold(this.services.clock);
  }

  /** Scripts can wait long, so they run before the lease and the limits are checked for the request. */
  private async prepare(item: WorkItem, delivery: LoadedDelivery): Promise<void> {
    if (!this.scripts) setMaxListeners(0, (this.scripts = new AbortController()).signal);
    const made = await this.services.destinations.prepare(this.endpoint, delivery, this.scripts.signal);
    if (item.phase !== 'loading') return;
    const prepared = made.kind === 'body' ? this.share.withRoomFor(item, delivery.shape, made) : made;
    item.delivery = prepared && { ...delivery, prepared };
    this.work.move(item, prepared ? 'loaded' : 'queued');
    this.resume();
  }

  private hasRoomFor(ticket: Ticket, item?: WorkItem): boolean {
    return this.share.mayTake(ticket, item?.madeSize) && this.services.results.hasRoomFor(this.tenant);
  }

  /** An open breaker admits only its probes and last attempts, and a closed one only the rest. */
  private admits({ exemption }: WorkItem): boolean {
    return this.mayRun && this.breaker.isOpen === (exemption !== undefined);
  }

  private overflows({ partition }: Receipt): boolean {
    if (this.endpoint.topicNumber !== null) return false;
    const isCrowded = partition.unfinishedCount > SHARED.ticketsPerPartition;
    return this.work.live.length >= (isCrowded ? this.depthFor(SHORT_BATCH) : SHARED.ticketsPerLane);
  }

  private maySendNow(first: WorkItem): boolean {
    const limit = Math.min(this.concurrency, this.endpoint.maxConcurrency - this.context.handedOver.length);
    const now = this.services.clock.now();
    if (this.inFlight >= limit || now > this.context.trustedUntil || !this.batches.isNextComplete) {
      return false;
    }
    const waitMs = this.throttle.waitMs(this.endpoint, now);
    const cost = Math.max(this.batches.bytesOfNext(first), SIGNED_BYTES.least) / SIGNED_BYTES.perTurn;
    if (waitMs <= 0) return this.services.pacer.mayRun(this, cost);
    this.resumeAt(now + waitMs);
    return false;
  }

  private resumeAt(time: number): void {
    if (time >= this.resumesAt) return;
    const { clock } = this.services;
    this.resumesAt = time;
    clock.setTimeout(() => {
      if (this.resumesAt === time) this.resumesAt = Infinity;
      this.resume();
    }, time - clock.now());
  }

  /** Has the queued items loaded, once they have stopped waiting for each other. */
  private askForSlots(): void {
    const { dueAt } = this.batches;
    if (dueAt > 0 && dueAt > this.services.clock.now()) this.resumeAt(dueAt);
    if (this.allowance && this.hasRequestToMake) {
      this.allowance.replenish(this.batches.limits.events, this.puller.hasMore);
    }
    this.services.dispatcher.notify(this);
  }

  /** Takes the first so many of the loaded items for one request. */
  private takeLoaded(size: number): SentItem[] {
    const { clock, destinations } = this.services;
    const sent: SentItem[] = [];
    for (let item; sent.length < size && (item = this.work.loaded.peekFront())?.delivery;) {
      sent.push({ item, delivery: item.delivery });
      this.work.move(item, 'sending');
      item.sentAt = clock.now();
      item.timeoutMs = destinations.timeoutOf(this.endpoint);
    }
    this.allowance?.spend(sent.length);
    return sent;
  }

  private async send(sent: SentItem[]): Promise<void> {
    const { endpoint, breaker } = this;
    this.inFlight++;
    try {
      const request = sent.find(isRequested);
      if (request) this.throttle.onRequest(endpoint, request.item.sentAt);
      if (request?.item.exemption === 'probe') breaker.onProbe(request.item.sentAt);
      const deliveries = sent.map(({ delivery }) => delivery);
      this.onReports(sent, await this.services.destinations.send(endpoint, deliveries), endpoint, breaker);
    } catch (error) {
      this.onError(sent, error);
    }
    this.inFlight--;
    this.resume();
  }

  /** `endpoint` and `breaker` are as they were when the request began. */
  private onReports(sent: SentItem[], reports: AttemptReport[], endpoint: Endpoint, breaker: Breaker): void {
    const now = this.services.clock.now();
    this.learnPace(reports, now);
    // An answer from before a fresh start or a hand-over is no longer ours to judge the endpoint by.
    const judge = breaker === this.breaker && this.context.lease ? breaker : undefined;
    for (const [index, member] of sent.entries()) {
      const attempt = reports[index];
      assert(attempt, 'A destination gave too few reports.');
      const event = { seq: member.item.ticket.event, id: member.delivery.message.id };
      judge?.onResult(attempt.result, event, this.endpoint, now);
      this.record(member, attempt, endpoint, now);
    }
  }

  private onError(sent: SentItem[], err: unknown): void {
    for (const { item, delivery } of sent.filter(({ item }) => item.phase === 'sending')) {
      const line = { err, webhook_id: this.endpoint.id, event_id: delivery.message.id };
      this.services.log.error(line, 'could not finish an attempt');
      this.letGo(item, 'open');
    }
  }

  private record(
    { item, delivery }: SentItem,
    attempt: AttemptReport,
    endpoint: Endpoint,
    now: number,
  ): void {
    const { ticket, exemption } = item;
    const { message, stepsUsed, isOrdered } = delivery;
    const outcome = this.services.retryPolicy.outcomeOf(attempt.result, {
      exemption,
      isOrdered,
      stepsUsed,
      schedule: endpoint.retrySchedule,
      retryClientErrors: endpoint.retryClientErrors,
      isChangingSecrets: isChangingSecrets(this.endpoint, now),
      now,
    });
    const onStored = (unblocked: Ticket[] = []): void => {
      // A failed probe leaves its delivery as it was, so a ticket that came for it meanwhile is still needed.
      this.letGo(item, outcome.status === 'waiting' ? 'open' : 'settled');
      this.puller.onUnblocked(unblocked);
      this.services.dispatcher.notify(this);
    };
    const { id: eventId, publishedAt } = message;
    this.services.results.add({
      ticket,
      attempt,
      outcome,
      isOrdered,
      endpoint,
      eventId,
      publishedAt,
      onStored,
    });
    this.work.move(item, 'recording');
  }

  private learnPace(reports: AttemptReport[], now: number): void {
    const { result, durationMs } = reports.reduce(moreTelling);
    this.throttle.onResult(result, this.endpoint, { wasFull: this.inFlight >= this.concurrency, now });
    if (result.kind === 'own fault' || isScriptsDoing(result)) return;
    if (result.failure && failureKindOf(result.failure) === 'timeout') this.share.pace = 'hanging';
    else this.share.pace = durationMs > SLOW_ANSWER_MS ? 'slow' : 'quick';
  }

  /**
   * The one way for an item to leave. It is `settled` if its ticket is no longer needed: its result is stored,
   * it was stale, or it is parked. One that is still `open` is parked first, unless it will be found again anyway.
   */
  private letGo(item: WorkItem, state: 'settled' | 'open'): void {
    if (state === 'settled' || item.parked) {
      this.work.move(item, 'done');
      item.finishReceipts();
      const isAheadOfTicket = item.arrival === 'shortcut' && item.receipts.length === 0;
      if (isAheadOfTicket) this.work.expectTicket(item, this.services.clock.now());
    } else if (this.context.isLeaving || item.receipts.every(({ partition }) => partition.revoked.aborted)) {
      // Its ticket is still to come, or stays uncommitted for the partition's next reader.
      this.work.move(item, 'done');
    } else this.park(item);
  }

  private park(item: WorkItem): void {
    this.work.move(item, 'parking');
    this.services.parking.parkings.add({
      tenant: this.tenant,
      row: item.ticket,
      onDone: () => this.letGo(item, 'settled'),
    });
  }

  /** Another process may have had the endpoint meanwhile, or it has a new URL, so what was known no longer holds. */
  private startOver(before: LaneContext): void {
    const { lease } = this.context;
    if (lease && lease !== before.lease) this.throttle.onTakeOver(lease.since);
    this.throttle.startOver();
    this.breaker = this.newBreaker();
    this.scripts?.abort();
    this.scripts = undefined;
    const loading = [...this.work.held.values()].filter(({ phase }) => phase === 'loading');
    for (const item of [...this.work.loaded.toArray(), ...loading]) this.letGo(item, 'open');
  }

  private newBatches(): Batches {
    const { length: steps } = this.services.retryPolicy.scheduleOf(this.endpoint.retrySchedule);
    return new Batches(this.work, this.endpoint, steps);
  }

  private newAllowance(): Allowance | undefined {
    const { tenantRate } = this.context;
    if (tenantRate === undefined) return undefined;
    return new Allowance(tenantRate, this.tenant, this.work, this.services, (time) => this.resumeAt(time));
  }

  private newBreaker(): Breaker {
    const { settings, healthWriter } = this.services;
    return new Breaker(this.endpoint, settings, healthWriter, () => {
      this.throttle.startOver();
      this.puller.onParkedWork();
    });
  }

  /** The requests go on, and their results are stored here, but their tickets no longer wait for that. */
  private handOver(): void {
    for (const item of this.work.started) {
      const until = new Date(item.sentAt + item.timeoutMs + TIME_TO_STORE_MS);
      this.services.parking.handOvers.add({
        tenant: this.tenant,
        row: { ...item.ticket, since: new Date(item.sentAt), until },
        onDone: () => item.finishReceipts(),
      });
    }
    this.work.started.clear();
  }
}
