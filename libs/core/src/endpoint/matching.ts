import type { EventContent } from '../event/body.js';
import { isNewerThan, versionOf } from '../event/versions.js';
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
  /** The version that its filter reads events in. */
  apiVersion: string | null;
}

export type Mismatch = 'disabled' | 'type' | 'channel' | 'deliver_from' | 'filter';

/** One event in older versions: `failed` where a transform failed on it, and undefined where it is not converted yet. */
export type InVersion = (version: string) => EventContent | 'failed' | undefined;

/** The version that the event must be converted to before it can be matched, if any. */
export function versionToMatchIn(subscription: Subscription, event: EventContent): string | undefined {
  const version = filteredVersion(subscription, event);
  return version && !mismatchBeforeFilter(subscription, event) ? version : undefined;
}

/** Gives undefined if the endpoint gets the event. `inVersion` must have it in its `versionToMatchIn`. */
export function* matching(
  subscription: Subscription,
  event: EventContent,
  inVersion?: InVersion,
): Steps<Mismatch | undefined> {
  if (spend(2)) yield;
  const mismatch = mismatchBeforeFilter(subscription, event);
  if (mismatch || !subscription.filter) return mismatch;
  const version = filteredVersion(subscription, event);
  const seen = version ? inVersion?.(version) : event;
  if (!seen) throw new Error('an event was matched before it was converted');
  // It gets a delivery, which then dies where it can be seen. Leaving it out would lose it in silence.
  if (seen === 'failed') return undefined;
  if (!seen.isParsed) yield* seen.parse();
  const body = version ? { ...seen.parsed, api_version: version } : seen.parsed;
  return (yield* passesFilter(subscription.filter, body)) ? undefined : 'filter';
}

/**
 * The endpoints that get the event, or undefined if that cannot be told without converting it. The list must not
 * change while this is paused.
 */
export function* subscribersOf<Endpoint extends Subscription>(
  endpoints: Iterable<Endpoint>,
  event: EventContent,
  inVersion?: InVersion,
): Steps<Endpoint[] | undefined> {
  const subscribers: Endpoint[] = [];
  for (const endpoint of endpoints) {
    if (spend(1)) yield;
    const version = versionToMatchIn(endpoint, event);
    if (version && !inVersion?.(version)) return undefined;
    // Most endpoints have no filter, and are spared the cost of a generator.
    const mismatch = endpoint.filter
      ? yield* matching(endpoint, event, inVersion)
      : mismatchBeforeFilter(endpoint, event);
    if (!mismatch) subscribers.push(endpoint);
  }
  return subscribers;
}

function filteredVersion({ filter, apiVersion }: Subscription, event: EventContent): string | undefined {
  if (!filter || !apiVersion) return undefined;
  spend(50);
  return isNewerThan(versionOf(event.body), apiVersion) ? apiVersion : undefined;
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
