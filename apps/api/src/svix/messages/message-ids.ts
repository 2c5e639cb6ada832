// A message's id is its event's id, which receivers get as `svix-id` and deduplicate by. An `eventId` is unique only
// within an application, and one receiver may serve several, so the id starts with a hash of the application.
import { hash } from 'node:crypto';
import { newId } from '#core';
import type { Tenant } from '#store';

const PREFIX = /^msg_[\da-f]{12}_/;

export const LONGEST_EVENT_ID = 255 - 'msg_0123456789ab_'.length;

/** The same id however often a call is repeated with its `eventId`, or else with its idempotency key. */
export function messageIdOf(tenant: Tenant, { eventId, key }: { eventId?: string; key?: string }): string {
  // Erased events keep their ids, so an application that is deleted and made again needs another hash.
  const tenantHash = (text: string): string =>
    hash('sha256', `${tenant.id}\n${tenant.createdAt.getTime()}\n${text}`);
  if (eventId !== undefined) return `msg_${tenantHash('').slice(0, 12)}_${eventId}`;
  return key === undefined ? newId('msg') : `msg_${tenantHash(key).slice(0, 32)}`;
}

/** Null for a message that was given none, and for an event that was published in another way. */
export function eventIdOf(id: string): string | null {
  return PREFIX.test(id) ? id.replace(PREFIX, '') : null;
}
