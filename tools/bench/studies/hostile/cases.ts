import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '#core';
import { MARKER } from '../../load/events.js';
import { QUICK_RETRIES, TRANSFORM, type StudyPlan } from '../../scenarios.js';
import { ORDER, type CostlyTenant } from './costly-tenant.js';

/** One way for a tenant to be costly. */
export interface Case {
  /** The costly tenant's sizes. It has one webhook and one event of 100 bytes, unless this says otherwise. */
  plan?: Partial<StudyPlan>;
  /** For the API, on each of its webhooks. */
  webhook?: object;
  /** The same for the other tenant's. */
  otherWebhook?: object;
  /** For `serve`. */
  settings?: Record<string, string>;
  /** Without it, the other tenant publishes to the same Kafka partition as the costly one. */
  otherRoute?: 'http';
  /** Comes before the measuring. */
  prepare?: (tenant: CostlyTenant) => Promise<unknown>;
  /** The measuring lasts until this has ended and the deliveries have arrived. */
  run?: (tenant: CostlyTenant) => Promise<unknown>;
}

/** Just under the 1 MiB that an event may have. */
const MEGABYTE = 1_000_000;

const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));

const nested = (depth: number, name: string, inner: object): object =>
  depth > 0 ? { [name]: nested(depth - 1, name, inner) } : inner;

/** Only the last condition holds, so every event passes, and only after all are tried. */
const anyOf = (conditions: number, failing: (index: number) => object): object => ({
  $or: [...times(conditions - 1, failing), { 'data.ref': { $startsWith: MARKER } }],
});

const LIST_FILTER = anyOf(40, (index) => ({ 'data.lines': { $elemMatch: { sku: `none_${index}` } } }));

const branch = (side: string): object => ({
  allOf: [{ properties: { child: { $ref: '#/properties/tree' } } }, { required: [side] }],
});

const longTypes = (): string[] => [ORDER, ...times(999, () => randomBytes(127).toString('hex'))];

const publish = (tenant: CostlyTenant): Promise<void> => tenant.publish();

const publishSingly = (tenant: CostlyTenant): Promise<void> => tenant.publish({ eventsPerCall: 1 });

const setSchema =
  (properties: object) =>
  ({ rig }: CostlyTenant): Promise<unknown> =>
    rig.api.call('PUT', `/api/event-types/${ORDER}`, { schema: { type: 'object', properties } });

async function* trickle(): AsyncIterable<string> {
  for (let byte = 0; byte < 20; byte++) yield await sleep(100, '.');
}

/** Every delivery but the warm-up's, which has no lines, must die of the script. The other has a transform too. */
function failingScript(code: string, reason: string): Case {
  return {
    plan: { fanout: 10, events: 5 },
    webhook: {
      transform: `function handler(webhook) { if (webhook.payload.data.lines.length > 0) { ${code} } return webhook; }`,
    },
    otherWebhook: { transform: TRANSFORM },
    async run(tenant) {
      const { rig, plan } = tenant;
      const expected = plan.events * plan.fanout;
      await tenant.publish({ areInvalid: true });
      await rig.waitFor(
        'the dead letters',
        async () => (await rig.countDeliveries('dead')) === expected,
        250,
      );
      const explained = await rig.number(
        "SELECT count(*) FROM deliveries WHERE dead_reason = 'transform' AND strpos(last_error, $1) > 0",
        [reason],
      );
      if (explained !== expected) rig.faults.push(`${explained} of ${expected} dead letters say "${reason}"`);
    },
  };
}

export const CASES: Record<string, Case> = {
  'hanging-webhooks': {
    plan: { fanout: 140, bytes: MEGABYTE },
    async run(tenant) {
      tenant.plan.answerMs = tenant.plan.seconds * SECOND;
      await tenant.publish();
      await sleep(tenant.plan.answerMs);
      tenant.plan.answerMs = 0;
    },
  },
  'nested-filters': {
    plan: { fanout: 100, events: 30, bytes: 1920 },
    webhook: {
      filter: anyOf(56, (index) => ({ 'data.lines.sku': nested(56, '$not', { $eq: `none_${index}` }) })),
    },
    run: publish,
  },
  'backtracking-pattern': {
    prepare: setSchema({ name: { type: 'string', pattern: '^([A-Za-z]+ ?)*$' } }),
    async run(tenant) {
      const name = 'International Consolidated Widget Manufacturing Group Inc';
      await tenant.publish({ data: { name: `${name.slice(0, -1)}.` }, areInvalid: true });
      await tenant.publish({ data: { name } });
    },
  },
  'wide-batch': {
    plan: { fanout: 1000, events: 400 },
    otherRoute: 'http',
    run: (tenant) => tenant.publish({ via: 'http', eventsPerCall: tenant.plan.events }),
  },
  'wide-records': {
    plan: { fanout: 1000, events: 300 },
    run: (tenant) => tenant.publish({ eventsPerCall: tenant.plan.events }),
  },
  // At the default rate limit, 1,000 calls take ten seconds to be let in.
  'test-sends': {
    plan: { events: 1000, seconds: 12 },
    webhook: { timeout: 300 },
    otherRoute: 'http',
    run(tenant) {
      tenant.receiver.failure = { status: 200, afterMs: Infinity };
      const path = `/api/webhooks/${tenant.webhookIds[0]}/test`;
      return tenant.keepCalling(tenant.plan.events, () => tenant.call('POST', path, {}));
    },
  },
  // A partition is read in order, so any record behind the backlog must wait for it.
  'compressed-backlog': {
    plan: { events: 4000 },
    otherRoute: 'http',
    prepare: (tenant) =>
      tenant.rig.whileStopped(() => tenant.publish({ via: 'gzip', data: { note: 'again '.repeat(16_667) } })),
  },
  'subscription-changes': {
    plan: { events: 40 },
    async run(tenant) {
      for (let change = 0; change < tenant.plan.events; change++) {
        await tenant.call('PATCH', `/api/webhooks/${tenant.webhookIds[0]}`, { events: longTypes() });
        await tenant.publish({ events: 1 });
      }
    },
  },
  'held-snapshot': {
    plan: { events: 4000, keys: 1 },
    webhook: { ordered: true },
    // The connection ends with this process.
    prepare: async ({ rig }) =>
      (await rig.db.connect()).query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT 1'),
    run: publish,
  },
  'wide-megabyte': { plan: { fanout: 1000, bytes: MEGABYTE }, run: publish },
  'filtered-lists': {
    plan: { fanout: 20, events: 3, bytes: MEGABYTE },
    webhook: { filter: LIST_FILTER },
    run: publishSingly,
  },
  'unique-items': {
    plan: { events: 3, bytes: MEGABYTE },
    prepare: setSchema({ lines: { type: 'array', uniqueItems: true } }),
    run: publishSingly,
  },
  // Each level of the tree doubles the ways to try.
  'branching-schema': {
    prepare: setSchema({ tree: { anyOf: [branch('left'), branch('right')] } }),
    async run(tenant) {
      await tenant.publish({ data: { tree: nested(40, 'child', {}) }, areInvalid: true });
      await tenant.publish();
    },
  },
  searches: {
    plan: { events: 250, bytes: 200_000 },
    otherRoute: 'http',
    prepare: (tenant) => publishSingly(tenant).then(() => tenant.awaitDeliveries()),
    run: (tenant) =>
      tenant.keepCalling(50, async () => {
        await tenant.call('GET', '/api/deliveries?type=*.absent');
        await tenant.call('POST', '/api/webhook-preview', { events: ['*'], filter: LIST_FILTER, limit: 50 });
        await tenant.call('GET', '/api/event-feed?limit=200');
        await tenant.call('GET', '/api/statistics');
      }),
  },
  'replay-jobs': {
    plan: { fanout: 20, events: 500 },
    otherRoute: 'http',
    async prepare(tenant) {
      const { rig, plan, receiver } = tenant;
      receiver.failure = { status: 400 };
      await tenant.publish();
      const areDead = async (): Promise<boolean> =>
        (await rig.countDeliveries('dead')) === plan.events * plan.fanout;
      await rig.waitFor('the dead letters', areDead, 250);
      receiver.failure = undefined;
    },
    run: (tenant) =>
      Promise.all(times(100, () => tenant.call('POST', '/api/dead-letters/replay', { all: true }))),
  },
  'batch-flood': {
    plan: { events: 60_000 },
    otherRoute: 'http',
    run: (tenant) => tenant.publish({ via: 'http', eventsPerCall: 5000, callsAtOnce: 12 }),
  },
  'costly-answers': {
    plan: { fanout: 100, events: 10 },
    run(tenant) {
      const megabyte = Buffer.alloc(MEGABYTE, '.');
      let answers = 0;
      tenant.receiver.answerBody = () => (answers++ % 2 ? trickle() : times(100, () => megabyte));
      return tenant.publish();
    },
  },
  'retry-storm': {
    plan: { fanout: 100, events: 100, failPercent: 40 },
    settings: QUICK_RETRIES,
    run: publish,
  },
  'webhook-churn': {
    run: (tenant) =>
      tenant.keepCalling(10, async () => {
        const webhook = { url: tenant.receiver.url, events: longTypes().slice(1), filter: LIST_FILTER };
        const made = await tenant.call<{ id: string }>('POST', '/api/webhooks', webhook);
        if (made) await tenant.call('DELETE', `/api/webhooks/${made.id}`);
      }),
  },
  'wide-ordered': {
    plan: { fanout: 250, events: 60, keys: 2 },
    webhook: { ordered: true },
    settings: { HOOKLINE_TOPIC_BUDGET: '0' },
    run: publish,
  },
  'script-loops': failingScript('for (;;);', 'ran for too long'),
  'script-allocates': failingScript(
    'for (const all = []; ; ) all.push(new Uint8Array(1e6));',
    'MiB of memory',
  ),
  'script-spins': failingScript('Array.prototype.indexOf.call({ length: 2 ** 50 }, 1);', 'ran for too long'),
  'script-recurses': failingScript('handler(webhook);', 'recursed too deeply'),
  'script-throws': failingScript('throw new Error("out of stock");', 'out of stock'),
  'script-returns-100mb': failingScript('webhook.payload = "x".repeat(1e8);', 'MiB of memory'),
  'script-swells': {
    plan: { fanout: 100, events: 5 },
    webhook: {
      transform: `function handler(webhook) {
        if (webhook.payload.data.lines.length > 0) webhook.payload.padding = '0123456789'.repeat(2e5);
        return webhook;
      }`,
    },
    otherWebhook: { transform: TRANSFORM },
    run(tenant) {
      tenant.plan.answerMs = 5 * SECOND;
      return tenant.publish();
    },
  },
};
