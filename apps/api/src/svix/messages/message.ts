import { eventIdOf } from './message-ids.js';

/** What Svix gives in place of a payload that was not asked for. */
export const NO_PAYLOAD = '{}';

export interface MessageFacts {
  tenant: string;
  id: string;
  type: string;
  acceptedAt: Date;
  channels: string[] | null;
  /** Null for a tenant's key. */
  tags: string[] | null;
  deliverAt: Date | null;
}

/** A message as JSON. It is text, since `payload` must go in as it was written: parsing would change its numbers. */
export function messageJson(message: MessageFacts, payload: string): string {
  const fields = JSON.stringify({
    id: message.id,
    eventId: eventIdOf(message),
    eventType: message.type,
    timestamp: message.acceptedAt,
    channels: message.channels,
    tags: message.tags,
    deliverAt: message.deliverAt,
  });
  return `${fields.slice(0, -1)},"payload":${payload}}`;
}
