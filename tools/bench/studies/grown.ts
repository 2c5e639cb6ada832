import { SECOND } from '#core';
import type { Cohort } from '../load/cohort.js';
import { median } from '../median.js';
import { warmUpEvents } from '../scenarios.js';
import type { Figures, Rig } from './rig.js';
import { seedDelivered } from './seed-delivered.js';

const BURSTS = 3;
/** Ten million stored make a burst of the usual 50,000. */
const STORED_PER_BURST_EVENT = 200;

export async function grown(rig: Rig): Promise<Figures> {
  const events = Math.ceil(rig.plan.events / STORED_PER_BURST_EVENT);
  const warmUp = warmUpEvents({ ...rig.plan, events });
  const cohort = await rig.register({ capacity: 2 * (warmUp + BURSTS * events) });
  const fresh = await medianRate(rig, cohort, { label: 'Fresh', warmUp, events });

  const start = performance.now();
  await rig.whileStopped(() => seedDelivered(rig));
  const seedingSeconds = (performance.now() - start) / SECOND;
  const later = await medianRate(rig, cohort, { label: 'Grown', warmUp, events });

  return {
    'Fresh, deliveries a second': fresh,
    'Grown, deliveries a second': later,
    'Grown, % of fresh': (100 * later) / fresh,
    'Deliveries stored': await rig.number('SELECT count(*) FROM deliveries'),
    'Database, MiB': await rig.number('SELECT pg_database_size(current_database()) >> 20'),
    'Seeding, s': seedingSeconds,
  };
}

async function medianRate(
  rig: Rig,
  cohort: Cohort,
  { label, warmUp, events }: { label: string; warmUp: number; events: number },
): Promise<number> {
  await rig.settle();
  await rig.measure(`${label} warm-up`, cohort, warmUp);
  const rates: number[] = [];
  for (let burst = 1; burst <= BURSTS; burst++) {
    const { perSecond, serveCpuUs, machineCpuUs } = await rig.measure(`${label} ${burst}`, cohort, events);
    rig.rows[`${label} ${burst}`] = {
      'Per second': perSecond,
      'serve µs': serveCpuUs,
      'Machine µs': machineCpuUs,
    };
    rates.push(perSecond);
  }
  return median(rates);
}
