import type { FAILURE_DIAGNOSES } from './failure-diagnoses.js';

export const FAILURE_KINDS = ['timeout', 'dns', 'connection', 'tls', 'blocked', 'transform'] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

/** Codes are stored, so one is never renamed or given another meaning. `http.status` is any answer but a 2xx. */
export type FailureCode = keyof typeof FAILURE_DIAGNOSES | 'http.status';

/** The values that a code's diagnosis quotes, such as a host or a date. */
export type FailureDetails = Record<string, string>;

/** Why a delivery was not delivered. All of it is safe to store and to show to the receiver's owner. */
export interface Failure {
  code: FailureCode;
  message: string;
  details?: FailureDetails;
}

/** The API's coarser name for a failure, which is the first part of its code. Null for a code of any other kind. */
export function failureKindOf({ code }: Failure): FailureKind | null {
  if (code.startsWith('internal.')) return 'blocked';
  return FAILURE_KINDS.find((kind) => code.startsWith(kind)) ?? null;
}
