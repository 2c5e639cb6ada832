// The one reader of times, for events, filters, the API and the command line.
// The command line loads it at every start, so it imports no package.
import { offsetOfZone, offsetsInRegion, partsOfTime, type WrittenTime } from './time-spellings.js';

/** RFC 3339 has four digits for the year. */
export const LATEST_TIME = Date.UTC(9999, 11, 31);
const END_OF_9999 = Date.UTC(10_000, 0, 1);
const EARLIEST_TIME = Date.parse('0000-01-01T00:00:00Z');

/** As seconds this is the year 5138, and as milliseconds 1973. */
const FIRST_EPOCH_IN_MILLISECONDS = 1e11;
const LONGEST_TIME = 100;

export const TIME_WANTED = 'must be a time with its zone, such as 2026-07-01T12:00:00Z, or an epoch';

/** What most producers write. Days that some months lack are left to the full reading. */
const PLAIN_UTC =
  /^\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?Z$/;
/** Such as 20260701 or 20260701120000. Ten or thirteen such digits are a likely epoch, and are taken for one. */
const DATE_IN_DIGITS = /^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6}|\d{9})?(\.|$)/;
const YEAR_LAST = /^\d\d?[/.-]\d\d?[/.-]\d{2,4}\b/;

/** What is taken to be in UTC although it names no zone. */
export type AssumedUtc = 'nothing' | 'dates' | 'dates and times';

/** RFC 3339 in UTC, with every digit of the fraction that was given. Or a complaint, to follow a field's name. */
export type TimeReading = { utc: string; fault?: undefined } | { utc?: undefined; fault: string };

export function readTime(given: string | number, assumed: AssumedUtc = 'nothing'): TimeReading {
  if (typeof given === 'string' && PLAIN_UTC.test(given)) return { utc: given };
  const written = String(given);
  const reading =
    written.length > LONGEST_TIME
      ? { fault: 'is too long' }
      : typeof given === 'number'
        ? readEpoch(written)
        : readText(given.trim().replace(/\s+/g, ' '), assumed);
  if (reading.fault === undefined) return reading;
  return { fault: `${TIME_WANTED}, but ${JSON.stringify(written.slice(0, LONGEST_TIME))} ${reading.fault}` };
}

function readText(text: string, assumed: AssumedUtc): TimeReading {
  // A shorter number is more likely a year or a count than a time in 1970.
  if (/^(0|\d{8,}(\.\d+)?)$/.test(text)) return readEpoch(text);
  // Java writes a large double with an exponent.
  if (/^\d\.\d+e\+?\d\d?$/i.test(text)) return readEpoch(String(Number(text)));
  const dotNetEpoch = /^\/Date\((-?\d+)([+-]\d{4})?\)\/$/.exec(text)?.[1];
  if (dotNetEpoch) return inUtc(Number(dotNetEpoch));

  const parts = partsOfTime(text);
  if (parts) return readParts(parts, assumed);
  return { fault: YEAR_LAST.test(text) ? 'could have its day or its month first' : 'cannot be read as one' };
}

/**
 * Guesses seconds, milli-, micro- or nanoseconds from the size. The digits stay text, since a double would round them.
 */
function readEpoch(text: string): TimeReading {
  const [, whole, decimals = ''] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined) return { fault: 'is outside the years 1970 to 9999' };
  if (DATE_IN_DIGITS.test(text)) return { fault: 'could be an epoch, or a date with no zone' };
  const epoch = Number(whole);
  const places =
    epoch < FIRST_EPOCH_IN_MILLISECONDS ? 0 : epoch <= LATEST_TIME ? 3 : epoch <= LATEST_TIME * 1000 ? 6 : 9;
  const seconds = whole.slice(0, whole.length - places);
  return inUtc(Number(seconds) * 1000, (whole.slice(seconds.length) + decimals).padEnd(3, '0'));
}

function readParts({ date, clock, fraction, zone }: WrittenTime, assumed: AssumedUtc): TimeReading {
  // A leap second is read as the second that follows it, as Postgres does.
  const isLeap = clock?.endsWith('9:60') === true;
  const shown = Date.parse(`${date}T${clock?.replace(/9:60$/, '9:59') ?? '00:00:00'}Z`) + (isLeap ? 1000 : 0);
  // `Date` would take 30 February for a day in March.
  if (Number.isNaN(shown) || new Date(date).getUTCDate() !== Number(date.slice(-2))) {
    return { fault: 'names a day or a time of day that does not exist' };
  }
  if (zone === '') {
    const isUtc = assumed === 'dates and times' || (assumed === 'dates' && clock === undefined);
    if (isUtc) return inUtc(shown, fraction);
    return { fault: clock === undefined ? 'has no time of day and no zone' : 'has no zone' };
  }

  const fixed = offsetOfZone(zone);
  const offsets = fixed === undefined ? offsetsInRegion(zone, shown) : [fixed];
  if (!offsets) return { fault: 'has a zone that is unknown or has several meanings; give its offset' };
  const [offset, another] = offsets;
  if (offset === undefined) return { fault: 'was skipped when the clocks changed' };
  if (another !== undefined) return { fault: 'came twice when the clocks changed; give its offset' };
  // A time that is converted has at least milliseconds, like every time that Hookline writes.
  return inUtc(shown - offset * 1000, /^(Z|UTC?|GMT)$/i.test(zone) ? fraction : fraction.padEnd(3, '0'));
}

/** `fraction` takes the place of the milliseconds. */
function inUtc(milliseconds: number, fraction?: string): TimeReading {
  if (!(milliseconds >= EARLIEST_TIME && milliseconds < END_OF_9999)) {
    return { fault: 'is outside the years 0 to 9999' };
  }
  const text = new Date(milliseconds).toISOString();
  return { utc: fraction === undefined ? text : `${text.slice(0, 19)}${fraction && '.'}${fraction}Z` };
}
