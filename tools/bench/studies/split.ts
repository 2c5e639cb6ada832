import { startServe } from '../../rig/serve-process.js';
import { Api, DELIVERED } from '../load/api.js';
import type { Cohort } from '../load/cohort.js';
import { warmUpEvents } from '../scenarios.js';
import type { Figures, Rig } from './rig.js';

export const ROLES_BUT_DELIVERY = 'api,ingest,retry';

const REBALANCES = 'hookline_rebalances_total';
const MAX_WARM_UPS = 10;

export async function split(rig: Rig, processes: number): Promise<Figures> {
  const { service, nodeFlags } = rig.job;
  const options = { nodeFlags, signal: new AbortController().signal, role: 'delivery' };
  const fleet = await Promise.all(
    Array.from({ length: processes }, () => startServe(service.environment, options)),
  );
  try {
    return await measureShares(
      rig,
      fleet.map(({ url }) => new Api({ ...service, url })),
    );
  } finally {
    await Promise.all(fleet.map((serve) => serve.stop()));
  }
}

async function measureShares(rig: Rig, fleet: Api[]): Promise<Figures> {
  const cohort = await rig.register({ capacity: MAX_WARM_UPS * warmUpEvents(rig.plan) + rig.plan.events });
  await warmUpUntilStable(rig, cohort, fleet);
  const [before, rebalances] = await Promise.all([readEach(fleet, DELIVERED), total(fleet, REBALANCES)]);
  const { perSecond } = await rig.measure('burst', cohort, rig.plan.events);
  await rig.waitFor(
    'the counts',
    async () => (await total(fleet, DELIVERED)) >= sum(before) + cohort.received,
    100,
  );

  const counts = (await readEach(fleet, DELIVERED)).map((count, index) => count - (before[index] ?? 0));
  for (const [index, count] of counts.entries()) {
    rig.rows[`Process ${index + 1}`] = { Deliveries: count, 'Share, %': (100 * count) / sum(counts) };
  }
  return {
    'Deliveries a second': perSecond,
    'Rebalances during the burst': (await total(fleet, REBALANCES)) - rebalances,
  };
}

/** A share means little while partitions are still changing hands. */
async function warmUpUntilStable(rig: Rig, cohort: Cohort, fleet: Api[]): Promise<void> {
  for (let round = 0; round < MAX_WARM_UPS; round++) {
    const rebalances = await total(fleet, REBALANCES);
    await rig.settle();
    await rig.measure('warm-up', cohort, warmUpEvents(rig.plan));
    await rig.settle();
    const now = await readEach(fleet, REBALANCES);
    if (!now.includes(0) && sum(now) === rebalances) return;
  }
  rig.faults.push('the processes never stopped rebalancing');
}

function readEach(fleet: Api[], series: string): Promise<number[]> {
  return Promise.all(fleet.map((api) => api.metric(series)));
}

async function total(fleet: Api[], series: string): Promise<number> {
  return sum(await readEach(fleet, series));
}

function sum(values: number[]): number {
  return values.reduce((soFar, value) => soFar + value, 0);
}
