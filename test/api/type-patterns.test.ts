import { beforeAll, expect, test } from '@jest/globals';
import {
  eventually,
  expectProblem,
  type Hookline,
  inTurn,
  issueKey,
  runCommand,
  startHookline,
  startReceiver,
  type Tenant,
} from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

async function postEach(tenant: Tenant, types: string[]): Promise<string[]> {
  const ids = [];
  for (const type of types) ids.push(await tenant.post({ type }));
  return ids;
}

/** Oldest first, from pages of two. */
async function typesFound(path: string, query: Record<string, string>): Promise<string[]> {
  const pages = await hookline.api.pages<{ type?: string; event_type: string }>(path, {
    ...query,
    limit: '2',
  });
  return pages
    .flat()
    .map((row) => row.type ?? row.event_type)
    .reverse();
}

const subscribe = (tenant: Tenant, events: string[]) =>
  hookline.api.request('POST', '/api/webhooks', { tenant: tenant.name, url: 'http://127.0.0.1:9/', events });

test('a subscription can have a star anywhere', async () => {
  const { tenant, endpoint } = await hookline.subscriber(200, { events: ['*.failed', 'Order*Added'] });

  const ids = await postEach(tenant, ['card.failed', 'OrderItemAdded', 'card.failed.twice', 'OrderPaid']);

  expect(await endpoint.eventIds()).toEqual(ids.slice(0, 2));
});

test('every search takes a pattern, in which %, _ and \\ are text', async () => {
  const { tenant, endpoint } = await hookline.subscriber(400);
  const types = [
    'pay.made',
    'pay_x.made',
    'pay.lost',
    'payXx.made',
    'p%y.made',
    'p\\y.made',
    'pay.made',
    'pay',
  ];
  await endpoint.allReach(await postEach(tenant, types), 'dead');

  for (const path of ['/api/events', '/api/deliveries', '/api/dead-letters']) {
    for (const scope of [{}, { tenant: tenant.name }] as Record<string, string>[]) {
      const found = (type: string) => typesFound(path, { ...scope, type });
      expect(await found('pay.*')).toEqual(['pay.made', 'pay.lost', 'pay.made']);
      expect(await found('*y*.lost')).toEqual(['pay.lost']);
      expect(await found('pay_*')).toEqual(['pay_x.made']);
      expect(await found('p%y*')).toEqual(['p%y.made']);
      expect(await found('p\\y*')).toEqual(['p\\y.made']);
      expect(await found('nothing.*')).toEqual([]);
    }
  }
});

test('a pattern finds rare events at once behind many others, and also when it fits very many types', async () => {
  const tenant = hookline.tenant();
  await hookline.sql(
    `INSERT INTO lasting_events (seq, accepted_at, tenant, id, type, body)
     SELECT n, now(), $1, n::text, CASE WHEN n <= 2 THEN 'rare.' || n ELSE 'many.' || n % 1500 END, '{}'
     FROM generate_series(1, 30000) AS n`,
    [tenant.name],
  );
  await hookline.sql(
    `INSERT INTO lasting_events (seq, accepted_at, tenant, id, type, body) VALUES (30001, now(), $1, 'own', 'hookline.x.1499', '{}')`,
    [tenant.name],
  );

  expect(await hookline.api.pages('/api/events', { type: 'rare.*' })).toMatchObject([
    [{ id: '2' }, { id: '1' }],
  ]);
  expect(await typesFound('/api/events', { type: '*.1499' })).toEqual(Array(20).fill('many.1499'));
  expect(await typesFound('/api/events', { type: 'hookline.*.1499' })).toEqual(['hookline.x.1499']);
});

test('replaying, discarding and recovering take a pattern', async () => {
  const { tenant, endpoint } = await hookline.subscriber(inTurn(400, 200));
  const ids = await postEach(tenant, ['payment.made', 'payment.lost', 'refund.lost', 'payments.made']);
  await endpoint.allReach(ids, 'dead');
  const env = { HOOKLINE_URL: hookline.processes[0]!.url, HOOKLINE_API_KEY: hookline.adminKey };
  const run = (...args: string[]) => runCommand([...args, '--yes'], env);

  expect(await run('dlq', 'replay', '--tenant', tenant.name, '--type', 'payment.*')).toMatchObject({
    exitCode: 0,
  });
  await endpoint.allReach(ids.slice(0, 2), 'delivered');
  expect(await run('dlq', 'discard', '--tenant', tenant.name, '--type', '*.lost')).toMatchObject({
    exitCode: 0,
  });
  expect(await typesFound('/api/dead-letters', { tenant: tenant.name })).toEqual(['payments.made']);

  const later = await tenant.subscribe((await startReceiver()).url);
  expect(await run('webhooks', 'recover', later.id, '--since', '1h', '--type', '*.made')).toMatchObject({
    exitCode: 0,
  });
  await eventually(async () => expect(await later.eventIds()).toEqual([ids[0], ids[3]]));
});

test('what is probably two types is refused, unless the catalogue has that name', async () => {
  const tenant = hookline.tenant();
  const name = 'invoice.paid invoice.sent';

  for (const pattern of [name, 'invoice.paid,invoice.sent', 'invoice.* order.*']) {
    const response = await subscribe(tenant, ['order.paid', pattern]);
    expectProblem(response, 400, 'events');
    expect(response.text).toContain('probably two types');
  }
  expectProblem(await subscribe(tenant, ['invoice.#']), 400, 'events');

  await hookline.api.call(200, 'PUT', `/api/event-types/${encodeURIComponent(name)}`, {});
  const endpoint = await tenant.subscribe((await startReceiver()).url, { events: [name] });
  await hookline.api.call(204, 'DELETE', `/api/event-types/${encodeURIComponent(name)}`);
  await endpoint.update({ events: [name, 'order.paid'] });
  await endpoint.reaches(await tenant.post({ type: name }), 'delivered');
});

test('a search for what is probably a mistake is refused, unless the caller has such an event', async () => {
  const [tenant, other] = [hookline.tenant(), hookline.tenant()];
  await tenant.post({ type: 'Cart Viewed' });
  const { api } = await issueKey(hookline, 'admin', { tenant: other.name });

  expect(await typesFound('/api/events', { type: 'Cart Viewed' })).toEqual(['Cart Viewed']);
  for (const path of ['/api/events', '/api/deliveries', '/api/dead-letters']) {
    expectProblem(await api.request('GET', `${path}?type=Cart+Viewed`), 400, 'type');
  }
  expectProblem(
    await hookline.api.request('POST', '/api/dead-letters/replay', { type: 'a.(b|c)' }),
    400,
    'type',
  );
});
