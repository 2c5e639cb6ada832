import type { Dice } from '../dice.js';

/** Not a multiple of three: every third stream goes by HTTP, which would leave some partitions empty. */
export const SOURCE_PARTITIONS = 5;
/** One for each broker. */
export const UNREPLICATED_PARTITIONS = 3;
export const EVENT_TYPE = 'chaos.happened';

/** Fewer than the endpoints, so that some events fan out. */
export const TENANTS = 10;
const STREAMS_PER_TENANT = 30;
/** Each route has one stream whose events have no key. */
const FIRST_KEYED_STREAM = 2;
const FIRST_EVENT_TIME = Date.UTC(2026, 0);

export interface EndpointPlan {
  name: string;
  tenant: string;
  kind: 'url' | 'batched' | 'pull' | 'kafka';
  manner: 'healthy' | 'slow' | 'flaky';
  ordered: boolean;
  startsOnOwnTopic: boolean;
}

export interface ChaosEvent {
  index: number;
  id: string;
  tenant: string;
  /** Its events take one route and one partition, and are published in order. */
  stream: string;
  key: string | undefined;
  route: 'http' | 'kafka';
  partition: number;
}

const URLS = (['healthy', 'slow', 'flaky'] as const)
  .flatMap((manner) => [true, false].map((ordered) => ({ kind: 'url' as const, manner, ordered })))
  .flatMap((plan) => [true, false].map((startsOnOwnTopic) => ({ ...plan, startsOnOwnTopic })));

const OTHER_KINDS = (['batched', 'pull', 'kafka'] as const).flatMap((kind) =>
  [true, false].map((ordered) => ({
    kind,
    manner: kind === 'batched' ? ('flaky' as const) : ('healthy' as const),
    ordered,
    startsOnOwnTopic: ordered,
  })),
);

/** A plain URL in every combination, and each other kind with and without order. */
export const ENDPOINTS: EndpointPlan[] = [...URLS, ...OTHER_KINDS].map((plan, index) => ({
  ...plan,
  name: `${plan.kind === 'url' ? plan.manner : plan.kind}-${plan.ordered ? 'ordered' : 'unordered'}-${index}`,
  tenant: tenantAt(index),
}));

export function eventAt(index: number, dice: Dice): ChaosEvent {
  const tenant = tenantAt(index);
  const stream = dice.below(index, STREAMS_PER_TENANT);
  return {
    index,
    id: `evt_${index}`,
    tenant,
    stream: `${tenant}/${stream}`,
    key: stream < FIRST_KEYED_STREAM ? undefined : `key-${stream}`,
    route: stream % 3 === 0 ? 'http' : 'kafka',
    partition: stream % SOURCE_PARTITIONS,
  };
}

/** An event for the unreplicated source, where each partition has a key of its own. */
export function unreplicatedEventAt(index: number, partition: number): ChaosEvent {
  const [tenant, key] = [tenantAt(index), `unreplicated-${partition}`];
  return { index, id: `evt_${index}`, tenant, stream: `${tenant}/${key}`, key, route: 'kafka', partition };
}

export function publishedText(event: ChaosEvent): string {
  return withContent(event, { tenant: event.tenant, key: event.key });
}

export function expectedBody(event: ChaosEvent): Buffer {
  return Buffer.from(withContent(event, {}));
}

/** The data has spacing, an escape and a number that would not survive being parsed and written again. */
function withContent({ id, index }: ChaosEvent, routing: object): string {
  const head = { ...routing, id, type: EVENT_TYPE, created_at: new Date(FIRST_EVENT_TIME + index) };
  const data = `{ "n": 9007199254740993${index}, "text": "\\u00e9${'ü✓.'.repeat(index % 97)}" }`;
  return `${JSON.stringify(head).slice(0, -1)},"data":${data}}`;
}

function tenantAt(index: number): string {
  return `tenant-${index % TENANTS}`;
}
