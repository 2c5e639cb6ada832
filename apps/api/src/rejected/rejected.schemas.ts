import { z } from 'zod';
import { name } from '#core';
import type { RejectedRecord } from '#store';
import { timestamp } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';

export const rejectedQuery = pageQuery.extend({ topic: name.optional(), tenant: name.optional() });
export type RejectedQuery = z.infer<typeof rejectedQuery>;

export const rejectedView = z
  .object({
    id: z.string(),
    topic: z.string(),
    partition: z.int(),
    offset: z.int(),
    reason: z.string(),
    tenant: z.string().nullable().describe('If it could be read, and the record has only one.'),
    tenants: z
      .array(z.string())
      .describe('All that could be read, but for those that it has been erased for.'),
    event_id: z.string().nullable(),
    rejected_at: timestamp,
  })
  .meta({ id: 'RejectedRecord' });
export type RejectedView = z.infer<typeof rejectedView>;

export const rejectedDetail = rejectedView.extend({
  withheld: z
    .boolean()
    .describe(
      'True if its source leaves fields out. Its key, value and headers are then empty here, and `reprocess` reads them from its topic.',
    ),
  key_base64: z.string().nullable(),
  value_base64: z.string(),
  value: z.string().describe('The value as UTF-8, with U+FFFD for each byte that is not.'),
  headers: z.array(z.object({ name: z.string(), value_base64: z.string().nullable() })),
});
export type RejectedDetail = z.infer<typeof rejectedDetail>;

export const reprocessed = z.object({ event_id: z.string() });
export type Reprocessed = z.infer<typeof reprocessed>;

export function presentRejected({
  seq,
  topic,
  partition,
  offset,
  reason,
  tenant,
  tenants,
  erasedFor,
  eventId,
  rejectedAt,
}: RejectedRecord): RejectedView {
  return {
    id: `rej_${seq}`,
    topic,
    partition,
    offset,
    reason,
    tenant: tenants ? null : tenant,
    tenants: (tenants ?? [tenant]).filter((one): one is string => one !== null && !erasedFor?.includes(one)),
    event_id: eventId,
    rejected_at: rejectedAt.toISOString(),
  };
}
