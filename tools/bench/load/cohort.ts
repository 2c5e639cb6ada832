import type { Job, Result } from '../job.js';
import type { Plan } from '../scenarios.js';
import { tenantName } from './events.js';
import { Ledger, type Range } from './ledger.js';
import { measure } from './measure.js';
import { Publisher } from './publisher.js';
import { Receiver } from './receiver.js';
import type { Target } from './targets.js';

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
  readonly receiver: Receiver;
  readonly endpointIds: string[] = [];
  private readonly target: Target;
  private next = 0;

  private constructor(
    private readonly job: Job,
    target: Target,
    { capacity, prefix, ...changes }: CohortOptions,
  ) {
    this.plan = { ...job.plan, ...changes };
    this.ledger = new Ledger(this.plan, capacity);
    this.receiver = new Receiver(this.plan, this.ledger, job.identity);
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

  /** Publishes events and waits for their deliveries. */
  measure(events: number, rate: number = this.plan.rate): Promise<Result> {
    return measure(
      { ...this.job, plan: { ...this.plan, rate } },
      this.target,
      this.ledger,
      this.reserve(events),
    );
  }

  /** Publishes events without waiting for their deliveries, and gives how many of those to expect. */
  async publish(events: number): Promise<number> {
    const range = this.reserve(events);
    const expected = this.ledger.startPhase(range);
    await new Publisher(this.plan, this.target, this.ledger).publishAsPlanned(range, Infinity);
    return expected;
  }
}

function withTenantPrefix(target: Target, prefix: string): Target {
  return {
    ...target,
    addEndpoint: (tenant, url, fields) => target.addEndpoint(prefix + tenant, url, fields),
    publish: (events) => target.publish(events.map((event) => ({ ...event, tenant: prefix + event.tenant }))),
  };
}
