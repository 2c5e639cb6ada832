import { InvalidArgumentError } from 'commander';
import ms, { type StringValue } from 'ms';

const DURATION = /^\d{1,9}(\.\d+)? ?(ms|s|m|h|d|w|(sec|second|min|minute|hour|day|week)s?)$/;
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

export function listOf(text: string): string[] {
  return [...new Set(text.split(/[\s,]+/).filter(Boolean))];
}

export function wholeNumber(min: number, max = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} ${max < Infinity ? `to ${max}` : 'up'}.`);
  };
}

/** The unit is required: a bare 30 could be seconds or days. */
export function parseSeconds(text: string): number {
  if (!DURATION.test(text)) throw new InvalidArgumentError('Give a duration such as 30s, 15m, 2h or 7d.');
  return ms(text as StringValue) / 1000;
}

/** Gives RFC 3339. A time with no zone is in UTC, like every time that is printed. */
export function parseTime(text: string): string {
  const time = new Date(relativeTime(text) ?? absoluteTime(text) ?? NaN);
  if (time.getTime() >= 0) return time.toISOString();
  throw new InvalidArgumentError(
    'Give how long ago (30m, 2h, 7d), a date (2026-07-01) or a time (2026-07-01T12:00:00Z).',
  );
}

function relativeTime(text: string): number | undefined {
  if (text === 'now') return Date.now();
  const duration = text.replace(/ ago$/, '');
  return DURATION.test(duration) ? Date.now() - parseSeconds(duration) * 1000 : undefined;
}

function absoluteTime(text: string): number | undefined {
  const [, date, time = '00:00', zone = 'Z'] = DATE_AND_TIME.exec(text) ?? [];
  // `Date` would take 30 February for a day in March.
  if (!date || new Date(date).getUTCDate() !== Number(date.slice(-2))) return undefined;
  return Date.parse(`${date}T${time}${zone.toUpperCase()}`);
}

export function parseJsonObject(text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON: ${(error as Error).message}`);
  }
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return { ...value };
  throw new InvalidArgumentError('Give a JSON object.');
}

type Pairs = Record<string, string>;

/** Gathers an option that may be repeated, such as `--header 'Name: value'`. */
export function pairsSplitBy(separator: string): (text: string, earlier?: Pairs) => Pairs {
  return (text, earlier) => {
    const at = text.indexOf(separator);
    if (at < 1) throw new InvalidArgumentError(`Give it as name${separator}value.`);
    return { ...earlier, [text.slice(0, at).trim()]: text.slice(at + separator.length).trim() };
  };
}
