import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND, millisecondsOf } from '#core';
import { cpuPercent } from './idle.js';
import type { Figures, Rig } from './rig.js';
import { seedRetries } from './seed-retries.js';

/** The longest steps hold the waiting retries, so that none falls due during the run. */
const WAITING_STEPS = 3;
/** Time to seed the retries that do, before the first of them is due. */
const LEAD_MS = 5 * SECOND;
/** They fall due for this many times the length of a CPU reading. */
const DUE_PHASES = 1.5;

export async function tiers(rig: Rig): Promise<Figures> {
  const { events, rate, seconds, tenants } = rig.plan;
  const { retrySchedule } = rig.settings;
  const [shortestStep] = retrySchedule;
  if (!shortestStep || rate === 0) throw new Error('tiers needs a retry schedule and a rate.');
  const steps = retrySchedule.slice(-WAITING_STEPS);
  const perStep = Math.ceil(events / steps.length);
  const falling = Math.ceil(rate * seconds * DUE_PHASES);
  const cohort = await rig.register({ fanout: 1, capacity: tenants + perStep * steps.length + falling });
  await rig.settle();
  await rig.measure('warm-up', cohort, tenants);
  const idle = await cpuPercent(rig);

  cohort.ledger.startPhase({ from: 0, to: 0 });
  for (const step of steps) {
    await seedRetries(rig, cohort, {
      count: perStep,
      step,
      firstDue: Date.now() + millisecondsOf(step),
      everyMs: 1,
    });
  }
  const waiting = await rig.countDeliveries('retrying');
  const loaded = await cpuPercent(rig);

  const firstDue = Date.now() + LEAD_MS;
  await seedRetries(rig, cohort, { count: falling, step: shortestStep, firstDue, everyMs: SECOND / rate });
  if (Date.now() > firstDue) rig.faults.push('seeding ran past the first due time');
  await sleep(Math.max(0, firstDue + (falling * SECOND) / rate - Date.now()));
  await rig.waitFor('the retries', () => cohort.received >= falling);
  if (cohort.ledger.repeated > 0) rig.faults.push(`${cohort.ledger.repeated} repeated`);

  return {
    'Retries waiting': waiting,
    'CPU with none waiting, % of a core': idle,
    'CPU while they wait, % of a core': loaded,
    'Retries that fell due': falling,
    'Arrived early': cohort.ledger.delaysMs.filter((lateMs) => lateMs < 0).length,
    'Lateness, least, ms': cohort.ledger.delayMsAt(0, falling),
    'Lateness, p50, ms': cohort.ledger.delayMsAt(0.5, falling),
    'Lateness, p99, ms': cohort.ledger.delayMsAt(0.99, falling),
    'Lateness, most, ms': cohort.ledger.delayMsAt(1, falling),
    'Sweeper repairs': await rig.sweeperRepairs(),
  };
}
