import { expect, test } from '@jest/globals';
import {
  after,
  eventually,
  type Hookline,
  installHookline,
  startHookline,
  startOwnKafka,
  startOwnPostgres,
} from '../harness/index.js';

type Samples = Record<string, number>;

const HOUR = 3600;
const overdue = (hold: string) => `delivery_overdue_seconds{held_by="${hold}"}`;
const lag = (stage: string) => `consumer_lag_records{stage="${stage}"}`;
const up = (source: string) => `collector_up{source="${source}"}`;

/** The first process's own series, with their labels and without `hookline_`. */
async function scrape(hookline: Hookline): Promise<Samples> {
  const page = await (await fetch(`${hookline.processes[0]!.url}/metrics`)).text();
  return Object.fromEntries(
    [...page.matchAll(/^hookline_(\S+) (\S+)$/gm)].map(([, series, value]) => [series!, Number(value)]),
  );
}

function shows(hookline: Hookline, expected: Samples): Promise<Samples> {
  return eventually(async () => {
    const samples = await scrape(hookline);
    expect(samples).toMatchObject(expected);
    return samples;
  });
}

test.concurrent('lag and overdue rise while roles are missing, and fall to zero once they run', async () => {
  const hookline = await installHookline();
  await hookline.tenant().publishMany(5);
  const [, workers] = [await hookline.start(['retry', 'api']), await hookline.start(['ingest', 'delivery'])];
  const own = await hookline.subscriber();
  const shared = await hookline.subscriber(200, { dedicated_topic: false });
  await hookline.consumed(hookline.source);
  await workers.stop();

  await own.tenant.publishMany(3);
  await hookline.kafka.transact(hookline.source, [[{ value: JSON.stringify(own.tenant.event()) }]], 'commit');
  await hookline.kafka.publish(hookline.topic('replay'), ['{oops']);
  await Promise.all([own.tenant.post(), shared.tenant.post()]);

  // A transaction's marker takes an offset.
  const behind = await shows(hookline, { [lag('sources')]: 5, [lag('replay')]: 1, [lag('delivery')]: 2 });
  expect(behind[overdue('nothing')]).toBeGreaterThan(0);
  expect(behind.oldest_open_delivery_age_seconds).toBeGreaterThan(0);

  await hookline.start(['ingest', 'delivery']);

  await shows(hookline, {
    [lag('sources')]: 0,
    [lag('replay')]: 0,
    [lag('delivery')]: 0,
    [overdue('nothing')]: 0,
    oldest_open_delivery_age_seconds: 0,
  });
});

test.concurrent(
  'failures are counted, and a wait that a webhook causes is not put down to Hookline',
  async () => {
    const hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '1h,2h', HOOKLINE_BREAKER_AFTER: '1ms' });
    const [paused, limited, slow, ordered, broken, refusing, gone, deleted] = await Promise.all([
      hookline.subscriber(200, { paused: true }),
      hookline.subscriber(200, { rate_limit: 1 }),
      hookline.subscriber(after(1100, 200), { max_concurrency: 1 }),
      hookline.subscriber(500, { ordered: true }),
      hookline.subscriber(500),
      hookline.subscriber(400),
      hookline.subscriber(410),
      hookline.subscriber(),
    ]);
    await deleted.endpoint.delete();
    await hookline.kafka.publish(hookline.source, ['{oops']);
    await Promise.all([
      ...[paused, refusing, gone].map(({ tenant }) => tenant.publish()),
      ...[limited, slow, broken].map(({ tenant }) => tenant.publishMany(100)),
      ordered.tenant.publishKeyed(['a', 'a', 'a']),
    ]);
    await Promise.all([broken.endpoint.shows({ breaker: 'open' }), slow.receiver.received(3)]);

    const samples = await shows(hookline, {
      [overdue('nothing')]: 0,
      'webhooks{state="healthy"}': 4,
      'webhooks{state="failing"}': 1,
      'webhooks{state="paused"}': 1,
      'webhooks{state="disabled"}': 1,
      'retry_waiting_tickets{step="2h"}': 0,
      open_breakers: 1,
      dead_deliveries: 2,
      rejected_records: 1,
    });
    for (const hold of ['pause', 'rate_limit', 'receiver', 'breaker']) {
      expect({ hold, isOverdue: samples[overdue(hold)]! > 0 }).toEqual({ hold, isOverdue: true });
    }
    expect(samples['retry_waiting_tickets{step="1h"}']).toBeGreaterThanOrEqual(21);
    // Series grow with the sources that the operator names, and never with tenants or their topics.
    const names = Object.keys(samples).filter((series) => series.includes(hookline.prefix));
    expect(names).toEqual([`source_records_near_expiry{topic="${hookline.source}"}`]);
    expect(Object.keys(samples).join()).not.toContain(paused.tenant.name);
  },
);

test.concurrent(
  'the time of a pause counts towards age, and not as overdue once the pause ends',
  async () => {
    const hookline = await installHookline();
    await hookline.start(['retry', 'api']);
    const { tenant, endpoint } = await hookline.subscriber(200, { paused: true });
    await tenant.post();
    await hookline.sql(`
    UPDATE recent_events SET accepted_at = now() - interval '2 hours';
    UPDATE lasting_events SET accepted_at = now() - interval '2 hours';
    UPDATE open_deliveries SET due_at = now() - interval '1 hour'`);

    await endpoint.update({ paused: false });

    const samples = await shows(hookline, { [up('postgres')]: 1, [overdue('pause')]: 0 });
    expect(samples.oldest_open_delivery_age_seconds! / HOUR).toBeCloseTo(2, 1);
    expect(samples[overdue('nothing')]).toBeGreaterThan(0);
    expect(samples[overdue('nothing')]).toBeLessThan(120);
  },
);

test.concurrent(
  "a server that is down takes away its own gauges, and the process's metrics still come",
  async () => {
    const [kafka, postgres] = await Promise.all([startOwnKafka(), startOwnPostgres()]);
    const hookline = await installHookline({}, { brokers: kafka.brokers.join(), databaseUrl: postgres.url });
    await hookline.start(['retry', 'api']);
    await hookline.sql(`INSERT INTO sources VALUES ('${hookline.source}') ON CONFLICT DO NOTHING`);
    await shows(hookline, { [up('postgres')]: 1, [up('kafka')]: 1, dead_deliveries: 0, [lag('sources')]: 0 });

    await postgres.stop();

    const withoutPostgres = await shows(hookline, {
      [up('postgres')]: 0,
      [up('kafka')]: 1,
      [lag('sources')]: 0,
    });
    expect(Object.keys(withoutPostgres).join()).not.toMatch(
      /dead_deliveries|overdue|oldest|webhooks|breakers/,
    );

    await kafka.stopBroker(0, 'SIGKILL');

    const withoutEither = await shows(hookline, {
      [up('postgres')]: 0,
      [up('kafka')]: 0,
      dead_letters_total: 0,
    });
    expect(Object.keys(withoutEither).join()).not.toMatch(/consumer_lag|waiting_tickets/);

    await postgres.start();

    await shows(hookline, { [up('postgres')]: 1, [up('kafka')]: 0, dead_deliveries: 0 });
    expect(await hookline.api.call(200, 'GET', '/api/pipeline')).toMatchObject({
      data: {
        sources: [{ topic: hookline.source, lag: null, per_second: null }],
        accepted_per_second: 0,
        endpoints: { pending: 0, lag: null },
        retry_steps: expect.arrayContaining([
          expect.objectContaining({ waiting: 0, lag: null, per_second: null }),
        ]),
      },
    });
  },
);
