import type { Comparison, Difference } from './comparison.js';
import { KNOWN_DIFFERENCES, knownAs } from './known-differences.js';
import { OPERATIONS, isCallOf } from './operations.js';

const shown = (value: unknown): string =>
  value === undefined ? 'nothing' : JSON.stringify(value).slice(0, 200);

const lineOf = ({ call, field, svix, hookline }: Difference): string =>
  `  ${call}: ${field} is ${shown(svix)} in Svix, and ${shown(hookline)} in Hookline`;

export function reportOn({
  differences,
  accepted,
  count,
}: Pick<Comparison, 'differences' | 'accepted' | 'count'>): { text: string; hasPassed: boolean } {
  const unexpected = differences.filter((difference) => !knownAs(difference));
  const missed = OPERATIONS.filter((operation) => !accepted.some((request) => isCallOf(operation, request)));
  const known = KNOWN_DIFFERENCES.map((entry) => {
    const calls = new Set(differences.filter((found) => knownAs(found) === entry).map(({ call }) => call));
    return `${String(calls.size).padStart(5)}  ${entry.reason}`;
  });
  const lines = [
    `Compared ${count} responses and deliveries, with ${OPERATIONS.length - missed.length} of ${OPERATIONS.length} operations.`,
    ...missed.map((operation) => `  Hookline accepted no call of ${operation}`),
    '\nKnown differences, and the number of calls that showed each:',
    ...known,
    `\nOther differences: ${unexpected.length}`,
    ...unexpected.map(lineOf),
  ];
  return { text: lines.join('\n'), hasPassed: unexpected.length === 0 && missed.length === 0 };
}
