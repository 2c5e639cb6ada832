import { MAX_EVENT_BYTES } from '#core';
import type { AdminClient } from '#sdk';
import { isRefusedInput } from '../client/failures.js';
import type { Item, Place } from '../input/split-json.js';

export type Verdict = { id: string } | { error: string };

/** Publishes events in their order, and gives each one's verdict. It throws when no later one could succeed. */
export async function* sendEvents(
  api: AdminClient,
  events: AsyncIterable<Item>,
): AsyncGenerator<Place & Verdict, void> {
  for await (const { place, json } of events) yield { ...place, ...(await sendEvent(api, json)) };
}

export async function sendEvent(api: AdminClient, json: Buffer): Promise<Verdict> {
  // Hookline hangs up on a body that is too large, which can look like an outage.
  if (json.length > MAX_EVENT_BYTES) {
    return { error: `the event is ${json.length} bytes, over the limit of 1 MiB` };
  }
  try {
    return { id: await api.publish(json) };
  } catch (error) {
    if (isRefusedInput(error)) return { error: error.message };
    throw error;
  }
}
