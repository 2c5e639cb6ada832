import { FAILURE_DIAGNOSES, type Words } from './failure-diagnoses.js';
import type { FailureCode, FailureDetails } from './failure.js';
import type { DeadReason } from './retry-policy.js';
import { diagnoseStatus } from './status-diagnoses.js';
import { uncodedFailure } from './uncoded-failures.js';

/** What went wrong and what to do, for whoever owns the receiver. */
export interface Diagnosis {
  summary: string;
  advice: string;
}

/** All that a delivery or a cause keeps of its latest attempt. */
export interface Symptoms {
  responseStatus: number | null;
  error: string | null;
  /** Null in rows from before failures had codes. */
  failureCode?: FailureCode | null;
  failureDetails?: FailureDetails | null;
  deadReason?: DeadReason | null;
}

const DISABLED: Words = [
  'The endpoint was disabled before this could be delivered.',
  'Fix whatever led to that, enable the endpoint, then retry. Events from while it was disabled can be recovered too.',
];

const EXPIRED: Words = [
  'No consumer fetched this delivery within the retention.',
  'Run a consumer for this endpoint, then retry.',
];

const UNKNOWN: Words = ['{message}', 'Send a test to see whether it still happens, then retry.'];

/** Null if nothing went wrong. */
export function diagnose(symptoms: Symptoms): Diagnosis | null {
  const words = wordsFor(symptoms);
  return words && { summary: words[0], advice: words[1] };
}

/** Failures of the network, and statuses. Any other's message can quote a script, a token server or a service. */
export function isInOwnWords(code: FailureCode | null | undefined): boolean {
  return /^(http|timeout|dns|tls|connection)\./.test(code ?? '');
}

/** Any detail but these can hold a part of a payload or of a response. */
const QUOTE = /\{(?!(?:host|address|date|timeout|events|problem)\})/;

const IN_PLACE_OF_QUOTE: Partial<Record<string, string>> = {
  transform: 'A script failed.',
  oauth: 'The token server gave no token.',
  service: 'The destination did not take it.',
};

const ALL_WORDS: [code: string, words: Words][] = [...Object.entries(FAILURE_DIAGNOSES), ['', UNKNOWN]];

/** For a reader who may not see payloads or responses. Advice is fixed text, so it tells which summary this is. */
export function withoutQuotes({ summary, advice }: Diagnosis): Diagnosis {
  const candidates = ALL_WORDS.filter(([, words]) => words[1] === advice);
  const [code] = candidates.find(([, words]) => QUOTE.test(words[0])) ?? [];
  if (code === undefined || candidates.some(([, words]) => words[0] === summary)) return { summary, advice };
  const what = IN_PLACE_OF_QUOTE[code.split('.')[0] ?? ''] ?? 'The attempt failed.';
  return { summary: `${what} The details are hidden, since they can quote a payload or a response.`, advice };
}

function wordsFor({
  responseStatus,
  error,
  failureCode,
  failureDetails,
  deadReason,
}: Symptoms): Words | null {
  if (deadReason === 'disabled') return DISABLED;
  if (deadReason === 'expired') return EXPIRED;
  if (responseStatus !== null && (failureCode ?? 'http.status') === 'http.status') {
    return diagnoseStatus(responseStatus);
  }
  if (error === null) return null;

  const failure = failureCode ? { code: failureCode, details: failureDetails } : uncodedFailure(error);
  // A newer version of Hookline may have stored a code that this one does not know.
  const known: Partial<Record<string, Words>> = FAILURE_DIAGNOSES;
  const [summary, advice] = known[failure?.code ?? ''] ?? UNKNOWN;
  return [summary.replace(/\{(\w+)\}/g, (_, name: string) => failure?.details?.[name] ?? error), advice];
}
