import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { EventContent, mismatchOf, type Mismatch, type Subscription } from '#core';
import { StoredEvent, recentEvents, type RecentEvent } from '#store';
import type { Caller } from '../access/caller.js';
import { checkSubscribedTypes } from '../event-types/check-patterns.js';
import type { PreviewOrder, PreviewedEvent } from './preview.schemas.js';
import { checkFilter } from './webhook-rules.js';
import { WebhookWriter } from './webhook-writer.js';

const MAX_PAYLOAD_BYTES = 32 * 1024;

@Injectable()
export class PreviewService {
  constructor(
    private readonly db: EntityManager,
    private readonly writer: WebhookWriter,
  ) {}

  async preview(
    caller: Caller,
    { events, filter = null, limit, ...order }: PreviewOrder,
  ): Promise<PreviewedEvent[]> {
    const tenant = this.writer.tenantOf(caller, order.tenant);
    checkFilter(filter);
    await checkSubscribedTypes(this.db, events);
    const subscription = { active: true, events, filter, deliverFrom: null };
    const previewed: PreviewedEvent[] = [];
    for (const event of await recentEvents(this.db, tenant, { limit, maxBodyBytes: MAX_PAYLOAD_BYTES })) {
      const mismatch = await this.judge(subscription, event);
      if (mismatch === 'erased') continue;
      previewed.push({
        id: event.id,
        type: event.type,
        accepted_at: event.acceptedAt.toISOString(),
        payload: event.body,
        matches: mismatch === undefined,
        reason: mismatch === 'type' || mismatch === 'filter' ? mismatch : null,
      });
    }
    return previewed;
  }

  /** A large body is loaded by itself, and only if the filter has to read it. */
  private async judge(
    subscription: Subscription,
    { seq, type, body }: RecentEvent,
  ): Promise<Mismatch | 'erased' | undefined> {
    const ofType = mismatchOf({ ...subscription, filter: null }, new EventContent(type, Buffer.alloc(0)));
    if (ofType !== undefined || !subscription.filter) return ofType;
    const text =
      body ??
      (await this.db.findOne(StoredEvent, { where: { seq }, select: { seq: true, body: true } }))?.body;
    return text ? mismatchOf(subscription, new EventContent(type, Buffer.from(text))) : 'erased';
  }
}
