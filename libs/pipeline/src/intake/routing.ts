import { Injectable } from '@nestjs/common';
import {
  Budget,
  EventContent,
  InvalidEvent,
  TOO_COSTLY,
  bodyShapeOf,
  subscribersOf,
  type FieldProblem,
  type WebhookEvent,
} from '#core';
import type { EventToStore, EventsToStore } from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import type { EventSchema } from '../endpoints/event-schema.js';

/** What every event may cost. Only what it costs beyond this comes out of a share. */
const PER_EVENT = { deliveries: 10, steps: 1000, stepsPerByte: 1 };
/** The further deliveries that one batch may make. A tenant's share of steps is a `Budget` of the usual size. */
const EXTRA_DELIVERIES = { ofTenant: 200, ofAll: 1000 };

/** What a tenant has left to spend on the batch that is being gathered. */
interface Share {
  budget: Budget;
  deliveries: number;
}

/** What a schema says of an event. It holds for as long as the type has that schema. */
export interface Verdict {
  schema: EventSchema;
  problem: FieldProblem | undefined;
}

/** Where an event goes, as of one revision of the endpoints. */
export interface Route extends EventToStore {
  revision: number;
  shapes?: EventsToStore['shapes'];
  verdict?: Verdict;
  /** Set if the event does not fit its type's schema. */
  violation?: InvalidEvent;
}

/**
 * Checks events against their schemas and matches them with endpoints, as far as each tenant's share of a batch
 * allows. An event that would cost more, or that a filter must read in an older version, gets a route that is pending,
 * and `FanOut` makes its deliveries later.
 */
@Injectable()
export class Router {
  private readonly shares = new Map<string, Share>();
  private extraDeliveries = EXTRA_DELIVERIES.ofAll;

  constructor(private readonly cache: EndpointCache) {}

  /** Call once for each batch. */
  renewShares(): void {
    this.shares.clear();
    this.extraDeliveries = EXTRA_DELIVERIES.ofAll;
  }

  /** Undefined if the schema is too costly to check here. `routeSlowly` then does it. */
  route(event: WebhookEvent, known?: Verdict): Route | undefined {
    const { cache } = this;
    const route: Route = { event, endpoints: [], ordered: [], revision: cache.revision };
    const content = new EventContent(event.type, event.body, event.channels);
    const share = this.shareOf(event.tenant);
    share.budget.topUp(PER_EVENT.steps + PER_EVENT.stepsPerByte * event.body.length);

    const schema = cache.schemaOf(event);
    if (schema) {
      const problem = known?.schema === schema ? known.problem : schema.attempt(content, share.budget);
      if (problem === TOO_COSTLY) return undefined;
      route.verdict = { schema, problem };
      if (problem) return { ...route, violation: InvalidEvent.inFields([problem]) };
    }

    if (cache.isInternal(event.type)) return route;

    const subscribers = share.budget.attempt(
      subscribersOf(cache.ofTenant(event.tenant), content, cache.withoutTransforms(content)),
    );
    if (!subscribers || subscribers === TOO_COSTLY || !this.takeDeliveries(share, subscribers.length)) {
      return { ...route, isPending: true };
    }
    for (const endpoint of subscribers) {
      // An event with no key is never ordered.
      (endpoint.ordered && event.key?.length ? route.ordered : route.endpoints).push(endpoint.seq);
      const shape = bodyShapeOf(endpoint, cache.pinOf(endpoint));
      if (shape !== null) (route.shapes ??= {})[endpoint.seq] = shape;
    }
    return route;
  }

  /** Checks the schema in the tenant's turns. It starts over if the schema is replaced meanwhile. */
  async routeSlowly(event: WebhookEvent, signal?: AbortSignal): Promise<Route> {
    for (;;) {
      const schema = this.cache.schemaOf(event);
      const problem = await schema?.check(new EventContent(event.type, event.body), event.tenant, signal);
      const route = this.route(event, schema && { schema, problem });
      if (route) return route;
    }
  }

  private shareOf(tenant: string): Share {
    let share = this.shares.get(tenant);
    if (!share) {
      this.shares.set(tenant, (share = { budget: new Budget(), deliveries: EXTRA_DELIVERIES.ofTenant }));
    }
    return share;
  }

  private takeDeliveries(share: Share, count: number): boolean {
    const extra = Math.max(count - PER_EVENT.deliveries, 0);
    if (extra > Math.min(share.deliveries, this.extraDeliveries)) return false;
    share.deliveries -= extra;
    this.extraDeliveries -= extra;
    return true;
  }
}
