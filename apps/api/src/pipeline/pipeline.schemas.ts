import { z } from 'zod';

const lag = z.int().nullable().describe('Records in Kafka that are not yet finished. Null while it is down.');
const rate = (what: string): z.ZodNullable<z.ZodNumber> =>
  z.number().nullable().describe(`${what}, over about the last 30 seconds.`);

const busyWebhook = z.object({
  webhook_id: z.string(),
  tenant: z.string(),
  url: z.string(),
  topic: z.string(),
  backlog: z.int().describe('Its pending and retrying deliveries.'),
  lag: lag.describe('That of its partition, which on the shared topic serves others too.'),
});

const retryStep = z.object({
  step: z.string(),
  waiting: z.int().describe('The deliveries that `retry_step` finds.'),
  lag,
  per_second: rate('Tickets that enter its topic'),
});

const byState = { healthy: z.int(), failing: z.int(), paused: z.int(), disabled: z.int() };

export const pipelineView = z
  .object({
    sources: z.array(z.object({ topic: z.string(), lag, per_second: rate('Records written to it') })),
    accepted_per_second: rate('Events accepted from Kafka and over HTTP'),
    rejected: z.int(),
    matching: z.int().describe('Events that are stored and have yet to get all their deliveries.'),
    endpoints: z.object({
      pending: z.int(),
      lag,
      delivered_per_second: rate('Attempts that succeed'),
      failed_per_second: rate('Attempts that fail'),
      overdue_seconds: z
        .number()
        .describe('The longest wait that no pause, breaker, rate limit or slow receiver explains.'),
      busiest: z.array(busyWebhook).describe('Up to 10, with the largest backlog first.'),
    }),
    retry_steps: z
      .array(retryStep)
      .describe("The schedule's steps, each once, and then those of an earlier one that still hold tickets."),
    dead_letters: z.object({ count: z.int(), per_second: rate('Deliveries that die') }),
    webhooks: z.object(byState).describe('By `state`.'),
    conditions: z
      .object({ ...byState, unreliable: z.int(), unverified: z.int() })
      .describe('The webhooks in each `condition`.'),
    count_limit: z.int().describe('Counts of deliveries and records stop at this.'),
  })
  .meta({ id: 'Pipeline' });
export type PipelineView = z.infer<typeof pipelineView>;
