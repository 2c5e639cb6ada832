import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { DataSource } from 'typeorm';
import { DAY } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import { expireLeftovers, openDatabase, prepareDatabase } from '#store';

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

function expire(): Promise<boolean> {
  const daysAgo = (days: number) => new Date(Date.now() - days * DAY);
  return expireLeftovers(
    database.manager,
    { finished: daysAgo(30), dead: daysAgo(60), audit: daysAgo(365) },
    2000,
  );
}

test('each small table loses what has expired, and nothing else', async () => {
  await database.query(`
    CREATE FUNCTION ago(days float8) RETURNS timestamptz LANGUAGE sql AS $$ SELECT now() - days * interval '1 day' $$;
    INSERT INTO endpoints (seq, id, deleted_at, active, tenant, url, events, secret, retry_client_errors, max_concurrency, ordered, paused)
    SELECT *, '', '', '{*}', '', false, 1, false, false
    FROM (VALUES (1, 'live', NULL, true), (2, 'recent', ago(29), false), (3, 'old', ago(31), false)) AS made;
    INSERT INTO subscriptions SELECT seq, 0, true, false, '{*}' FROM endpoints;
    INSERT INTO recent_results SELECT seq, 0, 's' FROM endpoints;
    INSERT INTO audit_log (at, action, key_id, key_name) VALUES (ago(364), 'recent', '', ''), (ago(366), 'old', '', '');
    INSERT INTO api_keys (id, hash, role, expires_at, hint, name)
    VALUES ('admin', '1', 'admin', ago(2), '', ''), ('recent', '2', 'portal', ago(0.5), '', ''), ('old', '3', 'portal', ago(2), '', '');
    INSERT INTO jobs (id, finished_at, created_at, kind, selection, is_dry_run, status)
    SELECT *, ago(40), 'replay', '{}', false, '' FROM (VALUES ('running', NULL), ('recent', ago(29)), ('old', ago(31))) AS made;
    INSERT INTO job_parts SELECT seq, 1, 0 FROM jobs;
    INSERT INTO notices (last_error, stage, created_at, endpoint_seq, kind)
    VALUES ('unpublished', 'event', ago(2), 1, ''), ('recent', 'emailed', ago(0.5), 1, ''), ('old', 'email', ago(2), 1, '');
    INSERT INTO statistics SELECT *, 0, 0, 0, 0, '{}' FROM (VALUES
      ('minute', 'minute', ago(1)), ('old', 'minute', ago(3)), ('hour', 'hour', ago(89)), ('old', 'hour', ago(91))
    ) AS made;
    INSERT INTO backlog_peaks SELECT scope, step, at, 1 FROM statistics;
    INSERT INTO recent_attempts VALUES (now(), 1, 0), (ago(0.01), 2, 0)`);

  expect(await expire()).toBe(false);

  const kept = {
    'id FROM endpoints': ['live', 'recent'],
    'endpoint_seq FROM subscriptions': [1, 2],
    'endpoint_seq FROM recent_results': [1, 2],
    'action FROM audit_log': ['recent'],
    'id FROM api_keys': ['admin', 'recent'],
    'id FROM jobs': ['recent', 'running'],
    'job_seq FROM job_parts': [1, 2],
    'last_error FROM notices': ['recent', 'unpublished'],
    'scope FROM statistics': ['hour', 'minute'],
    'scope FROM backlog_peaks': ['hour', 'minute'],
    'delivered FROM recent_attempts': [1],
  };
  for (const [column, values] of Object.entries(kept)) {
    const rows = await database.query<Record<string, unknown>[]>(`SELECT ${column} ORDER BY 1`);
    expect({ [column]: rows.flatMap((row) => Object.values(row)) }).toEqual({ [column]: values });
  }
});

test('more than one statement takes is left for the next call', async () => {
  await database.query(
    `INSERT INTO audit_log (at, action, key_id, key_name) SELECT '2020-01-01', 'old', '', '' FROM generate_series(1, 2001)`,
  );

  expect([await expire(), await expire()]).toEqual([true, false]);
  expect(await database.query(`SELECT FROM audit_log WHERE action = 'old'`)).toEqual([]);
});
