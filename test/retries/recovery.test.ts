import { beforeAll, expect, test } from '@jest/globals';
import type { Schemas } from '@hookline/sdk';
import { cliFor } from '../harness/cli.js';
import {
  byId,
  eventually,
  expectProblem,
  issuePortalToken,
  never,
  startHookline,
  startReceiver,
  type Delivery,
  type Hookline,
  type Subscriber,
} from '../harness/index.js';
import { runJob, startJob, readJob, type Job } from '../harness/jobs.js';

const DISCARD = '/api/dead-letters/discard';
const MISSING = ['dead', 'unsent', 'waiting'];
const since = '2020-01-01';
let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '1h', HOOKLINE_BREAKER_AFTER: '1h' });
});

/** Its receiver answers each event with the status that its id starts with. */
async function answered(ids: string[], fields = {}, event = {}): Promise<Subscriber> {
  const subscriber = await hookline.subscriber(
    byId((id) => parseInt(id)),
    fields,
  );
  for (const id of ids) await subscriber.tenant.post({ id, ...event });
  for (const id of ids) {
    await subscriber.endpoint.reaches(id, id < '3' ? 'delivered' : id < '5' ? 'dead' : 'retrying');
  }
  return subscriber;
}

function mend({ receiver }: Subscriber): void {
  receiver.answer = 200;
  receiver.requests.length = 0;
}

const undo = ({ id }: Job) => runJob(hookline, `/api/jobs/${id}/undo`, {});

test.concurrent(
  'an undo restores just what its discard took, unsent, and the first letters still replay them',
  async () => {
    const subscriber = await answered(['400a', '404b', '400c', '400d', '400e', '400f']);
    const { tenant, receiver, endpoint } = subscriber;
    const letters = await tenant.deadLetters(6);
    const before = await endpoint.deliveries('dead');
    await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/400c/discard`);
    const discard = await runJob(hookline, DISCARD, { tenant: tenant.name });
    expect(discard).toMatchObject({ done: 5, restorable_until: expect.any(String) });
    await endpoint.retry('400d');
    await endpoint.reaches('400d', 'dead', 2);
    await tenant.deadLetters(7);
    await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/400d/discard`);
    await hookline.api.call(204, 'DELETE', `/api/events/400e?tenant=${tenant.name}`);
    mend(subscriber);

    expect(await undo(discard)).toMatchObject({ kind: 'restore', total: 3, done: 3 });

    const restored = ['400a', '404b', '400f'];
    expect(await endpoint.deliveries('dead')).toEqual(
      before.filter(({ event_id }) => restored.includes(event_id)),
    );
    expect(await undo(discard)).toMatchObject({ total: 0 });
    await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/400c/restore`);
    expectProblem(await hookline.api.request('POST', `${endpoint.path}/deliveries/400c/restore`), 409);
    await hookline.kafka.publish(hookline.topic('replay'), [
      letters.find(({ event_id }) => event_id === '400a')!.line,
    ]);
    await endpoint.reaches('400a', 'delivered');
    expect(receiver.ids).toEqual(['400a']);
    receiver.answer = 400;
    await tenant.post({ id: 'last' });
    const written = await tenant.deadLetters(8);
    expect(written.map(({ event_id }) => event_id).sort()).toEqual(
      [...letters.map(({ event_id }) => event_id), '400d', 'last'].sort(),
    );
  },
);

test.concurrent(
  "an undo leaves a deleted endpoint's deliveries, and is for its own tenant's discards alone",
  async () => {
    const { tenant, endpoint } = await answered(['400a']);
    const dryRun = await runJob(hookline, DISCARD, { tenant: tenant.name, dry_run: true });
    const discard = await runJob(hookline, DISCARD, { tenant: tenant.name });
    const { key } = await issuePortalToken(hookline, hookline.tenant().name);

    expectProblem(await hookline.api.withKey(key).request('POST', `/api/jobs/${discard.id}/undo`), 404);
    expectProblem(await hookline.api.request('POST', `/api/jobs/${dryRun.id}/undo`), 409);
    await endpoint.delete();
    expect(await undo(discard)).toMatchObject({ total: 0 });
  },
);

test.concurrent(
  'counts do not push out a discard, and a recovery or an undo past the limit changes nothing',
  async () => {
    const { tenant, endpoint } = await answered(['400a']);
    const discard = await runJob(hookline, DISCARD, { tenant: tenant.name });
    const addDryRuns = (count: number, stepDueAt: string | null) =>
      hookline.sql(
        `INSERT INTO jobs (id, kind, tenant, selection, is_dry_run, status, total, done, step_due_at, finished_at)
       SELECT 'job_' || gen_random_uuid(), kind, tenant, selection, true, status, 0, 0, $3, now()
       FROM jobs, generate_series(1, $2) WHERE id = $1`,
        [discard.id, count, stepDueAt],
      );
    await addDryRuns(1005, null);
    await runJob(hookline, DISCARD, { tenant: tenant.name, dry_run: true });

    expect(await undo(discard)).toMatchObject({ done: 1 });
    expect(await hookline.sql(`SELECT FROM jobs WHERE tenant = $1`, [tenant.name])).toHaveLength(1002);

    await addDryRuns(100, '2999-01-01');
    await endpoint.update({ active: false });
    expectProblem(
      await hookline.api.request('POST', `${endpoint.path}/recover`, { since, enable: true }),
      429,
    );
    expect(await endpoint.read()).toMatchObject({ active: false });

    await hookline.sql(`UPDATE jobs SET status = 'running', step_due_at = '2999-01-01' WHERE id = $1`, [
      discard.id,
    ]);
    expectProblem(await hookline.api.request('POST', `/api/jobs/${discard.id}/undo`, {}), 429);
    expect(await hookline.sql(`SELECT status FROM jobs WHERE id = $1`, [discard.id])).toEqual([
      { status: 'running' },
    ]);

    // The discard that it stops makes room for it.
    await hookline.sql(
      `DELETE FROM jobs WHERE id = (SELECT min(id) FROM jobs WHERE tenant = $1 AND is_dry_run AND step_due_at IS NOT NULL)`,
      [tenant.name],
    );
    expect(await undo(discard)).toMatchObject({ kind: 'restore' });
  },
);

test.concurrent('a job changes nothing if more match than were counted', async () => {
  const { tenant, endpoint } = await answered(['400a', '400b']);

  const job = await startJob(hookline, DISCARD, { tenant: tenant.name, max_total: 1 });

  await eventually(async () =>
    expect(await readJob(hookline, job)).toMatchObject({ status: 'failed', done: 0 }),
  );
  expect(await endpoint.deliveries('dead')).toHaveLength(2);
  expectProblem(await hookline.api.request('POST', DISCARD, { max_total: 5 }), 400, 'all');
});

test.concurrent('a recovery counts each kind, and sends those that are included once', async () => {
  const subscriber = await hookline.subscriber(
    byId((id) => parseInt(id) || 200),
    { events: ['order.*'] },
  );
  const { tenant, receiver, endpoint } = subscriber;
  const recover = (order: object) => runJob(hookline, `${endpoint.path}/recover`, { since, ...order });
  for (const [id, status] of [
    ['200', 'delivered'],
    ['400', 'dead'],
    ['500', 'retrying'],
  ] as const) {
    await endpoint.reaches(await tenant.post({ id }), status);
  }
  await endpoint.ping();
  await tenant.post({ id: 'unsent', type: 'user.made' });
  await endpoint.update({ events: ['*'] });
  mend(subscriber);

  expect(await recover({ dry_run: true })).toMatchObject({
    total: 2,
    counts: { dead: 1, unsent: 1, waiting: 0, delivered: 0 },
  });
  expect(await recover({ include: [...MISSING, 'delivered'] })).toMatchObject({
    total: 4,
    done: 4,
    counts: { dead: 1, unsent: 1, waiting: 1, delivered: 1 },
  });

  await endpoint.allReach(['200', '400', '500', 'unsent'], 'delivered');
  expect(receiver.ids.toSorted()).toEqual(['200', '400', '500', 'unsent']);
  expect((await endpoint.delivery('200')).attempts).toHaveLength(2);
  expect(await recover({ include: MISSING })).toMatchObject({ total: 0 });
});

test.concurrent('a recovery does not send again what is delivered while it runs', async () => {
  const ids = Array.from({ length: 8 }, (_, n) => `500-${n}`);
  const subscriber = await answered(ids);
  const { receiver, endpoint } = subscriber;
  await endpoint.update({ paused: true, rate_limit: 1 });
  mend(subscriber);
  const job = await startJob(hookline, `${endpoint.path}/recover`, {
    since,
    include: ['waiting', 'delivered'],
  });
  await eventually(async () =>
    expect(await readJob(hookline, job)).toMatchObject({ status: 'running', done: 3 }),
  );

  for (const id of ids) await endpoint.retry(id);
  await endpoint.update({ paused: false, rate_limit: 4 });

  await eventually(async () => expect(await readJob(hookline, job)).toMatchObject({ status: 'done' }));
  await endpoint.allReach(ids, 'delivered');
  expect(receiver.ids.toSorted()).toEqual(ids);
});

test.concurrent.each([false, true])(
  'a recovery puts earlier events ahead of those that wait in their line (paused: %s)',
  async (paused) => {
    const subscriber = await answered(['200a', '400b', '500c'], { ordered: true }, { key: 'k' });
    const { tenant, receiver, endpoint } = subscriber;
    await tenant.post({ id: 'blocked', key: 'k' });
    await endpoint.update({ paused });
    if (paused) await endpoint.retry('500c');
    mend(subscriber);

    await runJob(hookline, `${endpoint.path}/recover`, { since, include: [...MISSING, 'delivered'] });
    await endpoint.update({ paused: false });

    await endpoint.reaches('blocked', 'delivered');
    expect(receiver.ids).toEqual(['200a', '400b', '500c', 'blocked']);
  },
);

test.concurrent(
  'a class of statuses filters searches, causes and jobs, across pages and endpoints',
  async () => {
    const ids = ['404a', '200b', '503c', '400d', '500e', '422f', '404g', '204h'];
    const { tenant, endpoint } = await answered(ids);
    await tenant.subscribe((await startReceiver()).url);
    const found = async (path: string, response_status: string, owner: object) =>
      (await hookline.api.pages<Delivery>(path, { ...owner, response_status, limit: '2' }))
        .flat()
        .filter(({ webhook_id }) => webhook_id === endpoint.id)
        .map(({ event_id }) => event_id);

    for (const owner of [{}, { tenant: tenant.name }, { webhook_id: endpoint.id }]) {
      expect(await found('/api/deliveries', '5xx', owner)).toEqual(['500e', '503c']);
      expect(await found('/api/deliveries', '2XX', owner)).toEqual(['204h', '200b']);
      expect(await found('/api/deliveries', '3xx', owner)).toEqual([]);
      expect(await found('/api/dead-letters', '4xx', owner)).toEqual(['404g', '422f', '400d', '404a']);
    }
    const causes = `/api/dead-letters/causes?tenant=${tenant.name}&limit=1&response_status=`;
    expect(await hookline.api.call(200, 'GET', `${causes}4xx`)).toMatchObject({ total: 4, cause_count: 3 });
    expect(await hookline.api.call(200, 'GET', `${causes}5xx`)).toMatchObject({ total: 0, cause_count: 0 });
    expect(await runJob(hookline, DISCARD, { tenant: tenant.name, response_status: '5xx' })).toMatchObject({
      total: 0,
    });
    for (const bad of ['5x', '50x', '0xx', '99']) {
      expectProblem(
        await hookline.api.request('GET', `/api/deliveries?response_status=${bad}`),
        400,
        'response_status',
      );
    }
  },
);

test.concurrent(
  "a cause's terms find just the dead letters that it counts, with or without a status",
  async () => {
    const { tenant, endpoint } = await answered(['400a', '404b', '500c', '500d', '503e']);
    await endpoint.retry('500c');
    await endpoint.reaches('500c', 'dead');
    await endpoint.update({ url: (await startReceiver(never)).url, timeout: 0.1 });
    await endpoint.retry('500d');
    await endpoint.reaches('500d', 'dead');
    await endpoint.update({ paused: true });
    await tenant.post({ id: 'untried' });
    await endpoint.update({ active: false });
    await endpoint.allReach(['503e', 'untried'], 'dead');

    const path = `/api/dead-letters/causes?tenant=${tenant.name}`;
    const { data: causes } = await hookline.api.call<{ data: Schemas['Cause'][] }>(200, 'GET', path);

    const found: string[] = [];
    for (const { reason, response_status, last_error, count } of causes) {
      const pages = await hookline.api.pages<Delivery>('/api/dead-letters', {
        tenant: tenant.name,
        reason,
        ...(response_status !== null && { response_status: String(response_status) }),
        ...(last_error !== null && { last_error }),
      });
      expect(pages.flat()).toHaveLength(count);
      found.push(
        pages
          .flat()
          .map(({ event_id }) => event_id)
          .join(),
      );
    }
    expect(found.sort()).toEqual(['400a', '404b', '500c', '500d', 'untried,503e']);
  },
);

test.concurrent('the command gives a due time only if nothing holds the delivery', async () => {
  const { tenant, endpoint } = await answered(['500a']);
  const cli = await cliFor(hookline);
  const show = () => cli.text('events', 'show', '500a', '--tenant', tenant.name);
  expect(await show()).toContain('retrying, due at');

  await endpoint.update({ paused: true });

  const held = await show();
  expect(held).toContain('retrying, held by the pause');
  expect(held).not.toContain('due at');
});

test.concurrent('the command undoes a discard, and enables and recovers an endpoint', async () => {
  const subscriber = await answered(['400a', '404b']);
  const { tenant, endpoint } = subscriber;
  const cli = await cliFor(hookline);
  const { stderr } = await cli.run('dlq', 'discard', '--tenant', tenant.name, '--response', '4xx', '--yes');
  expect(await cli.text('dlq', 'restore', endpoint.id, '400a')).toContain('Restored 400a');
  expect(await cli.text(.../`hookline (jobs undo \w+)`/.exec(stderr)![1]!.split(' '), '--yes')).toContain(
    'Restored 1 dead letter.',
  );
  await endpoint.update({ active: false });
  await tenant.post({ id: 'missed' });
  mend(subscriber);
  const recover = [
    'webhooks',
    'recover',
    endpoint.id,
    '--since',
    '1h',
    '--enable',
    '--include',
    MISSING.join(),
  ];

  expect((await cli.run(...recover, '--dry-run')).stderr).toContain('2 dead, 1 unsent');
  expect(await endpoint.read()).toMatchObject({ active: false });
  await cli.text(...recover, '--yes');

  await endpoint.allReach(['400a', '404b', 'missed'], 'delivered');
});
