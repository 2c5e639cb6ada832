import { beforeAll, describe, expect, test } from '@jest/globals';
import { HttpPublisher } from '#sdk';
import { cliFor } from '../harness/cli.js';
import { Api } from '../harness/api.js';
import {
  byId,
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  issueKey,
  reply,
  startReceiver,
} from '../harness/index.js';
import type { Tenant } from '../harness/tenant.js';

interface Results {
  data: { status: number; retry_after?: number }[];
}

let hookline: Hookline;
let urls: string[];

beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_RETRY_SCHEDULE: '1h', HOOKLINE_TOPIC_BUDGET: '1' });
  const first = await hookline.start(['api', 'delivery', 'retry']);
  urls = [first.url, (await hookline.start(['api', 'delivery', 'retry'])).url];
});

const limit = (tenant: Tenant, limits: object) =>
  hookline.api.call(200, 'PATCH', `/api/tenants/${tenant.name}`, limits);

const events = (tenant: Tenant, length: number) => Array.from({ length }, () => tenant.event());

const post = (body: unknown, at = 0) =>
  new Api(() => urls[at]!, hookline.adminKey).request<Results>('POST', '/api/events', body);

const statusesOf = async (body: unknown) => (await post(body)).body.data.map(({ status }) => status);

/** Both processes know of the limits when this returns, since storing an event refreshes a stale cache. */
async function tenantWith(limits: object): Promise<Tenant> {
  const tenant = hookline.tenant();
  await hookline.api.call(201, 'POST', '/api/tenants', { id: tenant.name, ...limits });
  for (const at of [0, 1]) await post(hookline.tenant().event(), at);
  return tenant;
}

/** It has spent its allowance for many minutes, on a batch that is far larger than a second's. */
async function spentTenant() {
  const tenant = await tenantWith({ publish_rate_limit: 1 });
  const batch = events(tenant, 600);
  expect((await post(batch)).status).toBe(202);
  return { tenant, batch };
}

test('only an operator sets the limits, and only to values that make sense', async () => {
  const tenant = await tenantWith({ retention: ' 7d ' });
  const path = `/api/tenants/${tenant.name}`;
  for (const [field, value] of [
    ['retention', '31d'],
    ['retention', '7'],
    ['retention', 7],
    ['publish_rate_limit', 0],
    ['delivery_rate_limit', 1.5],
  ] as const) {
    expectProblem(await hookline.api.request('PATCH', path, { [field]: value }), 400, field);
  }
  const own = await issueKey(hookline, 'admin', { tenant: tenant.name });
  expectProblem(await own.api.request('PATCH', path, { retention: null }), 403);
  expect(await limit(tenant, { delivery_rate_limit: 5 })).toMatchObject({
    data: { retention: '7d', publish_rate_limit: null, delivery_rate_limit: 5 },
  });
});

describe('publish_rate_limit', () => {
  test('holds in every process, lets repeats in, and ends when it is lifted', async () => {
    const { tenant, batch } = await spentTenant();
    for (const at of [0, 1]) {
      for (const body of [tenant.event(), events(tenant, 2)]) {
        const response = await post(body, at);
        expectProblem(response, 429);
        expect(Number(response.headers.get('retry-after'))).toBeGreaterThan(500);
      }
    }
    expect((await post(batch, 1)).status).toBe(202);
    await limit(tenant, { publish_rate_limit: null });
    await eventually(async () => expect((await post(tenant.event())).status).toBe(202));
  });

  test("rejects no other tenant's event, and lets none pass an earlier one of its key", async () => {
    const { tenant: spent } = await spentTenant();
    const free = hookline.tenant();
    const shared = (id: string) => ({
      id,
      tenants: [spent.name, free.name],
      type: 'a.b',
      key: 'k',
      data: {},
    });
    const keyed = (tenant: Tenant) => ({ ...tenant.event(), key: 'k' });

    const mixed = await post([spent.event(), free.event()]);
    expect(mixed.status).toBe(207);
    expect(Number(mixed.headers.get('retry-after'))).toBeGreaterThan(500);
    expect(mixed.body.data).toMatchObject([
      { status: 429, retry_after: expect.any(Number) },
      { status: 202 },
    ]);

    expect(await statusesOf([keyed(spent), spent.event(), shared('one'), keyed(spent), keyed(free)])).toEqual(
      [202, 429, 202, 429, 202],
    );
    // The first is in an earlier part of the batch, and has been rejected by the time that the shared one is read.
    const statuses = await statusesOf([
      keyed(spent),
      ...events(free, 500),
      shared('two'),
      keyed(free),
      free.event(),
    ]);
    expect([statuses[0], ...statuses.slice(-4)]).toEqual([429, 202, 429, 429, 202]);
  });

  test('is waited for by the SDK and the CLI, which store each event once', async () => {
    const tenant = await tenantWith({ publish_rate_limit: 20 });
    const free = hookline.tenant();
    const mixed = [tenant, free, tenant].map(({ name }) => ({ tenant: name, type: 'a.b', data: {} }));
    await post(events(tenant, 30));
    await new HttpPublisher({ url: urls[0]!, key: hookline.adminKey }).publishAll(mixed);
    await post(events(free, 1).concat(events(tenant, 70)));
    const cli = await cliFor(hookline);
    const ending = await cli.pipe(mixed.map((event) => JSON.stringify(event)).join('\n'), 'publish');
    expect(ending.stdout).toContain('Published 3 events.');
    expect(
      await hookline.sql(`SELECT FROM events WHERE type = 'a.b' AND tenant = ANY ($1)`, [
        [tenant.name, free.name],
      ]),
    ).toHaveLength(6);
  });
});

describe('delivery_rate_limit', () => {
  test('is shared by webhooks in two processes, holds up no other tenant, and ends when it is lifted', async () => {
    const RATE = 40;
    await eventually(async () =>
      expect(await hookline.sql(`SELECT DISTINCT owner FROM leases`)).toHaveLength(2),
    );
    const tenant = await tenantWith({ delivery_rate_limit: RATE });
    const receivers = await Promise.all([0, 1, 2, 3].map(() => startReceiver()));
    const endpoints = [];
    for (const [index, { url }] of receivers.entries()) {
      endpoints.push(
        await tenant.subscribe(url, index === 0 ? { batch: { max_events: 8, max_wait: 0 } } : {}),
      );
    }
    const owners = await hookline.sql(
      `SELECT DISTINCT owner FROM endpoints JOIN leases ON partition ~ ('shared\\D' || seq % 16 || '$') WHERE tenant = $1`,
      [tenant.name],
    );
    expect(owners).toHaveLength(2);
    const counts = () =>
      receivers.map(
        ({ requests }) => requests.flatMap(({ body }) => JSON.parse(String(body)) as unknown).length,
      );
    const total = () => counts().reduce((sum, count) => sum + count);

    const startedAt = Date.now();
    const batch = events(tenant, 300);
    await post(batch);
    const other = await hookline.subscriber();
    await post(events(other.tenant, 100));
    await other.receiver.received(100);
    await eventually(() => expect(total()).toBeGreaterThanOrEqual(100));

    // A slow machine only sends less.
    expect(total()).toBeLessThanOrEqual(RATE * ((Date.now() - startedAt) / 1000 + 0.2));
    expect(Math.min(...counts())).toBeGreaterThanOrEqual(total() / 10);
    expect(await endpoints[1]!.delivery(batch.at(-1)!.id)).toMatchObject({
      hold: { reason: 'tenant_rate_limit' },
    });
    const stats = 'hookline_delivery_overdue_seconds';
    await eventually(async () =>
      expect(await hookline.metric(stats, { held_by: 'rate_limit' })).toBeGreaterThan(0),
    );

    await limit(tenant, { delivery_rate_limit: 1 });
    await limit(tenant, { delivery_rate_limit: null });
    await eventually(() => expect(counts()).toEqual([300, 300, 300, 300]));
  });
});

describe('retention', () => {
  /** Moves all that is stored of these tenants two hours into the past. */
  async function age(...tenants: Tenant[]): Promise<void> {
    const own = `tenant IN (${tenants.map(({ name }) => `'${name}'`).join()})`;
    const earlier = (column: string) => `${column} = ${column} - interval '2 hours'`;
    const ofEvents = `event_seq IN (SELECT seq FROM events WHERE ${own})`;
    await hookline.sql(
      `UPDATE recent_events SET ${earlier('accepted_at')} WHERE ${own};
       UPDATE lasting_events SET ${earlier('accepted_at')} WHERE ${own};
       UPDATE first_successes SET ${earlier('attempted_at')} WHERE ${ofEvents};
       UPDATE finished_deliveries SET ${earlier('finished_at')} WHERE ${ofEvents};
       UPDATE retained_events SET ${earlier('needed_at')} WHERE ${own}`,
    );
  }

  const keptOf = async ({ name }: Tenant) =>
    (
      await hookline.sql<{ id: string }>(
        `SELECT id FROM events WHERE tenant = $1 AND body <> '' ORDER BY id`,
        [name],
      )
    ).map(({ id }) => id);

  test('erases what is finished, and the rest once it has been finished for as long', async () => {
    const answers: Record<string, number> = { retrying: 500, dead: 400 };
    const { tenant, endpoint, receiver } = await hookline.subscriber(
      byId((id) => reply(answers[id] ?? 200)),
      { events: ['order.completed'] },
    );
    const other = hookline.tenant();
    await other.post({ id: 'other' });
    await post(Array.from({ length: 1100 }, () => tenant.event({ type: 'unwanted' })));
    for (const id of ['delivered', 'retrying', 'dead']) {
      await endpoint.reaches(await tenant.post({ id }), id as 'dead');
    }
    await post({
      ...tenant.event({ id: 'scheduled' }),
      deliver_at: new Date(Date.now() + 3_600_000).toISOString(),
    });
    await age(tenant, other);
    await tenant.post({ id: 'young' });

    const usage = () => hookline.api.call(200, 'GET', `/api/usage?tenant=${tenant.name}`);
    const used = { data: [{ events: 1105, deliveries: expect.any(Number), attempts: 4 }] };
    await eventually(async () => expect(await usage()).toMatchObject(used));
    const before = ((await usage()) as { data: unknown }).data;

    await limit(tenant, { retention: '1h' });
    await eventually(async () =>
      expect(await keptOf(tenant)).toEqual(['dead', 'retrying', 'scheduled', 'young']),
    );
    expect(await endpoint.eventIds()).not.toContain('delivered');
    expect(await usage()).toMatchObject({ data: before });
    expect(await keptOf(other)).toEqual(['other']);

    await tenant.post({ id: 'delivered' });
    answers.retrying = 200;
    await endpoint.retry('retrying');
    await endpoint.reaches('retrying', 'delivered');
    await endpoint.reaches('young', 'delivered');
    await age(tenant);
    await limit(tenant, { retention: '1m' });
    await eventually(async () => expect(await keptOf(tenant)).toEqual(['dead', 'scheduled']));
    expect(receiver.ids.filter((id) => id === 'delivered')).toHaveLength(1);
  });
});
