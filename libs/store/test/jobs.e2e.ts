import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource } from 'typeorm';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import { nextDueJob, openDatabase, prepareDatabase, trimJobs } from '#store';

let temporary: TemporaryDatabase;
let database: DataSource;

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
});

afterAll(async () => {
  await database.destroy();
  await temporary.drop();
});

function addJobs(count: number, tenant: string | null, kind: string, time: 'step_due_at' | 'finished_at') {
  const unset = time === 'finished_at' ? 'step_due_at' : 'finished_at';
  return database.query(
    `INSERT INTO jobs (id, tenant, kind, selection, is_dry_run, status, ${time}, ${unset})
     SELECT gen_random_uuid(), $2, $3, '{}', false, '', now() - n * interval '1 second', NULL FROM generate_series(1, $1) AS n`,
    [count, tenant, kind],
  );
}

test('tenants take turns, however many jobs each has', async () => {
  await addJobs(100, 'busy', 'replay', 'step_due_at');
  await addJobs(1, 'calm', 'replay', 'step_due_at');
  await addJobs(1, null, 'replay', 'step_due_at');

  const served: (string | null)[] = [];
  while (served.length < 6) served.push((await nextDueJob(database.manager, served.at(-1) ?? null))!.tenant);

  expect(served).toEqual(['busy', 'calm', null, 'busy', 'calm', null]);
});

test('a tenant keeps its latest 1,000 finished jobs, its erasures and whatever is unfinished', async () => {
  await addJobs(1005, 'many', 'discard', 'finished_at');
  await addJobs(2, 'many', 'erase', 'finished_at');
  await addJobs(3, 'many', 'replay', 'step_due_at');

  await trimJobs(database.manager, 'many');

  expect(
    await database.query(`SELECT kind, count(*) FROM jobs WHERE tenant = 'many' GROUP BY 1 ORDER BY 1`),
  ).toEqual([
    { kind: 'discard', count: 1000 },
    { kind: 'erase', count: 2 },
    { kind: 'replay', count: 3 },
  ]);
});
