import { expect, test } from '@jest/globals';
import pg from 'pg';
import {
  byId,
  eventually,
  expectProblem,
  type Hookline,
  inTurn,
  installHookline,
  onCleanup,
  startHookline,
} from '../harness/index.js';

const TABLES = [
  'recent_events',
  'lasting_events',
  'event_ids',
  'open_deliveries',
  'first_successes',
  'finished_deliveries',
  'separate_attempts',
];

async function rowsByTable(hookline: Hookline): Promise<Record<string, number>> {
  const counts = TABLES.map((table) => `(SELECT count(*)::int FROM ${table}) AS ${table}`);
  return (await hookline.sql<Record<string, number>>(`SELECT ${counts.join()}`))[0]!;
}

const untilPartitioned = (hookline: Hookline) =>
  eventually(async () => expect(await hookline.sql('TABLE partitions')).toHaveLength(1));

/** Makes the partition a year old, and starts a process whose first round of retention finds it so. */
async function ageByAYear(hookline: Hookline): Promise<void> {
  await hookline.sql(`
    UPDATE partitions SET closes_at = now() - interval '1 year';
    UPDATE recent_events SET accepted_at = accepted_at - interval '1 year';
    UPDATE finished_deliveries SET finished_at = finished_at - interval '1 year' WHERE status = 'dead'`);
  await hookline.start(['retry'], { HOOKLINE_RETENTION: '17m', HOOKLINE_NOTICE_WINDOW: '1h' });
}

test.concurrent(
  'an old partition goes whole, and only the events that deliveries still need outlast it',
  async () => {
    const hookline = await startHookline({ HOOKLINE_NOTICE_WINDOW: '1h' });
    const { api } = hookline;
    await untilPartitioned(hookline);
    const { tenant, receiver, endpoint } = await hookline.subscriber(
      byId((id) => (id === 'dead' ? 400 : 200)),
    );
    const paused = await hookline.subscriber(200, { paused: true });
    const ids = await tenant.publishMany(200);
    await endpoint.allReach(ids, 'delivered');
    await endpoint.reaches(await tenant.post({ id: 'dead' }), 'dead');
    await tenant.deadLetters(1);
    const waiting = await paused.tenant.post();
    const deliver_at = new Date(Date.now() + 3_600_000).toISOString();
    await tenant.post({ id: 'scheduled', deliver_at });
    const counts = {
      recent_events: 203,
      lasting_events: 0,
      event_ids: 203,
      open_deliveries: 2,
      first_successes: 200,
      finished_deliveries: 1,
      separate_attempts: 1,
    };
    expect(await rowsByTable(hookline)).toEqual(counts);
    const { first_seq } = (await hookline.sql<{ first_seq: string }>('TABLE partitions'))[0]!;

    await ageByAYear(hookline);

    await eventually(async () =>
      expect(await hookline.sql(`SELECT FROM pg_tables WHERE tablename LIKE '%${first_seq}'`)).toEqual([]),
    );
    expect(await rowsByTable(hookline)).toEqual({
      ...counts,
      recent_events: 0,
      lasting_events: 3,
      event_ids: 3,
      first_successes: 0,
    });
    expect(await hookline.metric('hookline_expired_events_total')).toBe(200);
    expectProblem(await api.request('GET', `/api/events/${ids[0]}?tenant=${tenant.name}`), 404);
    await api.call(409, 'POST', '/api/events', tenant.event({ id: 'dead', data: 'other' }));
    await endpoint.reaches(await tenant.post({ id: ids[0], data: 'a free id again' }), 'delivered');
    const refused = receiver.requests.find(({ body }) => body.includes('"dead"'))!;
    receiver.answer = 200;
    await endpoint.retry('dead');
    await endpoint.reaches('dead', 'delivered', 2);
    expect(receiver.requests.at(-1)!.body).toEqual(refused.body);
    await paused.endpoint.update({ paused: false });
    await paused.endpoint.reaches(waiting, 'delivered');
    expect(await api.call(200, 'POST', `/api/events/scheduled/cancel?tenant=${tenant.name}`)).toMatchObject({
      data: { deliver_at },
    });
  },
);

test.concurrent('a backup that holds a partition delays its removal, and no event', async () => {
  const hookline = await startHookline();
  await untilPartitioned(hookline);
  const { tenant, endpoint } = await hookline.subscriber();
  await endpoint.reaches(await tenant.post(), 'delivered');
  const backup = new pg.Client(hookline.databaseUrl);
  await backup.connect();
  onCleanup(() => backup.end());
  await backup.query('BEGIN; LOCK TABLE recent_events, first_successes IN ACCESS SHARE MODE');

  await ageByAYear(hookline);

  await eventually(() =>
    expect(hookline.logged('could not remove expired work').join()).toContain('lock timeout'),
  );
  await endpoint.reaches(await tenant.post(), 'delivered');
  await backup.query('COMMIT');
  await eventually(async () =>
    expect(await rowsByTable(hookline)).toMatchObject({ recent_events: 0, lasting_events: 1 }),
  );
});

test.concurrent(
  'with no partition yet, events are stored all the same, and their ids count afterwards',
  async () => {
    const hookline = await installHookline();
    await hookline.start(['api', 'delivery']);
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const event = tenant.event();
    await endpoint.reaches(await tenant.post(event), 'delivered');
    await hookline.start(['retry']);
    await untilPartitioned(hookline);

    await tenant.post(event);
    await endpoint.reaches(await tenant.post(), 'delivered');

    expect(await rowsByTable(hookline)).toMatchObject({ lasting_events: 1, recent_events: 1 });
    expect(receiver.ids).toHaveLength(2);
  },
);

test.concurrent('a first success that is sent again keeps its first attempt', async () => {
  const hookline = await startHookline();
  await untilPartitioned(hookline);
  const { tenant, endpoint } = await hookline.subscriber(
    inTurn((response) => response.end('first'), 500, 200),
  );
  const id = await tenant.post();
  const { attempts } = await endpoint.reaches(id, 'delivered');
  expect(await rowsByTable(hookline)).toMatchObject({ first_successes: 1, separate_attempts: 0 });

  await endpoint.retry(id);

  expect((await endpoint.reaches(id, 'delivered', 3)).attempts[0]).toEqual(attempts[0]);
  expect(attempts[0]).toMatchObject({ response_excerpt: 'first' });
  expect(await rowsByTable(hookline)).toMatchObject({
    first_successes: 0,
    finished_deliveries: 1,
    separate_attempts: 3,
  });
});

test.concurrent(
  'a retention that is cut short closes the partition that was made for the longer one',
  async () => {
    const hookline = await startHookline();
    await untilPartitioned(hookline);
    const { tenant, endpoint } = await hookline.subscriber();
    await endpoint.reaches(await tenant.post(), 'delivered');
    await hookline.stop();

    await hookline.start(undefined, { HOOKLINE_RETENTION: '1s' });

    await eventually(async () =>
      expect(Object.values(await rowsByTable(hookline))).toEqual(TABLES.map(() => 0)),
    );
  },
);
