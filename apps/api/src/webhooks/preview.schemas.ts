import { z } from 'zod';
import { name } from '#core';
import { timestamp, wholeNumber } from '../http/fields.js';
import { newWebhook } from './webhook.schemas.js';

export const previewOrder = newWebhook
  .pick({ tenant: true, events: true, channels: true, filter: true })
  .extend({
    limit: wholeNumber(1, 50).default(20),
    types: z
      .array(name)
      .min(1, 'must name at least one type')
      .max(20, 'must name at most 20 types')
      .optional()
      .describe('Types or patterns, which share the limit. The latest events of any type if left out.'),
  });
export type PreviewOrder = z.infer<typeof previewOrder>;

export const previewedEvent = z
  .object({
    id: z.string(),
    type: z.string(),
    channels: z.array(z.string()),
    accepted_at: timestamp,
    payload: z.string().nullable().describe('The body that the filter reads. Null above 32 kB.'),
    matches: z.boolean(),
    reason: z.enum(['type', 'channel', 'filter']).nullable().describe('What keeps it out.'),
  })
  .meta({ id: 'PreviewedEvent' });
export type PreviewedEvent = z.infer<typeof previewedEvent>;

export const preview = z.object({ data: z.array(previewedEvent).describe('Newest first.') });
