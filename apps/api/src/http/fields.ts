import { z } from 'zod';
import { LATEST_TIME, TIME_WANTED, name, readTime, type StatusTerm } from '#core';

/** `z.iso.datetime()` would put a page-long pattern beside the format. */
export const timestamp = z.string().meta({ format: 'date-time' });

/** A time as a caller gives it: with its zone, as a date in UTC, or as an epoch. */
export const timeInput = z
  .union([timestamp, z.number()], TIME_WANTED)
  .transform((given, context) => {
    // A plus that was not escaped in a query arrives as a space.
    const mended = String(given).replace(
      /^(\d{4}-[\d-]{5}[T ]\d\d:[\d:.]{2,15}) {1,2}(?=\d\d(:?\d\d)?$)/,
      '$1+',
    );
    const { utc, fault } = readTime(mended, 'dates');
    if (fault !== undefined) context.addIssue(fault);
    return new Date(utc ?? 0);
  })
  .refine(
    (date) => date.getTime() >= 0 && date.getTime() <= LATEST_TIME,
    'must be in the years 1970 to 9999',
  );

export const period = {
  since: timeInput.optional().describe('From this time on.'),
  until: timeInput.optional().describe('Before this time.'),
};

export const typeTerm = name.optional().describe('A type, or a pattern such as `order.*` or `*.failed`.');

export function text(maxLength: number): z.ZodString {
  return z.string().max(maxLength, `must be at most ${maxLength} characters`);
}

export function wholeNumber(min: number, max: number): z.ZodInt {
  const message = `must be a whole number from ${min} to ${max}`;
  return z.int(message).min(min, message).max(max, message);
}

export function wholeNumberInQuery(min: number, max: number): z.ZodCoercedNumber {
  const message = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number(message).int(message).min(min, message).max(max, message);
}

const STATUS_WANTED = 'must be a status from 100 to 999, or a class such as 5xx';

export const statusTerm = z
  .union(
    [
      z.int().min(100, STATUS_WANTED).max(999, STATUS_WANTED),
      z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[1-9](\d\d|xx)$/, STATUS_WANTED),
    ],
    STATUS_WANTED,
  )
  .transform((term) => (Number(term) || term) as StatusTerm)
  .optional()
  .describe("The latest attempt's HTTP status, or a class such as `5xx`.");

export function dictionary(
  key: z.ZodString,
  value: z.ZodString,
  most: number,
): z.ZodRecord<z.ZodString, z.ZodString> {
  return z
    .record(key, value)
    .refine((entries) => Object.keys(entries).length <= most, `must have at most ${most} entries`)
    .meta({ maxProperties: most });
}

export const metadata = dictionary(text(100), text(1000), 50).describe(
  'Yours to use. It is never sent to a receiver.',
);

export const dryRun = z.boolean().default(false).describe('Tell what would be done, and do nothing.');

export const idPath = z.object({ id: name });
export type IdPath = z.infer<typeof idPath>;

export const tenantPath = z.object({ tenant: name });
export type TenantPath = z.infer<typeof tenantPath>;
