import { z } from 'zod';

/** An id, a type or a tenant. Ids travel in headers, which drop outer spaces and so would break the signature. */
export const name = z
  .string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be a string') })
  .regex(
    /^[!-~]([ -~]{0,253}[!-~])?$/,
    'must be 1 to 255 printable ASCII characters, with no space at either end',
  );

const TIME_FORMATS =
  'must be a time with its zone, such as 2026-07-01T12:00:00Z, or epoch seconds or milliseconds';

/** As seconds this is the year 5138, and as milliseconds 1973. */
const FIRST_EPOCH_IN_MILLISECONDS = 1e11;

/** RFC 3339 has four digits for the year. */
export const LATEST_TIME = Date.UTC(9999, 11, 31);

const epochTime = z
  .number()
  .min(0, TIME_FORMATS)
  .max(LATEST_TIME, TIME_FORMATS)
  .transform((epoch) => new Date(epoch < FIRST_EPOCH_IN_MILLISECONDS ? epoch * 1000 : epoch).toISOString());

// Nine digits or more, so that a date such as 20260701 is not taken for a time in 1970.
const epochText = z
  .string()
  .regex(/^\d{9,15}(\.\d+)?$/, { error: TIME_FORMATS, abort: true })
  .transform(Number)
  .pipe(epochTime);

const isoTime = z
  .string()
  .max(64, { error: TIME_FORMATS, abort: true })
  // Databases and strftime write a space for the T, and an offset as +0100 or +01.
  .overwrite((text) =>
    text
      .replace(/^(.{10}) /, '$1T')
      .replace(
        /(?<=:\d\d(?:\.\d+)?) ?([+-]\d\d)(\d\d)?$/,
        (_, hours: string, minutes?: string) => `${hours}:${minutes ?? '00'}`,
      ),
  )
  .pipe(z.iso.datetime({ offset: true, error: TIME_FORMATS }))
  .transform((text) => (text.endsWith('Z') ? text : new Date(text).toISOString()));

/** A point in time, as RFC 3339 text in UTC. Text that is already in UTC keeps its precision. */
export const time = z.union([isoTime, epochTime, epochText], TIME_FORMATS);
