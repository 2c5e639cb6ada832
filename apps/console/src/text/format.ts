const whole = new Intl.NumberFormat();
const brief = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

export const NOTHING = '–';

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

export function count(value: number | null | undefined): string {
  return typeof value === 'number' ? whole.format(value) : NOTHING;
}

export function counted(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** Rounded down, so that one failure never shows as 100%. */
export function percent(share: number | null | undefined): string {
  return typeof share === 'number' ? `${whole.format(Math.floor(share * 1000 + 1e-9) / 10)}%` : NOTHING;
}

export function duration(ms: number | null | undefined): string {
  if (typeof ms !== 'number') return NOTHING;
  return ms < 1000 ? `${brief.format(ms)} ms` : `${brief.format(ms / 1000)} s`;
}

export function rate(perSecond: number | null): string {
  return perSecond === null
    ? NOTHING
    : `${brief.format(perSecond < 1 ? Math.round(perSecond * 100) / 100 : Math.round(perSecond * 10) / 10)}/s`;
}

/** What the API gives a pull endpoint in place of a URL. */
export const PULL_ADDRESS = 'pull:';

/** What the screens call an endpoint. */
export function addressOf(url: string): string {
  return url === PULL_ADDRESS ? 'Pull endpoint' : url;
}

/** What an endpoint subscribes to, in short. */
export function subscriptionOf(events: string[]): string {
  if (events.includes('*')) return 'All events';
  return events.slice(0, 6).join(', ') + (events.length > 6 ? ', …' : '');
}

export function exactTime(time: string): string {
  return exact.format(new Date(time));
}

export function timeFrom(now: number, time: string): string {
  const seconds = (Date.parse(time) - now) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  // Without the full stop of "hr.", it can end a sentence.
  return unit ? relative.format(Math.trunc(seconds / unit[1]), unit[0]).replace('.', '') : 'now';
}

/** Such as `2026-07-01T09:30`, in the device's zone. Empty for what is no time. */
export function localInputOf(time: string | undefined): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
