import { z } from 'zod';
import { DEAD_REASONS, DELIVERY_STATUSES, FAILURE_KINDS, HOLD_REASONS, durationText, name } from '#core';
import { subjectTerms } from '../events/subject-terms.js';
import { idPath, period, statusTerm, timeInput, timestamp, typeTerm } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';

export const deliveryPath = idPath.extend({ eventId: name });
export type DeliveryPath = z.infer<typeof deliveryPath>;

export const deliveryQuery = pageQuery.extend({
  status: z
    .enum([...DELIVERY_STATUSES, 'waiting'])
    .optional()
    .describe('`waiting` is pending or retrying.'),
  response_status: statusTerm,
  retry_step: durationText
    .optional()
    .describe('Only retrying deliveries at this step of the schedule, such as `2m`.'),
  event_id: name.optional(),
  type: typeTerm,
  ...subjectTerms,
  ...period,
});
export type DeliveryQuery = z.infer<typeof deliveryQuery>;

export const deliverySearch = deliveryQuery.extend({ tenant: name.optional(), webhook_id: name.optional() });
export type DeliverySearch = z.infer<typeof deliverySearch>;

export const diagnosis = z
  .object({ summary: z.string(), advice: z.string() })
  .meta({ id: 'Diagnosis', description: 'What went wrong and what to do, for whoever owns the receiver.' });

const header = z.object({ name: z.string(), value: z.string() });

export const attemptView = z
  .object({
    attempted_at: timestamp,
    url: z.string(),
    response_status: z.int().nullable(),
    duration_ms: z.int(),
    failure: z.enum(FAILURE_KINDS).nullable().describe('Why there was no answer.'),
    error: z.string().nullable(),
    diagnosis: diagnosis.nullable(),
    response_headers: z
      .array(header)
      .nullable()
      .describe('Up to 8 KiB of them, for an attempt that failed and for a test.'),
    response_excerpt: z.string().nullable().describe("The first 4 KiB of the answer's body."),
    response_truncated: z.boolean(),
  })
  .meta({ id: 'Attempt' });
export type AttemptView = z.infer<typeof attemptView>;

const hold = z
  .object({
    reason: z.enum(HOLD_REASONS),
    summary: z.string(),
    advice: z.string().describe('What would free it.'),
    until: timestamp.nullable().describe('When it ends, if that is known. Never in the past.'),
    event_id: z.string().nullable().describe('For `key`, the event that is first in line for this webhook.'),
  })
  .meta({ id: 'Hold', description: 'What an open delivery waits for, other than its next retry.' });
export type HoldView = z.infer<typeof hold>;

export const deliveryView = z
  .object({
    tenant: z.string(),
    webhook_id: z.string(),
    url: z.string().describe("The webhook's present URL."),
    last_attempt_url: z.string().nullable().describe('Where its latest attempt was sent.'),
    event_id: z.string(),
    event_type: z.string(),
    status: z.enum(DELIVERY_STATUSES),
    response_status: z.int().nullable(),
    attempt_count: z.int(),
    last_error: z.string().nullable(),
    diagnosis: diagnosis.nullable(),
    created_at: timestamp,
    delivered_at: timestamp.nullable(),
    next_attempt_at: timestamp
      .nullable()
      .describe(
        'When it is or was due. A `hold` can make it later. Null once finished, and while it waits for an earlier event with its key.',
      ),
    hold: hold.nullable(),
    dead_lettered_at: timestamp.nullable(),
    dead_reason: z.enum(DEAD_REASONS).nullable(),
    cancel_reason: z
      .enum(['discarded', 'webhook_deleted', 'event_cancelled', 'internal', 'transform', 'test_failed'])
      .nullable(),
  })
  .meta({ id: 'Delivery' });
export type DeliveryView = z.infer<typeof deliveryView>;

export const deliveryDetail = deliveryView.extend({
  payload: z
    .string()
    .describe('The body that every attempt sends, as a string so that its numbers stay exact.'),
  attempts: z.array(attemptView).describe('Oldest first. Past 4 MiB of them, the oldest are left out.'),
  restorable_until: timestamp
    .nullable()
    .describe('Until when its discard can be undone. For a dead one, that is if it is discarded now.'),
});
export type DeliveryDetail = z.infer<typeof deliveryDetail>;

export const requestQuery = z.strictObject({ attempted_at: timeInput.describe('That of the attempt.') });
export type RequestQuery = z.infer<typeof requestQuery>;

export const sentRequest = z
  .object({
    method: z.string(),
    url: z.string(),
    headers: z
      .array(header.extend({ masked: z.boolean().describe("A custom header's value is never shown.") }))
      .describe('All but Host, Connection and Content-Length, which any HTTP client adds.'),
    body: z.string(),
    exact: z.boolean().describe('False if headers that can no longer be known are left out.'),
  })
  .meta({ id: 'SentRequest' });
export type SentRequest = z.infer<typeof sentRequest>;

export const queued = z.object({
  status: z.literal('queued'),
  hold: hold.optional().describe('Present if more than its turn in the queue still holds it.'),
});
export type Queued = z.infer<typeof queued>;

export const testOrder = z.strictObject({
  type: name.optional().describe('A type in the catalogue, whose example is sent.'),
});
export type TestOrder = z.infer<typeof testOrder>;

export const testResult = z.union([
  z.object({ status: z.literal('sent'), event_id: z.string(), attempt: attemptView }),
  z
    .object({ status: z.literal('queued'), event_id: z.string() })
    .describe("A pull webhook's test waits to be fetched."),
]);
export type TestResult = z.infer<typeof testResult>;
