import { z } from 'zod';
import { wholeNumber } from '../http/fields.js';
import { RECEIPT } from './receipts.js';

const MOST_DELIVERIES = 1000;
const LONGEST_WAIT_SECONDS = 60;
const WAIT_WANTED = `must be from 0 to ${LONGEST_WAIT_SECONDS} seconds`;

export const pullOrder = z.strictObject({
  limit: wholeNumber(1, MOST_DELIVERIES)
    .default(100)
    .describe('The most deliveries to give. A response also ends at 4 MiB of bodies.'),
  wait: z
    .number()
    .min(0, WAIT_WANTED)
    .max(LONGEST_WAIT_SECONDS, WAIT_WANTED)
    .default(0)
    .describe('How many seconds to wait for the first delivery.'),
});
export type PullOrder = z.infer<typeof pullOrder>;

export const pulledDelivery = z
  .object({
    event_id: z.string(),
    event_type: z.string(),
    body: z.string().describe('What a URL would be sent, as a string so that its numbers stay exact.'),
    receipt: z.string().describe("Acknowledge it within the webhook's `timeout`."),
  })
  .meta({ id: 'PulledDelivery' });
export type PulledDelivery = z.infer<typeof pulledDelivery>;

export const ackOrder = z.strictObject({
  receipts: z
    .array(z.string().trim().regex(RECEIPT, 'must be the receipt of a pulled delivery'))
    .max(MOST_DELIVERIES, `must have at most ${MOST_DELIVERIES} entries`),
});
export type AckOrder = z.infer<typeof ackOrder>;

export const ackResult = z.object({
  acknowledged: z.int().describe('How many deliveries this call marked as delivered.'),
  stale: z
    .array(z.string())
    .describe('The receipts that marked nothing, as when they had timed out or were acknowledged before.'),
});
export type AckResult = z.infer<typeof ackResult>;
