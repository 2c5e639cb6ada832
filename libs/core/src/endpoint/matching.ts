import type { EventContent } from '../event/body.js';
import { matchesType } from '../patterns.js';
import { Budget, spend, type Steps } from '../work/steps.js';
import { passesFilter, type Filter } from './filter.js';

/** The part of an endpoint that decides which of its tenant's events it gets. */
export interface Subscription {
  active: boolean;
  events: string[];
  filter: Filter | null;
  deliverFrom: Date | null;
}

export type Mismatch = 'disabled' | 'type' | 'deliver_from' | 'filter';

/** Gives undefined if the endpoint gets the event. */
export function* matching(
  { active, events, filter, deliverFrom }: Subscription,
  event: EventContent,
): Steps<Mismatch | undefined> {
  if (spend(2)) yield;
  if (!active) return 'disabled';
  // The longest list of patterns takes a few milliseconds, so it needs no pause inside.
  if (!events.some((pattern) => reachesType(pattern, event.type))) return 'type';
  if (deliverFrom && event.createdAt < deliverFrom.getTime()) return 'deliver_from';
  if (!filter) return undefined;
  if (spend(event.stepsToParse)) yield;
  return (yield* passesFilter(filter, event.parsed)) ? undefined : 'filter';
}

/** The endpoints that get the event. The list must not change while this is paused. */
export function* subscribersOf<Endpoint extends Subscription>(
  endpoints: Iterable<Endpoint>,
  event: EventContent,
): Steps<Endpoint[]> {
  const subscribers: Endpoint[] = [];
  for (const endpoint of endpoints) if (!(yield* matching(endpoint, event))) subscribers.push(endpoint);
  return subscribers;
}

function reachesType(pattern: string, type: string): boolean {
  spend(pattern.includes('*') ? pattern.length + (type.length >> 2) : 1);
  return matchesType(pattern, type);
}

/** Matches without a pause, whatever it costs. */
export function mismatchOf(subscription: Subscription, event: EventContent): Mismatch | undefined {
  return new Budget(Infinity).attempt(matching(subscription, event)) as Mismatch | undefined;
}
