import { DAY, SECOND } from '../duration.js';

export const FAILURE_KINDS = ['timeout', 'dns', 'connection', 'tls', 'blocked'] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

/** What came of one request: a status, or the failure that prevented one. */
export interface Answer {
  status: number | null;
  failure: FailureKind | null;
  /** The failure in a sentence. */
  error: string | null;
  /** A list if the header was repeated. */
  retryAfter: string | string[] | null;
  /** By their names in lower case. */
  headers?: Record<string, string | string[] | undefined>;
  excerpt: Buffer | null;
  truncated: boolean;
}

const RETRIED_CLIENT_ERRORS = new Set([408, 425, 429]);

/** Such as "60s", or the "60, 60" that a proxy makes of a repeated header. */
const SECONDS_WITH_SUFFIX = /^\s*(\d+(?:\.\d+)?)\s*(?:[,;]|s$|sec)/i;
const TIME_WITHOUT_ZONE = /:\d\d:\d\d(?:\.\d+| \d{4})?$/;

export function isSuccess({ status }: Answer): boolean {
  return status !== null && status >= 200 && status < 300;
}

/** The receiver understood the request and turned it down, so sending it again would not help. */
export function isRefusal({ status }: Answer): boolean {
  return status !== null && status >= 400 && status < 500 && !RETRIED_CLIENT_ERRORS.has(status);
}

export function isUnauthorized({ status }: Answer): boolean {
  return status === 401 || status === 403;
}

export function isGone({ status }: Answer): boolean {
  return status === 410;
}

export function errorOf(answer: Answer): string | null {
  if (isSuccess(answer)) return null;
  if (answer.status === null) return answer.error;
  const isRedirect = answer.status >= 300 && answer.status < 400;
  return `The endpoint answered ${answer.status}${isRedirect ? ', and redirects are not followed' : ''}.`;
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
