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

export const statisticsView = z
  .object({
    step: statisticsQuery.shape.step.unwrap(),
    totals: figures,
    series: z.array(figures.extend({ at: timestamp })).describe('Oldest first, with no gaps.'),
  })
  .meta({ id: 'Statistics' });
export type StatisticsView = z.infer<typeof statisticsView>;
