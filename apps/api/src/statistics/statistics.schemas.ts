import { z } from 'zod';
import { name } from '#core';
import { period, timestamp } from '../http/fields.js';

export const statisticsQuery = z.strictObject({
  tenant: name.optional(),
  webhook_id: name.optional(),
  step: z
    .enum(['minute', 'hour', 'day'])
    .default('hour')
    .describe('Minutes are kept for 2 days, and the others for 90. Days are in UTC.'),
  ...period,
});
export type StatisticsQuery = z.infer<typeof statisticsQuery>;

const bound = (share: string): z.ZodNullable<z.ZodInt> =>
  z.int().nullable().describe(`${share} of the attempts took at most this long. It is the bound of a range.`);

const figures = z.object({
  attempts: z.int(),
  delivered: z.int(),
  failed: z.int(),
  dead: z.int().describe('The failed attempts after which a delivery was given up.'),
  success_rate: z.number().nullable(),
  mean_duration_ms: z.int().nullable(),
  p50_duration_ms: bound('Half'),
  p95_duration_ms: bound('95%'),
});
export type Figures = z.infer<typeof figures>;

const backlog = z.int().describe('The deliveries that are pending or retrying now.');
const peakBacklog = z
  .int()
  .nullable()
  .describe('The most pending and retrying deliveries seen in the step. Null if unknown.');

export const statisticsView = z
  .object({
    step: statisticsQuery.shape.step.unwrap(),
    backlog,
    dead_letters: z.int().describe('The dead letters now, of any age.'),
    totals: figures,
    series: z
      .array(figures.extend({ at: timestamp, backlog: peakBacklog }))
      .describe('Oldest first, with no gaps.'),
  })
  .meta({ id: 'Statistics' });
export type StatisticsView = z.infer<typeof statisticsView>;

const MOST_IDS = 100;

export const healthQuery = z.strictObject({
  ids: z
    .string()
    .transform((ids) => ids.split(',').filter((id) => id !== ''))
    .pipe(z.array(name).max(MOST_IDS, `must have at most ${MOST_IDS} ids`))
    .describe(`Up to ${MOST_IDS} webhooks' ids, with commas between them. Unknown ones are left out.`),
  step: z.enum(['minute', 'hour']).default('hour').describe('The last 60 minutes, or the last 24 hours.'),
});
export type HealthQuery = z.infer<typeof healthQuery>;

export const webhookHealth = z
  .object({
    webhook_id: z.string(),
    backlog,
    dead: z.int().describe('Its dead letters now, of any age.'),
    totals: figures,
    series: z
      .array(z.object({ at: timestamp, delivered: z.int(), failed: z.int() }))
      .describe('Oldest first, with no gaps.'),
  })
  .meta({ id: 'WebhookHealth' });
export type WebhookHealth = z.infer<typeof webhookHealth>;
