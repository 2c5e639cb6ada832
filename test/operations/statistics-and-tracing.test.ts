import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import {
  after,
  eventually,
  expectProblem,
  type Hookline,
  inTurn,
  type Receiver,
  startHookline,
  startReceiver,
} from '../harness/index.js';

interface Statistics {
  totals: Record<string, number>;
  series: { at: string; attempts: number }[];
}

let plain: Hookline;
let traced: Hookline;
let collector: Receiver;

beforeAll(async () => {
  collector = await startReceiver();
  [plain, traced] = await Promise.all([
    startHookline(),
    startHookline({
      OTEL_EXPORTER_OTLP_ENDPOINT: new URL(collector.url).origin,
      OTEL_BSP_SCHEDULE_DELAY: '50',
    }),
  ]);
});

async function statistics(query: Record<string, string>): Promise<Statistics> {
  const path = `/api/statistics?${new URLSearchParams(query).toString()}`;
  return (await plain.api.call<{ data: Statistics }>(200, 'GET', path)).data;
}

const newTraceparent = () => `00-${randomBytes(16).toString('hex')}-${randomBytes(8).toString('hex')}-01`;

/** Publishes one event to Kafka and one over HTTP, each with this header, and gives the requests that follow. */
async function requestsFor(hookline: Hookline, traceparent: string) {
  const { tenant, receiver } = await hookline.subscriber(inTurn(500, 200));
  await hookline.kafka.publish(hookline.source, [
    { value: JSON.stringify(tenant.event()), headers: { traceparent } },
  ]);
  await fetch(`${hookline.processes[0]!.url}/api/events`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${hookline.adminKey}`,
      'content-type': 'application/json',
      traceparent,
    },
    body: JSON.stringify(tenant.event()),
  });
  return receiver.received(4);
}

test('attempts are counted over time for a webhook, a tenant and all, and deliveries by their latency', async () => {
  const { tenant, endpoint } = await plain.subscriber(inTurn(500, after(60, 200)));
  const refusing = await tenant.subscribe((await startReceiver(400)).url);
  const other = await plain.subscriber();
  await tenant.publishMany(3);
  await other.tenant.post();

  await eventually(async () => {
    expect((await statistics({})).totals).toMatchObject({ attempts: 10, delivered: 4, failed: 6, dead: 3 });
  });
  expect((await statistics({ tenant: tenant.name })).totals).toMatchObject({
    attempts: 9,
    delivered: 3,
    dead: 3,
  });
  for (const [step, length] of Object.entries({ minute: 60, hour: 24, day: 30 })) {
    const { totals, series } = await statistics({ webhook_id: endpoint.id, step });
    expect(totals).toMatchObject({ attempts: 6, dead: 0, success_rate: 0.5 });
    expect(totals.p95_duration_ms).toBeGreaterThanOrEqual(100);
    expect(totals.mean_duration_ms).toBeGreaterThanOrEqual(29);
    expect(series).toHaveLength(length);
    expect(series.slice(-2).reduce((sum, { attempts }) => sum + attempts, 0)).toBe(6);
  }
  const below = async (share: string) =>
    (await plain.api.pages<{ id: string }>('/api/webhooks', { success_below: share }))
      .flat()
      .map(({ id }) => id);
  expect(await below('0.5')).toEqual([refusing.id]);
  expect(await below('0.51')).toEqual([refusing.id, endpoint.id]);

  const page = await (await fetch(`${plain.processes[0]!.url}/metrics`)).text();
  const latency = (part: string) =>
    Number(page.split(`\nhookline_delivery_latency_seconds_${part} `)[1]?.split('\n')[0]);
  expect([latency('count'), latency('bucket{le="600"}')]).toEqual([4, 4]);
  // The three that were retried waited 200 ms for that.
  expect(latency('bucket{le="0.1"}')).toBeLessThanOrEqual(1);
});

test('a period is widened to whole steps and has no gaps, and one that makes no sense is refused', async () => {
  const { totals, series } = await statistics({
    since: '2020-01-01T10:30:00Z',
    until: '2020-01-01T12:00:00Z',
  });

  expect(series.map(({ at }) => at)).toEqual(['2020-01-01T10:00:00.000Z', '2020-01-01T11:00:00.000Z']);
  expect(totals).toMatchObject({ attempts: 0, success_rate: null, p50_duration_ms: null });
  for (const query of [
    'since=2020-01-01&step=minute',
    'since=2020-01-01T10:30:00Z&until=2020-01-01T10:20:00Z',
  ]) {
    expectProblem(await plain.api.request('GET', `/api/statistics?${query}`), 400, 'since');
  }
});

test('a trace goes from the record or call to every attempt, and each is exported as a span', async () => {
  const traceparent = newTraceparent();
  const [, traceId, parentId] = traceparent.split('-');

  const sent = (await requestsFor(traced, traceparent)).map(({ headers }) => headers.traceparent!.split('-'));

  expect(sent.map(([, id]) => id)).toEqual(Array(4).fill(traceId));
  const spanIds = new Set([parentId!, ...sent.map(([, , id]) => id!)]);
  expect(spanIds.size).toBe(5);
  await eventually(() => {
    const exported = Buffer.concat(
      collector.requests.filter(({ path }) => path === '/v1/traces').map(({ body }) => body),
    );
    expect([...spanIds].filter((id) => !exported.includes(Buffer.from(id, 'hex')))).toEqual([]);
  });
});

test('a header that is no traceparent starts a new trace', async () => {
  for (const { headers } of await requestsFor(traced, 'nonsense')) {
    expect(headers.traceparent).toMatch(/^00-[\da-f]{32}-[\da-f]{16}-01$/);
  }
});

test('with tracing off, no traceparent is sent', async () => {
  for (const { headers } of await requestsFor(plain, newTraceparent())) {
    expect(headers).not.toHaveProperty('traceparent');
  }
});
