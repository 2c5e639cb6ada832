import { expect } from '@jest/globals';
import {
  type Answer,
  eventually,
  type Hookline,
  inTurn,
  type KeyedEvent,
  keysInTurn,
  never,
  reply,
  type Subscriber,
} from '../../harness/index.js';
import type { WebhookFields } from '../../harness/tenant.js';

export const SETTINGS = {
  HOOKLINE_RETRY_SCHEDULE: '200ms,1h',
  HOOKLINE_TOPIC_BUDGET: '32',
  HOOKLINE_BREAKER_AFTER: '1ms',
};

const SHARED = { dedicated_topic: false };
const BUSY = reply(503, { 'content-type': 'text/plain', 'x-request-id': 'abc' }, 'Try again later');
const FAILURES_TO_OPEN_BREAKER = 20;

/** Each case is a tenant with one endpoint, whose events are `evt_1`, `evt_2` and so on. */
const CASES = {
  delivered: [reply(201, {}, 'Thank you')],
  reshaped: [200, { format: 'github', headers: { 'x-team': 'billing' } }],
  deliveredOnRetry: [inTurn(BUSY, 200)],
  erased: [200],
  tested: [200],
  failedTest: [never, { timeout: 0.1 }],
  refused: [404],
  exhausted: [(response) => response.destroy()],
  retryLater: [500],
  disabled: [200, { paused: true }],
  discarded: [404],
  deleted: [200, { paused: true }],
  paused: [200, { paused: true }],
  pausedOnShared: [200, { paused: true, ...SHARED }],
  deferred: [reply(503, { 'retry-after': '1800' })],
  broken: [BUSY],
  owedLetter: [404],
  retryDue: [BUSY],
  stillFailing: [BUSY],
  ordered: [BUSY, { ordered: true }],
  replayLine: [404],
  replayed: [404],
  ticketed: [200],
  ticketedOnShared: [200, SHARED],
  unread: [200],
} satisfies Record<string, [Answer, WebhookFields?]>;

export type CaseName = keyof typeof CASES;
export type Cases = Record<CaseName, Subscriber>;

interface LeftWork {
  cases: Cases;
  /** The events of `ordered`, as they were accepted. */
  line: KeyedEvent[];
}

/**
 * Leaves deliveries in every state, through the API and Kafka alone. The roles stop one by one, so that what
 * each would have done next is left undone. Only the `api` role is running at the end.
 */
export async function leaveWork(hookline: Hookline): Promise<LeftWork> {
  const [retry, delivery] = await Promise.all([
    hookline.start(['retry']),
    hookline.start(['ingest', 'delivery']),
    hookline.start(['api']),
  ]);
  const cases = {} as Cases;
  for (const [name, [answer, fields]] of Object.entries<[Answer, WebhookFields?]>(CASES)) {
    cases[name as CaseName] = await hookline.subscriber(answer, fields);
  }

  await withEveryRole(hookline, cases);
  await retry.stop();
  const line = await withoutRetryRole(hookline, cases);
  await delivery.stop();
  await withOnlyTheApi(hookline, cases);
  return { cases, line };
}

async function withEveryRole(hookline: Hookline, cases: Cases): Promise<void> {
  const { api, kafka, source } = hookline;
  const { delivered, reshaped, deliveredOnRetry, erased, exhausted, retryLater, deferred, broken } = cases;
  const { refused, disabled, discarded, deleted, replayLine, replayed } = cases;
  await kafka.publish(source, ['not JSON']);
  await hookline.tenant('nobody-subscribes').post();
  await Promise.all([
    ...[delivered, reshaped, deliveredOnRetry, erased].map(async ({ tenant, endpoint }) =>
      endpoint.allReach(await tenant.publishMany(2), 'delivered'),
    ),
    ...[refused, discarded, replayLine, replayed].map(async ({ tenant, endpoint }) =>
      endpoint.reaches(await tenant.post(), 'dead'),
    ),
    ...[exhausted, retryLater].map(async ({ tenant, endpoint }) =>
      endpoint.reaches(await tenant.post(), 'retrying', 2),
    ),
    ...[cases.paused, cases.pausedOnShared, disabled, deleted].map(({ tenant }) => tenant.post()),
    deferred.tenant.post().then((id) => deferred.endpoint.reaches(id, 'retrying')),
    broken.tenant
      .publishMany(FAILURES_TO_OPEN_BREAKER)
      .then(() => broken.endpoint.shows({ breaker: 'open' })),
    cases.tested.endpoint.ping(),
    cases.failedTest.endpoint.ping(),
  ]);

  await api.call(204, 'DELETE', `/api/events/evt_1?tenant=${erased.tenant.name}`);
  await api.call(204, 'POST', `${discarded.endpoint.path}/deliveries/evt_1/discard`);
  await exhausted.endpoint.retry('evt_1');
  await disabled.endpoint.update({ active: false });
  await deleted.endpoint.delete();
  await Promise.all(
    [refused, exhausted, disabled, replayLine, replayed].map(({ tenant }) => tenant.deadLetters(1)),
  );
  await eventually(async () =>
    expect(await api.pages('/api/deliveries', { tenant: deleted.tenant.name, status: 'pending' })).toEqual([
      [],
    ]),
  );
  await hookline.rejected(source, 1);
}

/** Leaves tickets that are due in a retry topic, and lines that the dead-letter and rejected topics are owed. */
async function withoutRetryRole(hookline: Hookline, cases: Cases): Promise<KeyedEvent[]> {
  const { owedLetter, retryDue, stillFailing, ordered } = cases;
  await hookline.kafka.publish(hookline.source, ['not JSON either']);
  const line = await ordered.tenant.publishKeyed(keysInTurn(6, 2));
  await Promise.all([
    owedLetter.endpoint.reaches(await owedLetter.tenant.post(), 'dead'),
    retryDue.endpoint.reaches(await retryDue.tenant.post(), 'retrying'),
    stillFailing.endpoint.reaches(await stillFailing.tenant.post(), 'retrying'),
    ordered.endpoint.allReach(['evt_1', 'evt_2'], 'retrying'),
  ]);
  return line;
}

/** Leaves a parked replay, and unread records in the endpoint, shared, replay and source topics. */
async function withOnlyTheApi({ kafka, prefix }: Hookline, cases: Cases): Promise<void> {
  await cases.ticketed.tenant.post();
  await cases.ticketedOnShared.tenant.post();
  await cases.replayed.endpoint.retry('evt_1');
  const [letter] = await cases.replayLine.tenant.deadLetters(1);
  await kafka.publish(`${prefix}.replay`, [letter!.line]);
  await cases.unread.tenant.publishMany(2);
}
