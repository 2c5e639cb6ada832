import { Publisher } from '../../rig/publisher.js';
import { until } from '../../rig/until.js';
import type { Job, Result } from '../job.js';
import type { Plan } from '../scenarios.js';
import { Endpoints } from './endpoints.js';
import { eventMaker, tenantName } from './events.js';
import { Ledger, type Range } from './ledger.js';
import type { Target } from './targets.js';
import { watchUsage } from './usage.js';

/** Half of what a Kafka broker takes in one batch by default. */
const MAX_BYTES_PER_CALL = 500_000;
/** The first are registered one by one, since their order decides which get a topic. */
const REGISTERED_IN_ORDER = 1000;
const REGISTERED_AT_ONCE = 32;

export interface CohortOptions extends Partial<Plan> {
  /** The most events that it will be sent. */
  capacity: number;
  /** Keeps its tenants apart from another cohort's. */
  prefix?: string;
}

/** Tenants that behave alike, with their endpoints, their receiver and the ledger of their events. */
export class Cohort {
  readonly plan: Plan;
  readonly ledger: Ledger;
  readonly receiver: Endpoints;
  readonly endpointIds: string[] = [];
  private readonly target: Target;
  private readonly makeEvent: ReturnType<typeof eventMaker>;
  private next = 0;

  private constructor(
    private readonly job: Job,
    target: Target,
    { capacity, prefix, ...changes }: CohortOptions,
  ) {
    this.plan = { ...job.plan, ...changes };
    this.ledger = new Ledger(this.plan, capacity);
    this.receiver = new Endpoints(this.plan, this.ledger, job.identity);
    this.makeEvent = eventMaker(this.plan);
    this.target = prefix ? withTenantPrefix(target, prefix) : target;
  }

  /** What `options` leaves out is as the job's plan has it. */
  static async register(job: Job, target: Target, options: CohortOptions): Promise<Cohort> {
    const cohort = new Cohort(job, target, options);
    const { plan, receiver, endpointIds } = cohort;
    await receiver.listen();
    const add = async (index: number): Promise<string> => {
      const tenant = Math.floor(index / plan.fanout);
      const url = receiver.urlOf(tenant, index % plan.fanout);
      return cohort.target.addEndpoint(tenantName(tenant), url, plan.fields);
    };
    const count = plan.tenants * plan.fanout;
    while (endpointIds.length < count) {
      const done = endpointIds.length;
      const length = done < REGISTERED_IN_ORDER ? 1 : Math.min(REGISTERED_AT_ONCE, count - done);
      endpointIds.push(...(await Promise.all(Array.from({ length }, (_, index) => add(done + index)))));
    }
    return cohort;
  }

  /** The deliveries that have arrived in the present phase. */
  get received(): number {
    return this.ledger.delaysMs.length;
  }

  /** Numbers the next events. */
  reserve(events: number): Range {
    const from = this.next;
    this.next += events;
    return { from, to: this.next };
  }

  /** Publishes events, and waits until all their deliveries have arrived or the deadline passes. */
  async measure(events: number, rate: number = this.plan.rate): Promise<Result> {
    const { job, ledger } = this;
    const range = this.reserve(events);
    const expected = ledger.startPhase(range);
    const stopWatching = await watchUsage(job.service?.pid);
    const start = performance.now();
    const deadline = start + job.deadlineMs;

    await this.publishRange(range, rate, deadline);
    await until(() => ledger.delaysMs.length >= expected, deadline - performance.now());

    const usage = await stopWatching();
    const { machineCpuMs, machineIdleMs, ownCpuMs } = usage;
    const received = ledger.delaysMs.length;
    const microsecondsEach = (cpuMs: number | undefined): number | null =>
      cpuMs === undefined || received === 0 ? null : Math.round((cpuMs * 1000) / received);

    return {
      perSecond: received === 0 ? 0 : Math.round((received * 1000) / (ledger.lastReceiptAt - start)),
      p50Ms: ledger.delayMsAt(0.5, expected),
      p99Ms: ledger.delayMsAt(0.99, expected),
      cost: job.service ? Math.round((100 * (machineCpuMs - ownCpuMs)) / ownCpuMs) / 100 : null,
      idlePercent: Math.round((100 * machineIdleMs) / (machineIdleMs + machineCpuMs)),
      machineCpuUs: microsecondsEach(machineCpuMs),
      serveCpuUs: microsecondsEach(usage.process?.cpuMs),
      servePeakMiB: usage.process?.peakMiB ?? null,
      missing: expected - received,
      repeated: ledger.repeated,
      outOfOrder: ledger.outOfOrder,
      phase: 'measured',
    };
  }

  /** Publishes events without waiting for their deliveries, and gives how many of those to expect. */
  async publish(events: number): Promise<number> {
    const range = this.reserve(events);
    const expected = this.ledger.startPhase(range);
    await this.publishRange(range, this.plan.rate, Infinity);
    return expected;
  }

  /** Publishes reserved events in one call. */
  send({ from, to }: Range): Promise<unknown> {
    this.ledger.notePublished({ from, to });
    return this.target.publish(Array.from({ length: to - from }, (_, index) => this.makeEvent(from + index)));
  }

  private publishRange({ from, to }: Range, rate: number, deadline: number): Promise<void> {
    const { plan, target } = this;
    let next = from;
    const publisher = new Publisher((count) => this.send({ from: next, to: (next += count) }));
    publisher.perSecond = rate;
    if (rate > 0) return publisher.pace(to - from);
    const fitting = Math.max(1, Math.floor(MAX_BYTES_PER_CALL / plan.bytes));
    return publisher.flood(to - from, Math.min(target.eventsPerCall, fitting), target.callsAtOnce, deadline);
  }
}

function withTenantPrefix(target: Target, prefix: string): Target {
  return {
    ...target,
    addEndpoint: (tenant, url, fields) => target.addEndpoint(prefix + tenant, url, fields),
    publish: (events) => target.publish(events.map((event) => ({ ...event, tenant: prefix + event.tenant }))),
  };
}
