import type { EventContent } from '../event/body.js';
import { matchesType } from '../patterns.js';
import { passesFilter, type Filter } from './filter.js';

/** The part of an endpoint that decides which of its tenant's events it gets. */
export interface Subscription {
  active: boolean;
  events: string[];
  filter: Filter | null;
  deliverFrom: Date | null;
}

export type Mismatch = 'disabled' | 'type' | 'deliver_from' | 'filter';

/** Undefined if the endpoint gets the event. */
export function mismatchOf(
  { active, events, filter, deliverFrom }: Subscription,
  event: EventContent,
): Mismatch | undefined {
  if (!active) return 'disabled';
  if (!events.some((pattern) => matchesType(pattern, event.type))) return 'type';
  if (deliverFrom && event.createdAt < deliverFrom.getTime()) return 'deliver_from';
  if (filter && !passesFilter(filter, event.parsed)) return 'filter';
  return undefined;
}
