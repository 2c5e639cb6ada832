import { z } from 'zod';
import { tag } from '#core';
import { eventStory } from '../events/event.schemas.js';
import { pageQuery } from '../http/paging.js';
import { rejectedDetail } from '../rejected/rejected.schemas.js';

export const exportQuery = pageQuery.extend({ tag });
export type ExportQuery = z.infer<typeof exportQuery>;

export const exportedItem = z
  .discriminatedUnion('kind', [
    z.object({
      kind: z.literal('event'),
      event: eventStory,
      key_base64: z.string().nullable().describe("The event's key, which need not be text."),
    }),
    z.object({ kind: z.literal('rejected_record'), rejected_record: rejectedDetail }),
  ])
  .meta({ id: 'ExportedItem' });
export type ExportedItem = z.infer<typeof exportedItem>;
