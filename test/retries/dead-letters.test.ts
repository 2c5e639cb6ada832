import { beforeAll, expect, test } from '@jest/globals';
import { changeWebhook } from '../harness/change-webhook.js';
import {
  byId,
  type Delivery,
  type Event,
  eventually,
  expectInOrder,
  expectProblem,
  type Hookline,
  installHookline,
  keysInTurn,
  startReceiver,
  type Subscriber,
} from '../harness/index.js';
import { type Job, jobIsDone, readJob, runJob, startJob } from '../harness/jobs.js';

const REPLAY = '/api/dead-letters/replay';
const DISCARD = '/api/dead-letters/discard';
const SETTINGS = { HOOKLINE_BREAKER_AFTER: '1h' };
let hookline: Hookline;

beforeAll(async () => {
  hookline = await installHookline(SETTINGS);
  await Promise.all([hookline.start(), hookline.start(['retry'])]);
});

/** Has the receiver refuse these events, and leaves it mended, with no requests on record. */
async function kill(
  { tenant, receiver, endpoint }: Subscriber,
  events: number | Partial<Event>[],
): Promise<string[]> {
  receiver.answer = 400;
  const ids: string[] = [];
  if (typeof events === 'number') {
    ids.push(...(await Promise.all(Array.from({ length: events }, () => tenant.post()))));
  } else for (const event of events) ids.push(await tenant.post(event));
  await endpoint.allReach(ids, 'dead');
  receiver.answer = 200;
  receiver.requests.length = 0;
  return ids;
}

/** Two webhooks of one tenant, with the same dead letters. */
async function twoShops(count: number): Promise<{ a: Subscriber; b: Subscriber; ids: string[] }> {
  const a = await hookline.subscriber();
  const receiver = await startReceiver(400);
  const b = { tenant: a.tenant, receiver, endpoint: await a.tenant.subscribe(receiver.url) };
  const ids = await kill(a, count);
  await b.endpoint.allReach(ids, 'dead');
  receiver.answer = 200;
  receiver.requests.length = 0;
  return { a, b, ids };
}

async function expectSentOnce({ receiver, endpoint }: Subscriber, ids: string[]): Promise<void> {
  await endpoint.allReach(ids, 'delivered');
  expect(receiver.ids.toSorted()).toEqual(ids.toSorted());
}

async function listed(query: Record<string, string>): Promise<string[]> {
  const pages = await hookline.api.pages<Delivery>('/api/dead-letters', { limit: '2', ...query });
  return pages.flat().map(({ event_id }) => event_id);
}

test.concurrent(
  'a replay goes on through kill -9 and a restart, within the rate limit, and sends each once',
  async () => {
    const own = await installHookline(SETTINGS);
    const [, first] = await Promise.all([own.start(['api', 'delivery']), own.start(['retry'])]);
    const subscriber = await own.subscriber();
    const ids = await kill(subscriber, 450);
    await subscriber.endpoint.update({ rate_limit: 40 });
    const job = await startJob(own, REPLAY, { all: true });
    const progressBeyond = (before: number) =>
      eventually(async () => {
        const { done } = await readJob(own, job);
        expect(done).toBeGreaterThan(before);
        return done;
      });

    await progressBeyond(0);
    await first.kill();
    const atKill = await progressBeyond(0);
    // The pause keeps the job unfinished, however long the new process takes to be ready.
    const [second] = await Promise.all([
      own.start(['retry']),
      progressBeyond(atKill).then(() => subscriber.endpoint.update({ paused: true })),
    ]);
    await second.stop();
    expect(await readJob(own, job)).toMatchObject({ status: 'running', total: 450 });
    await subscriber.endpoint.update({ paused: false, rate_limit: 200 });
    await own.start(['retry']);

    expect(await jobIsDone(own, job)).toMatchObject({ total: 450, done: 450 });
    await expectSentOnce(subscriber, ids);
    const times = subscriber.receiver.requests.map(({ receivedAt }) => receivedAt);
    expect(times[40]! - times[0]!).toBeGreaterThan(500);
  },
);

test.concurrent(
  'dead letters are listed and grouped by cause, and one can be replayed or discarded',
  async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(byId((id) => parseInt(id)));
    const ids = ['400a', '500a', '400b', '404a', '400c', '500b'];
    for (const id of [...ids, '200a']) await tenant.post({ id, type: `type.${id.at(-1)!}` });
    await endpoint.allReach(ids, 'dead');
    const whose = { tenant: tenant.name };

    expect(await listed(whose)).toEqual(ids.toReversed());
    expect(await listed({ webhook_id: endpoint.id, reason: 'exhausted' })).toEqual(['500b', '500a']);
    expect(await listed({ ...whose, type: 'type.a', response_status: '400' })).toEqual(['400a']);
    expect(await listed({ ...whose, last_error: 'The endpoint answered 404.' })).toEqual(['404a']);
    expect(
      await hookline.api.call(200, 'GET', `/api/dead-letters/causes?tenant=${tenant.name}&limit=2`),
    ).toMatchObject({
      total: 6,
      complete: true,
      data: [
        {
          reason: 'refused',
          response_status: 400,
          last_error: 'The endpoint answered 400.',
          count: 3,
          webhooks: 1,
        },
        { reason: 'exhausted', response_status: 500, count: 2 },
      ],
    });

    receiver.answer = 200;
    await endpoint.retry('400a');
    await endpoint.reaches('400a', 'delivered');
    await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/400b/discard`);
    expectProblem(await hookline.api.request('POST', `${endpoint.path}/deliveries/400a/discard`), 409);
    expect(await endpoint.delivery('400b')).toMatchObject({ status: 'cancelled', dead_lettered_at: null });
    expect(await runJob(hookline, DISCARD, { ...whose, reason: 'exhausted' })).toMatchObject({
      total: 2,
      done: 2,
    });
    expect(await runJob(hookline, REPLAY, { ...whose, response_status: 404 })).toMatchObject({
      total: 1,
      done: 1,
    });
    await endpoint.reaches('404a', 'delivered');
    expect(await listed(whose)).toEqual(['400c']);

    await endpoint.delete();
    expect(await listed(whose)).toEqual([]);
  },
);

test.concurrent(
  'a bulk replay of shop-a sends shop-b nothing, and one of a tenant sends no other anything',
  async () => {
    const { a, b, ids } = await twoShops(3);
    const stranger = await hookline.subscriber();
    await kill(stranger, 1);

    await runJob(hookline, REPLAY, { webhook_id: a.endpoint.id });
    await expectSentOnce(a, ids);
    expect(await b.endpoint.deliveries('dead')).toHaveLength(3);
    expect(b.receiver.requests).toEqual([]);

    expect(await runJob(hookline, REPLAY, { tenant: a.tenant.name })).toMatchObject({ total: 3, done: 3 });
    await expectSentOnce(b, ids);
    await expectSentOnce(a, ids);
    expect(await stranger.endpoint.deliveries('dead')).toHaveLength(1);
  },
);

test.concurrent('a replay chooses by type, time and cause, and a dry run only counts', async () => {
  const subscriber = await hookline.subscriber();
  const { tenant, endpoint } = subscriber;
  await kill(subscriber, [{ type: 'a' }, { type: 'b' }]);
  const [later] = await kill(subscriber, [{ type: 'a' }]);
  await kill(subscriber, [{ type: 'b' }]);
  const since = (await endpoint.delivery(later!)).dead_lettered_at;
  const count = async (terms: object) => {
    const job = await runJob(hookline, REPLAY, { tenant: tenant.name, dry_run: true, ...terms });
    expect(job).toMatchObject({ dry_run: true, done: 0 });
    return job.total;
  };

  expect(await count({})).toBe(4);
  expect(await count({ type: 'a' })).toBe(2);
  expect(await count({ type: 'b', until: since })).toBe(1);
  expect(await count({ last_error: 'The endpoint answered 400.', since })).toBe(2);
  expect(await count({ reason: 'exhausted' })).toBe(0);
  expect(await runJob(hookline, REPLAY, { tenant: tenant.name, type: 'a', since })).toMatchObject({
    total: 1,
    done: 1,
  });

  await expectSentOnce(subscriber, [later!]);
  expect(
    (await hookline.api.pages('/api/jobs', { tenant: tenant.name, status: 'done' })).flat(),
  ).toHaveLength(6);
  expectProblem(await hookline.api.request('POST', REPLAY, {}), 400, 'all');
});

test.concurrent.each([false, true])(
  'cancelling stops a replay, and another takes the rest (ordered: %s)',
  async (ordered) => {
    const subscriber = await hookline.subscriber(200, { ordered });
    const { receiver, endpoint } = subscriber;
    const ids = await kill(
      subscriber,
      keysInTurn(80, 1).map((key) => ({ key })),
    );
    await endpoint.update({ rate_limit: 5 });
    const job = await startJob(hookline, REPLAY, { webhook_id: endpoint.id });
    await receiver.received(3);

    const { data: cancelled } = await hookline.api.call<{ data: Job }>(
      200,
      'POST',
      `/api/jobs/${job.id}/cancel`,
    );

    expect(cancelled).toMatchObject({ status: 'cancelled', total: 80, finished_at: expect.any(String) });
    await endpoint.update({ rate_limit: null });
    await eventually(async () => expect(await endpoint.deliveries('delivered')).toHaveLength(cancelled.done));
    expect(await readJob(hookline, job)).toEqual(cancelled);
    expect(await runJob(hookline, REPLAY, { webhook_id: endpoint.id })).toMatchObject({
      done: 80 - cancelled.done,
    });
    await expectSentOnce(subscriber, ids);
  },
);

test.concurrent('a replay keeps the order of each key', async () => {
  const subscriber = await hookline.subscriber(200, { ordered: true });
  const keys = keysInTurn(30, 3);
  const ids = await kill(
    subscriber,
    keys.map((key) => ({ key })),
  );

  await runJob(hookline, REPLAY, { webhook_id: subscriber.endpoint.id });

  await expectSentOnce(subscriber, ids);
  expectInOrder(
    subscriber.receiver,
    ids.map((id, n) => ({ id, key: keys[n]! })),
  );
});

test.concurrent(
  'what dies again during a replay is not replayed again, even by a second one at once',
  async () => {
    const subscriber = await hookline.subscriber();
    const { receiver, endpoint } = subscriber;
    const ids = await kill(subscriber, 20);
    receiver.answer = 400;
    const order = { webhook_id: endpoint.id, until: new Date(Date.now() + 1).toISOString() };

    const jobs = await Promise.all([runJob(hookline, REPLAY, order), runJob(hookline, REPLAY, order)]);

    expect(jobs[0].done + jobs[1].done).toBe(20);
    await endpoint.allReach(ids, 'dead');
    expect(receiver.ids.toSorted()).toEqual(ids.toSorted());
  },
);

test.concurrent("a paused webhook holds up no other's part of a replay", async () => {
  const { a, b, ids } = await twoShops(20);
  await a.endpoint.update({ paused: true, rate_limit: 1 });

  const job = await startJob(hookline, REPLAY, { tenant: a.tenant.name });

  await expectSentOnce(b, ids);
  expect(await readJob(hookline, job)).toMatchObject({ status: 'running', total: 40, done: 23 });
  await a.endpoint.update({ paused: false, rate_limit: null });
  expect(await jobIsDone(hookline, job)).toMatchObject({ done: 40 });
  await expectSentOnce(a, ids);
});

test.concurrent('recovery delivers the events that were published while a webhook was disabled', async () => {
  const subscriber = await hookline.subscriber();
  const { tenant, endpoint } = subscriber;
  await endpoint.update({ active: false });
  const since = new Date().toISOString();
  const missed = [await tenant.post(), await tenant.post(), await tenant.post()];
  expectProblem(await hookline.api.request('POST', `${endpoint.path}/recover`, { since }), 409);
  await endpoint.update({ active: true });

  expect(await runJob(hookline, `${endpoint.path}/recover`, { since })).toMatchObject({ total: 3, done: 3 });

  await expectSentOnce(subscriber, missed);
});

test.concurrent(
  'recovery honours types, filter, time and order, and resends nothing delivered or discarded',
  async () => {
    const subscriber = await hookline.subscriber(200, { events: ['order.*'], ordered: true });
    const { tenant, receiver, endpoint } = subscriber;
    const recover = (order: object) => runJob(hookline, `${endpoint.path}/recover`, order);
    const key = 'ord_1';
    await endpoint.update({ active: false });
    await tenant.post({ id: 'too_early' });
    await changeWebhook(hookline, endpoint, { active: true, filter: { 'data.n': { $exists: true } } });
    const since = new Date().toISOString();
    await endpoint.reaches(await tenant.post(), 'delivered');
    await (await tenant.subscribe(receiver.url, { events: ['none'] })).ping();
    const [dead, discarded] = await kill(subscriber, [{ key }, { key }]);
    await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/${discarded!}/discard`);
    await endpoint.update({ active: false });
    await tenant.post({ type: 'user.made' });
    await tenant.post({ data: {} });
    await hookline.tenant().post({ id: 'of_another_tenant' });
    const missed = [dead!, await tenant.post({ key, type: 'order.sent' }), await tenant.post({ key })];
    await endpoint.update({ active: true, events: ['order.*', 'test.ping'] });

    expect(await recover({ since, type: 'order.sent', dry_run: true })).toMatchObject({ total: 1, done: 0 });
    expect(await recover({ since: '2020-01-01', until: since, dry_run: true })).toMatchObject({ total: 1 });
    expect(await recover({ since })).toMatchObject({ total: 3, done: 3 });

    await expectSentOnce(subscriber, missed);
    expectInOrder(
      receiver,
      missed.map((id) => ({ id, key })),
    );
    expect(await recover({ since })).toMatchObject({ total: 0 });
  },
);
