import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { SECOND } from '#core';
import { peakMiB } from '../../load/usage.js';
import type { Figures, Rig } from '../rig.js';
import type { Case } from './cases.js';
import { CostlyTenant } from './costly-tenant.js';
import type { Experience } from './other-tenant.js';

const MAX_P99_MS = 100;
const MAX_HEALTH_MS = SECOND;
const MAX_MIB = 512;
const DATABASE_MIB = 'SELECT pg_database_size(current_database()) / 1048576';

/** Plays one case, while another tenant publishes steadily and `/health/live` is probed. */
export async function hostile(rig: Rig, name: string, theCase: Case): Promise<Figures> {
  const costly = new CostlyTenant(rig);
  await inTime(rig, "the costly tenant's warm-up", costly.register(theCase.webhook));
  const other = new Worker(new URL('other-tenant.js', import.meta.url), {
    workerData: {
      ...rig.job,
      route: theCase.otherRoute ?? 'envelope',
      plan: { ...rig.plan, fields: theCase.otherWebhook },
    },
  });
  await inTime(rig, "the other's warm-up", once(other, 'message'));
  await inTime(rig, 'the preparation', theCase.prepare?.(costly));
  const startMiB = await rig.number(DATABASE_MIB);

  other.postMessage('start');
  const [seconds] = await Promise.all([play(rig, costly, theCase), sleep(rig.plan.seconds * SECOND)]);
  other.postMessage('stop');
  const [experience] = (await once(other, 'message')) as [Experience];
  // A delivery that is still open could yet be repeated.
  if (rig.faults.length === 0) await rig.waitFor('every result to be stored', () => isIdle(rig), 250);

  const peak = peakMiB(rig.job.service.pid);
  rig.faults.push(...faultsOfOther(experience), ...faultsOfCostly(costly));
  if (peak !== null && peak >= MAX_MIB) rig.faults.push(`memory reached ${MAX_MIB} MiB`);
  if (costly.refusals.length > 0) console.error(`The first refusal: ${costly.refusals[0]}`);
  rig.rows[name] = {
    'p50 ms': experience.p50Ms,
    'p99 ms': experience.p99Ms,
    'Health ms': experience.slowestHealthMs,
    'Peak MiB': peak,
    Arrived: costly.received,
    Seconds: seconds,
    'Put off': costly.putOff,
    Refused: costly.refusals.length,
    Held: costly.receiver.mostHeld,
    'DB MiB': (await rig.number(DATABASE_MIB)) - startMiB,
  };
  return {};
}

/** Gives the seconds until the last of the costly tenant's deliveries. A failure is a fault, so the figures are kept. */
async function play(rig: Rig, costly: CostlyTenant, { run }: Case): Promise<number> {
  const start = performance.now();
  try {
    await inTime(rig, "the costly tenant's calls", run?.(costly));
    await costly.awaitDeliveries();
  } catch (error) {
    rig.faults.push(String(error));
  }
  return (performance.now() - start) / SECOND;
}

/** A service that hangs would otherwise hold up the cases after this one. */
async function inTime(rig: Rig, what: string, work: Promise<unknown> | undefined): Promise<void> {
  const deadline = sleep(rig.job.deadlineMs).then(() =>
    Promise.reject(new Error(`gave up waiting for ${what}`)),
  );
  await Promise.race([work, deadline]);
}

async function isIdle(rig: Rig): Promise<boolean> {
  return (await rig.countDeliveries('pending')) + (await rig.countDeliveries('retrying')) === 0;
}

function faultsOfOther({ p99Ms, slowestHealthMs, missing, repeated, errors }: Experience): string[] {
  return [
    (p99Ms ?? Infinity) >= MAX_P99_MS && `the other's p99 reached ${MAX_P99_MS} ms`,
    slowestHealthMs >= MAX_HEALTH_MS && `/health/live took ${MAX_HEALTH_MS} ms or more`,
    missing + repeated > 0 && `the other: ${missing} missing, ${repeated} repeated`,
    ...errors,
  ].filter((fault) => fault !== false);
}

function faultsOfCostly({ expected, received, ledger: { repeated, outOfOrder } }: CostlyTenant): string[] {
  if (received === expected && repeated + outOfOrder === 0) return [];
  return [`the costly one: ${received} of ${expected}, ${repeated} repeated, ${outOfOrder} out of order`];
}
