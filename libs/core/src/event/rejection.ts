import { MAX_LINE_BYTES } from '../delivery/dead-letter.js';
import type { RecordPosition } from '../ids.js';
import type { InvalidEvent } from './invalid-event.js';

/** A Kafka record that Hookline could not use. */
export interface Rejection extends RecordPosition {
  key: Buffer | null;
  value: Buffer;
  reason: string;
  headers?: Iterable<[name: string, value: Buffer | null]>;
  subject?: InvalidEvent['subject'];
  /** True if its key, headers and value are left in its topic, and not kept. */
  isWithheld?: boolean;
}

/** What is kept of a record whose source leaves fields out. */
export function withheld({ topic, partition, offset, timestamp, reason, subject }: Rejection): Rejection {
  return {
    topic,
    partition,
    offset,
    timestamp,
    reason,
    subject,
    key: null,
    value: Buffer.alloc(0),
    isWithheld: true,
  };
}

/** Its copy on the rejected topic: one line of JSON. */
export function rejectionLine(
  { topic, partition, offset, reason, key, value, rejectedAt, isWithheld }: Rejection & { rejectedAt: Date },
  { withPayload }: { withPayload: boolean },
): string {
  const facts = { topic, partition, offset, reason, rejected_at: rejectedAt };
  if (withPayload && !isWithheld) {
    const bytes = { key_base64: key?.toString('base64') ?? null, value_base64: value.toString('base64') };
    const whole = JSON.stringify({ ...facts, ...bytes });
    if (Buffer.byteLength(whole) < MAX_LINE_BYTES) return whole;
  }
  return JSON.stringify({ ...facts, omitted: ['key_base64', 'value_base64'] });
}
