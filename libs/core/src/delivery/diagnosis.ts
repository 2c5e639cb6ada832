import { diagnoseFailure } from './failure-diagnoses.js';
import type { DeadReason } from './retry-policy.js';
import { diagnoseStatus } from './status-diagnoses.js';
import type { Words } from './words.js';

/** What went wrong and what to do, for whoever owns the receiver. */
export interface Diagnosis {
  summary: string;
  advice: string;
}

/** All that a delivery or a cause keeps of its latest attempt. */
export interface Symptoms {
  responseStatus: number | null;
  error: string | null;
  deadReason?: DeadReason | null;
}

const DISABLED: Words = [
  'The endpoint was disabled before this could be delivered.',
  'Fix whatever led to that, enable the endpoint, then retry. Events from while it was disabled can be recovered too.',
];

/** Null if nothing went wrong. */
export function diagnose(symptoms: Symptoms): Diagnosis | null {
  const words = wordsFor(symptoms);
  return words && { summary: words[0], advice: words[1] };
}

function wordsFor({ responseStatus, error, deadReason }: Symptoms): Words | null {
  if (deadReason === 'disabled') return DISABLED;
  if (responseStatus !== null) return diagnoseStatus(responseStatus);
  return error === null ? null : diagnoseFailure(error);
}
