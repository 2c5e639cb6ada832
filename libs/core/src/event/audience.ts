// The fields of an event that say who gets it and when. Receivers see none of them.
import { z } from 'zod';
import { DAY } from '../duration.js';
import { textOf, type Found } from './field-names.js';
import { name, time } from './fields.js';
import { Json } from './json.js';

export const AUDIENCE_LIMITS = {
  tenants: 100,
  channels: 10,
  tags: 10,
  daysAhead: 90,
  /** Of all the copies of one event, since one statement has to store them. */
  bytes: 16 * 1024 * 1024,
};

export const LIST_FIELDS = ['tenants', 'channels', 'tags'] as const;
export type ListField = (typeof LIST_FIELDS)[number];

export function isListField(field: string): field is ListField {
  return (LIST_FIELDS as readonly string[]).includes(field);
}

export const channel = z
  .string('must be a string')
  .regex(/^[\w.:+@/-]{1,128}$/, 'must be 1 to 128 letters, digits or any of _ . : + @ / -');

export const tag = z
  .string('must be a string')
  .refine(
    (text) => /^[^\p{Cc}\p{Surrogate}]{1,255}$/u.test(text) && text === text.trim(),
    'must be 1 to 255 characters, with no control character, and no space at either end',
  );

const listOf = (item: z.ZodString, most: number): z.ZodArray<z.ZodString> =>
  z.array(item, 'must be a list of strings').max(most, `may have at most ${most} items`);

export const channelList = listOf(channel, AUDIENCE_LIMITS.channels);

export const audienceFields = {
  tenants: listOf(name, AUDIENCE_LIMITS.tenants)
    .optional()
    .describe('In place of `tenant`. Each gets its own event with this id, and all are stored or none.'),
  channels: channelList.optional().describe('A webhook with channels gets only the events that share one.'),
  tags: listOf(tag, AUDIENCE_LIMITS.tags)
    .optional()
    .describe('To find or erase the event by, such as `customer:cus_9`. No tenant sees them.'),
  deliver_at: time
    .refine(
      (utc) => !(Date.parse(utc) > Date.now() + AUDIENCE_LIMITS.daysAhead * DAY),
      `may be at most ${AUDIENCE_LIMITS.daysAhead} days ahead`,
    )
    .optional()
    .describe(`Nothing is sent before this time, which may be ${AUDIENCE_LIMITS.daysAhead} days ahead.`),
};

/** More than any list may have. The rest of a longer one is not read. */
const MOST_ITEMS_READ = 1000;

/** A list's items. A number becomes text, with every digit. */
export function itemsOf(list: Json): unknown[] {
  return list.members.slice(0, MOST_ITEMS_READ).map((member) => itemOf(list.at(member)));
}

export function itemOf(item: Json): unknown {
  if (item.isContainer) return {};
  const { value } = item;
  return typeof value === 'number' ? item.bytes.toString() : value;
}

/** The list that this is, or that its text holds as JSON. */
export function jsonListIn(found: Found): Json | undefined {
  const json = (typeof found === 'string' ? Json.of(found) : found).unquoted();
  return json.kind === 'array' ? json : undefined;
}

export function splitAtCommas(found: Found): string[] {
  const text = textOf(found);
  return text === '' ? [] : text.split(',', MOST_ITEMS_READ).map((item) => item.trim());
}

export function jsonListOf(items: unknown[]): Json {
  return Json.read(Buffer.from(JSON.stringify(items)), 'the list');
}

/** Sorted and without repeats, so that two lists with the same meaning are equal. Undefined if it is empty. */
export function asSet(items: string[] | null | undefined): string[] | undefined {
  return items?.length ? [...new Set(items)].sort() : undefined;
}

/** In epoch milliseconds. It rounds up, so that nothing is early. */
export function dueTimeOf(utc: string): number {
  return Math.max(Date.parse(utc) + (/\.\d{3}\d*[1-9]/.test(utc) ? 1 : 0), 0);
}
