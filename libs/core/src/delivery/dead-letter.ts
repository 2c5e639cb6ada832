import { z } from 'zod';
import { name } from '../event/fields.js';
import { parseJson } from '../parse-json.js';
import type { DeadReason } from './retry-policy.js';

/** Under the 1 MB that brokers and Kafka's tools take by default. */
export const MAX_LINE_BYTES = 900_000;

export interface DeadLetterAttempt {
  attempted_at: string;
  url: string;
  response_status: number | null;
  duration_ms: number;
  error: string | null;
}

export interface DeadLetter {
  tenant: string;
  webhook_id: string;
  url: string;
  event_id: string;
  event_type: string;
  serial: number;
  reason: DeadReason;
  last_error: string | null;
  dead_lettered_at: string;
  attempts: DeadLetterAttempt[];
  payload: string;
}

/** One line of JSON. `omitted` names what was left out: first the payload, then the oldest attempts. */
export function deadLetterLine(letter: DeadLetter, { withPayload }: { withPayload: boolean }): string {
  const fits = (line: string): boolean => Buffer.byteLength(line) < MAX_LINE_BYTES;
  if (withPayload) {
    const whole = JSON.stringify(letter);
    if (fits(whole)) return whole;
  }
  for (let { attempts } = letter; ; attempts = attempts.slice(Math.ceil(attempts.length / 2))) {
    const omitted = attempts === letter.attempts ? ['payload'] : ['payload', 'older attempts'];
    const line = JSON.stringify({ ...letter, attempts, payload: undefined, omitted });
    if (fits(line) || attempts.length === 0) return line;
  }
}

const replayRequest = z.object({
  webhook_id: name,
  event_id: name,
  serial: z.int32(),
  tenant: name.optional().catch(undefined),
});

/** The part of a dead letter that names the delivery and this death of it. `tenant` only says whose turn it takes. */
export type ReplayRequest = z.infer<typeof replayRequest>;

export function readReplayRequest(line: Buffer): ReplayRequest | undefined {
  return replayRequest.safeParse(parseJson(line)).data;
}

/** Whose payload a line holds, so that erasure can find it if it is rejected. */
export function subjectOfLine(line: Buffer): { tenant?: string; id?: string } {
  const named = z.object({ tenant: name, event_id: name }).safeParse(parseJson(line)).data;
  return { tenant: named?.tenant, id: named?.event_id };
}
