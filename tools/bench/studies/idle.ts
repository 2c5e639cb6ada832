import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '#core';
import { residentMiB, watchUsage } from '../load/usage.js';
import type { Figures, Rig } from './rig.js';

export async function idle(rig: Rig): Promise<Figures> {
  const { tenants } = rig.plan;
  const cohort = await rig.register({ capacity: tenants });
  await rig.settle();
  await rig.measure('one event each', cohort, tenants);
  // V8 is still compiling and shrinking its heap for the first minute.
  await sleep(MINUTE);
  return {
    'Endpoints with a topic': await rig.number('SELECT count(topic_number) FROM endpoints'),
    'CPU, % of a core': await cpuPercent(rig),
    'Resident memory, MiB': await residentMiB(rig.job.service.pid),
  };
}

/** `serve`'s share of a core, over one timed phase in which it is sent nothing. */
export async function cpuPercent(rig: Rig): Promise<number | null> {
  await rig.settle();
  const stopWatching = await watchUsage(rig.job.service.pid);
  const start = performance.now();
  await sleep(rig.plan.seconds * SECOND);
  const usage = await stopWatching();
  return usage.process ? (100 * usage.process.cpuMs) / (performance.now() - start) : null;
}
