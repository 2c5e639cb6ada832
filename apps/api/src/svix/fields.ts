// What several of Svix's operations take.
import { z } from 'zod';
import { name } from '#core';
import { wholeNumber } from '../http/fields.js';

/** A uid, an event's id or the name of a type. Svix allows one character more than Hookline stores. */
export const svixName = z
  .string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be a string') })
  .regex(/^[\w.-]{1,255}$/, 'must be 1 to 255 letters, digits or any of _ . -');

/** Python's client writes `True`. */
export const queryFlag = z.stringbool({ truthy: ['true'], falsy: ['false'], error: 'must be true or false' });

/** Svix's clients hold a rate in 16 bits. */
const HIGHEST_RATE = 65_535;
const rate = wholeNumber(1, HIGHEST_RATE).nullish();

/** `rateLimit` is the older clients' name. */
export const throttleFields = { throttleRate: rate, rateLimit: rate };
type Throttle = Partial<Record<keyof typeof throttleFields, number | null>>;

export const ONE_THROTTLE = z.refine<Throttle>(
  ({ throttleRate, rateLimit }) => !throttleRate || !rateLimit || throttleRate === rateLimit,
  { path: ['rateLimit'], error: 'differs from throttleRate; give only one of them' },
);

/** Undefined if neither name was given. */
export function throttleOf({ throttleRate, rateLimit }: Throttle): number | null | undefined {
  return throttleRate ?? (rateLimit === undefined ? throttleRate : rateLimit);
}

export function presentThrottle(limit: number | null): Required<Throttle> {
  const shown = limit && Math.min(limit, HIGHEST_RATE);
  return { throttleRate: shown, rateLimit: shown };
}

/** A rate that is too high for Svix's clients is shown lower, and sending that back must not lower it. */
export function throttleToStore(
  given: number | null | undefined,
  stored: number | null,
): number | null | undefined {
  return given === HIGHEST_RATE && stored !== null && stored > HIGHEST_RATE ? undefined : given;
}

/** For a field that Hookline cannot honour. A client may still send it as null, or empty. */
export function unsupported(why: string): z.ZodOptional<z.ZodUnknown> {
  const isEmpty = (value: unknown): boolean =>
    typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  return z.unknown().refine(isEmpty, `is not supported: ${why}`).optional();
}

// Path parameters are named as in Hookline's own routes, since `TurnInterceptor` and idempotency read them by name.
export const applicationPath = z.object({ tenant: name });
export type ApplicationPath = z.infer<typeof applicationPath>;
