import { groupBy } from '#core';
import { median } from './median.js';
import { figure, tableOf, type Run } from './report.js';

const COMPARED = {
  perSecond: ['Per second', 0],
  cost: ['Cost', 2],
  idlePercent: ['Idle %', 0],
  p50Ms: ['p50 ms', 1],
  p99Ms: ['p99 ms', 1],
  servePeakMiB: ['Peak MiB', 0],
} satisfies Partial<Record<keyof Run, [title: string, decimals: number]>>;
type Figure = keyof typeof COMPARED;
const FIGURES = Object.keys(COMPARED) as Figure[];

/** Null for a figure that any turn lacks. */
type Medians = Record<Figure, number | null>;

export interface Comparison {
  scenario: string;
  /** The commit that the checkout took turns with. */
  against: string;
  checkout: Medians;
  other: Medians;
}

export function compare(runs: Run[]): Comparison[] {
  return [...groupBy(runs, ({ scenario }) => scenario)].flatMap(([scenario, turns]) => {
    const against = turns.find(({ commit }) => commit !== undefined)?.commit;
    if (against === undefined) return [];
    const of = (wanted: string | undefined): Medians =>
      mediansOf(turns.filter(({ commit }) => commit === wanted));
    return [{ scenario, against, checkout: of(undefined), other: of(against) }];
  });
}

function mediansOf(turns: Run[]): Medians {
  const medianOf = (name: Figure): number | null => {
    const values = turns.flatMap((turn) => turn[name] ?? []);
    return values.length === turns.length ? median(values) : null;
  };
  return Object.fromEntries(FIGURES.map((name) => [name, medianOf(name)])) as Medians;
}

export function formatComparisons(comparisons: Comparison[]): string {
  const table = tableOf(['Medians', ...FIGURES.map((name) => COMPARED[name][0])]);
  for (const { scenario, against, checkout, other } of comparisons) {
    const row = (medians: Medians): string[] =>
      FIGURES.map((name) => figure(medians[name], COMPARED[name][1]));
    const times = FIGURES.map((name) => figure(ratioOf(checkout[name], other[name]), 2));
    table.push([scenario, ...row(checkout)], [`  at ${against}`, ...row(other)], ['  times', ...times]);
  }
  return table.toString();
}

function ratioOf(value: number | null, base: number | null): number | null {
  return value === null || !base ? null : value / base;
}
