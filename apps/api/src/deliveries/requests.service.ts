import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import {
  MASK,
  batchOf,
  canRebuildRequest,
  fitsInBatch,
  isBatchId,
  unsignedHeaders,
  type Header,
  type Message,
} from '#core';
import { Destinations, type FinishedDelivery } from '#pipeline';
import { Attempt, senderTraitsAt, type Delivery, type Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem, found } from '../http/problem.js';
import { findAnyEndpoint, findEndpoint } from '../webhooks/find-endpoint.js';
import { UNDECRYPTABLE } from '../webhooks/webhook-writer.js';
import { findDelivery } from './deliveries-query.js';
import { DeliveryBodies } from './delivery-bodies.js';
import type { DeliveryPath, SentRequest } from './delivery.schemas.js';

interface Headers {
  headers: Header[];
  exact: boolean;
}

/** Shows a delivery's request, as it was sent or as it would be now. It sends and stores nothing. */
@Injectable()
export class RequestsService {
  constructor(
    private readonly db: EntityManager,
    private readonly bodies: DeliveryBodies,
    private readonly destinations: Destinations,
  ) {}

  async sent(caller: Caller, path: DeliveryPath, attemptedAt: Date): Promise<SentRequest> {
    const endpoint = await findAnyEndpoint(this.db, caller, path.id);
    const delivery = await findDelivery(this.db, endpoint, path.eventId, caller.sight);
    const { eventSeq, endpointSeq } = delivery;
    const attempt = found(
      await this.db.findOneBy(Attempt, { eventSeq, endpointSeq, attemptedAt }),
      'attempt',
    );
    if (attempt.failure === 'transform') {
      throw new Problem(409, 'a script gave no body, so there was no request');
    }
    const finished = await this.finish(caller, endpoint, delivery);
    if (!attempt.exchange) {
      return present(finished, attempt.url, await this.rebuild(endpoint, finished, attempt));
    }
    const headers = attempt.exchange.request;
    const id = headers.find(([name]) => name === 'webhook-id')?.[1] ?? '';
    if (!isBatchId(id)) return present(finished, attempt.url, { headers, exact: true });
    const alone = batchOfOne(finished);
    return present(alone, attempt.url, { headers, exact: id === alone.id });
  }

  async signNow(caller: Caller, path: DeliveryPath): Promise<SentRequest> {
    const endpoint = await findEndpoint(this.db, caller, path.id);
    const delivery = await findDelivery(this.db, endpoint, path.eventId, caller.sight);
    const finished = await this.finish(caller, endpoint, delivery);
    const headers = this.destinations.headersAt(endpoint, finished, Date.now());
    if (!headers) throw new Problem(409, UNDECRYPTABLE);
    return present(isBatched(endpoint, finished) ? batchOfOne(finished) : finished, endpoint.url, {
      headers,
      exact: true,
    });
  }

  private async finish(caller: Caller, endpoint: Endpoint, delivery: Delivery): Promise<FinishedDelivery> {
    const made = await this.bodies.make(caller, endpoint, delivery);
    if (made.kind !== 'body') throw new Problem(409, `the delivery has no body. ${made.failure.message}`);
    const { id, body } = delivery.event;
    return {
      message: { id, body: Buffer.from(body) },
      shape: delivery.bodyShape,
      body: made.body,
      headers: made.headers,
    };
  }

  private async rebuild(
    endpoint: Endpoint,
    delivery: FinishedDelivery,
    { attemptedAt, failure }: Attempt,
  ): Promise<Headers> {
    const time = attemptedAt.getTime();
    const traits = await senderTraitsAt(this.db, attemptedAt);
    // A blocked attempt without stored headers was never signed. The other events of a batch are not recorded.
    const isKnown =
      failure !== 'blocked' && !isBatched(endpoint, delivery) && canRebuildRequest(endpoint, time);
    const signed = isKnown ? this.destinations.headersAt(endpoint, delivery, time) : undefined;
    const headers = (signed ?? Object.entries(unsignedHeaders(delivery.message, '', time))).flatMap(
      ([name, value]): Header[] => {
        if (name === 'Accept' && value !== null && !traits?.sendsAccept) return [];
        if (name !== 'User-Agent') return [[name, value]];
        return traits ? [[name, traits.userAgent]] : [];
      },
    );
    // A span's id is random, so its header cannot be made again.
    return { headers, exact: signed !== undefined && traits?.isTracing === false };
  }
}

function isBatched({ batch }: Endpoint, { shape }: FinishedDelivery): boolean {
  return batch !== null && fitsInBatch(shape);
}

function batchOfOne({ message: { id }, body }: FinishedDelivery): Message {
  return batchOf([{ id, body }]);
}

function present({ body }: { body: Buffer }, url: string, { headers, exact }: Headers): SentRequest {
  return {
    method: 'POST',
    url,
    headers: headers.map(([name, value]) => ({ name, value: value ?? MASK, masked: value === null })),
    body: String(body),
    exact,
  };
}
