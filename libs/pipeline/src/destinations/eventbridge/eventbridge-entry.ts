import type { EventBridgeFields } from '#core';
import { bytesOf, type Sized } from '../aws/batches.js';
import type { ServiceMessage } from '../services/service-client.js';

export type EventBridgeEntry = Record<'EventBusName' | 'Source' | 'DetailType' | 'Detail', string>;

const LONGEST_DETAIL_TYPE = 128;

/**
 * An entry has no attributes, and its JSON is written anew on the way to a target. So the detail has the body twice:
 * as a string, which keeps the signed bytes, and as JSON, which rules can match.
 */
export function entryOf(message: ServiceMessage, fields: EventBridgeFields): Sized<EventBridgeEntry> {
  const body = message.body.toString();
  const signed = JSON.stringify({ headers: message.attributes, body });
  const entry = {
    EventBusName: fields.event_bus,
    Source: fields.source,
    DetailType: message.type.slice(0, LONGEST_DETAIL_TYPE),
    // Joined as text, so that no number changes.
    Detail: isJson(body) ? `${signed.slice(0, -1)},"payload":${body}}` : signed,
  };
  return { entry, bytes: bytesOf([entry.Source, entry.DetailType, entry.Detail]) };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
