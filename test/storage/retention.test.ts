import { expect, test } from '@jest/globals';
import {
  byId,
  type Endpoint,
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  startHookline,
  startLoad,
} from '../harness/index.js';

/** Stores events that were delivered two days ago, with seqs from 2 on, far below any that Hookline gives. */
async function seedHistory(
  hookline: Hookline,
  endpoint: Endpoint,
  events: number,
  attemptsEach = 1,
): Promise<void> {
  await hookline.sql(
    `WITH endpoint AS (SELECT seq, tenant, url, now() - interval '2 days' AS time FROM endpoints WHERE id = $1),
     seeded AS (
       INSERT INTO lasting_events (seq, accepted_at, tenant, id, type, body)
       SELECT 1 + n, time, tenant, 'old_' || n, 'order.completed', '{}' FROM endpoint, generate_series(1, $2::int) n
       RETURNING seq
     ),
     finished AS (
       INSERT INTO finished_deliveries (event_seq, endpoint_seq, status, response_status, finished_at)
       SELECT seeded.seq, endpoint.seq, 'delivered', 200, time FROM seeded, endpoint
     )
     INSERT INTO separate_attempts (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url)
     SELECT seeded.seq, endpoint.seq, time - n * interval '1 second', 1, 200, false, url
     FROM seeded, endpoint, generate_series(1, $3::int) n`,
    [endpoint.id, events, attemptsEach],
  );
}

async function rowCounts(hookline: Hookline) {
  const [counts] = await hookline.sql(
    `SELECT (SELECT count(*)::int FROM events) AS events,
            (SELECT count(*)::int FROM deliveries) AS deliveries,
            (SELECT count(*)::int FROM attempts) AS attempts,
            (SELECT count(*)::int FROM rejected_records) AS rejected`,
  );
  return counts;
}

test.concurrent(
  'two processes remove 100,000 old events, and keep an older one whose retry is pending',
  async () => {
    const hookline = await installHookline({ HOOKLINE_RETENTION: '1d', HOOKLINE_RETRY_SCHEDULE: '1h' });
    await hookline.start(['api', 'ingest', 'delivery']);
    const { tenant, receiver, endpoint } = await hookline.subscriber(500);
    const pending = await tenant.post();
    await endpoint.reaches(pending, 'retrying');
    await hookline.sql(
      `UPDATE lasting_events SET seq = 1, accepted_at = now() - interval '3 days';
       UPDATE event_ids SET seq = 1;
       UPDATE open_deliveries SET event_seq = 1;
       UPDATE separate_attempts SET event_seq = 1`,
    );
    await seedHistory(hookline, endpoint, 100_000);
    receiver.answer = 200;
    const recent = await tenant.post();
    await endpoint.reaches(recent, 'delivered');

    await Promise.all([hookline.start(['retry']), hookline.start(['retry'])]);

    await eventually(async () => {
      expect(await rowCounts(hookline)).toEqual({ events: 2, deliveries: 2, attempts: 2, rejected: 0 });
    });
    expect(await endpoint.eventIds()).toEqual([pending, recent]);
    await endpoint.retry(pending);
    await endpoint.reaches(pending, 'delivered', 2);
    expect(receiver.requests.at(-1)!.body).toEqual(receiver.requests[0]!.body);
    expect(hookline.processes.flatMap(({ log }) => log).filter((line) => line.includes('deadlock'))).toEqual(
      [],
    );
  },
);

test.concurrent(
  'open and dead deliveries and rejected records outlast retention, the last two until their own',
  async () => {
    const hookline = await startHookline({ HOOKLINE_RETENTION: '1s' });
    const { tenant, endpoint } = await hookline.subscriber(byId((id) => (id === 'dead' ? 400 : 200)));
    const paused = await hookline.subscriber(200, { paused: true });
    await hookline.kafka.publish(hookline.source, ['{oops']);
    await hookline.rejected(hookline.source, 1);
    await endpoint.reaches(await tenant.post({ id: 'dead' }), 'dead');
    const waiting = await paused.tenant.post();
    await hookline.tenant().post({ id: 'wanted_by_nobody' });
    const delivered = await tenant.post();

    await eventually(async () => {
      expect(await rowCounts(hookline)).toEqual({ events: 2, deliveries: 2, attempts: 1, rejected: 1 });
    });
    expectProblem(await hookline.api.request('GET', `${endpoint.path}/deliveries/${delivered}`), 404);
    expect(await endpoint.delivery('dead')).toMatchObject({
      status: 'dead',
      payload: expect.stringContaining('dead'),
    });

    // Retention has passed this event by, and must come back for it.
    await paused.endpoint.update({ paused: false });
    await eventually(async () =>
      expect(await rowCounts(hookline)).toMatchObject({ events: 1, deliveries: 1 }),
    );
    expect(paused.receiver.ids).toEqual([waiting]);

    await hookline.start(['retry'], { HOOKLINE_DEAD_RETENTION: '1s' });
    await eventually(async () => {
      expect(await rowCounts(hookline)).toEqual({ events: 0, deliveries: 0, attempts: 0, rejected: 0 });
    });
    expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: 'dead' }]);
  },
);

test.concurrent(
  'deleting an endpoint with 200,000 attempts waits for none of them, and pauses no other',
  async () => {
    const hookline = await startHookline();
    const doomed = await hookline.subscriber();
    await seedHistory(hookline, doomed.endpoint, 20_000, 10);
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const load = startLoad(tenant);
    await receiver.received(50);

    const startedAt = Date.now();
    await doomed.endpoint.delete();
    expect(Date.now() - startedAt).toBeLessThan(5000);

    await receiver.received(receiver.requests.length + 200);
    await endpoint.allReach(await load.stop(), 'delivered');
    const times = receiver.requests.map(({ receivedAt }) => receivedAt).filter((time) => time >= startedAt);
    expect(Math.max(...times.map((time, index) => time - (times[index - 1] ?? startedAt)))).toBeLessThan(
      5000,
    );
    expectProblem(await hookline.api.request('GET', doomed.endpoint.path), 404);
  },
);
