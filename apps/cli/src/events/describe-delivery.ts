import type { Schemas } from '#sdk';
import { indented, oneLine, shortTime } from '../terminal/words.js';

const MOST_EXCERPT_SHOWN = 200;

export type Answer = Pick<
  Schemas['Attempt'],
  'response_status' | 'duration_ms' | 'error' | 'response_excerpt'
>;
type Delivery = Schemas['Delivery'] & { attempts: Schemas['Attempt'][] };

const WHY_DEAD = {
  exhausted: 'every retry failed',
  refused: 'the receiver refused it',
  disabled: 'the webhook was disabled',
  transform: 'a script failed',
  expired: 'it was never fetched',
};

const WHY_CANCELLED = {
  discarded: 'it was discarded',
  webhook_deleted: 'the webhook was deleted',
  internal: 'its type was made internal',
  event_cancelled: 'the event was cancelled',
  transform: "the webhook's script cancelled it",
  test_failed: 'the test failed, and a test is not retried',
};

const HOLDS = {
  disabled: 'about to be given up',
  schedule: 'scheduled',
  pause: 'held by the pause',
  key: 'behind an earlier event with its key: ',
  own_fault: 'held by a fault of Hookline',
  retry_after: 'held by Retry-After',
  breaker: 'held by the breaker',
  ack: 'fetched, and not yet acknowledged',
  verification: 'the URL is not verified',
  fetch: 'waiting to be fetched',
  rate_limit: 'queued under the rate limit',
  tenant_rate_limit: "queued under its tenant's rate limit",
  queue: 'queued',
};

/** Only a URL gives a status. Any other destination has accepted an attempt that has no error. */
export function isAccepted({ response_status: status, error }: Answer): boolean {
  return status === null ? error === null : status >= 200 && status < 300;
}

/** What a receiver answered, on one line. */
export function describeAnswer({ response_status, duration_ms, error, response_excerpt }: Answer): string {
  if (response_status === null) {
    return error === null ? `accepted in ${duration_ms} ms` : `no answer after ${duration_ms} ms: ${error}`;
  }
  const excerpt = oneLine(response_excerpt ?? '').trim();
  const shown = excerpt.length > MOST_EXCERPT_SHOWN ? `${excerpt.slice(0, MOST_EXCERPT_SHOWN)}…` : excerpt;
  return `${response_status} in ${duration_ms} ms${shown && `: ${shown}`}`;
}

export function describeDiagnosis({ diagnosis }: Pick<Schemas['Attempt'], 'diagnosis'>): string[] {
  return diagnosis ? [diagnosis.summary, diagnosis.advice] : [];
}

export function describeStatus(delivery: Schemas['Delivery']): string {
  const { status, dead_reason, cancel_reason, hold, next_attempt_at } = delivery;
  if (dead_reason) return `${status}: ${WHY_DEAD[dead_reason]}`;
  if (cancel_reason) return `${status}: ${WHY_CANCELLED[cancel_reason]}`;
  const due = shortTime(hold ? hold.until : next_attempt_at);
  return [status, hold && `${HOLDS[hold.reason]}${hold.event_id ?? ''}`, due && `due at ${due}`]
    .filter(Boolean)
    .join(', ');
}

/** A heading, a line for each attempt, and what to do if it is failing. */
export function describeDelivery(delivery: Delivery): string {
  const url = delivery.last_attempt_url ?? delivery.url;
  const attempts = delivery.attempts.map((attempt, index) => {
    const formerUrl = attempt.url === url ? '' : `to ${attempt.url}  `;
    return indented(
      `${index + 1}. ${shortTime(attempt.attempted_at) ?? ''}  ${formerUrl}${describeAnswer(attempt)}`,
    );
  });
  const advice = [...describeDiagnosis(delivery), ...(delivery.hold ? [delivery.hold.advice] : [])].map(
    (line) => indented(line),
  );
  return [`${delivery.webhook_id}  ${url}  ${describeStatus(delivery)}`, ...attempts, ...advice].join('\n');
}
