import { availableParallelism, cpus } from 'node:os';
import Table from 'cli-table3';
import { hasFailed, type Figures, type Findings, type Result, type ScenarioResult } from './job.js';
import { median } from './median.js';
import type { Plan, StudyPlan } from './scenarios.js';

export interface Run extends ScenarioResult {
  scenario: string;
  /** Set if it ran on another build than the checkout's. */
  commit?: string;
  plan: Plan;
}

export interface StudyRun extends Findings {
  study: string;
  title: string;
  plan: StudyPlan;
}

export interface Report {
  machine: string;
  wire: { medianPerSecond: number; runs: Run[] };
  /** A paced scenario has no share, since the clock sets its rate. */
  scenarios: (Run & { shareOfWire: number | null })[];
}

export function buildReport(runs: Run[]): Report {
  const wireRuns = runs.filter(({ scenario }) => scenario === 'wire');
  const medianPerSecond = median(wireRuns.map(({ perSecond }) => perSecond));
  return {
    machine: `${availableParallelism()} cores (${cpus()[0]?.model ?? 'unknown'}), Node ${process.version}`,
    wire: { medianPerSecond, runs: wireRuns },
    scenarios: runs
      .filter(({ scenario }) => scenario !== 'wire')
      .map((run) => ({
        ...run,
        shareOfWire: run.plan.rate > 0 ? null : Math.round((run.perSecond * 100) / medianPerSecond) / 100,
      })),
  };
}

export function formatReport({ machine, wire, scenarios }: Report): string {
  const table = tableOf([
    'Scenario',
    'Per second',
    'Of wire',
    'Cost',
    'Idle %',
    'p50 ms',
    'p99 ms',
    'serve µs',
    'Postgres µs',
    'Kafka µs',
    'DB bytes',
    'WAL bytes',
    'Peak MiB',
    'Check',
  ]);
  for (const run of [...wire.runs.map((wireRun) => ({ ...wireRun, shareOfWire: null })), ...scenarios]) {
    table.push([
      labelOf(run),
      figure(run.perSecond),
      figure(run.shareOfWire, 2),
      figure(run.cost, 2),
      figure(run.idlePercent),
      figure(run.p50Ms, 1),
      figure(run.p99Ms, 1),
      figure(run.serveCpuUs),
      figure(run.postgresCpuUs),
      figure(run.kafkaCpuUs),
      figure(run.databaseBytes),
      figure(run.walBytes),
      figure(run.servePeakMiB),
      verdictOn(run),
    ]);
  }
  return [
    table.toString(),
    `wire's median is ${figure(wire.medianPerSecond)} deliveries a second, on ${machine}.`,
    "CPU time and bytes are for one delivery. Peak memory is the serve process's.",
  ].join('\n');
}

export function formatStudy({ study, title, figures, rows, faults }: StudyRun): string {
  const table = tableOf([`${study}: ${title}`, '']);
  for (const [label, value] of Object.entries(figures)) table.push([label, studyFigure(value)]);
  table.push(['Check', faults.join('\n') || 'ok']);
  return [...formatRows(rows), table.toString()].join('\n');
}

function formatRows(rows: Record<string, Figures>): string[] {
  const [first] = Object.values(rows);
  if (!first) return [];
  const table = tableOf(['', ...Object.keys(first)]);
  for (const [label, row] of Object.entries(rows)) {
    table.push([label, ...Object.values(row).map(studyFigure)]);
  }
  return [table.toString()];
}

function studyFigure(value: number | null): string {
  return figure(value, Number.isInteger(value) ? 0 : 1);
}

export function verdictOn(result: Result): string {
  if (!hasFailed(result)) return 'ok';
  const faults = `${result.missing} missing, ${result.repeated} repeated, ${result.outOfOrder} out of order`;
  return result.phase === 'warm-up' ? `${faults} in the warm-up` : faults;
}

export function labelOf({ scenario, commit }: Run): string {
  return commit === undefined ? scenario : `${scenario} at ${commit}`;
}

export function tableOf(head: string[]): Table.Table {
  return new Table({
    head,
    colAligns: head.map((_title, column) => (column === 0 ? 'left' : 'right')),
    style: { head: [], border: [], compact: true },
  });
}

export function figure(value: number | null | undefined, decimals = 0): string {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value?.toLocaleString('en-US', digits) ?? '';
}
