import Table from 'cli-table3';
import {
  isMissing,
  lost,
  outOfOrder,
  repeatsOf,
  slowRecoveries,
  unjustifiedRepeats,
} from './ledger/checks.js';
import type { Episode, Ledger } from './ledger/ledger.js';
import type { Options } from './options.js';

const EXAMPLES_SHOWN = 5;

export interface Report {
  seed: number;
  seconds: number;
  events: { http: number; kafka: number };
  requests: number;
  repeats: number;
  /** Events that came over HTTP and that a restore or a failover erased before they were sent. */
  excused: number;
  /** Records that were deleted from a source before they were read. */
  missed: number;
  faults: (Episode & { repeats: number })[];
  /** Empty if the run passed. */
  failures: { check: string; count: number; examples: string[] }[];
  /** The folder with Hookline's logs, which is kept if the run failed. */
  logs?: string;
}

/** `findings` are the results of the checks that look beyond the ledger. */
export function buildReport(
  { seed, recoveryLimit }: Pick<Options, 'seed' | 'recoveryLimit'>,
  ledger: Ledger,
  seconds: number,
  findings: Record<string, string[]>,
): Report {
  const checks = {
    lost: lost(ledger),
    corrupt: ledger.flaws,
    'out-of-order': outOfOrder(ledger),
    repeated: unjustifiedRepeats(ledger),
    'slow-recovery': slowRecoveries(ledger, recoveryLimit),
    ...findings,
  };
  const acknowledged = ledger.entries.filter((entry) => entry.acknowledged);
  const http = acknowledged.filter(({ route }) => route === 'http').length;
  return {
    seed,
    seconds,
    events: { http, kafka: acknowledged.length - http },
    requests: ledger.entries
      .flatMap(({ deliveries }) => deliveries)
      .reduce((sum, { arrivals }) => sum + arrivals, 0),
    repeats: ledger.repeats.length,
    excused: acknowledged.filter((entry) => isMissing(entry) && ledger.isExcused(entry)).length,
    missed: acknowledged.filter((entry) => isMissing(entry) && entry.deletedFrom).length,
    faults: ledger.episodes.map((episode) => ({ ...episode, repeats: repeatsOf(ledger, episode).length })),
    failures: Object.entries(checks)
      .filter(([, lines]) => lines.length > 0)
      .map(([check, lines]) => ({ check, count: lines.length, examples: lines.slice(0, EXAMPLES_SHOWN) })),
  };
}

export function formatReport({
  seed,
  seconds,
  events,
  requests,
  repeats,
  excused,
  missed,
  faults,
  failures,
}: Report): string {
  const table = new Table({
    head: ['', 'Fault', 'What', 'Seconds', 'Events', 'Repeats', 'Allowed', 'Recovery s'],
    style: { head: [], border: [], compact: true },
  });
  for (const [index, fault] of faults.entries()) {
    table.push([
      index + 1,
      fault.kind,
      fault.detail,
      fault.seconds.toFixed(1),
      fault.events,
      fault.repeats,
      fault.repeatsAllowed ?? 'what was erased',
      fault.recoverySeconds?.toFixed(1),
    ]);
  }
  return [
    table.toString(),
    `Seed ${seed}: ${events.kafka} events over Kafka and ${events.http} over HTTP, in ${seconds.toFixed(0)} s.`,
    `${requests} requests, of which ${repeats} were repeats.`,
    `Restores and failovers erased ${excused} unsent HTTP events, and ${missed} records were deleted unread.`,
    ...failures.flatMap(({ check, count, examples }) => [
      `${check}: ${count}`,
      ...examples.map((line) => `  ${line}`),
    ]),
    failures.length > 0 ? 'Failed.' : 'Passed.',
  ].join('\n');
}
