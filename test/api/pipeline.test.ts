import { beforeAll, expect, test } from '@jest/globals';
import type { Schemas } from '@hookline/sdk';
import {
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  issuePortalToken,
} from '../harness/index.js';

type Subscriber = Awaited<ReturnType<Hookline['subscriber']>>;

let hookline: Hookline;
let healthy: Subscriber;
let paused: Subscriber;
let retried: Subscriber;
let refusing: Subscriber;
let gone: Subscriber;

async function read<Data>(path: string, api = hookline.api): Promise<Data> {
  return (await api.call<{ data: Data }>(200, 'GET', `/api/${path}`)).data;
}

async function rowsOf<Row = object>(list: string, query: Record<string, string> = {}): Promise<Row[]> {
  return (await hookline.api.pages<Row>(`/api/${list}`, { ...query, limit: '2' })).flat();
}

function pipelineShows(expected: Record<string, unknown>): Promise<Schemas['Pipeline']> {
  return eventually(async () => {
    const pipeline = await read<Schemas['Pipeline']>('pipeline');
    expect(pipeline).toMatchObject(expected);
    return pipeline;
  });
}

// The API runs alone in its process, and the retry role starts only when a test needs statistics or a sample.
beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_RETRY_SCHEDULE: '1h,2h,1h,3h' });
  await hookline.start(['api']);
  await hookline.start(['ingest', 'delivery']);
  const deleted = await hookline.subscriber(400);
  [healthy, paused, retried, refusing, gone] = await Promise.all([
    hookline.subscriber(),
    hookline.subscriber(200, { paused: true, ordered: true }),
    hookline.subscriber(500),
    hookline.subscriber(400),
    hookline.subscriber(410),
  ]);
  await Promise.all([
    hookline.kafka.publish(hookline.source, ['{oops']),
    paused.tenant.publishKeyed(['a', 'a', 'a', 'a', 'b', 'b', 'b']),
    healthy.endpoint.allReach(await healthy.tenant.publishMany(3), 'delivered'),
    retried.endpoint.allReach(await retried.tenant.publishMany(6), 'retrying'),
    ...[refusing, gone, deleted].map(async ({ tenant, endpoint }) =>
      endpoint.reaches(await tenant.post(), 'dead'),
    ),
  ]);
  await deleted.endpoint.delete();
});

test("the pipeline shows each stage's rates and lag", async () => {
  const over30s = (count: number): unknown => expect.closeTo(count / 30, 2);

  const { sources, retry_steps } = await pipelineShows({
    sources: [{ topic: hookline.source, lag: 0 }],
    accepted_per_second: over30s(19),
    endpoints: { delivered_per_second: over30s(3), failed_per_second: over30s(9), overdue_seconds: 0 },
    retry_steps: [
      { step: '1h', lag: 6 },
      { step: '2h', lag: 0, per_second: 0 },
      { step: '3h', lag: 0, per_second: 0 },
    ],
    dead_letters: { per_second: over30s(3) },
  });

  expect(sources[0]!.per_second).toBeGreaterThan(0);
  expect(retry_steps[0]!.per_second).toBeGreaterThan(0);
});

test('each count of the pipeline is that of the rows it leads to', async () => {
  // One has only been probed, and one got further on a longer schedule.
  await hookline.sql(`
    UPDATE open_deliveries SET steps_used = ('{0,1,2,3,4,9}'::int[])[substring(id FROM 5)::int]
    FROM events WHERE seq = event_seq AND status = 'retrying'`);
  await gone.endpoint.shows({ active: false });
  await gone.endpoint.update({ paused: true });
  await hookline.sql(
    `UPDATE endpoints SET failing_since = now() WHERE id IN ('${paused.endpoint.id}', '${retried.endpoint.id}')`,
  );

  const { webhooks } = await pipelineShows({
    rejected: 1,
    endpoints: {
      pending: 7,
      busiest: [
        {
          webhook_id: paused.endpoint.id,
          tenant: paused.tenant.name,
          topic: paused.endpoint.topic,
          backlog: 7,
        },
        { webhook_id: retried.endpoint.id, url: retried.receiver.url, backlog: 6, lag: 0 },
      ],
    },
    retry_steps: [{ waiting: 3 }, { waiting: 1 }, { waiting: 2 }],
    dead_letters: { count: 2 },
    webhooks: { healthy: 2, failing: 1, paused: 1, disabled: 1 },
  });

  expect(await rowsOf('deliveries', { status: 'pending' })).toHaveLength(7);
  expect(await rowsOf('dead-letters')).toHaveLength(2);
  expect(await rowsOf('rejected-records')).toHaveLength(1);
  for (const [state, count] of Object.entries(webhooks)) {
    expect([state, (await rowsOf('webhooks', { state })).length]).toEqual([state, count]);
  }
  for (const [retry_step, numbers] of Object.entries({
    '1h': [1, 2, 4],
    '2h': [3],
    '3h': [5, 6],
    '9h': [],
  })) {
    const rows = await rowsOf<Schemas['Delivery']>('deliveries', { status: 'retrying', retry_step });
    expect(rows.map(({ event_id }) => event_id).sort()).toEqual(numbers.map((number) => `evt_${number}`));
  }
  expect(await rowsOf('deliveries', { retry_step: '1h' })).toHaveLength(3);
  expect(await rowsOf('deliveries', { retry_step: '1h', tenant: paused.tenant.name })).toEqual([]);
  expectProblem(await hookline.api.request('GET', '/api/deliveries?retry_step=soon'), 400, 'retry_step');
});

test("the health of several webhooks comes in one call, without unknown ones or another tenant's", async () => {
  await hookline.start(['retry']);
  const ids = [retried, healthy, refusing].map(({ endpoint }) => endpoint.id);
  const path = `webhook-health?ids=${[...ids, 'wh_unknown', ids[0]].join()}`;

  for (const [step, length] of Object.entries({ minute: 60, hour: 24 })) {
    await eventually(async () => {
      const items = await read<Schemas['WebhookHealth'][]>(`${path}&step=${step}`);
      expect(items).toMatchObject([
        { webhook_id: ids[0], backlog: 6, dead: 0, totals: { failed: 6, success_rate: 0 } },
        { webhook_id: ids[1], backlog: 0, dead: 0, totals: { delivered: 3, success_rate: 1 } },
        { webhook_id: ids[2], backlog: 0, dead: 1, totals: { dead: 1 } },
      ]);
      expect(items[0]!.series).toHaveLength(length);
      expect(items.map(({ series }) => series.reduce((sum, { failed }) => sum + failed, 0))).toEqual([
        6, 0, 1,
      ]);
    });
  }

  const portal = await issuePortalToken(hookline, healthy.tenant.name);
  expect(await read(path, portal.api)).toMatchObject([{ webhook_id: healthy.endpoint.id }]);
  expect(await read('webhook-health?ids=')).toEqual([]);
  for (const query of ['', `?ids=${'wh_a,'.repeat(101)}`, '?ids=%00']) {
    expect([query, (await hookline.api.request('GET', `/api/webhook-health${query}`)).status]).toEqual([
      query,
      400,
    ]);
  }
});

test('the peak of a backlog outlasts it, and is null only where it is unknown', async () => {
  const scopes = await eventually(async () => {
    const rows = await hookline.sql(`SELECT DISTINCT scope FROM backlog_peaks`);
    expect(rows).not.toEqual([]);
    return rows;
  });
  expect(scopes).toHaveLength(5);
  const latecomer = await hookline.subscriber();
  await hookline.sql(`
    UPDATE backlog_peaks SET at = at - interval '2 days' WHERE step = 'hour';
    UPDATE endpoints SET created_at = created_at - interval '5 days' WHERE id <> '${latecomer.endpoint.id}'`);

  await paused.endpoint.update({ paused: false });
  await eventually(async () => expect(await paused.endpoint.deliveries('delivered')).toHaveLength(7));

  const expected = {
    '': { now: 6, past: [13] },
    [`&tenant=${paused.tenant.name}`]: { now: 0, past: [7] },
    [`&webhook_id=${retried.endpoint.id}`]: { now: 6, past: [6] },
    [`&webhook_id=${healthy.endpoint.id}`]: { now: 0, past: [0] },
    [`&webhook_id=${latecomer.endpoint.id}`]: { now: 0, past: [] },
  };
  for (const [owner, { now, past }] of Object.entries(expected)) {
    const { backlog, series } = await read<Schemas['Statistics']>(`statistics?step=day${owner}`);
    const known = series.slice(0, -1).flatMap((step) => step.backlog ?? []);
    expect({ owner, now: backlog, past: known }).toEqual({ owner, now, past });
    expect(series.at(-1)!.backlog).toBeGreaterThanOrEqual(now);
  }
});
