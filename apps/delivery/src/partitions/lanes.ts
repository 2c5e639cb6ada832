import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { AssignedPartition, RecordBatch } from '#bus';
import { SECOND, Topics, groupBy, type Ticket } from '#core';
import { EndpointCache, Shortcut, readTickets, type FreshDeliveries } from '#pipeline';
import { PeriodicTask, Log, retryUntilDone } from '#runtime';
import { endpointsWithDueDeliveries, findHandedOver, type Endpoint, type LoadedDelivery } from '#store';
import { LaneServices, type LaneContext } from '../lane/lane-services.js';
import { Lane } from '../lane/lane.js';
import type { Grant } from '../scheduling/dispatcher.js';
import { Ownership, type Lease } from './ownership.js';

const REVIEW_MS = 250;
const FULL_REVIEW_MS = 5 * SECOND;
/** Within this time a lane has heard of a change to its endpoint, or has stopped sending. */
const CHANGE_SETTLES_MS = 2 * SECOND;
const SHORTCUTS_WHILE_BUSY = { perTenant: 8, inAll: 64 };

/** The lanes of this process: one for each endpoint whose partition it owns, and has work for. */
@Injectable()
export class Lanes implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly lanes = new Map<number, Lane>();
  /** Idle lanes skip the frequent reviews, so each of these gets one before its next work. */
  private readonly resting = new Set<number>();
  private readonly reviewer: PeriodicTask;
  private readonly leaseKeeper: PeriodicTask;
  private handedOver = new Map<number, number[]>();
  private watched = { revision: -1, lastMovedAt: 0, withOpenBreaker: [] as Endpoint[] };
  private fullyReviewedAt = 0;
  private learning = Promise.resolve();
  private isLeaving = false;

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly ownership: Ownership,
    private readonly topics: Topics,
    private readonly log: Log,
    private readonly services: LaneServices,
    shortcut: Shortcut,
  ) {
    shortcut.leadTo((fresh) => this.takeShortcut(fresh));
    this.reviewer = new PeriodicTask(log, 'look for changes and parked work', REVIEW_MS, () =>
      this.catchUp(),
    );
    this.leaseKeeper = new PeriodicTask(log, 'renew leases', REVIEW_MS, () => this.keepLeases());
  }

  onApplicationBootstrap(): void {
    this.reviewer.start();
    this.leaseKeeper.start();
  }

  /** Resolves once the partitions' last owners have released their leases. */
  async adopt(partitions: AssignedPartition[]): Promise<void> {
    const acquired = this.ownership.acquire(partitions);
    // Nobody sends for these partitions meanwhile, so neither task waits for its turn.
    this.leaseKeeper.hurry();
    await acquired;
    this.reviewAll();
    this.reviewer.hurry();
  }

  take(batch: RecordBatch): void {
    const { partition } = batch;
    const tickets = readTickets(batch);
    const route = (): void => {
      for (const { ticket, record } of tickets) {
        const lane = this.laneOf(ticket.endpoint);
        if (lane) lane.offer(ticket, ticket.serial === 0 ? 'ticket' : 'retry', { partition, record });
        else partition.finish(record);
      }
    };
    if (tickets.every(({ ticket }) => this.endpoints.get(ticket.endpoint))) route();
    else void retryUntilDone(this.log, 'refresh endpoints', () => this.endpoints.refresh()).then(route);
  }

  /** Starts nothing more, and lets go of every partition without waiting for the requests in flight. */
  async leave(): Promise<void> {
    this.isLeaving = true;
    this.ownership.resign();
    this.reviewAll();
    await Promise.all([this.reviewer.stop(), this.leaseKeeper.stop()]);
    await retryUntilDone(this.log, 'release leases', () => this.keepLeases());
  }

  /** The other processes have taken over by now. This one only waits for its answers, to store them. */
  async beforeApplicationShutdown(): Promise<void> {
    while ([...this.lanes.values()].some(({ isIdle }) => !isIdle)) await sleep(10);
    await Promise.all([this.services.healthWriter.drain(), this.services.results.close()]);
  }

  private takeShortcut({ tickets, storedFrom, deliveryOf }: FreshDeliveries): Set<Ticket> {
    const { dispatcher } = this.services;
    const grants: Grant[] = [];
    const deliveries: LoadedDelivery[] = [];
    for (const ticket of dispatcher.hasTimeFor(tickets.length) ? tickets : this.ofQuietTenants(tickets)) {
      const delivery = deliveryOf(ticket);
      if (!delivery) continue;
      const lane = this.ownLaneOf(ticket.endpoint);
      const item = lane?.takeShortcut(ticket, storedFrom);
      if (!lane || !item) continue;
      grants.push({ lane, item });
      deliveries.push(delivery);
    }
    void dispatcher.start(grants, deliveries);
    return new Set(grants.map(({ item }) => item.ticket));
  }

  /** A quiet tenant's turn would come at once, so its few deliveries need not wait for their tickets behind the others'. */
  private ofQuietTenants(tickets: Ticket[]): Ticket[] {
    const { capacity } = this.services;
    return [...groupBy(tickets, ({ endpoint }) => this.endpoints.get(endpoint)?.tenant ?? '')]
      .filter(([tenant, own]) => own.length <= SHORTCUTS_WHILE_BUSY.perTenant && capacity.of(tenant).isQuiet)
      .flatMap(([, own]) => own)
      .slice(0, SHORTCUTS_WHILE_BUSY.inAll);
  }

  private async keepLeases(): Promise<void> {
    await this.ownership.renew(async () => {
      await this.endpoints.refresh();
      await this.learnOfHandOvers();
    });
    await this.ownership.releaseUnwanted(async () => {
      this.reviewAll();
      await Promise.all([this.services.parking.handOvers.drained(), this.services.healthWriter.drain()]);
    });
  }

  private async catchUp(): Promise<void> {
    const now = Date.now();
    const due = await endpointsWithDueDeliveries(this.db, { parked: true, time: now });
    // The endpoints are refreshed second, so that a replay goes to the URL that was set just before it.
    await this.endpoints.refresh();
    this.watchEndpoints();
    const isMoving = now - this.watched.lastMovedAt < 2 * CHANGE_SETTLES_MS;
    if (isMoving || this.handedOver.size > 0) await this.learnOfHandOvers();

    // An open breaker needs its lane even when nothing is due, to send its probes.
    for (const { seq } of this.watched.withOpenBreaker) this.ownLaneOf(seq);
    if (now - this.fullyReviewedAt > FULL_REVIEW_MS) this.reviewAll();
    else this.reviewBusy();
    for (const seq of due) this.ownLaneOf(seq)?.puller.onParkedWork();
  }

  /** Goes through the endpoints only when one has changed. */
  private watchEndpoints(): void {
    const { revision } = this.endpoints;
    if (revision === this.watched.revision) return;
    const all = [...this.endpoints.all()];
    this.watched = {
      revision,
      lastMovedAt: all.reduce((latest, { movedAt }) => Math.max(latest, movedAt?.getTime() ?? 0), 0),
      withOpenBreaker: all.filter(({ breakerOpenedAt }) => breakerOpenedAt),
    };
  }

  /** These queries run one at a time, so that an older answer never replaces a newer one. */
  private learnOfHandOvers(): Promise<void> {
    const learn = async (): Promise<void> => {
      this.handedOver = await findHandedOver(this.db);
    };
    return (this.learning = this.learning.then(learn, learn));
  }

  private reviewAll(): void {
    this.fullyReviewedAt = Date.now();
    for (const lane of this.lanes.values()) this.review(lane);
  }

  private reviewBusy(): void {
    for (const lane of this.lanes.values()) {
      if (lane.isIdle && !lane.breaker.isOpen) this.resting.add(lane.seq);
      else this.review(lane);
    }
  }

  private review(lane: Lane): void {
    const endpoint = this.endpoints.get(lane.seq);
    const context = this.contextOf(endpoint ?? lane.endpoint);
    if (!endpoint) context.lease = undefined;
    this.resting.delete(lane.seq);
    lane.review(context);
    if (!context.lease && lane.isIdle) this.lanes.delete(lane.seq);
  }

  /** Finds or makes the lane, if this process may send for the endpoint. */
  private ownLaneOf(seq: number): Lane | undefined {
    const endpoint = this.endpoints.get(seq);
    return endpoint && this.leaseFor(endpoint) && this.laneOf(seq);
  }

  /** Undefined for a deleted endpoint. */
  private laneOf(seq: number): Lane | undefined {
    const endpoint = this.endpoints.get(seq);
    if (!endpoint) return undefined;
    let lane = this.lanes.get(seq);
    if (!lane) this.lanes.set(seq, (lane = new Lane(this.contextOf(endpoint), this.services)));
    else if (this.resting.delete(seq) || lane.endpoint !== endpoint) lane.review(this.contextOf(endpoint));
    return lane;
  }

  private contextOf(endpoint: Endpoint): LaneContext {
    return {
      endpoint,
      tenantRate: this.endpoints.tenantLimits.get(endpoint.tenant)?.deliveryRateLimit ?? undefined,
      lease: this.leaseFor(endpoint),
      handedOver: this.handedOver.get(endpoint.seq) ?? [],
      trustedUntil: this.endpoints.refreshedAt + CHANGE_SETTLES_MS,
      isLeaving: this.isLeaving,
    };
  }

  private leaseFor(endpoint: Endpoint): Lease | undefined {
    const isSettling = endpoint.movedAt && Date.now() - endpoint.movedAt.getTime() < CHANGE_SETTLES_MS;
    return isSettling ? undefined : this.ownership.leaseOn(this.topics.homeOf(endpoint));
  }
}
