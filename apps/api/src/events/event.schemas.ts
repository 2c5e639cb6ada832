import { z } from 'zod';
import { name } from '#core';
import type { StoredEvent } from '#store';
import { attemptView, deliveryView } from '../deliveries/delivery.schemas.js';
import { period, timestamp, typeTerm } from '../http/fields.js';
import { cursorInput, pageQuery } from '../http/paging.js';
import { subjectTerms } from './subject-terms.js';

export const eventSearch = pageQuery.extend({
  id: name.optional(),
  tenant: name.optional(),
  type: typeTerm,
  ...subjectTerms,
  ...period,
});
export type EventSearch = z.infer<typeof eventSearch>;

export const whoseEvent = z.strictObject({
  tenant: name.optional().describe('Needed only if several tenants have an event with this id.'),
});
export type WhoseEvent = z.infer<typeof whoseEvent>;

export const feedQuery = pageQuery.extend({
  tenant: name.optional(),
  cursor: cursorInput
    .optional()
    .describe('Left out, the answer has no events, and a cursor for the present.'),
});
export type FeedQuery = z.infer<typeof feedQuery>;

export const eventView = z
  .object({
    id: z.string(),
    tenant: z.string(),
    type: z.string(),
    test: z.boolean().describe('Whether Hookline made it up, to test one webhook.'),
    accepted_at: timestamp,
    deliver_at: timestamp.nullable().describe('The time that it was scheduled for, if any.'),
    cancelled_at: timestamp.nullable().describe('A cancelled event was never sent, and never will be.'),
  })
  .meta({ id: 'Event' });
export type EventView = z.infer<typeof eventView>;

export const cancelledEvent = z.object({
  id: z.string(),
  tenant: z.string(),
  deliver_at: timestamp,
  cancelled_at: timestamp,
});
export type CancelledEvent = z.infer<typeof cancelledEvent>;

const payload = z.string().describe('The body, as a string so that its numbers stay exact.');

export const eventFeed = z.object({ data: z.array(eventView.extend({ payload })), next_cursor: z.string() });
export type EventFeed = z.infer<typeof eventFeed>;

export const OMISSIONS = {
  created_later: 'The endpoint was created after the event was accepted.',
  disabled: 'The endpoint was disabled at the time.',
  type: 'The endpoint did not subscribe to this type at the time.',
  channel: 'The event is in none of the channels that the endpoint had at the time.',
  deliver_from: 'The event is from before the time when the endpoint was set to start.',
  filter: "The event did not pass the endpoint's filter as it was at the time.",
  internal: 'The event is internal, so no endpoint gets it.',
  test: 'The event was a test of another endpoint.',
  cancelled: 'The event was cancelled.',
  expired: 'It had a delivery, which is too old to be kept.',
  unknown:
    'What the endpoint subscribed to at the time is no longer kept, since there have been many changes.',
};
export type Omission = keyof typeof OMISSIONS;

export const eventStory = eventView
  .extend({
    key: z.string().nullable(),
    tags: z.array(z.string()).nullable().describe("Null for a tenant's key or portal."),
    channels: z.array(z.string()),
    payload: payload.nullable(),
    erased_at: timestamp.nullable().describe('An erased event has no key, payload or deliveries.'),
    internal: z
      .boolean()
      .describe('Whether its type is internal, or was when it was accepted. Only operators see it then.'),
    matching: z
      .boolean()
      .describe(
        'Whether it is still being matched with webhooks. Those that it has yet to reach are in neither list.',
      ),
    deliveries: z
      .array(deliveryView.extend({ attempts: z.array(attemptView) }))
      .describe('Past 4 MiB of attempts in all, the oldest are left out.'),
    not_sent: z
      .array(
        z.object({
          webhook_id: z.string(),
          url: z.string(),
          reason: z.enum(Object.keys(OMISSIONS) as Omission[]),
          explanation: z.string(),
        }),
      )
      .describe("The tenant's other webhooks, and why each has no delivery of it."),
  })
  .meta({ id: 'EventStory' });
export type EventStory = z.infer<typeof eventStory>;

export function presentEvent({
  id,
  tenant,
  type,
  revision,
  acceptedAt,
  deliverAt,
  cancelledAt,
}: Pick<
  StoredEvent,
  'id' | 'tenant' | 'type' | 'revision' | 'acceptedAt' | 'deliverAt' | 'cancelledAt'
>): EventView {
  return {
    id,
    tenant,
    type,
    test: revision === null,
    accepted_at: acceptedAt.toISOString(),
    deliver_at: deliverAt?.toISOString() ?? null,
    cancelled_at: cancelledAt?.toISOString() ?? null,
  };
}
