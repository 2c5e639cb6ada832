import { InvalidArgumentError } from 'commander';
import ms, { type StringValue } from 'ms';
import { readTime } from '#time';

const DURATION = /^\d{1,9}(\.\d+)? ?(ms|s|m|h|d|w|(sec|second|min|minute|hour|day|week)s?)$/;

export function listOf(text: string): string[] {
  return [...new Set(stepsOf(text))];
}

/** A list that can have the same item twice. */
export function stepsOf(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** A space separates types too, but not plain words, since a type can be named "Order Completed". */
export function typesOf(text: string): string[] {
  const pieces = text.split(/[,\n]/).map((piece) => piece.trim());
  return [...new Set(pieces.flatMap((piece) => (/^[a-z]+( [a-z]+)+$/i.test(piece) ? piece : listOf(piece))))];
}

export function wholeNumber(min: number, max = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} ${max < Infinity ? `to ${max}` : 'up'}.`);
  };
}

export function parseStatus(text: string): string {
  if (/^[1-9](\d\d|xx)$/i.test(text)) return text;
  throw new InvalidArgumentError('Give a status from 100 to 999, or a class such as 5xx.');
}

/** The unit is required: a bare 30 could be seconds or days. */
export function parseSeconds(text: string): number {
  if (!DURATION.test(text)) throw new InvalidArgumentError('Give a duration such as 30s, 15m, 2h or 7d.');
  return ms(text as StringValue) / 1000;
}

/** Gives RFC 3339. A time with no zone is in UTC, like every time that is printed. */
export function parseTime(text: string): string {
  const { utc, fault } = readTime(relativeTime(text) ?? text, 'dates and times');
  if (utc !== undefined && Date.parse(utc) >= 0) return new Date(utc).toISOString();
  throw new InvalidArgumentError(
    `Give how long ago (30m, 2h, 7d), or a date (2026-07-01). Otherwise it ${fault ?? 'must be in 1970 or later'}.`,
  );
}

/** Like `parseTime`, but a duration counts from now on. */
export function parseComingTime(text: string): string {
  const duration = text.replace(/^in /, '');
  if (DURATION.test(duration)) {
    return new Date(Date.now() + Math.min(parseSeconds(duration), 1e10) * 1000).toISOString();
  }
  const { utc, fault } = readTime(text, 'dates and times');
  if (utc !== undefined) return utc;
  throw new InvalidArgumentError(
    `Give how long from now (30m, 2h, 7d), or a date (2026-07-01). Otherwise it ${fault}.`,
  );
}

/** Gathers an option that may be repeated. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function relativeTime(text: string): string | undefined {
  const duration = text === 'now' ? '0s' : text.replace(/ ago$/, '');
  if (!DURATION.test(duration)) return undefined;
  const time = Date.now() - parseSeconds(duration) * 1000;
  return time >= 0 ? new Date(time).toISOString() : undefined;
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
