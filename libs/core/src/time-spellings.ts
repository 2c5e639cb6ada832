// Takes a written time apart. Whether the parts name a real moment is for time.ts to say.

export interface WrittenTime {
  /** As 2026-07-01. */
  date: string;
  /** As 12:00:00. Undefined for a date by itself. */
  clock?: string;
  /** The digits after the seconds. */
  fraction: string;
  /** Whatever follows the clock. */
  zone: string;
}

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`;
const YEAR = String.raw`(?<year>\d{4})`;
const MONTH = String.raw`(?<month>[a-z]{3,9})\.?`;
const DAY_OF_MONTH = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const FRACTION = String.raw`(?:[.,](?<fraction>\d+))?`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)${FRACTION})?(?: ?(?<half>[ap]m)\b)?`;
const ZONE = String.raw` ?(?<zone>.*)`;

const SPELLINGS = [
  // RFC 3339, and what databases and strftime make of it.
  String.raw`${YEAR}[-/.](?<month>\d\d?)[-/.]${DAY_OF_MONTH}(?:[t _]${CLOCK}${ZONE})?`,
  // ISO 8601's basic form: 20260701T120000Z.
  String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)[t ]?(?<hour>\d\d)(?<minute>\d\d)(?:(?<second>\d\d)${FRACTION})?(?![\d.,])${ZONE}`,
  // HTTP, email and access logs: Wed, 01 Jul 2026 12:00:00 GMT.
  `${WEEKDAY}${DAY_OF_MONTH}[ /-]${MONTH}[ /-]${YEAR}(?:(?:,? |:| at )${CLOCK}${ZONE})?`,
  // JavaScript and American prose: Wed Jul 01 2026 12:00:00 GMT+0000.
  `${WEEKDAY}${MONTH} ${DAY_OF_MONTH},? ${YEAR}(?:(?:,? | at )${CLOCK}${ZONE})?`,
  // Git: Wed Jul 1 12:00:00 2026 +0000.
  `${WEEKDAY}${MONTH} ${DAY_OF_MONTH} ${CLOCK} ${YEAR}${ZONE}`,
  // Java and the date command: Wed Jul 01 12:00:00 UTC 2026.
  `${WEEKDAY}${MONTH} ${DAY_OF_MONTH} ${CLOCK}${ZONE} ${YEAR}`,
].map((spelling) => new RegExp(`^${spelling}$`, 'i'));

export function partsOfTime(text: string): WrittenTime | undefined {
  for (const spelling of SPELLINGS) {
    const parts: Partial<Record<string, string>> | undefined = spelling.exec(text)?.groups;
    if (!parts) continue;
    const { year, month = '', day = '', hour, minute, second = '00', fraction = '', half, zone = '' } = parts;
    const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
    return {
      date: `${year}-${twoDigits(monthNumber)}-${twoDigits(day)}`,
      clock: hour && `${twoDigits(hourOfDay(Number(hour), half))}:${minute}:${second}`,
      fraction,
      zone,
    };
  }
  return undefined;
}

function hourOfDay(hour: number, half: string | undefined): number {
  if (!half) return hour;
  return hour > 12 ? NaN : (hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0);
}

function twoDigits(value: number | string): string {
  return String(value).padStart(2, '0');
}

/** Only abbreviations that have one meaning. CST, PST, IST and BST each have several. */
const HOURS_AHEAD = new Map(
  Object.entries({
    ...{ Z: 0, UT: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3 },
    ...{ HKT: 8, SGT: 8, JST: 9, KST: 9, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
    ...{ EDT: -4, EST: -5, MDT: -6, MST: -7, PDT: -7 },
  }),
);

/** Java, JavaScript and Go add the zone's name after its offset, and Go a reading of its monotonic clock. */
const REMARKS = /(?<=.)(\[[^\]]+\])+$| \([^)]+\)$|(?<=\d{4}) ([A-Z]{3,5}|[+-]\d{2,4})( m=[+-][\d.]+)?$/;
const OFFSET = /^(?:GMT|UTC?)? ?([+\u2212-])([01]?\d|2[0-3])(?::?([0-5]\d)(?::([0-5]\d))?)?$/i;

/** How many seconds a zone is ahead of UTC, if that is the same all year. */
export function offsetOfZone(zone: string): number | undefined {
  const bare = zone.replace(REMARKS, '');
  const [, sign, hours, minutes = 0, seconds = 0] = OFFSET.exec(bare) ?? [];
  if (sign) return (sign === '+' ? 1 : -1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  const named = HOURS_AHEAD.get(bare.toUpperCase());
  return named === undefined ? undefined : named * 3600;
}

const DAY = 86_400_000;
const regionFormats = new Map<string, Intl.DateTimeFormat>();

/**
 * The offsets at which the clocks of a region such as Europe/Paris show this time, given as if it were UTC. Where
 * they change, there are none or two. Undefined if there is no such region.
 */
export function offsetsInRegion(zone: string, shown: number): number[] | undefined {
  const timeZone = /^\[?([a-z]+\/[\w/+-]+)\]?$/.exec(zone.toLowerCase())?.[1];
  if (!timeZone) return undefined;
  let format = regionFormats.get(timeZone);
  try {
    format ??= new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  regionFormats.set(timeZone, format);
  const offsetAt = (time: number): number =>
    offsetOfZone(format.formatToParts(time).at(-1)?.value ?? '') ?? NaN;
  const nearby = new Set([offsetAt(shown - DAY), offsetAt(shown + DAY)]);
  return [...nearby].filter((offset) => offsetAt(shown - offset * 1000) === offset);
}
