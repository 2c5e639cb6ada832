// A message's id is its event's id, which receivers get as `svix-id` and deduplicate by. An `eventId` is unique only
// within an application, and one receiver may serve several, so the id has a mark of the application before it.
import { hash } from 'node:crypto';
import { newId } from '#core';

const prefixOf = (tenant: string): string => `msg_${hash('sha256', tenant).slice(0, 12)}_`;

export const LONGEST_EVENT_ID = 255 - prefixOf('').length;

/** The same id however often a call is repeated with its `eventId`, or else with its idempotency key. */
export function messageIdOf(tenant: string, { eventId, key }: { eventId?: string; key?: string }): string {
  if (eventId !== undefined) return prefixOf(tenant) + eventId;
  return key === undefined ? newId('msg') : `msg_${hash('sha256', `${tenant}\n${key}`).slice(0, 32)}`;
}

/** Null for a message that was given none, and for an event that was published in another way. */
export function eventIdOf({ tenant, id }: { tenant: string; id: string }): string | null {
  const prefix = prefixOf(tenant);
  return id.startsWith(prefix) ? id.slice(prefix.length) : null;
}
