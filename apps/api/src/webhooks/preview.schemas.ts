import { z } from 'zod';
import { apiVersion, name } from '#core';
import { timestamp, wholeNumber } from '../http/fields.js';
import { newWebhook } from './webhook.schemas.js';

export const previewOrder = newWebhook
  .pick({ tenant: true, events: true, channels: true, filter: true })
  .extend({
    api_version: apiVersion
      .nullish()
      .describe("The version to read events in. The tenant's if left out, and none if null."),
    limit: wholeNumber(1, 50).default(20),
    types: z
      .array(name)
      .min(1, 'must name at least one type')
      .max(20, 'must name at most 20 types')
      .optional()
      .describe('Types or patterns, which share the limit. The latest events of any type if left out.'),
  });
export type PreviewOrder = z.infer<typeof previewOrder>;

const previewedEvent = z
  .object({
    id: z.string(),
    type: z.string(),
    channels: z.array(z.string()),
    accepted_at: timestamp,
    payload: z.string().nullable().describe('The body that the filter reads. Null above 32 kB.'),
    error: z
      .string()
      .nullable()
      .describe('Set if it cannot be converted to the version. It would become a dead letter.'),
    matches: z.boolean(),
    reason: z.enum(['type', 'channel', 'filter']).nullable().describe('What keeps it out.'),
  })
  .meta({ id: 'PreviewedEvent' });
export type PreviewedEvent = z.infer<typeof previewedEvent>;

export const preview = z.object({ data: z.array(previewedEvent).describe('Newest first.') });
