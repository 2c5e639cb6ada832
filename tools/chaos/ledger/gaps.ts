import { isMissing } from './checks.js';
import type { Ledger } from './ledger.js';

/** An item of `GET /api/source-gaps`. Its range includes both offsets. */
export type ReportedGap = { topic: string; partition: number } & (
  | { cause: 'deleted'; first_offset: number; last_offset: number; records: number }
  | { cause: 'truncated' | 'recreated' }
);

/** Hookline must report each deleted record that it missed, once, and each truncation, and nothing else. */
export function misreportedGaps(ledger: Ledger, gaps: ReportedGap[]): string[] {
  const unreported = new Set(
    ledger.entries
      .filter(isMissing)
      .flatMap(({ deletedFrom: place }) => (place ? nameOf(place, place.offset) : [])),
  );
  const truncations = ledger.truncations.map((partition) => nameOf(partition));
  const lines: string[] = [];
  for (const gap of gaps) {
    if (gap.cause !== 'deleted') {
      const index = gap.cause === 'truncated' ? truncations.indexOf(nameOf(gap)) : -1;
      if (index >= 0) truncations.splice(index, 1);
      else lines.push(`no fault explains that ${nameOf(gap)} is reported as ${gap.cause}`);
      continue;
    }
    const { first_offset: first, last_offset: last, records } = gap;
    if (records !== last - first + 1) lines.push(`${nameOf(gap, first)} to ${last} is counted as ${records}`);
    for (let offset = first; offset <= last; offset++) {
      const name = nameOf(gap, offset);
      if (!unreported.delete(name)) lines.push(`${name} is reported twice, or was not missed`);
    }
  }
  return [
    ...lines,
    ...[...unreported].map((name) => `${name} was missed, and is not reported`),
    ...truncations.map((name) => `a truncation of ${name} is not reported`),
  ];
}

function nameOf({ topic, partition }: { topic: string; partition: number }, offset?: number): string {
  return `${topic} partition ${partition}${offset === undefined ? '' : ` offset ${offset}`}`;
}
