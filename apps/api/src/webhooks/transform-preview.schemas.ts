import { z } from 'zod';
import { name } from '#core';
import { newWebhook } from './webhook.schemas.js';

export const transformTrial = newWebhook.pick({ tenant: true, format: true, api_version: true }).extend({
  transform: newWebhook.shape.transform.describe("The script to try. The webhook's own if left out."),
  webhook_id: name
    .optional()
    .describe('Gives the tenant, and whichever of `transform`, `format` and `api_version` are left out.'),
  event_id: name.optional().describe("One of the tenant's events."),
  type: name
    .optional()
    .describe('In place of `event_id`: a type whose example is used. With neither, `test.ping` is.'),
});
export type TransformTrial = z.infer<typeof transformTrial>;

export const transformPreview = z
  .object({
    result: z.enum(['done', 'cancelled', 'failed']),
    input: z.string().nullable().describe("What the script was given. Null if a version's transform failed."),
    body: z.string().nullable().describe('What would be sent, as a string so that its numbers stay exact.'),
    headers: z.record(z.string(), z.string()).describe("Those of the script's headers that would be sent."),
    error: z.string().nullable().describe('Why it failed.'),
    line: z.int().nullable().describe('Where in the script it failed, if that is known.'),
  })
  .meta({ id: 'TransformPreview' });
export type TransformPreview = z.infer<typeof transformPreview>;
