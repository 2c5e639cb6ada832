import { EventContent, mismatchOf, typePattern } from '#core';
import type { FedEvent } from '#sdk';
import { UsageError } from '../exit-code.js';

/** Tells which events a webhook with these types would get. */
export function subscriptionTo(events: string[]): (event: FedEvent) => boolean {
  if (events.length === 0 || events.some((pattern) => !typePattern.safeParse(pattern).success)) {
    throw new UsageError('--events takes exact types, prefixes such as order.*, or *.');
  }
  const subscription = { active: true, events, filter: null, deliverFrom: null };
  return ({ type, payload }) =>
    mismatchOf(subscription, new EventContent(type, Buffer.from(payload))) === undefined;
}
