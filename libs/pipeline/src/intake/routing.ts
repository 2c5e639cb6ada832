import { EventContent, InvalidEvent, bodyShapeOf, mismatchOf, type WebhookEvent } from '#core';
import type { EventToStore, EventsToStore } from '#store';
import type { EndpointCache } from '../endpoints/endpoint-cache.js';

/** Where an event goes, as of one revision of the endpoints. */
export interface Route extends EventToStore {
  revision: number;
  shapes?: EventsToStore['shapes'];
  /** Set if the event does not fit its type's schema. */
  violation?: InvalidEvent;
}

export function routeOf(event: WebhookEvent, cache: EndpointCache): Route {
  const route: Route = { event, endpoints: [], ordered: [], revision: cache.revision };
  const content = new EventContent(event.type, event.body);
  const problem = cache.schemaOf(event.type)?.violationIn(content);
  if (problem) return { ...route, violation: InvalidEvent.inFields([problem]) };

  for (const endpoint of cache.ofTenant(event.tenant)) {
    if (mismatchOf(endpoint, content)) continue;
    // An event with no key is never ordered.
    (endpoint.ordered && event.key?.length ? route.ordered : route.endpoints).push(endpoint.seq);
    if (endpoint.format) (route.shapes ??= {})[endpoint.seq] = bodyShapeOf(endpoint.format);
  }
  return route;
}
