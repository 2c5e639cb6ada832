import type { Webhook } from './webhook.js';

const CHALLENGE_ID_PREFIX = 'hookline_test_challenge_';
/** It goes into a header. */
const CHALLENGE = /^[\w-]{1,200}$/;

/**
 * The headers to send with a 2xx if this verified request is the ownership challenge, and otherwise undefined.
 * The challenge is taken from what was signed, so that nobody without the secret can claim the URL.
 */
export function challengeHeaders([webhook]: readonly Webhook<unknown>[]): Record<string, string> | undefined {
  if (!webhook?.id.startsWith(CHALLENGE_ID_PREFIX)) return undefined;
  const challenge = (webhook.event as { data?: { challenge?: unknown } } | null)?.data?.challenge;
  if (typeof challenge !== 'string' || !CHALLENGE.test(challenge)) return undefined;
  return { 'webhook-challenge-response': challenge };
}
