import { randomBytes } from 'node:crypto';
import { HttpPublisher } from '@hookline/sdk';
import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  columnsHolding,
  eventually,
  expectProblem,
  type Hookline,
  issueKey,
  issuePortalToken,
  rejectedIds,
  startHookline,
  startReceiver,
  type Tenant,
} from '../harness/index.js';
import { cliFor } from '../harness/cli.js';
import { runJob } from '../harness/jobs.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

const unique = (prefix: string) => `${prefix}_${randomBytes(6).toString('hex')}`;
const twoTenants = () => [hookline.tenant(unique('a')), hookline.tenant(unique('b'))] as const;

function eventFor(tenants: Tenant[], fields: object = {}) {
  return { id: unique('evt'), tenants: tenants.map(({ name }) => name), type: 'sale', data: {}, ...fields };
}

const post = <Answer>(body: unknown) => hookline.api.request<Answer>('POST', '/api/events', body);
const produce = (...events: object[]) =>
  hookline.kafka.publish(
    hookline.source,
    events.map((event) => JSON.stringify(event)),
  );

async function holdersOf({ id }: { id: string }): Promise<string[]> {
  const rows = await hookline.sql<{ tenant: string }>(
    'SELECT tenant FROM events WHERE id = $1 ORDER BY tenant',
    [id],
  );
  return rows.map(({ tenant }) => tenant);
}

describe('an event for several tenants', () => {
  test.concurrent.each([
    ['HTTP', post],
    ['Kafka', produce],
  ])('reaches each once over %s, and shows none the other or the tags', async (_, publish) => {
    const [market, shop] = [await hookline.subscriber(), await hookline.subscriber()];
    const event = eventFor([market.tenant, shop.tenant], { tags: [unique('customer')] });
    await publish(event);
    await publish(event);
    const last = eventFor([market.tenant, shop.tenant]);
    await publish(last);

    await market.endpoint.allReach([event.id, last.id], 'delivered');
    await shop.endpoint.allReach([event.id, last.id], 'delivered');
    const requests = await shop.receiver.received(2);
    expect(requests).toHaveLength(2);
    const { api } = await issuePortalToken(hookline, shop.tenant.name);
    const paths = ['/api/events', `/api/events/${event.id}`, '/api/deliveries'];
    const pages = await Promise.all(paths.map((path) => api.call(200, 'GET', path)));
    const seen = JSON.stringify([pages, requests.map(({ headers, body }) => [headers, String(body)])]);
    expect(seen).not.toContain(market.tenant.name);
    expect(seen).not.toContain('customer_');
  });

  test.concurrent(
    'is stored for none if its id is taken for one, and for the rest if that is a repeat',
    async () => {
      const [first, second] = twoTenants();
      const event = eventFor([second], { channels: ['eu'] });
      await post(event);
      const both = { ...event, tenants: [first.name, second.name] };

      for (const change of [{ data: 1 }, { channels: [] }, { tags: ['t'] }, { deliver_at: 1_700_000_000 }]) {
        const refused = await post({ ...both, ...change });
        expectProblem(refused, 409, 'id');
        expect(refused.text).toContain(`taken for ${second.name}`);
      }
      expect(await holdersOf(event)).toEqual([second.name]);

      expect(await post(both)).toMatchObject({ status: 202, body: { data: { id: event.id } } });
      expect(await holdersOf(event)).toEqual(both.tenants);
    },
  );

  test.concurrent('is stored whole or not at all beside others with its id in one batch', async () => {
    const [a, b] = twoTenants();
    const c = hookline.tenant(unique('c'));
    const d = hookline.tenant(unique('d'));
    const id = unique('evt');
    const { body } = await post<{ data: { status: number }[] }>([
      eventFor([a], { id, data: 1 }),
      eventFor([a, b], { id, data: 2 }),
      eventFor([b, c], { id, data: 3 }),
      eventFor([b, c], { id, data: 3 }),
      eventFor([c, d], { id, data: 4 }),
      eventFor([c], { id, data: 5 }),
    ]);
    expect(body.data.map(({ status }) => status)).toEqual([202, 409, 202, 202, 409, 409]);
    expect(await holdersOf({ id })).toEqual([a.name, b.name, c.name]);
  });

  test.concurrent('is stored for none if Postgres refuses one copy', async () => {
    const tenants = twoTenants();
    const [event, neighbour] = [eventFor([...tenants]), eventFor([...tenants])];
    await hookline.sql(`
      CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM convert_from('\\x00', 'UTF8'); RETURN NEW; END $$;
      CREATE TRIGGER spoil BEFORE INSERT ON event_ids FOR EACH ROW
        WHEN (NEW.id = '${event.id}' AND NEW.tenant = '${tenants[1].name}') EXECUTE FUNCTION spoil()`);
    const { body } = await post<{ data: { status: number }[] }>([event, neighbour]);
    expect(body.data.map(({ status }) => status)).toEqual([400, 202]);
    expect([await holdersOf(event), await holdersOf(neighbour)]).toEqual([[], neighbour.tenants]);
  });

  test.concurrent('is refused with 404 for a bound key that names another tenant', async () => {
    const [own, other] = twoTenants();
    const { api } = await issueKey(hookline, 'publish', { tenant: own.name });
    const event = eventFor([own, other]);
    expectProblem(await api.request('POST', '/api/events', event), 404);
    expect(await holdersOf(event)).toEqual([]);
    await api.call(202, 'POST', '/api/events', eventFor([own]));
  });

  test.concurrent('keeps its place in the order of each tenant', async () => {
    const [market, shop] = [await hookline.subscriber(), await hookline.subscriber(200, { ordered: true })];
    const crowd = hookline.tenant();
    const shared = eventFor([crowd, market.tenant, shop.tenant], { key: 'k' });
    const later = eventFor([shop.tenant], { key: 'k' });
    await produce(...Array.from({ length: 1200 }, () => eventFor([crowd])), shared, later);
    const requests = await shop.receiver.received(2);
    expect(requests.map(({ headers }) => headers['webhook-id'])).toEqual([shared.id, later.id]);
  });

  test.concurrent('if rejected, is erased for one tenant and reprocessed for the other', async () => {
    const [erased, kept] = twoTenants();
    const type = unique('type');
    const path = `/api/event-types/${type}`;
    await hookline.api.request('PUT', path, { schema: { required: ['total'] } });
    const event = eventFor([erased, kept], { type, key: 'user_1' });
    await produce(event);
    const [id] = await rejectedIds(hookline, erased.name, 1);
    expect(await holdersOf(event)).toEqual([]);

    await runJob(hookline, `/api/tenants/${erased.name}/erase-key`, { key: 'user_1' });
    await rejectedIds(hookline, erased.name, 0);
    expect(await hookline.api.call(200, 'GET', `/api/rejected-records/${id}`)).toMatchObject({
      data: { tenant: null, tenants: [kept.name] },
    });

    await hookline.api.call(422, 'POST', `/api/rejected-records/${id}/reprocess`);
    await hookline.api.request('PUT', path, { schema: {} });
    await hookline.api.call(200, 'POST', `/api/rejected-records/${id}/reprocess`);
    expect(await holdersOf(event)).toEqual([kept.name]);
  });

  test.concurrent('leaves nothing once it is erased for all, nor does a conflicting record', async () => {
    const tenants = twoTenants();
    const marker = unique('marker');
    const event = eventFor([...tenants], { tags: [marker], channels: [marker], data: marker });
    await produce(event, { ...event, data: [marker] });
    await rejectedIds(hookline, tenants[1].name, 1);

    await hookline.api.call(204, 'DELETE', `/api/events/${event.id}?tenant=${tenants[0].name}`);
    expect(await columnsHolding(hookline, marker)).toEqual(
      expect.arrayContaining(['events.body', 'rejected_records.value']),
    );
    await hookline.api.call(204, 'DELETE', `/api/events/${event.id}?tenant=${tenants[1].name}`);
    await produce({ ...event, type: 7 });
    await rejectedIds(hookline, tenants[1].name, 0);
    await eventually(async () =>
      expect(await hookline.sql('SELECT FROM rejected_records WHERE event_id = $1', [event.id])).toHaveLength(
        1,
      ),
    );
    expect(await columnsHolding(hookline, marker)).toEqual([]);
  });
});

describe("a webhook's channels", () => {
  interface Story {
    channels: string[];
    matching: boolean;
    deliveries: unknown[];
    not_sent: { reason: string }[];
  }
  const storyOf = async ({ name }: Tenant, id: string) =>
    (await hookline.api.call<{ data: Story }>(200, 'GET', `/api/events/${id}?tenant=${name}`)).data;

  test.concurrent('decide what it gets, what a preview says, and what a recovery sends', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { channels: ['eu', 'uk'] });
    const everything = await tenant.subscribe(receiver.url, { channels: [] });
    const eu = eventFor([tenant], { channels: ['eu', 'asia'] });
    const us = eventFor([tenant], { channels: ['us'] });
    const none = eventFor([tenant]);
    await post([eu, us, none]);
    await everything.allReach([eu.id, us.id, none.id], 'delivered');
    expect(await endpoint.eventIds()).toEqual([eu.id]);

    const draft = { tenant: tenant.name, events: ['*'], channels: ['us'] };
    expect(await hookline.api.call(200, 'POST', '/api/webhook-preview', draft)).toMatchObject({
      data: [{ reason: 'channel' }, { matches: true, channels: ['us'] }, { reason: 'channel' }],
    });

    expect(await endpoint.update({ channels: ['us'] })).toMatchObject({ channels: ['us'] });
    expect(await storyOf(tenant, us.id)).toMatchObject({
      channels: ['us'],
      not_sent: [{ reason: 'channel' }],
    });
    await runJob(hookline, `/api/webhooks/${endpoint.id}/recover`, { since: '2020-01-01' });
    expect((await endpoint.eventIds()).sort()).toEqual([eu.id, us.id].sort());
    expect(await endpoint.update({ channels: null })).toMatchObject({ channels: null });
  });

  test.concurrent('are imported, and count when an event is matched after it is stored', async () => {
    const [tenant, { url }] = [hookline.tenant(), await startReceiver()];
    const webhooks = Array.from({ length: 4 }, (_, n) => ({
      tenant: tenant.name,
      url: `${url}?n=${n}`,
      events: ['*'],
      channels: [n === 0 ? 'us' : 'eu'],
      // Too costly to run as the event is stored.
      filter: {
        'data.lines': { $not: { $elemMatch: { $in: [...Array(50).keys()].map((sku) => `sku_${sku}`) } } },
      },
      secret: `whsec_${'A'.repeat(32)}`,
    }));
    await hookline.api.call(200, 'POST', '/api/webhooks/import', { webhooks });
    const event = eventFor([tenant, hookline.tenant()], {
      channels: ['eu'],
      data: { lines: Array(100_000).fill(0) },
    });
    await hookline.sql(`
      CREATE TABLE deferred (tenant text);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN INSERT INTO deferred VALUES (NEW.tenant); RETURN NEW; END $$;
      CREATE TRIGGER note AFTER INSERT ON pending_fan_outs FOR EACH ROW EXECUTE FUNCTION note()`);
    await post(event);

    await eventually(async () =>
      expect(await storyOf(tenant, event.id)).toMatchObject({
        matching: false,
        deliveries: [{}, {}, {}],
        not_sent: [{ reason: 'channel' }],
      }),
    );
    expect(await hookline.sql('TABLE deferred')).toContainEqual({ tenant: tenant.name });
  });
});

test.concurrent(
  'the SDK and a CloudEvent give an event its audience, and receivers see none of it',
  async () => {
    const { tenant, receiver } = await hookline.subscriber(200, { channels: ['europe'] });
    const other = hookline.tenant();
    const { url } = hookline.processes[0]!;
    const time = '2020-02-02T00:00:00Z';
    const publisher = new HttpPublisher({ url, key: hookline.adminKey, defaults: { tenant: 'unused' } });
    await publisher.publish(
      eventFor([tenant, other], { channels: ['europe'], tags: ['k:1'], deliver_at: time }),
    );
    const answer = await fetch(`${url}/api/events`, {
      method: 'POST',
      body: '{}',
      headers: {
        authorization: `Bearer ${hookline.adminKey}`,
        'content-type': 'application/json',
        'ce-specversion': '1.0',
        'ce-id': unique('evt'),
        'ce-source': 'shop',
        'ce-type': 'sale',
        'ce-tenants': `${tenant.name},${other.name}`,
        'ce-channels': 'europe',
        'ce-tags': 'k:1',
        'ce-deliverat': time,
      },
    });
    expect(answer.status).toBe(202);

    const stored = { channels: ['europe'], tags: ['k:1'], deliver_at: new Date(time) };
    expect(
      await hookline.sql('SELECT channels, tags, deliver_at FROM events WHERE tenant = $1', [other.name]),
    ).toEqual([stored, stored]);
    for (const { headers, body } of await receiver.received(2)) {
      expect(JSON.stringify([headers, String(body)])).not.toMatch(/tenants|europe|k:1|2020-02-02/);
    }
  },
);

test.concurrent('the command line gives a webhook channels, and an event its audience', async () => {
  const [cli, { url }] = [await cliFor(hookline), await startReceiver()];
  const [a, b] = twoTenants();
  const created = await cli.text('webhooks', 'create', url, '--tenant', a.name, '--channels', 'eu,uk');
  expect(created).toMatch(/Channels +eu, uk/);
  const id = unique('evt');
  const audience = `--tenant ${a.name} --tenant ${b.name} --channel eu --tag k:1 --tag k:2 --deliver-at 2h`;
  await cli.text('publish', 'sale', '--id', id, '--data', '{}', ...audience.split(' '));
  const stored = { channels: ['eu'], tags: ['k:1', 'k:2'], waits: true };
  expect(
    await hookline.sql(
      `SELECT channels, tags, deliver_at > now() + '1h' AS waits FROM events WHERE id = $1`,
      [id],
    ),
  ).toEqual([stored, stored]);
});
