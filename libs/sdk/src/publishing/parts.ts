import type { EncodedEvent } from './event.js';

export interface PartLimits {
  events: number;
  bytes: number;
}

/** Cuts events into runs within the limits. One that is larger than a part goes alone. */
export function* partsOf(events: readonly EncodedEvent[], limits: PartLimits): Generator<EncodedEvent[]> {
  let part: EncodedEvent[] = [];
  let bytes = 0;
  for (const event of events) {
    if (part.length > 0 && (part.length === limits.events || bytes + event.bytes > limits.bytes)) {
      yield part;
      part = [];
      bytes = 0;
    }
    part.push(event);
    bytes += event.bytes;
  }
  if (part.length > 0) yield part;
}
