import { byField, shown } from '../../access/withholding.js';
import { RawJson, toJson } from '../raw-json.js';
import { eventIdOf } from './message-ids.js';

/** What Svix gives in place of a payload that was not asked for. */
export const NO_PAYLOAD = '{}';

export interface MessageFacts {
  id: string;
  type: string;
  acceptedAt: Date;
  channels: string[] | null;
  /** Null for a tenant's key. */
  tags: string[] | null;
  deliverAt: Date | null;
}

export interface Message extends Pick<MessageFacts, 'id' | 'channels' | 'tags' | 'deliverAt'> {
  eventId: string | null;
  eventType: string;
  timestamp: Date;
  payload: RawJson;
}

export function presentMessage(message: MessageFacts, payload: string): Message {
  return {
    id: message.id,
    eventId: eventIdOf(message.id),
    eventType: message.type,
    timestamp: message.acceptedAt,
    channels: message.channels,
    tags: message.tags,
    deliverAt: message.deliverAt,
    payload: new RawJson(payload),
  };
}

/** A message as JSON. It is text, since `payload` must go in as it was written: parsing would change its numbers. */
export function messageJson(message: MessageFacts, payload: string): string {
  return toJson(presentMessage(message, payload));
}

/** What the role `support` sees. The clients need an object for a payload. */
export const messageForSupport = byField<Message>({
  ...shown('id', 'eventId', 'eventType', 'timestamp', 'channels', 'tags', 'deliverAt'),
  payload: () => new RawJson('{"hidden":true}'),
});
