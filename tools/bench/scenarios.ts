import type { ShapeName } from './load/shapes.js';

/** The numbers that shape a run. Each can be overridden on the command line. */
export interface Plan extends Traits {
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

/** What sets a scenario apart from `burst`, besides its numbers. */
export interface Traits {
  /** GitHub's example payloads in turn, in place of invoices. */
  github?: boolean;
  /** Ordering keys to a tenant, which its events take in turn. */
  keys?: number;
  /** The SDK's pull loops on each endpoint, whose `fields` must then make it a pull endpoint. */
  consumers?: number;
  /** For the API, on each endpoint. */
  fields?: object;
}

export interface StudyPlan extends Plan {
  /** The length of each timed phase. */
  seconds: number;
}

/** How events reach the receiver: as Kafka records of some shape, over HTTP, by the outbox, or with no Hookline at all. */
export type Route = ShapeName | 'http' | 'http-batch' | 'outbox' | 'wire';

export interface Scenario {
  about: string;
  route: Route;
  plan: Plan;
  /** For `serve`. */
  settings?: Record<string, string>;
  tls?: boolean;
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

/** Every invoice of the default size passes it, so that each event's deliveries are known. */
const FILTER = {
  'data.test': { $ne: true },
  'data.lines.sku': { $startsWith: 'sku_' },
  'data.lines': { $elemMatch: { quantity: { $in: [5, 10] }, amount: { $gte: 1000 } } },
};

/** It reads, rebuilds and writes the whole of an invoice. */
export const TRANSFORM = `function handler(webhook) {
  const { id, data: { ref, lines } } = webhook.payload;
  const total = lines.reduce((sum, line) => sum + line.quantity * line.amount, 0);
  webhook.payload = { id, kind: webhook.eventType, ref, total, items: lines };
  return webhook;
}`;

const PULLED = { destination: { type: 'pull' } };

/** These run when named, or all together as `extra`. */
export const EXTRA_SCENARIOS: Record<string, Scenario> = {
  // Its `bytes` only keeps a batch of the largest payloads within the broker's limit.
  github: scenario("GitHub's payloads", {
    github: true,
    bytes: 16_384,
    events: 15_000,
    fields: { events: ['*'] },
  }),
  https: { ...scenario('burst, to a TLS receiver', { events: 40_000 }), tls: true },
  huge: scenario('events just under 1 MiB', { bytes: 1_020_000, events: 300 }),
  tiny: scenario('100-byte events', { bytes: 100, events: 60_000 }),
  broadcast: scenario('each event to 1,000 endpoints', { tenants: 1, fanout: 1000, events: 80 }),
  many: scenario('10,000 endpoints', { tenants: 10_000, events: 40_000 }),
  filters: scenario('a filter on every endpoint', { events: 40_000, fields: { filter: FILTER } }),
  transformed: scenario('burst, with a transform on every endpoint', { fields: { transform: TRANSFORM } }),
  ed25519: scenario('burst, signed with Ed25519', { events: 30_000, fields: { signature: 'ed25519' } }),
  batched: scenario('burst, in batches of 100', { events: 100_000, fields: { batch: { max_events: 100 } } }),
  pulled: scenario('one endpoint, pulled by two consumers', { tenants: 1, consumers: 2, fields: PULLED }),
  'pulled-steady': scenario('steady, with a poll waiting on each endpoint', {
    rate: 200,
    events: 4000,
    consumers: 1,
    fields: PULLED,
  }),
  ordered: scenario('ordered endpoints and 10,000 keys', {
    events: 30_000,
    keys: 200,
    fields: { ordered: true },
  }),
  failing: {
    ...scenario('30% of attempts fail', { events: 20_000, failPercent: 30 }),
    settings: QUICK_RETRIES,
  },
  outbox: scenario("the SDK's outbox and relay, one transaction an event", { events: 10_000 }, 'outbox'),
};

export function warmUpEvents({ tenants, events }: Plan): number {
  return Math.max(tenants, Math.min(2000, Math.floor(events / 10)));
}

/** Events are numbered from 0 and dealt out to the tenants in turn. */
export function tenantOf(sequence: number, plan: Plan): number {
  return sequence % plan.tenants;
}

/** How far apart the events of one key are numbered. Undefined if they have no keys. */
export function keyStride({ tenants, keys }: Plan): number | undefined {
  return keys && keys * tenants;
}

export function isHung(sequence: number, plan: Plan): boolean {
  return tenantOf(sequence, plan) < plan.hungTenants;
}
