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
};

export function isAccepted({ response_status: status }: Answer): boolean {
  return status !== null && status >= 200 && status < 300;
}

/** What a receiver answered, on one line. */
export function describeAnswer({ response_status, duration_ms, error, response_excerpt }: Answer): string {
  if (response_status === null) return `no answer after ${duration_ms} ms: ${error ?? ''}`;
  const excerpt = oneLine(response_excerpt ?? '').trim();
  const shown = excerpt.length > MOST_EXCERPT_SHOWN ? `${excerpt.slice(0, MOST_EXCERPT_SHOWN)}…` : excerpt;
  return `${response_status} in ${duration_ms} ms${shown && `: ${shown}`}`;
}

export function describeDiagnosis({ diagnosis }: Pick<Schemas['Attempt'], 'diagnosis'>): string[] {
  return diagnosis ? [diagnosis.summary, diagnosis.advice] : [];
}

function describeStatus({ status, dead_reason, next_attempt_at }: Schemas['Delivery']): string {
  if (status === 'dead' && dead_reason) return `dead: ${WHY_DEAD[dead_reason]}`;
  if (status !== 'pending' && status !== 'retrying') return status;
  const due = shortTime(next_attempt_at);
  return `${status}, ${due ? `due at ${due}` : 'behind an earlier event with its key'}`;
}

/** A heading, a line for each attempt, and what to do if it is failing. */
export function describeDelivery(delivery: Delivery): string {
  const attempts = delivery.attempts.map((attempt, index) => {
    const formerUrl = attempt.url === delivery.url ? '' : `to ${attempt.url}  `;
    return indented(
      `${index + 1}. ${shortTime(attempt.attempted_at) ?? ''}  ${formerUrl}${describeAnswer(attempt)}`,
    );
  });
  const advice = describeDiagnosis(delivery).map((line) => indented(line));
  return [
    `${delivery.webhook_id}  ${delivery.url}  ${describeStatus(delivery)}`,
    ...attempts,
    ...advice,
  ].join('\n');
}
