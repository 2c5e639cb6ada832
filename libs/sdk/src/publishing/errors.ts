import type { EventOf } from './event.js';

/** An event that Hookline would refuse. Nothing of the call was sent or stored. */
export class InvalidEventError extends Error {
  override readonly name = 'InvalidEventError';

  constructor(
    readonly field: string,
    reason: string,
    options?: ErrorOptions,
  ) {
    super(`The event's ${field} ${reason}.`, options);
  }
}

export interface Refusal {
  /** The event's place among those of the call. */
  index: number;
  id: string;
  /** As in HTTP: 400 invalid, 404 another tenant's, 409 an id in use, 413 too large. */
  status: number;
  reason: string;
}

/** These events were refused, and sending them again will not help. The others of the call were taken. */
export class RefusedEventsError extends Error {
  override readonly name = 'RefusedEventsError';

  constructor(readonly refusals: readonly [Refusal, ...Refusal[]]) {
    const [{ id, reason }, ...others] = refusals;
    super(`Event ${id} was refused${others.length > 0 ? `, as were ${others.length} more` : ''}: ${reason}`);
  }
}

/** Any of the call's events may have been taken. `events` have their ids, so publishing them again is harmless. */
export class UnconfirmedEventsError<Event = EventOf> extends Error {
  override readonly name = 'UnconfirmedEventsError';

  constructor(
    readonly events: Event[],
    cause: unknown,
  ) {
    super(`Publishing was not confirmed: ${messageOf(cause)}`, { cause });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
