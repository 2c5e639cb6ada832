import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '#core';
import type { Cohort } from '../load/cohort.js';
import { residentMiB } from '../load/usage.js';
import { median } from '../median.js';
import { QUICK_RETRIES, type StudyPlan } from '../scenarios.js';
import type { Figures, Rig } from './rig.js';

/** A minute each, at the default length. */
const PERIODS = 20;
const QUARTER = PERIODS / 4;
const SAMPLES_PER_PERIOD = 30;
const RETAINED_PERIODS = 2;
const MAX_GROWTH_PERCENT = 10;

export function soakSettings({ seconds }: StudyPlan): Record<string, string> {
  return { ...QUICK_RETRIES, HOOKLINE_RETENTION: `${Math.ceil((seconds * RETAINED_PERIODS) / PERIODS)}s` };
}

export async function soak(rig: Rig): Promise<Figures> {
  const { rate, seconds } = rig.plan;
  if (rate === 0) throw new Error('soak needs a rate.');
  const events = rate * seconds;
  const cohort = await rig.register({ capacity: events });
  await rig.settle();

  const [expected, memory] = await Promise.all([cohort.publish(events), watchPeriods(rig, cohort)]);
  await rig.waitFor('every delivery', () => cohort.received >= expected);
  if (cohort.ledger.repeated > 0) rig.faults.push(`${cohort.ledger.repeated} repeated`);

  // The first quarter is left out, since the heap and the tables are still filling.
  const early = median(memory.slice(QUARTER, 2 * QUARTER));
  const late = median(memory.slice(-QUARTER));
  const growthPercent = (100 * (late - early)) / early;
  if (growthPercent > MAX_GROWTH_PERCENT) rig.faults.push(`memory grew by over ${MAX_GROWTH_PERCENT}%`);
  const eventsLeft = await rig.number('SELECT count(*) FROM events');
  if (eventsLeft > events / 2) rig.faults.push('retention fell behind');

  return {
    Deliveries: cohort.received,
    'Failed attempts': cohort.receiver.failedAt.length,
    'Events still stored': eventsLeft,
    'Memory in the second quarter, MiB': early,
    'Memory in the last quarter, MiB': late,
    'Growth, %': growthPercent,
    'p50 ms': cohort.ledger.delayMsAt(0.5, expected),
    'p99 ms': cohort.ledger.delayMsAt(0.99, expected),
  };
}

/** Adds a row for each period, and gives each one's median resident memory. */
async function watchPeriods(rig: Rig, cohort: Cohort): Promise<number[]> {
  const periodMs = (rig.plan.seconds * SECOND) / PERIODS;
  const start = performance.now();
  const medians: number[] = [];
  for (let period = 0; period < PERIODS; period++) {
    const samples: number[] = [];
    for (let sample = 1; sample <= SAMPLES_PER_PERIOD; sample++) {
      await sleep(Math.max(0, start + (period + sample / SAMPLES_PER_PERIOD) * periodMs - performance.now()));
      samples.push(await residentMiB(rig.job.service.pid));
    }
    medians.push(median(samples));
    const label = `Minute ${Number((((period + 1) * periodMs) / MINUTE).toFixed(3))}`;
    const row = {
      'Resident MiB': Math.round(median(samples)),
      'Rows stored': await rig.countRows(),
      Delivered: cohort.received,
    };
    rig.rows[label] = row;
    console.error(`${label}: ${JSON.stringify(row)}`);
  }
  return medians;
}
