import { DAY, SECOND } from '../duration.js';
import type { Failure } from './failure.js';

/** What came of one HTTP request: a status, or the failure that prevented one. */
export interface Answer {
  status: number | null;
  failure: Failure | null;
  /** A list if the header was repeated. */
  retryAfter: string | string[] | null;
  /** By their names in lower case. */
  headers?: Record<string, string | string[] | undefined>;
  excerpt: Buffer | null;
  truncated: boolean;
}

/** Such as "60s", or the "60, 60" that a proxy makes of a repeated header. */
const SECONDS_WITH_SUFFIX = /^\s*(\d+(?:\.\d+)?)\s*(?:[,;]|s$|sec)/i;
const TIME_WITHOUT_ZONE = /:\d\d:\d\d(?:\.\d+| \d{4})?$/;

/** Null for a success. */
export function errorOf({ status, failure }: Answer): string | null {
  if (status === null) return failure?.message ?? 'There was no answer.';
  if (status >= 200 && status < 300) return null;
  const isRedirect = status >= 300 && status < 400;
  return `The endpoint answered ${status}${isRedirect ? ', and redirects are not followed' : ''}.`;
}

/** How long `Retry-After` asks us to wait, up to a day, or 0. If it is repeated, the longest counts. */
export function requestedWaitMs({ retryAfter }: Answer, now: number): number {
  if (retryAfter === null) return 0;
  return Math.max(...[retryAfter].flat().map((value) => waitMsOf(value, now)));
}

function waitMsOf(retryAfter: string, now: number): number {
  const seconds = Number(SECONDS_WITH_SUFFIX.exec(retryAfter)?.[1] ?? retryAfter);
  // Date.parse would take a time without a zone for local time.
  const date = retryAfter.trim().replace(TIME_WITHOUT_ZONE, '$&Z');
  const wait = Number.isNaN(seconds) ? Date.parse(date) - now : Math.ceil(seconds * SECOND);
  return wait > 0 ? Math.min(wait, DAY) : 0;
}
