import { z } from 'zod';

export * from '../time.js';

/** An id, a type or a tenant. Ids travel in headers, which drop outer spaces and so would break the signature. */
export const name = z
  .string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be a string') })
  .regex(
    /^[!-~]([ -~]{0,253}[!-~])?$/,
    'must be 1 to 255 printable ASCII characters, with no space at either end',
  );
