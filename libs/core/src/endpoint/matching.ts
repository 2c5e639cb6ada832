import type { EventContent } from '../event/body.js';
import { matchesType } from '../patterns.js';
import { spend, type Steps } from '../work/steps.js';
import { passesFilter, type Filter } from './filter.js';

/** The part of an endpoint that decides which of its tenant's events it gets. */
export interface Subscription {
  active: boolean;
  events: string[];
  /** Null if it gets events whatever their channels. */
  channels: string[] | null;
  filter: Filter | null;
  deliverFrom: Date | null;
}

export type Mismatch = 'disabled' | 'type' | 'channel' | 'deliver_from' | 'filter';

/** Gives undefined if the endpoint gets the event. */
export function* matching(subscription: Subscription, event: EventContent): Steps<Mismatch | undefined> {
  if (spend(2)) yield;
  const mismatch = mismatchBeforeFilter(subscription, event);
  if (mismatch || !subscription.filter) return mismatch;
  if (!event.isParsed) yield* event.parse();
  return (yield* passesFilter(subscription.filter, event.parsed)) ? undefined : 'filter';
}

/** The endpoints that get the event. The list must not change while this is paused. */
export function* subscribersOf<Endpoint extends Subscription>(
  endpoints: Iterable<Endpoint>,
  event: EventContent,
): Steps<Endpoint[]> {
  const subscribers: Endpoint[] = [];
  for (const endpoint of endpoints) {
    if (spend(1)) yield;
    // Most endpoints have no filter, and are spared the cost of a generator.
    const mismatch = endpoint.filter
      ? yield* matching(endpoint, event)
      : mismatchBeforeFilter(endpoint, event);
    if (!mismatch) subscribers.push(endpoint);
  }
  return subscribers;
}

/** The longest list of patterns takes a few milliseconds, so this needs no pause. */
function mismatchBeforeFilter(
  { active, events, channels, deliverFrom }: Subscription,
  event: EventContent,
): Mismatch | undefined {
  if (!active) return 'disabled';
  if (!events.some((pattern) => reachesType(pattern, event.type))) return 'type';
  if (channels && !sharesChannel(channels, event)) return 'channel';
  return deliverFrom && event.createdAt < deliverFrom.getTime() ? 'deliver_from' : undefined;
}

function sharesChannel(channels: string[], event: EventContent): boolean {
  spend(channels.length);
  return channels.some((channel) => event.channels?.includes(channel));
}

function reachesType(pattern: string, type: string): boolean {
  spend(pattern.includes('*') ? (pattern.length >> 1) + (type.length >> 4) + 2 : 1);
  return matchesType(pattern, type);
}
