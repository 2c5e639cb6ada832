import { z } from 'zod';
import { name } from '#core';
import { problemDocument } from '../http/problem.js';

const MOST_PER_CALL = 200;

export const configurationDraft = z.strictObject({
  entries: z
    .array(
      z.strictObject({
        kind: z.enum(['event_type', 'tenant', 'webhook']),
        id: z.string().optional().describe("A type's name, or the id of a tenant or webhook that exists."),
        fields: z.record(z.string(), z.unknown()).describe('The body of the call that would save it.'),
      }),
    )
    .max(MOST_PER_CALL, `must be at most ${MOST_PER_CALL} to a call`),
  new_types: z.array(name).default([]).describe('Types that will be in the catalogue by then.'),
});
export type ConfigurationDraft = z.infer<typeof configurationDraft>;
export type DraftEntry = ConfigurationDraft['entries'][number];

const checkedEntry = z
  .object({
    errors: problemDocument.shape.errors.unwrap().describe('Why it would be rejected.'),
    changed: z
      .array(z.string())
      .describe('Of a tenant or webhook that exists, the fields that differ from what is stored.'),
  })
  .meta({ id: 'CheckedEntry' });
export type CheckedEntry = z.infer<typeof checkedEntry>;

export const configurationCheck = z
  .object({
    entries: z.array(checkedEntry),
    endpoint_limit: z
      .int()
      .describe('How many webhooks a tenant may have, unless it has a limit of its own.'),
    topic_budget: z.int().describe('How many webhooks may have a topic of their own.'),
  })
  .meta({ id: 'ConfigurationCheck' });
export type ConfigurationCheck = z.infer<typeof configurationCheck>;
