import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import {
  Budget,
  EventContent,
  STEPS_PER_REQUEST,
  TOO_COSTLY,
  attemptInTurns,
  matching,
  type Mismatch,
  type Subscription,
} from '#core';
import { StoredEvent, recentEvents, type RecentEvent } from '#store';
import type { Caller } from '../access/caller.js';
import { checkSubscribedTypes } from '../event-types/check-patterns.js';
import { Problem } from '../http/problem.js';
import type { PreviewOrder, PreviewedEvent } from './preview.schemas.js';
import { channelsOf } from './webhook-columns.js';
import { checkFilter } from './webhook-rules.js';
import { WebhookWriter } from './webhook-writer.js';

const MAX_PAYLOAD_BYTES = 32 * 1024;
const TOO_COSTLY_TO_PREVIEW = 'takes too much work to preview on so many events; simplify it';

@Injectable()
export class PreviewService {
  constructor(
    private readonly db: EntityManager,
    private readonly writer: WebhookWriter,
  ) {}

  async preview(
    caller: Caller,
    { events, filter = null, limit, types, ...order }: PreviewOrder,
  ): Promise<PreviewedEvent[]> {
    const tenant = this.writer.tenantOf(caller, order.tenant);
    checkFilter(filter);
    await checkSubscribedTypes(this.db, events);
    const subscription = {
      active: true,
      events,
      channels: channelsOf(order.channels ?? []),
      filter,
      deliverFrom: null,
    };
    const previewed: PreviewedEvent[] = [];
    const budget = new Budget(STEPS_PER_REQUEST);
    for (const event of await recentEvents(this.db, tenant, {
      limit,
      types,
      maxBodyBytes: MAX_PAYLOAD_BYTES,
    })) {
      const mismatch = await this.judge(tenant, subscription, event, budget);
      if (mismatch === 'erased') continue;
      previewed.push({
        id: event.id,
        type: event.type,
        channels: event.channels ?? [],
        accepted_at: event.acceptedAt.toISOString(),
        payload: event.body,
        matches: mismatch === undefined,
        reason: mismatch === 'type' || mismatch === 'channel' || mismatch === 'filter' ? mismatch : null,
      });
    }
    return previewed;
  }

  /** A large body is loaded by itself, and only if the filter has to read it. */
  private async judge(
    tenant: string,
    subscription: Subscription,
    { seq, type, body, channels }: RecentEvent,
    budget: Budget,
  ): Promise<Mismatch | 'erased' | undefined> {
    const decide = async (conditions: Subscription, text = ''): Promise<Mismatch | undefined> => {
      const work = matching(conditions, new EventContent(type, Buffer.from(text), channels));
      const mismatch = await attemptInTurns(tenant, work, budget);
      if (mismatch !== TOO_COSTLY) return mismatch;
      throw Problem.inFields([{ field: 'filter', message: TOO_COSTLY_TO_PREVIEW }]);
    };
    const ofType = await decide({ ...subscription, filter: null });
    if (ofType !== undefined || !subscription.filter) return ofType;
    const text =
      body ??
      (await this.db.findOne(StoredEvent, { where: { seq }, select: { seq: true, body: true } }))?.body;
    return text ? decide(subscription, text) : 'erased';
  }
}
