import { setTimeout as sleep } from 'node:timers/promises';
import { watchUsage } from '../load/usage.js';
import { warmUpEvents } from '../scenarios.js';
import type { Figures, Rig } from './rig.js';

/** One for the backlog to count as overdue, and two sweeps that see it so. */
const SWEEP_INTERVALS = 3;

export async function backlog(rig: Rig): Promise<Figures> {
  const { events, rate, seconds } = rig.plan;
  const stopWatching = await watchUsage(rig.job.service.pid);
  const tenants = Math.max(1, rig.plan.tenants - 1);
  const steady = rate * seconds;
  const warmUp = warmUpEvents({ ...rig.plan, tenants });
  const slow = await rig.register({
    prefix: 'slow-',
    tenants: 1,
    fanout: 1,
    bytes: 1,
    rate: 0,
    capacity: events,
  });
  const others = await rig.register({ tenants, answerMs: 0, capacity: 2 * (warmUp + steady) });
  await rig.settle();
  await rig.measure('warm-up', others, warmUp, 0);
  const before = await rig.measure('before', others, steady);

  const start = performance.now();
  await rig.store(slow, events);
  const storedAt = performance.now();
  const swept = sleep(SWEEP_INTERVALS * rig.settings.sweepIntervalMs);
  // These reach every endpoint, so once they arrive no shared partition is still reading the backlog.
  await rig.measure('catching up', others, warmUp, 0);
  const caughtUpAt = performance.now();
  const beside = await rig.measure('with the backlog', others, steady);
  await swept;

  const usage = await stopWatching();
  return {
    "Others' p50 before, ms": before.p50Ms,
    "Others' p99 before, ms": before.p99Ms,
    "Others' p50 with the backlog, ms": beside.p50Ms,
    "Others' p99 with the backlog, ms": beside.p99Ms,
    'Storing the backlog, s': (storedAt - start) / 1000,
    'From then until all the others had received, s': (caughtUpAt - storedAt) / 1000,
    'Waiting at the end': await rig.countDeliveries('pending'),
    'Peak memory, MiB': usage.process?.peakMiB ?? null,
    'Sweeper repairs': await rig.sweeperRepairs(),
  };
}
