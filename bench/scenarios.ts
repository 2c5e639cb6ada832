import type { ShapeName } from './load/shapes.js';

/** The numbers that shape a run. Each can be overridden on the command line. */
export interface Plan {
  tenants: number;
  /** Endpoints to a tenant. Each gets all of that tenant's events. */
  fanout: number;
  /** The rough size of an event. */
  bytes: number;
  /** How many are measured, after the warm-up. */
  events: number;
  /** Events a second, or 0 for as fast as they are accepted. */
  rate: number;
  /** How long the receiver takes to answer. */
  answerMs: number;
  /** Tenants whose endpoints never answer. Their deliveries are not counted. */
  hungTenants: number;
  /** The share of attempts that are answered 500, at random. */
  failPercent: number;
}

export interface StudyPlan extends Plan {
  /** The length of each timed phase. */
  seconds: number;
}

/** How events reach the receiver: as Kafka records of some shape, over HTTP, or with no Hookline at all. */
export type Route = ShapeName | 'http' | 'http-batch' | 'wire';

export interface Scenario {
  about: string;
  route: Route;
  plan: Plan;
}

export const BURST: Plan = {
  tenants: 50,
  fanout: 1,
  bytes: 1024,
  events: 50_000,
  rate: 0,
  answerMs: 0,
  hungTenants: 0,
  failPercent: 0,
};

/** With so many steps, chance failures kill no delivery. */
export const QUICK_RETRIES = { HOOKLINE_RETRY_SCHEDULE: Array(18).fill('100ms').join() };

function scenario(about: string, changes: Partial<Plan> = {}, route: Route = 'envelope'): Scenario {
  return { about, route, plan: { ...BURST, ...changes } };
}

export const WIRE = scenario('the baseline: one process signs, POSTs and receives', {}, 'wire');

export const SCENARIOS: Record<string, Scenario> = {
  burst: scenario('1 KiB events to 50 endpoints'),
  single: scenario('one endpoint', { tenants: 1 }),
  wide: scenario('1,000 endpoints', { tenants: 1000 }),
  slow: scenario('200 endpoints that answer in 250 ms', { tenants: 200, answerMs: 250 }),
  fanout: scenario('each event to 10 of 100 endpoints', { tenants: 10, fanout: 10, events: 8000 }),
  large: scenario('64 KiB events', { bytes: 65_536, events: 5000 }),
  'burst-http': scenario('burst, with one HTTP call an event', {}, 'http'),
  'burst-batch': scenario('burst, with one HTTP call to 100 events', {}, 'http-batch'),
  cloudevents: scenario('burst, as binary CloudEvents', {}, 'cloudevents'),
  mapped: scenario("burst, as a service's own JSON", {}, 'mapped'),
  avro: scenario('burst, as Avro', {}, 'avro'),
  steady: scenario('200 events a second', { rate: 200, events: 4000 }),
  neighbours: scenario('steady, while 10 of 50 endpoints hang', { rate: 200, events: 8000, hungTenants: 10 }),
};

export function warmUpEvents({ tenants, events }: Plan): number {
  return Math.max(tenants, Math.min(2000, Math.floor(events / 10)));
}

/** Events are numbered from 0 and dealt out to the tenants in turn. */
export function tenantOf(sequence: number, plan: Plan): number {
  return sequence % plan.tenants;
}

export function isHung(sequence: number, plan: Plan): boolean {
  return tenantOf(sequence, plan) < plan.hungTenants;
}
