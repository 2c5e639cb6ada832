import { z } from 'zod';
import { TIME_WANTED, readTime } from '../time.js';

/** An id, a type or a tenant. Ids travel in headers, which drop outer spaces and so would break the signature. */
export const name = z
  .string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be a string') })
  .regex(
    /^[!-~]([ -~]{0,253}[!-~])?$/,
    'must be 1 to 255 printable ASCII characters, with no space at either end',
  );

/** A point in time that a producer wrote, as RFC 3339 text in UTC. */
export const time = z.union([z.string(), z.number()], TIME_WANTED).transform((given, context) => {
  const { utc = '', fault } = readTime(given);
  if (fault !== undefined) context.addIssue(fault);
  return utc;
});
