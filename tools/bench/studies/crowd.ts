import type { Figures, Rig } from './rig.js';

const SAMPLE_EVERY_MS = 250;

export async function crowd(rig: Rig): Promise<Figures> {
  const { events, rate, seconds } = rig.plan;
  const cohort = await rig.register({ capacity: events + rate * seconds });
  await rig.settle();
  await rig.measure('backlog', cohort, events, 0);
  await rig.settle();

  const waitingAtStart = (await rig.countDeliveries('pending')) - cohort.receiver.held;
  const held = [cohort.receiver.held];
  const sampling = setInterval(() => held.push(cohort.receiver.held), SAMPLE_EVERY_MS);
  const healthy = await rig.measure('steady', cohort, rate * seconds);
  clearInterval(sampling);
  if (cohort.received === 0) rig.faults.push('no healthy delivery was measured; raise --seconds');

  return {
    'Healthy p50, ms': healthy.p50Ms,
    'Healthy p99, ms': healthy.p99Ms,
    'Healthy deliveries measured': cohort.received,
    'Hanging requests out, fewest': Math.min(...held),
    'Hanging requests out, most': Math.max(...held),
    'Waiting behind them at the start': waitingAtStart,
    'Waiting behind them at the end': (await rig.countDeliveries('pending')) - cohort.receiver.held,
    'Peak memory, MiB': healthy.servePeakMiB,
  };
}
