import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { changeWebhook } from '../harness/change-webhook.js';
import {
  byId,
  type Delivery,
  eventually,
  expectProblem,
  type Hookline,
  inTurn,
  type Page,
  startHookline,
  startReceiver,
} from '../harness/index.js';

interface FoundEvent {
  id: string;
  tenant: string;
  type: string;
  accepted_at: string;
}
type FoundDelivery = Delivery & { tenant: string; webhook_id: string; created_at: string };
interface Story {
  deliveries: FoundDelivery[];
  not_sent: { webhook_id: string; reason: string }[];
}

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '50ms,1h', HOOKLINE_BREAKER_AFTER: '1h' });
});

async function search<Item>(path: string, terms: Record<string, unknown>): Promise<Item[]> {
  const query = Object.fromEntries(Object.entries(terms).map(([name, value]) => [name, String(value)]));
  return (await hookline.api.pages<Item>(path, query)).flat();
}

/** Each call reads what is new in the feed, and gives all the ids so far. */
async function follow(query: Record<string, string> = {}): Promise<() => Promise<string[]>> {
  const params = new URLSearchParams({ limit: '40', ...query });
  const ids: string[] = [];
  const read = async () => {
    const page = await hookline.api.call<Page<FoundEvent>>(
      200,
      'GET',
      `/api/event-feed?${params.toString()}`,
    );
    ids.push(...page.data.map(({ id }) => id));
    params.set('cursor', page.next_cursor!);
    return ids;
  };
  await read();
  return read;
}

// First, since an empty table is the hardest case.
test('the feed skips no event that is committed after later ones, nor any under concurrent publishing', async () => {
  await hookline.sql(
    `CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1.5); RETURN NEW; END';
     CREATE TRIGGER dawdle BEFORE INSERT ON event_ids FOR EACH ROW WHEN (NEW.id = 'slow') EXECUTE FUNCTION dawdle()`,
  );
  const [tenant, other] = [hookline.tenant(), hookline.tenant()];
  const read = await follow({ tenant: tenant.name });
  const ids = [await tenant.publish({ id: 'slow' })];
  await eventually(async () => {
    const sleeping = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`;
    expect(await hookline.sql(sleeping)).toHaveLength(1);
  });

  await eventually(async () => {
    const [, ...published] = await Promise.all([
      other.post(),
      tenant.post(),
      tenant.post(),
      tenant.publish(),
    ]);
    ids.push(...published);
    expect(await read()).not.toEqual([]);
  });

  await eventually(async () => expect((await read()).toSorted()).toEqual(ids.toSorted()));
});

test('any mix of terms, in small pages, finds what a plain filter does', async () => {
  const types = ['order.paid', 'order.sent', 'user.made'];
  const answers = [200, 204, 400, 500, 404];
  const statuses = ['delivered', 'delivered', 'dead', 'retrying', 'dead'];
  const tenants = [hookline.tenant(), hookline.tenant()];
  const webhooks = [];
  for (const tenant of tenants) {
    for (const [shift, events] of [['*'], ['order.*'], ['order.paid'], ['order.sent']].entries()) {
      const outcomeOf = (id: string) => (Number(id.slice('evt_'.length)) + shift) % answers.length;
      const receiver = await startReceiver(byId((id) => answers[outcomeOf(id)]!));
      const paused = shift === 3;
      webhooks.push({
        tenant,
        events,
        outcomeOf,
        paused,
        endpoint: await tenant.subscribe(receiver.url, { events, paused }),
      });
    }
  }
  const since = new Date().toISOString();
  const planned = [];
  for (let n = 0; n < 42; n++) {
    const tenant = tenants[n % 5 < 3 ? 0 : 1]!;
    const type = n % 7 === 0 ? 'unwanted' : types[n % 3]!;
    const id = await tenant.post({ type });
    for (const { endpoint, events, outcomeOf, paused } of webhooks.filter((each) => each.tenant === tenant)) {
      if (!type.startsWith(events[0]!.replace('*', ''))) continue;
      const outcome = outcomeOf(id);
      planned.unshift({
        webhook_id: endpoint.id,
        event_id: id,
        status: paused ? 'pending' : statuses[outcome],
        response_status: paused ? null : answers[outcome],
      });
    }
  }
  const settled: object[] = planned;
  await eventually(async () => expect(await search('/api/deliveries', { since })).toMatchObject(settled));
  for (const { webhook_id, event_id } of planned.filter(({ response_status }) => response_status === 404)) {
    await hookline.api.call(204, 'POST', `/api/webhooks/${webhook_id}/deliveries/${event_id}/discard`);
  }
  const deliveries = await search<FoundDelivery>('/api/deliveries', {});
  const events = await search<FoundEvent>('/api/events', {});
  const times = events
    .filter(({ accepted_at }) => accepted_at >= since)
    .map(({ accepted_at }) => accepted_at);
  expect(times).toHaveLength(42);

  const mixesOf = (terms: Record<string, unknown[]>, count: number) =>
    fc
      .sample(
        fc.record({
          limit: fc.constantFrom(2, 3, 7),
          names: fc.subarray(Object.keys(terms), { minLength: 1, maxLength: 3 }),
          values: fc.record(
            Object.fromEntries(Object.entries(terms).map(([name, all]) => [name, fc.constantFrom(...all)])),
          ),
        }),
        { seed: 1, numRuns: count },
      )
      .map(({ limit, names, values }) => ({
        limit,
        terms: Object.fromEntries(names.map((name) => [name, values[name]])),
      }));
  const fits = (row: Record<string, unknown>, time: string, terms: Record<string, unknown>) =>
    Object.entries(terms).every(([name, value]) => {
      if (name === 'since') return time >= String(value);
      if (String(value).endsWith('xx')) return String(row[name]).startsWith(String(value).charAt(0));
      return name === 'until' ? time < String(value) : row[name] === value;
    });
  const common = { tenant: tenants.map(({ name }) => name), type: types, since: times, until: times };
  const ids = ['evt_2', 'evt_9', 'evt_20'];
  const deliveryTerms = {
    ...common,
    event_id: ids,
    webhook_id: webhooks.filter(({ tenant }) => tenant === tenants[0]).map(({ endpoint }) => endpoint.id),
    status: ['pending', 'retrying', 'delivered', 'dead', 'cancelled'],
    response_status: [...answers, '2xx', '4xx', '5xx'],
  };
  const keyOf = ({ webhook_id, event_id }: FoundDelivery) => `${webhook_id} ${event_id}`;
  let withManyPages = 0;

  for (const { limit, terms } of mixesOf(deliveryTerms, 120)) {
    // Within another tenant, a webhook is not found at all.
    if (terms.webhook_id && terms.tenant) terms.tenant = tenants[0]!.name;
    const expected = deliveries.filter((row) =>
      fits({ ...row, type: row.event_type }, row.created_at, terms),
    );
    const found = await search<FoundDelivery>('/api/deliveries', { ...terms, limit });
    expect({ terms, limit, found: found.map(keyOf) }).toEqual({ terms, limit, found: expected.map(keyOf) });
    if (found.length > limit) withManyPages++;
  }
  for (const { limit, terms } of mixesOf({ ...common, id: ids }, 40)) {
    // Bounded below, so that the other tests' events need not be paged through.
    const bounded = { since, ...terms };
    const expected = events.filter((row) => fits({ ...row }, row.accepted_at, bounded));
    const found = await search('/api/events', { ...bounded, limit });
    expect({ terms, limit, found }).toEqual({ terms, limit, found: expected });
  }
  expect(withManyPages).toBeGreaterThan(30);
});

test('a period can be given in any spelling that names one moment', async () => {
  const tenant = hookline.tenant();
  await tenant.post();
  const count = async (since: string) =>
    (
      await hookline.api.call<Page<FoundEvent>>(
        200,
        'GET',
        `/api/events?tenant=${tenant.name}&since=${since}`,
      )
    ).data.length;

  // The first two have a plus that was not escaped.
  for (const since of [
    '2020-07-01T14:00:00+02:00',
    '2020-07-01+14:00+0200',
    '2020-07-01',
    '0',
    '1582907200123456',
  ]) {
    expect(await count(since)).toBe(1);
  }
  expect(await count('Thu,+01+Jul+2100+12:00:00+GMT')).toBe(0);
  for (const since of ['2026-07-01T12:00:00', '2026-07-01+12:00', '07/01/2026', '2026', '20260701']) {
    expectProblem(await hookline.api.request('GET', `/api/events?since=${since}`), 400, 'since');
  }
});

test('one call gives every attempt, and why each other webhook was not sent the event at the time', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(inTurn(500, 200));
  const unsent = async (fields: object) => {
    const other = await tenant.subscribe(receiver.url);
    await changeWebhook(hookline, other, fields);
    return other;
  };
  const byReason = {
    disabled: await unsent({ active: false }),
    type: await unsent({ events: ['user.*'] }),
    deliver_from: await unsent({ deliver_from: '2999-01-01' }),
    filter: await unsent({ filter: { 'data.total': 1 } }),
  };
  await (await tenant.subscribe(receiver.url)).delete();
  const id = await tenant.post({ id: 'told', key: 'ord_1' });
  for (const other of Object.values(byReason)) {
    await changeWebhook(hookline, other, { active: true, events: ['*'], deliver_from: null, filter: null });
  }
  const created_later = await tenant.subscribe(receiver.url);
  await endpoint.reaches(id, 'delivered');
  const storyOf = async (path: string) =>
    (await hookline.api.call<{ data: Story }>(200, 'GET', `/api/events/${path}`)).data;

  expect(await storyOf(id)).toMatchObject({
    tenant: tenant.name,
    key: 'ord_1',
    payload: String(receiver.requests[0]!.body),
    deliveries: [
      {
        webhook_id: endpoint.id,
        status: 'delivered',
        attempts: [{ response_status: 500 }, { response_status: 200 }],
      },
    ],
    not_sent: Object.entries({ ...byReason, created_later }).map(([reason, { id }]) => ({
      reason,
      webhook_id: id,
    })),
  });
  const ping = await storyOf((await endpoint.ping()).event_id);
  expect(ping.not_sent.map(({ reason }) => reason)).toEqual(Array(5).fill('test'));

  for (const table of ['open_deliveries', 'first_successes', 'finished_deliveries']) {
    await hookline.sql(`DELETE FROM ${table} WHERE event_seq = (SELECT seq FROM events WHERE id = $1)`, [id]);
  }
  await hookline.tenant().post({ id });
  expectProblem(await hookline.api.request('GET', `/api/events/${id}`), 409, 'tenant');
  const { not_sent } = await storyOf(`${id}?tenant=${tenant.name}`);
  expect(not_sent[0]).toMatchObject({ webhook_id: endpoint.id, reason: 'expired' });
});
