import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '#core';
import type { Cohort } from '../load/cohort.js';
import { familyCpuUs, findServer } from '../load/server-cpu.js';
import type { Figures, Rig } from './rig.js';

/** A minute each, at the default length. */
const PERIODS = 10;
const MAX_GROWTH_PERCENT = 25;
const MOST_EVENTS_PER_CALL = 400;

const BLOCKS = 'SELECT blks_hit + blks_read FROM pg_stat_database WHERE datname = current_database()';
const ENTRIES = `SELECT indexrelname AS index, idx_tup_read::float8 AS entries FROM pg_stat_user_indexes`;

interface Totals {
  deliveries: number;
  blocks: number;
  cpuUs: number;
  entriesByIndex: Map<string, number>;
}

/** What each delivery of a period cost Postgres. */
interface Cost {
  blocks: number;
  entries: number;
  cpuUs: number;
}

/** Delivers at a steady rate while a snapshot is held, as pg_dump holds one. */
export async function snapshot(rig: Rig): Promise<Figures> {
  const { rate, seconds } = rig.plan;
  if (rate === 0) throw new Error('snapshot needs a rate.');
  const cohort = await rig.register({ capacity: rate * seconds });
  await rig.settle();

  const holder = await rig.db.connect();
  await holder.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT FROM events LIMIT 1');
  const [expected, costs] = await Promise.all([publishInOrder(rig, cohort), watchPeriods(rig, cohort)]);
  await rig.waitFor('every delivery', () => cohort.received >= expected);
  holder.release(true);

  const { repeated, outOfOrder } = cohort.ledger;
  if (repeated + outOfOrder > 0) rig.faults.push(`${repeated} repeated, ${outOfOrder} out of order`);
  // The first two periods are left out, since the tables are new and the look back is not yet at its full length.
  const growthOf = (figure: keyof Cost): number => {
    const sum = (periods: Cost[]): number => periods.reduce((total, cost) => total + cost[figure], 0);
    return 100 * (sum(costs.slice(-3)) / sum(costs.slice(2, 5)) - 1);
  };
  if (Math.max(growthOf('blocks'), growthOf('entries')) > MAX_GROWTH_PERCENT) {
    rig.faults.push(`the cost of a delivery grew by over ${MAX_GROWTH_PERCENT}%`);
  }
  return {
    Deliveries: cohort.received,
    'Growth in blocks, %': growthOf('blocks'),
    'Growth in index entries, %': growthOf('entries'),
    'Growth in Postgres CPU, %': growthOf('cpuUs'),
    'p99 ms': cohort.ledger.delayMsAt(0.99, expected),
  };
}

/** Makes one call at a time, since a producer's concurrent calls can overtake each other. Gives the deliveries to expect. */
async function publishInOrder({ plan }: Rig, cohort: Cohort): Promise<number> {
  const all = cohort.reserve(plan.rate * plan.seconds);
  const expected = cohort.ledger.startPhase(all);
  const start = performance.now();
  for (let from = all.from; from < all.to;) {
    await sleep(1);
    const due = all.from + Math.floor((plan.rate * (performance.now() - start)) / SECOND);
    const to = Math.min(due, all.to, from + MOST_EVENTS_PER_CALL);
    if (to > from) await cohort.send({ from, to });
    from = to;
  }
  return expected;
}

/** Adds a row for each period. The gauges are read in each, as a monitoring system would. */
async function watchPeriods(rig: Rig, cohort: Cohort): Promise<Cost[]> {
  const postgres = await findServer('postgres', rig.settings.databaseUrl);
  const readTotals = async (): Promise<Totals> => {
    const { rows } = await rig.db.query<{ index: string; entries: number }>(ENTRIES);
    return {
      deliveries: cohort.received,
      blocks: await rig.number(BLOCKS),
      cpuUs: postgres === undefined ? NaN : familyCpuUs(postgres),
      entriesByIndex: new Map(rows.map(({ index, entries }) => [index, entries])),
    };
  };

  const periodMs = (rig.plan.seconds * SECOND) / PERIODS;
  const start = performance.now();
  const costs: Cost[] = [];
  let before = await readTotals();
  for (let period = 1; period <= PERIODS; period++) {
    await rig.api.call('GET', '/metrics');
    await sleep(Math.max(0, start + period * periodMs - performance.now()));
    const after = await readTotals();
    const deliveries = after.deliveries - before.deliveries;
    const read = [...after.entriesByIndex]
      .map(([index, entries]) => ({ index, entries: entries - (before.entriesByIndex.get(index) ?? 0) }))
      .sort((a, b) => b.entries - a.entries);
    const cost = {
      blocks: (after.blocks - before.blocks) / deliveries,
      entries: read.reduce((sum, { entries }) => sum + entries, 0) / deliveries,
      cpuUs: (after.cpuUs - before.cpuUs) / deliveries,
    };
    costs.push(cost);
    const label = `To ${(period * periodMs) / SECOND} s`;
    rig.rows[label] = {
      Deliveries: deliveries,
      'Blocks each': Math.round(cost.blocks),
      'Index entries each': Math.round(cost.entries),
      'Postgres CPU µs each': Math.round(cost.cpuUs),
    };
    const mostRead = read
      .slice(0, 3)
      .map(({ index, entries }) => `${index} ${Math.round(entries / deliveries)}`);
    console.error(`${label}: ${JSON.stringify(rig.rows[label])}; most read: ${mostRead.join(', ')}`);
    before = after;
  }
  return costs;
}
