import { beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { MIGRATIONS } from '../../libs/store/src/migrations/index.js';
import { Cli } from '../harness/cli.js';
import {
  CLI,
  type DeadLetter,
  type DeliveryStatus,
  eventually,
  expectInOrder,
  expectSigned,
  type Hookline,
  installHookline,
  type KeyedEvent,
  onCleanup,
  runCommand,
  temporaryDirectory,
} from '../harness/index.js';
import { buildCommit } from '../../tools/rig/build-commit.js';
import { type CaseName, type Cases, leaveWork, SETTINGS } from './release/leave-work.js';
import { readEverything } from './release/read-everything.js';

// The tests are the steps of one upgrade, so each starts from where the one before it ended.
let hookline: Hookline;
let cases: Cases;
let line: KeyedEvent[];
let answersOfRelease: Map<string, object>;

beforeAll(async () => {
  hookline = await installHookline(SETTINGS);
  hookline.program = await temporaryDirectory().then((folder) => buildCommit('fcecfb0', folder));
  ({ cases, line } = await leaveWork(hookline));
  answersOfRelease = await readEverything(hookline.api);
  await hookline.stop();
  hookline.program = CLI;
});

/** The different statuses that each case's deliveries have. */
async function statuses(): Promise<Record<string, string>> {
  const all = (
    await hookline.api.pages<{ tenant: string; status: DeliveryStatus }>('/api/deliveries')
  ).flat();
  return Object.fromEntries(
    Object.entries(cases).map(([name, { tenant }]) => {
      const own = all.filter((delivery) => delivery.tenant === tenant.name);
      return [name, [...new Set(own.map(({ status }) => status))].sort().join()];
    }),
  );
}

function allAre(status: string, ...names: CaseName[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, status]));
}

test('the release leaves unread records in every kind of topic', async () => {
  const unread: [group: string, topic: string][] = [
    ['ingest', hookline.source],
    ['delivery.0', cases.ticketed.endpoint.topic],
    ['delivery.shared', hookline.topic('shared')],
    ['retry', hookline.topic('retry.200ms')],
    ['retry', hookline.topic('retry.1h')],
    ['replay', hookline.topic('replay')],
  ];
  for (const [group, topic] of unread) {
    expect([topic, await hookline.kafka.lag(hookline.topic(group), topic)]).not.toEqual([topic, 0]);
  }
  const letters = await hookline.kafka.readJson<DeadLetter>(hookline.topic('dead-letter'));
  expect(letters.map(({ tenant }) => tenant)).not.toContain(cases.owedLetter.tenant.name);
});

test('a migration that is killed midway can be run again', async () => {
  // An uncommitted row takes the last migration's id, so that one waits after it has changed the tables.
  const obstacle = new pg.Client(hookline.databaseUrl);
  await obstacle.connect();
  onCleanup(() => obstacle.end());
  await obstacle.query(`BEGIN; INSERT INTO migrations VALUES (${MIGRATIONS.length}, 0, 'obstacle')`);
  const migration = new Cli(await temporaryDirectory(), hookline.settings).start('migrate');
  await eventually(async () =>
    expect(
      await hookline.sql(
        `SELECT query FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`,
      ),
    ).toEqual([{ query: expect.stringContaining('INSERT INTO "migrations"') }]),
  );
  migration.child.kill('SIGKILL');
  await migration.ended;
  await obstacle.query('ROLLBACK');

  expect(await runCommand(['migrate'], hookline.settings)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(`Applied ${MIGRATIONS.at(-1)!.name}.`),
  });
  expect(await hookline.sql('SELECT name FROM migrations')).toHaveLength(MIGRATIONS.length);
});

test("the release's rows pass the checks that the migration did not validate", async () => {
  const checks = await hookline.sql<{ validate: string }>(
    `SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname) AS validate
     FROM pg_constraint WHERE NOT convalidated`,
  );

  expect(checks).not.toEqual([]);
  for (const { validate } of checks) await hookline.sql(validate);
});

test('the API gives every answer that the release gave, apart from new fields and two sentences', async () => {
  await hookline.start(['api']);

  expect(await statuses()).toEqual({
    ...allAre('delivered', 'delivered', 'reshaped', 'deliveredOnRetry', 'erased', 'tested'),
    ...allAre('dead', 'refused', 'exhausted', 'disabled', 'owedLetter', 'replayLine'),
    ...allAre('cancelled', 'discarded', 'deleted', 'failedTest'),
    ...allAre('pending', 'paused', 'pausedOnShared', 'replayed', 'ticketed', 'ticketedOnShared'),
    ...allAre('retrying', 'retryLater', 'deferred', 'retryDue', 'stillFailing'),
    broken: expect.stringContaining('retrying'),
    ordered: 'pending,retrying',
    unread: '',
  });
  const answers: Record<string, unknown> = {};
  for (const path of answersOfRelease.keys()) answers[path] = await hookline.api.call(200, 'GET', path);
  const reworded = JSON.stringify(Object.fromEntries(answersOfRelease))
    .replaceAll('retries client errors', 'retries 4xx answers')
    .replaceAll('The webhook did not subscribe', 'The endpoint did not subscribe');
  expect(answers).toMatchObject(JSON.parse(reworded) as Record<string, unknown>);
});

test("the release's event ids still deduplicate and conflict", async () => {
  const { delivered, refused, ticketed, erased } = cases;
  const before = await hookline.api.pages('/api/deliveries');

  for (const { tenant } of [delivered, refused, ticketed, erased]) {
    await tenant.post({ id: 'evt_1', data: { n: 1 } });
  }
  for (const { tenant } of [delivered, refused, ticketed]) {
    await hookline.api.call(409, 'POST', '/api/events', tenant.event({ id: 'evt_1', data: 'other' }));
  }

  expect(await hookline.api.pages('/api/deliveries')).toEqual(before);
});

test('what was due finishes by its tickets and in order, and the rest goes on waiting', async () => {
  const { ordered, stillFailing, deferred, retryLater, broken, owedLetter } = cases;
  const waiting = () => Promise.all([deferred, retryLater].map(({ endpoint }) => endpoint.delivery('evt_1')));
  const waitingBefore = await waiting();
  line.push({ key: 'key-0', id: await ordered.tenant.post({ key: 'key-0' }) });
  for (const { receiver } of Object.values(cases)) {
    if (receiver !== stillFailing.receiver) receiver.answer = 200;
  }

  await hookline.start(['ingest', 'delivery', 'retry'], { HOOKLINE_PROBE_INTERVAL: '1s' });

  await eventually(async () =>
    expect(await statuses()).toMatchObject({
      ...allAre('delivered', 'ticketed', 'ticketedOnShared', 'unread', 'retryDue', 'ordered', 'broken'),
      ...allAre('delivered', 'replayed', 'replayLine'),
      ...allAre('pending', 'paused', 'pausedOnShared'),
    }),
  );
  expectInOrder(ordered.receiver, line);
  await broken.endpoint.shows({ breaker: 'closed' });
  await stillFailing.endpoint.reaches('evt_1', 'retrying', 2);
  expect(await waiting()).toEqual(waitingBefore);
  expect(await owedLetter.tenant.deadLetters(1)).toMatchObject([
    {
      reason: 'refused',
      attempts: [{ response_status: 404 }],
      payload: String(owedLetter.receiver.requests[0]!.body),
    },
  ]);
  expect(await hookline.rejected(hookline.source, 2)).toHaveLength(2);
  expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
});

test('a schedule goes on from the step that the release had reached', async () => {
  const { endpoint, tenant } = cases.stillFailing;

  await endpoint.retry('evt_1');

  const [letter] = await tenant.deadLetters(1);
  expect(letter).toMatchObject({ reason: 'exhausted', attempts: [{}, {}, {}] });
});

test("the release's dead letters are replayed, by Kafka and by the API, and what waits is released", async () => {
  const { refused, exhausted, disabled, owedLetter, deferred, retryLater, paused, pausedOnShared } = cases;

  const [letter] = await refused.tenant.deadLetters(1);
  await hookline.kafka.publish(hookline.topic('replay'), [letter!.line, letter!.line]);
  await hookline.api.call(202, 'POST', '/api/dead-letters/replay', { tenant: exhausted.tenant.name });
  await disabled.endpoint.update({ active: true, paused: false });
  for (const { endpoint } of [disabled, owedLetter, deferred, retryLater]) await endpoint.retry('evt_1');
  for (const { endpoint } of [paused, pausedOnShared]) await endpoint.update({ paused: false });

  await eventually(async () =>
    expect(await statuses()).toEqual({
      ...allAre('delivered', ...(Object.keys(cases) as CaseName[])),
      ...allAre('cancelled', 'discarded', 'deleted', 'failedTest'),
      stillFailing: 'dead',
    }),
  );
});

test('each delivery was accepted exactly once, signed as before, with every request among its attempts', async () => {
  const topics = new Set(Object.values(cases).map(({ endpoint }) => endpoint.topic));
  await hookline.consumed(
    hookline.source,
    hookline.topic('replay'),
    hookline.topic('retry.200ms'),
    ...topics,
  );
  const { deleted, erased, reshaped, failedTest, ...listed } = cases;

  expect(deleted.receiver.ids).toEqual([]);
  expect(await failedTest.endpoint.deliveries()).toMatchObject([{ attempt_count: 1 }]);
  for (const { receiver } of [erased, reshaped]) expect(receiver.ids.sort()).toEqual(['evt_1', 'evt_2']);
  for (const [name, { endpoint, receiver }] of Object.entries(listed)) {
    for (const request of receiver.requests) expectSigned(request, endpoint.secret);
    for (const { event_id: id, status } of await endpoint.deliveries()) {
      const { attempts, payload } = await endpoint.delivery(id);
      const bodies = receiver.requests.filter((request) => request.id === id).map(({ body }) => String(body));
      const successes = attempts.filter(({ response_status }) => (response_status ?? Infinity) < 300).length;
      expect({ name, id, bodies, successes }).toEqual({
        name,
        id,
        bodies: attempts.map(() => payload),
        successes: status === 'delivered' ? 1 : 0,
      });
    }
  }
});

test("retention removes the release's finished work and frees its ids, but keeps a dead letter whole", async () => {
  const { stillFailing, delivered } = cases;
  const dead = await stillFailing.endpoint.delivery('evt_1');

  await hookline.start(['retry'], { HOOKLINE_RETENTION: '1s' });

  await eventually(async () =>
    expect((await hookline.api.pages('/api/events')).flat()).toMatchObject([
      { tenant: stillFailing.tenant.name },
    ]),
  );
  expect(await stillFailing.endpoint.delivery('evt_1')).toEqual({
    ...dead,
    restorable_until: expect.any(String),
  });
  await delivered.tenant.post({ id: 'evt_1', data: 'other' });
  expect(String((await delivered.receiver.received(3))[2]!.body)).toContain('other');
});
