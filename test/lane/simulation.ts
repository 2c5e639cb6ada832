// Runs one real lane against the model, one step at a time, and checks every request that it makes.
import assert from 'node:assert/strict';
import { RetryPolicy, SECOND, type Ticket } from '#core';
import type { Endpoint, HealthReport, LoadedDelivery } from '#store';
import type { LaneContext, LaneServices } from '../../apps/delivery/src/lane/lane-services.js';
import { Lane } from '../../apps/delivery/src/lane/lane.js';
import type { Receipt, WorkItem } from '../../apps/delivery/src/lane/work-item.js';
import type { WorkQueue } from '../../apps/delivery/src/lane/work-queue.js';
import type { Reservation } from '../../apps/delivery/src/scheduling/tenant-rates.js';
import type { UnsavedResult } from '../../apps/delivery/src/writers/result-writer.js';
import {
  CALLS,
  Calls,
  ManualClock,
  Partition,
  Table,
  parkingWriter,
  ticketOf,
  type CallsByKind,
  type TicketRecord,
} from './model.js';
import { Neighbours } from './neighbours.js';
import { Receiver, type Reply } from './receiver.js';

interface Setup {
  maxConcurrency: number;
  rateLimit: number | null;
  tenantRate?: number;
  topic: 'own' | 'shared' | 'crowded';
  batch: Endpoint['batch'];
}

const SETTINGS = {
  retrySchedule: ['1s', '2s', '4s'],
  retryJitter: { from: 0, to: 0 },
  breakerAfterMs: 0,
  probeIntervalMs: 6 * SECOND,
  disableAfterMs: Infinity,
};

/** What a script makes. It is large enough to need room of its own. */
const ENLARGED = { kind: 'body', body: Buffer.alloc(200_000) };

const BODY = Buffer.from('{}');

export class Simulation {
  readonly clock = new ManualClock();
  readonly table = new Table(this.clock.now);
  readonly receiver = new Receiver(this.table, this.clock.now);
  readonly calls = Object.fromEntries(CALLS.map((name) => [name, new Calls()])) as CallsByKind;
  readonly neighbours = new Neighbours();
  private readonly log: TicketRecord[] = [];
  partition: Partition;
  private endpoint: Endpoint;
  private lease: { since: number; isHeld: boolean } | undefined;
  private context!: LaneContext;
  private lane: Lane;
  private isLeaving = false;
  private isNotified = false;
  /** Under the tenant's rate: the tokens whose time has come, less the deliveries that were sent. */
  private tokens = 0;
  /** Items that came by ticket and have never had a slot, oldest first. */
  private waiting: WorkItem[] = [];

  constructor(private readonly setup: Setup) {
    const { maxConcurrency, rateLimit, topic, batch } = setup;
    const health = { healthEpoch: 0, failingSince: null, breakerOpenedAt: null };
    const topicNumber = topic === 'own' ? 0 : null;
    this.endpoint = {
      seq: 1,
      id: 'wh',
      tenant: 'own',
      active: true,
      maxConcurrency,
      rateLimit,
      topicNumber,
      batch,
      ...health,
    } as Endpoint;
    this.partition = this.assign();
    this.lease = { since: this.clock.now() - 1, isHeld: true };
    this.lane = this.newLane();
  }

  publish(key: number | undefined, byShortcut: boolean) {
    const row = this.table.insert(key);
    if (row.parked) return;
    const ticket = ticketOf(row);
    this.writeTicket(ticket);
    const item = byShortcut && key === undefined && this.lane.takeShortcut(ticket, this.clock.now());
    if (!item) return;
    assert(!this.waiting.some(({ phase }) => phase === 'queued'), 'order: a shortcut passed a ticket');
    this.lane.onLoaded(item, this.load(item));
  }

  readTickets() {
    for (const record of this.partition.read()) {
      const receipt = { partition: this.partition, record } as unknown as Receipt;
      const item = this.lane.offer(record.ticket, record.ticket.serial === 0 ? 'ticket' : 'retry', receipt);
      if (item) this.waiting.push(item);
    }
  }

  repeatTicket(index: number) {
    const record = this.log.at(-1 - (index % this.log.length));
    if (record) this.writeTicket(record.ticket);
  }

  /** As the sweeper does, or a writer whose ticket Kafka seemed to refuse. */
  parkRow(index: number) {
    const due = this.table.due([]);
    if (due.length > 0) due[index % due.length]!.parked = true;
  }

  /** Like the dispatcher, it asks only a lane that has notified it. */
  grantSlots(most: number) {
    for (let granted = 0; granted < most && this.isNotified; granted++) {
      this.isNotified = this.lane.wantsSlot;
      const { lane } = this;
      const items = this.isNotified ? lane.takeSlots() : [];
      if (items.length === 0) return;
      this.waiting = this.waiting.filter((other) => items.includes(other) || other.phase === 'queued');
      for (const item of items) {
        assert(this.waiting.indexOf(item) <= 0, 'order: a ticket passed an earlier one');
        if (this.waiting[0] === item) this.waiting.shift();
        const { ticket, parked, exemption } = item;
        this.calls.load.add(
          () => this.load(item, { ticket, parked, exemption }),
          (delivery) => lane.onLoaded(item, delivery),
        );
      }
    }
  }

  change(change: Partial<Endpoint>) {
    this.endpoint = Object.assign({}, this.endpoint, change);
  }

  /** As when the URL changes. With an open breaker, it is as when one is inherited from another process. */
  freshStart(isBreakerOpen: boolean) {
    const since = isBreakerOpen ? new Date(this.clock.now()) : null;
    const healthEpoch = this.endpoint.healthEpoch + 1;
    this.change({ active: true, healthEpoch, failingSince: since, breakerOpenedAt: since });
  }

  review() {
    if (!this.lease?.isHeld) this.lease = undefined;
    this.lane.review(this.newContext());
    if (!this.lease && this.lane.isIdle) this.lane = this.newLane();
    if (this.lease && this.table.due([]).some(({ parked }) => parked)) this.lane.puller.onParkedWork();
  }

  loseLease(how: 'lapse' | 'revoke' | 'leave') {
    if (this.lease) this.lease.isHeld = false;
    if (how === 'revoke') this.partition.revoked.aborted = true;
    if (how === 'leave') this.isLeaving = true;
  }

  regainLease() {
    if (this.lease?.isHeld || (this.isLeaving && !this.lane.isIdle)) return;
    if (this.isLeaving || this.partition.revoked.aborted) {
      this.partition.revoked.aborted = true;
      this.partition = this.assign();
    }
    this.isLeaving = false;
    this.lease = { since: this.clock.now(), isHeld: true };
    this.review();
  }

  /** Once the lane has handed over, another process sends a delivery. It may hand that over in its turn. */
  sendElsewhere(index: number, staysInFlight: boolean) {
    if (this.lease || !this.calls['hand over'].isEmpty) return;
    const busy = this.receiver.handedOver;
    const due = this.table.due(busy);
    const row = due[index % due.length];
    if (!row || busy.length >= this.endpoint.maxConcurrency) return;
    this.receiver.begin(ticketOf(row), 'other');
    row.parked = true;
    if (!staysInFlight) this.finishElsewhere();
  }

  finishElsewhere() {
    for (const event of this.receiver.inFlightElsewhere) {
      this.record(ticketOf(this.table.rowOf({ event })), { status: 'delivered' });
    }
  }

  /** Lets everything that is under way go one round further. */
  async runRound(reply: Reply, ms: number) {
    this.review();
    this.readTickets();
    this.grantSlots(Infinity);
    this.calls.load.finish();
    this.neighbours.passTurn();
    for (let count = this.receiver.inFlight; count > 0; count--) await this.receiver.answer(0, reply);
    for (const name of CALLS) this.calls[name].finish();
    await Promise.resolve();
    this.clock.pass(ms);
    this.receiver.check();
  }

  /** Ends every fault. With no help from the sweeper, all work must then finish. */
  async recover() {
    this.neighbours.leave();
    this.finishElsewhere();
    this.change({ paused: false });
    for (let round = 0; round < 1000; round++) {
      if (!this.endpoint.active) this.freshStart(false);
      this.regainLease();
      await this.runRound('delivered', 400);
      const isOver =
        this.lane.isIdle && this.lease && Object.values(this.calls).every(({ isEmpty }) => isEmpty);
      if (
        isOver &&
        !this.table.rows.some(({ isOpen }) => isOpen) &&
        this.log.every(({ isCommitted }) => isCommitted)
      ) {
        break;
      }
    }
    assert.deepEqual(
      this.table.rows.filter(({ isOpen }) => isOpen),
      [],
      'lost: a delivery never finished',
    );
    assert.equal(this.partition.unfinished.size, 0, 'a ticket was never finished');
    assert(this.lane.isIdle, 'the lane never let go of an item');
    this.neighbours.checkAllIsGivenBack();
  }

  checkTenantRate() {
    if (!this.setup.tenantRate) return;
    const { loading, loaded } = Reflect.get(this.lane, 'work') as WorkQueue;
    assert(
      this.tokens >= loading + loaded.length,
      "tenant's rate: an item has a slot or was sent without a token",
    );
  }

  private assign() {
    return new Partition(this.log, this.table, this.setup.topic === 'crowded' ? 5000 : 0);
  }

  private writeTicket(ticket: Ticket) {
    this.calls['write ticket'].add(
      () => this.log.push({ ticket, isCommitted: false }),
      () => undefined,
    );
  }

  private load(
    item: WorkItem,
    { ticket, parked, exemption }: Pick<WorkItem, 'ticket' | 'parked' | 'exemption'> = item,
  ) {
    const row = this.table.load(ticket, parked, exemption);
    const message = { id: `evt_${ticket.event}`, body: BODY };
    return (
      row &&
      ({
        message,
        item,
        shape: ticket.event % 4 === 2 ? '||script' : null,
        stepsUsed: row.stepsUsed,
        isOrdered: row.key !== undefined,
      } as unknown as LoadedDelivery)
    );
  }

  private record(ticket: Ticket, outcome: UnsavedResult['outcome']) {
    this.receiver.check();
    this.receiver.unrecorded.delete(ticket.event);
    return this.table.record(ticket, outcome);
  }

  private newContext() {
    const { endpoint, lease, isLeaving } = this;
    const trustedUntil = this.clock.now() + 2 * SECOND;
    this.context = {
      endpoint,
      tenantRate: this.setup.tenantRate,
      lease,
      handedOver: this.receiver.handedOver,
      trustedUntil,
      isLeaving,
    } as LaneContext;
    return this.context;
  }

  private newLane() {
    const { calls, neighbours, receiver, table } = this;
    receiver.onNewLane();
    const services = {
      capacity: neighbours.capacity,
      pacer: neighbours.pacer,
      clock: this.clock,
      settings: SETTINGS,
      retryPolicy: new RetryPolicy(SETTINGS, () => 0),
      dispatcher: { notify: ({ wantsSlot }: Lane) => (this.isNotified ||= wantsSlot) },
      log: { error: ({ err }: { err: unknown }) => receiver.onLogged(err) },
      destinations: {
        timeoutOf: () => SECOND,
        prepare: () => new Promise((resolve) => calls['run script'].add(() => ENLARGED, resolve)),
        send: (_: Endpoint, batch: { item: WorkItem }[]) => {
          this.tokens -= batch.length;
          return receiver.request(
            batch.map(({ item }) => item),
            this.context,
            this.lane.breaker.isOpen,
          );
        },
      },
      tenantRates: {
        reserve: ({ tokens, onReserved }: Reservation) =>
          calls.reserve.add(
            () => (tokens * SECOND) / this.setup.tenantRate!,
            (waitMs) => {
              this.clock.setTimeout(() => (this.tokens += tokens), waitMs);
              onReserved(waitMs);
            },
          ),
      },
      results: {
        hasRoomFor: () => !neighbours.uses.has('results'),
        add: ({ ticket, outcome, onStored }: UnsavedResult) =>
          calls.record.add(
            () => this.record(ticket, outcome),
            (unblocked) => {
              onStored(unblocked);
              if (outcome.status !== 'retrying' || !outcome.tier) return;
              const retry = { ...ticket, serial: ticket.serial + 1 };
              this.clock.setTimeout(() => this.writeTicket(retry), outcome.dueAt - this.clock.now());
            },
          ),
      },
      parking: parkingWriter(table, calls, (ticket) => receiver.onHandedOver(ticket)),
      healthWriter: {
        report: ({ healthEpoch, failingSince, breakerOpenedAt, disabledReason }: HealthReport) =>
          calls.health.add(
            () => {
              if (healthEpoch !== this.endpoint.healthEpoch) return;
              this.change({ failingSince, breakerOpenedAt, active: this.endpoint.active && !disabledReason });
            },
            () => undefined,
          ),
        releaseRetries: () =>
          new Promise<void>((resolve) => calls.health.add(() => table.releaseRetries(), resolve)),
      },
    };
    return new Lane(this.newContext(), services as unknown as LaneServices);
  }
}
