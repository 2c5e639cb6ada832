import { expect, it } from '@jest/globals';
import { parseTarget } from '../target.js';
import { ConnectionPool } from './connection-pool.js';
import type { Dialer } from './dialer.js';

it("bounds each tenant's idle connections, and gives up the oldest of all for a new one", async () => {
  const pool = new ConnectionPool({} as Dialer);
  const leaveIdle = (tenant: string, count: number) => {
    const { origin } = parseTarget(`https://${tenant}.test`);
    for (let n = 0; n < count; n++) {
      pool.release(Object.defineProperty(pool.open(origin, pool.useOf(tenant)), 'isOpen', { value: true }));
    }
  };

  leaveIdle('a', 2100);
  expect(pool.size.connections).toBe(2048);
  leaveIdle('b', 2048);
  leaveIdle('c', 10);

  expect(['a', 'b', 'c'].map((tenant) => pool.useOf(tenant).idleConnections)).toEqual([2038, 2048, 10]);
  expect(pool.size.connections).toBe(4096);
  await pool.close();
});
