import { beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { diagnose } from '../harness/connecting.js';
import { eventually, Gate, type Hookline, installHookline, onCleanup, runCommand } from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await installHookline();
  // A superuser has every privilege, whatever is revoked.
  const url = Object.assign(new URL(hookline.databaseUrl), {
    username: userOf(hookline),
    password: 'secret',
  });
  await hookline.sql(
    `CREATE ROLE ${url.username} LOGIN PASSWORD 'secret'; GRANT ALL ON SCHEMA public TO ${url.username}`,
  );
  onCleanup(async () => {
    await hookline.kill();
    await hookline.sql(`DROP OWNED BY ${url.username} CASCADE; DROP ROLE ${url.username}`);
  });
  hookline.settings.DATABASE_URL = url.href;
  await hookline.start();
  await hookline.sql(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_ARGV[0] = 'silently' THEN RETURN NULL; END IF;
    RAISE USING ERRCODE = TG_ARGV[0], MESSAGE = 'private: ' || NEW::text;
  END $$`);
});

const userOf = ({ prefix }: Hookline) => prefix.replace('-', '_');
const sql = (text: string) => hookline.sql(text.replace('<user>', userOf(hookline)));

const trigger = (table: string, how: string, when = 'true') => ({
  harm: `CREATE TRIGGER fail BEFORE INSERT ON ${table} FOR EACH ROW WHEN (${when}) EXECUTE FUNCTION fail('${how}')`,
  repair: `DROP TRIGGER fail ON ${table}`,
});
const constraint = (table: string, check: string) => ({
  harm: `ALTER TABLE ${table} ADD CONSTRAINT added CHECK (${check}) NOT VALID`,
  repair: `ALTER TABLE ${table} DROP CONSTRAINT added`,
});

function untilUnready(problem: string): Promise<void> {
  return eventually(async () => {
    const { status, problems } = await hookline.processes[0]!.readiness();
    expect({ status, problems: problems.join() }).toEqual({
      status: 'unready',
      problems: expect.stringContaining(problem),
    });
    expect(problems.join()).not.toContain('private');
  });
}

function untilReady(): Promise<void> {
  return eventually(async () =>
    expect(await hookline.processes[0]!.readiness()).toMatchObject({ status: 'ready' }),
  );
}

/** Does `work`, and waits until a write has failed and been tried again. */
async function failing<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const failures = () => hookline.metric('hookline_failed_writes_total');
  const before = await failures();
  const result = await work();
  await eventually(async () => expect(await failures()).toBeGreaterThan(before + 1));
  return result;
}

test.each([
  { fault: 'a constraint', ...constraint('open_deliveries', 'false'), problem: 'violates check constraint' },
  {
    fault: 'a constraint on some events',
    ...constraint('event_ids', `id <> 'evt_2'`),
    problem: 'violates check',
  },
  { fault: 'a failing cast', ...constraint('event_ids', 'id::int > 0'), problem: 'SQLSTATE 22P02' },
  { fault: 'a trigger that raises', ...trigger('event_ids', 'P0001'), problem: 'SQLSTATE P0001' },
  { fault: 'a full disk', ...trigger('event_ids', '53100'), problem: 'SQLSTATE 53100' },
  { fault: 'a trigger that blames the data', ...trigger('event_ids', '22021'), problem: 'SQLSTATE 22021' },
  { fault: 'a trigger that drops rows', ...trigger('event_ids', 'silently'), problem: 'stored nothing' },
  {
    fault: 'a sequence at its end',
    harm: `ALTER SEQUENCE acceptance_order MAXVALUE 100000; SELECT setval('acceptance_order', 100000)`,
    repair: 'ALTER SEQUENCE acceptance_order NO MAXVALUE',
    problem: 'SQLSTATE 2200H',
  },
  {
    fault: 'a missing partition',
    harm: `ALTER TABLE open_deliveries RENAME TO whole; CREATE TABLE open_deliveries (LIKE whole INCLUDING DEFAULTS) PARTITION BY RANGE (event_seq);
      GRANT ALL ON open_deliveries TO <user>`,
    repair: 'DROP TABLE open_deliveries; ALTER TABLE whole RENAME TO open_deliveries',
    problem: 'no partition',
  },
  {
    fault: 'a revoked privilege',
    harm: 'REVOKE INSERT ON recent_events FROM <user>',
    repair: 'GRANT INSERT ON recent_events TO <user>',
    problem: 'permission denied',
  },
])('$fault rejects no event: they wait, and it is unready', async ({ harm, repair, problem }) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  await hookline.consumed(hookline.source);
  await sql(harm);

  const ids = await failing(() => tenant.publishMany(3));

  await untilUnready(problem);
  const { status } = await hookline.api.request('POST', '/api/events', tenant.event({ id: 'evt_2' }));
  expect(status).toBeGreaterThanOrEqual(500);
  expect(await hookline.kafka.lag(hookline.topic('ingest'), hookline.source)).toBeGreaterThanOrEqual(3);

  await sql(repair);

  await endpoint.allReach(ids, 'delivered');
  expect(receiver.ids.sort()).toEqual(ids);
  expect(await sql('SELECT reason FROM rejected_records')).toEqual([]);
});

test('a result that cannot be stored waits, and is then stored whole', async () => {
  const gate = new Gate((response) => response.writeHead(400).end('its own words'));
  const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer);
  const id = await tenant.post();
  await receiver.received(1);
  const { harm, repair } = constraint('separate_attempts', 'excerpt IS NULL');
  await sql(harm);

  await failing(() => gate.open());
  await untilUnready('does not let Hookline store attempts');
  await sql(repair);

  const { attempts } = await endpoint.reaches(id, 'dead', 1);
  expect(JSON.stringify(attempts)).toContain('its own words');
  expect(receiver.ids).toEqual([id]);
  await untilReady();
});

test.each([
  {
    fault: 'a missing table',
    harm: 'ALTER TABLE handed_over RENAME TO elsewhere',
    repair: 'ALTER TABLE elsewhere RENAME TO handed_over',
    problem: '"handed_over" does not exist',
    fix: 'Undo the change',
  },
  {
    fault: 'a revoked privilege',
    harm: 'REVOKE UPDATE ON leases FROM <user>',
    repair: 'GRANT UPDATE ON leases TO <user>',
    problem: 'permission denied to UPDATE on table leases',
    fix: 'grant',
  },
  {
    fault: 'a constraint',
    ...constraint('separate_attempts', 'false'),
    problem: 'constraint "added"',
    fix: 'constraint',
  },
])(
  '$fault shows before any event comes, and the doctor says what to do',
  async ({ harm, repair, problem, fix }) => {
    await sql(harm);

    await untilUnready(problem);
    expect(await hookline.metric('hookline_postgres_writable')).toBe(0);
    expect(
      (await diagnose({ DATABASE_URL: hookline.settings.DATABASE_URL }))['postgres.writes'],
    ).toMatchObject({
      status: 'failed',
      detail: expect.stringContaining(problem),
      fix: expect.stringContaining(fix),
    });

    await sql(repair);
    await untilReady();
  },
);

test('a dropped function makes it unready until migrate installs it again', async () => {
  await sql(
    `DO $$ BEGIN EXECUTE 'DROP FUNCTION ' || (SELECT proname FROM pg_proc WHERE proname ^@ 'load_deliveries'); END $$`,
  );

  await untilUnready('function load_deliveries');
  await runCommand(['migrate'], hookline.settings);

  await untilReady();
});

test('it is unready while its writes wait for a lock', async () => {
  const locker = new pg.Client(hookline.databaseUrl);
  await locker.connect();
  onCleanup(() => locker.end());
  await locker.query('BEGIN; LOCK TABLE event_ids');

  await untilUnready('Postgres is unavailable');

  await locker.query('COMMIT');
  await untilReady();
});

test('trial writes leave nothing behind', async () => {
  await untilReady();

  expect(
    await sql(`SELECT id FROM events WHERE type = 'hookline.trial'
      UNION ALL SELECT status FROM deliveries WHERE endpoint_seq <= 0 UNION ALL SELECT url FROM attempts WHERE endpoint_seq <= 0`),
  ).toEqual([]);
});
