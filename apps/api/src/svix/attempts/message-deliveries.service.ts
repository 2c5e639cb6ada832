import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { searchDeliveries, type DeliveryKey, type DeliveryTerms, type Window } from '#store';
import type { Caller } from '../../access/caller.js';
import { loadDeliveries } from '../../deliveries/deliveries-query.js';
import { DeliveriesService } from '../../deliveries/deliveries.service.js';
import type { DeliveryView } from '../../deliveries/delivery.schemas.js';
import { presenterOf } from '../../deliveries/present.js';
import { Problem } from '../../http/problem.js';
import { ApplicationsService } from '../applications/applications.service.js';
import { presentEndpoint, type EndpointPath } from '../endpoints/endpoint.schemas.js';
import { findSvixEndpoint } from '../endpoints/find-endpoint.js';
import { eventTermsOf, type MessagePath } from '../messages/message.schemas.js';
import { MessagesService } from '../messages/messages.service.js';
import { DELIVERY_POSITIONS, pageOf, windowOf, type Listing } from '../messages/search-page.js';
import { withMessages } from '../messages/stored-messages.js';
import type { SvixPage } from '../paging.js';
import type {
  AttemptedMessage,
  AttemptedMessagesQuery,
  DestinationsQuery,
  Progress,
  ResendPath,
} from './attempt.schemas.js';
import { loadEndpoints } from './load-endpoints.js';
import { deliveriesWith, statusOfDelivery, statusOfDestination } from './statuses.js';

export type Destination = ReturnType<typeof presentEndpoint> & Progress;

/** Deliveries, which Svix shows as an endpoint's messages and as a message's destinations. */
@Injectable()
export class MessageDeliveriesService {
  constructor(
    private readonly db: EntityManager,
    private readonly applications: ApplicationsService,
    private readonly messages: MessagesService,
    private readonly deliveries: DeliveriesService,
  ) {}

  async messagesOf(
    caller: Caller,
    path: EndpointPath,
    query: AttemptedMessagesQuery,
  ): Promise<SvixPage<AttemptedMessage>> {
    const { id: tenant } = await this.applications.find(caller, path.tenant);
    const { seq: endpoint } = await findSvixEndpoint(this.db, caller, tenant, path.id);
    const terms = {
      ...eventTermsOf(caller, query),
      ...windowOf(query, DELIVERY_POSITIONS),
      endpoint,
      status: deliveriesWith(query),
    };
    const listing = await this.db.transaction('REPEATABLE READ', async (db) =>
      withMessages(db, caller, await listDeliveries(db, terms), query.with_content),
    );
    return pageOf(query, DELIVERY_POSITIONS, listing, ({ message, delivery }) => ({
      ...message,
      ...statusOfDelivery(delivery, query.expanded_statuses),
      nextAttempt: delivery.next_attempt_at ?? undefined,
    }));
  }

  async destinationsOf(
    caller: Caller,
    path: MessagePath,
    query: DestinationsQuery,
  ): Promise<SvixPage<Destination>> {
    const { id: eventId, tenant } = await this.messages.find(caller, path);
    // This list starts with the oldest endpoint.
    const window = windowOf(query, DELIVERY_POSITIONS, ['newer', 'older']);
    return this.db.transaction('REPEATABLE READ', async (db) => {
      const listing = await listDeliveries(db, { ...window, ...caller.sight, tenant, eventId });
      const endpointOf = await loadEndpoints(db, listing.rows);
      return pageOf(query, DELIVERY_POSITIONS, listing, (row) => ({
        ...presentEndpoint(endpointOf(row)),
        ...statusOfDestination(row.delivery),
        nextAttempt: row.delivery.next_attempt_at,
      }));
    });
  }

  async resend(caller: Caller, path: ResendPath): Promise<object> {
    const { id: eventId, tenant, isErased } = await this.messages.find(caller, path);
    if (isErased) {
      const problem = new Problem(400, "the message's payload was erased, so it cannot be sent again");
      throw Object.assign(problem, { svixCode: 'missing_payload' });
    }
    const { id } = await findSvixEndpoint(this.db, caller, tenant, path.id);
    await this.deliveries.retry(caller, { id, eventId });
    return {};
  }
}

async function listDeliveries(
  db: EntityManager,
  terms: DeliveryTerms & Window,
): Promise<Listing<DeliveryKey, DeliveryKey & { delivery: DeliveryView }>> {
  const { keys, cursor } = await searchDeliveries(db, terms);
  const newestFirst = await loadDeliveries(db, keys);
  const present = await presenterOf(db, newestFirst);
  const rows = newestFirst.map((one) => ({
    event: one.eventSeq,
    endpoint: one.endpointSeq,
    delivery: present(one),
  }));
  return { rows: terms.direction === 'newer' ? rows.reverse() : rows, cursor };
}
