import { matchesType, typePattern } from '#core';
import type { FedEvent } from '#sdk';
import { UsageError } from '../client/exit-code.js';

/** Tells which events a webhook with these types would get. */
export function subscriptionTo(events: string[]): (event: FedEvent) => boolean {
  if (events.length === 0) throw new UsageError('--events takes types, or patterns such as order.* or *.');
  for (const pattern of events) {
    const [fault] = typePattern.safeParse(pattern).error?.issues ?? [];
    if (fault) throw new UsageError(`--events ${fault.message}.`);
  }
  return ({ type }) => events.some((pattern) => matchesType(pattern, type));
}
