import { setTimeout as sleep } from 'node:timers/promises';
import { onCleanup } from './cleanup.js';
import type { Tenant } from './tenant.js';

interface Load {
  /** Returns the id of every event that was acknowledged. */
  stop(): Promise<string[]>;
}

/** Publishes a few hundred events a second, most to Kafka and some over HTTP, whether Hookline is up or not. */
export function startLoad(tenant: Tenant): Load {
  const acknowledged: string[] = [];
  let stopped = false;

  async function repeat(publish: () => Promise<string[]>): Promise<void> {
    while (!stopped) {
      // Nothing is promised about an event that was not acknowledged.
      acknowledged.push(...(await publish().catch(() => [])));
      await sleep(40);
    }
  }
  const publishers = [repeat(() => tenant.publishMany(10)), repeat(async () => [await tenant.post()])];

  async function stop(): Promise<string[]> {
    stopped = true;
    await Promise.all(publishers);
    return acknowledged;
  }
  onCleanup(stop);
  return { stop };
}
