import { expect } from '@jest/globals';
import { expectProblem } from './api.js';
import { eventually } from './eventually.js';
import type { Hookline } from './hookline.js';
import type { Tenant } from './tenant.js';

export function untilReadOnly(hookline: Hookline): Promise<void> {
  return eventually(async () =>
    expect(await hookline.processes[0]!.readiness()).toMatchObject({
      httpStatus: 503,
      problems: expect.arrayContaining([expect.stringContaining('read-only')]),
    }),
  );
}

/** Many at once, so that each connection of the pool is used. */
export function expectRefusals(hookline: Hookline, tenant: Tenant): Promise<unknown> {
  return Promise.all(
    Array.from({ length: 12 }, async () => {
      expectProblem(await hookline.api.request('POST', '/api/events', tenant.event()), 503);
      await hookline.api.request('GET', '/api/webhooks');
    }),
  );
}

/** Once it is ready, no write fails. Gives the ids of the events that it published. */
export async function expectWhole(hookline: Hookline, tenant: Tenant): Promise<string[]> {
  await eventually(async () =>
    expect(await hookline.processes[0]!.readiness()).toMatchObject({ status: 'ready' }),
  );
  return Promise.all(
    Array.from({ length: 12 }, async (_, n) => {
      await hookline.api.call(201, 'POST', '/api/tenants', { id: `${tenant.name}-${n}` });
      return tenant.post();
    }),
  );
}

/** Starts a process, makes new connections to its database read-only for a while, and checks that nothing is lost. */
export async function expectRecoveryFromReadOnly(hookline: Hookline): Promise<void> {
  await hookline.start();
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const name = new URL(hookline.databaseUrl).pathname.slice(1);
  const alter = (change: string) =>
    hookline.sql(`BEGIN READ WRITE; ALTER DATABASE ${name} ${change}; COMMIT`);

  await alter('SET default_transaction_read_only = on');
  await hookline.sql(
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`,
  );

  await untilReadOnly(hookline);
  const waiting = await tenant.publishMany(10);
  await expectRefusals(hookline, tenant);
  await eventually(() => endpoint.read());
  expect(await hookline.metric('hookline_postgres_writable')).toBe(0);

  await alter('RESET default_transaction_read_only');

  const ids = [...waiting, ...(await expectWhole(hookline, tenant))];
  await endpoint.allReach(ids, 'delivered');
  expect(receiver.ids.sort()).toEqual(ids.sort());
  expect(await hookline.metric('hookline_postgres_writable')).toBe(1);
}
