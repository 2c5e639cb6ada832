import { MAX_EVENT_BYTES, jsonMembers, takeBatch, whyNotJson, type BatchLimit } from '#core';
import type { AdminClient } from '#sdk';
import type { Item, Place } from '../input/split-json.js';

/** Small enough that progress shows, and that little is in doubt when Hookline goes away. */
const PER_CALL: BatchLimit<Item> = { items: 500, bytes: MAX_EVENT_BYTES, bytesOf: ({ json }) => json.length };

export type Outcome = Place & ({ id: string } | { error: string });

/** Publishes events in their order, and gives each call's outcomes. It throws when no later call could succeed. */
export async function* sendEvents(
  api: AdminClient,
  arrivals: AsyncIterable<Item[]> | Iterable<Item[]>,
): AsyncGenerator<Outcome[], void> {
  for await (const items of arrivals) {
    while (items.length > 0) yield await sendBatch(api, takeBatch(items, PER_CALL));
  }
}

async function sendBatch(api: AdminClient, items: Item[]): Promise<Outcome[]> {
  const faults = items.map(({ json }) => faultOf(json));
  const sound = items.filter((_item, index) => faults[index] === undefined).map(({ json }) => json);
  const results = (await api.publishAll(sound)).data.values();
  return items.map(({ place }, index) => {
    const { id, detail = faults[index] ?? 'no answer' } = faults[index] ? {} : (results.next().value ?? {});
    return { ...place, ...(id === undefined ? { error: detail } : { id }) };
  });
}

/** Either fault would cost the whole call, and not only this event. */
function faultOf(json: Buffer): string | undefined {
  if (json.length > MAX_EVENT_BYTES) return `the event is ${json.length} bytes, over the limit of 1 MiB`;
  return jsonMembers(json) ? undefined : `the event is ${whyNotJson(json)}`;
}
