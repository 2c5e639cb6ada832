import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { CLI, installHookline, ROLES } from '../harness/index.js';

test('serve refuses to start with missing or bad settings, and names each', () => {
  const env = { HOOKLINE_ADMIN_KEY: 'too-short', HOOKLINE_RETRY_SCHEDULE: '30s,soon' };

  const { status, stderr } = spawnSync(process.execPath, [CLI, 'serve'], {
    env,
    encoding: 'utf8',
    timeout: 60_000,
  });

  expect(status).toBe(1);
  for (const name of ['DATABASE_URL', 'KAFKA_BROKERS', 'HOOKLINE_ENCRYPTION_KEY', ...Object.keys(env)]) {
    expect(stderr).toContain(name);
  }
  expect(stderr).not.toContain('too-short');
});

test('every role alone serves health and metrics without a key, and exits cleanly on SIGTERM', async () => {
  const hookline = await installHookline();
  const processes = await Promise.all(ROLES.map((role) => hookline.start([role])));

  for (const { roles, url } of processes) {
    const paths = ['/health/live', '/health/ready', '/metrics', '/api/webhooks'];
    const statuses = await Promise.all(paths.map(async (path) => (await fetch(url + path)).status));
    expect({ roles, statuses }).toEqual({
      roles,
      statuses: [200, 200, 200, roles.includes('api') ? 401 : 404],
    });
  }
  await hookline.stop();
});

test('several processes answer as one on one port, and end together', async () => {
  const hookline = await installHookline();
  const group = await hookline.start(ROLES, {}, ['--processes', '2']);
  const listeners = hookline
    .logged('listening')
    .map((line) => JSON.parse(line) as { pid: number; url: string });
  expect(listeners.map(({ url }) => url)).toEqual([group.url, group.url]);
  expect(await group.readiness()).toMatchObject({ httpStatus: 200, problems: [] });

  const { tenant } = await hookline.subscriber();
  await Promise.all(Array.from({ length: 6 }, () => tenant.post()));
  // At once, so that they take separate connections, which go to the processes in turn.
  const scrapes = (name: string, labels: Record<string, string>): Promise<number[]> =>
    Promise.all([1, 2, 3, 4].map(() => hookline.metric(name, labels)));
  expect(await scrapes('hookline_records_total', { result: 'accepted' })).toEqual([6, 6, 6, 6]);
  expect(await scrapes('hookline_collector_up', { source: 'postgres' })).toEqual([1, 1, 1, 1]);

  process.kill(listeners[0]!.pid, 'SIGKILL');
  expect(await group.ended()).toBe(1);
  expect(hookline.logged('stopped')).toHaveLength(1);
  expect(group.log.at(-1)).toMatch(/^Process \d of 2 ended with SIGKILL/);
});
