// JSON text for the values that JavaScript's own numbers and dates would round.

const MOST_DECIMAL_BYTES = 512;
const MOST_SCALE = 1000;
/** More than an event may be, since a source can keep just a few of a record's fields. */
export const MOST_JSON_LENGTH = 8 * 1024 * 1024;

/** A few bytes can stand for a long value, so a small record could fill the memory. */
export function checkLength(jsonLength: number): void {
  if (jsonLength > MOST_JSON_LENGTH) throw new RangeError('it is over 8 MiB as JSON');
}

export function withItem(list: string, item: string): string {
  checkLength(list.length + item.length);
  return list ? `${list},${item}` : item;
}

/** From the big-endian two's complement of its digits. */
export function decimalJson(unscaled: Uint8Array, scale: number): string {
  if (!Number.isInteger(scale)) throw new RangeError('a decimal has no whole number as its scale');
  if (unscaled.length > MOST_DECIMAL_BYTES || Math.abs(scale) > MOST_SCALE) {
    throw new RangeError('a decimal is too long');
  }
  const value = BigInt.asIntN(8 * unscaled.length, BigInt(`0x0${Buffer.from(unscaled).toString('hex')}`));
  if (scale <= 0) return String(value * 10n ** BigInt(-scale));
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0');
  return `${value < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** RFC 3339, from a count of units that are 10^-`digits` of a second. One beyond year 9999 stays a number. */
export function timeJson(units: number | bigint, digits: number, zone: 'Z' | '' = 'Z'): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((BigInt(units) % perSecond) + perSecond) % perSecond;
  const whole = new Date(Number((BigInt(units) - fraction) / perSecond) * 1000);
  const year = whole.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) return String(units);
  return `"${whole.toISOString().slice(0, 19)}.${decimalsOf(fraction, digits)}${zone}"`;
}

/** From a count of units since midnight. MySQL's times can be negative, or have more than 24 hours. */
export function timeOfDayJson(units: number | bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const length = BigInt(units < 0 ? -units : units);
  const seconds = length / perSecond;
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n]
    .map((part) => String(part).padStart(2, '0'))
    .join(':');
  return `"${units < 0 ? '-' : ''}${clock}.${decimalsOf(length % perSecond, digits)}"`;
}

/** Three, six or nine digits: the fewest that lose nothing. */
function decimalsOf(fraction: bigint, digits: number): string {
  return String(fraction)
    .padStart(digits, '0')
    .replace(/(?<=^(\d{3})+)(000)+$/, '');
}

export function dateJson(days: number | bigint): string {
  const time = timeJson(BigInt(days) * 86_400_000n, 3);
  return time.startsWith('"') ? time.replace(/T.*/, '"') : String(days);
}

/** JSON has no NaN or Infinity, so those are strings. */
export function doubleJson(value: number): string {
  return Number.isFinite(value) ? String(value) : `"${value}"`;
}

/** With the fewest digits that mean this 32-bit number, so that 0.1 is not 0.10000000149011612. */
export function floatJson(value: number): string {
  for (let precision = 6; precision < 9 && Number.isFinite(value); precision++) {
    const shorter = Number(value.toPrecision(precision));
    if (Math.fround(shorter) === value) return String(shorter);
  }
  return doubleJson(Number(value.toPrecision(9)));
}

export function bytesJson(bytes: Uint8Array): string {
  return `"${Buffer.from(bytes).toString('base64')}"`;
}

export function uuidText(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
