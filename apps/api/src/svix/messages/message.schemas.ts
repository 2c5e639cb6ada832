import { z } from 'zod';
import { channel, name } from '#core';
import type { EventTerms } from '#store';
import type { Caller } from '../../access/caller.js';
import { subjectTerms, termsOf } from '../../events/subject-terms.js';
import { timeInput } from '../../http/fields.js';
import { applicationPath, queryFlag } from '../fields.js';
import { deliveryPageFields } from './search-page.js';

const MOST_TYPES = 100;

/** `eventId` is a message's id or its `eventId`. */
export const messagePath = applicationPath.extend({ eventId: name });
export type MessagePath = z.infer<typeof messagePath>;

export const contentQuery = z.strictObject({ with_content: queryFlag.default(true) });
export type ContentQuery = z.infer<typeof contentQuery>;

/** What every list of messages or attempts takes. */
export const filters = contentQuery.extend({
  channel: channel.optional(),
  tag: subjectTerms.tag,
  event_types: z.array(name).max(MOST_TYPES, `must have at most ${MOST_TYPES} types`).optional(),
  before: timeInput.optional(),
  after: timeInput.optional(),
});
type Filters = z.infer<typeof filters>;

/** Types come with commas between them, or one by one as `event_types`, `event_types[]` or `event_types[1]`. */
function gatherTypes(query: unknown): unknown {
  const given = Object.entries(query as Record<string, unknown>);
  const isTypes = ([field]: [string, unknown]): boolean => /^event_types(\[\d*\])?$/.test(field);
  const types = given.filter(isTypes).flatMap(([, value]) => String(value).split(','));
  const others = Object.fromEntries(given.filter((entry) => !isTypes(entry)));
  return types.length > 0 ? { ...others, event_types: types } : others;
}

export function listQuery<Query extends Filters>(fields: z.ZodType<Query>): z.ZodType<Query> {
  return z.preprocess(gatherTypes, fields);
}

export const messageQuery = listQuery(filters.extend(deliveryPageFields));
export type MessageQuery = z.infer<typeof messageQuery>;

export function eventTermsOf(
  caller: Caller,
  { channel, tag, event_types: types }: Filters,
): Pick<EventTerms, 'channel' | 'types' | 'tagSha256' | 'publicOnly'> {
  return { channel, types, ...termsOf(caller, { tag }), ...caller.sight };
}
