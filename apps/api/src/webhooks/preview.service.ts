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
  type Pin,
  type Subscription,
} from '#core';
import { VersionBodies, type VersionResult } from '#pipeline';
import { StoredEvent, latestVersionsRevision, recentEvents, type RecentEvent } from '#store';
import type { Caller } from '../access/caller.js';
import { checkSubscribedTypes } from '../event-types/check-patterns.js';
import { Problem } from '../http/problem.js';
import { tenantVersion } from '../versions/tenant-version.js';
import type { PreviewOrder, PreviewedEvent } from './preview.schemas.js';
import { withScriptTime } from './script-time.js';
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
    private readonly bodies: VersionBodies,
  ) {}

  async preview(
    caller: Caller,
    { events, filter = null, limit, types, ...order }: PreviewOrder,
  ): Promise<PreviewedEvent[]> {
    const tenant = this.writer.tenantOf(caller, order.tenant);
    checkFilter(filter);
    await checkSubscribedTypes(this.db, events);
    const apiVersion =
      order.api_version === undefined ? await tenantVersion(this.db, tenant) : order.api_version;
    const pin =
      apiVersion === null ? null : { version: apiVersion, revision: await latestVersionsRevision(this.db) };
    // The events are converted here, since they are shown too.
    const subscription = {
      active: true,
      events,
      channels: channelsOf(order.channels ?? []),
      filter,
      deliverFrom: null,
      apiVersion: null,
    };
    const budget = new Budget(STEPS_PER_REQUEST);
    const decide = async (
      conditions: Subscription,
      { type, channels }: RecentEvent,
      body: Buffer = Buffer.alloc(0),
    ): Promise<Mismatch | undefined> => {
      const mismatch = await attemptInTurns(
        tenant,
        matching(conditions, new EventContent(type, body, channels)),
        budget,
      );
      if (mismatch !== TOO_COSTLY) return mismatch;
      throw Problem.inField('filter', TOO_COSTLY_TO_PREVIEW);
    };

    const previewed: PreviewedEvent[] = [];
    for (const event of await recentEvents(this.db, tenant, {
      limit,
      types,
      maxBodyBytes: MAX_PAYLOAD_BYTES,
    })) {
      let mismatch = await decide({ ...subscription, filter: null }, event);
      const isFiltered = mismatch === undefined && filter !== null;
      // A large body is loaded by itself, and only if the filter has to read it.
      const stored = event.body ?? (isFiltered ? await this.bodyOf(event) : undefined);
      if (isFiltered && !stored) continue;
      const seen = stored ? await this.inVersion(caller, Buffer.from(stored), pin, tenant) : undefined;
      const body = seen && 'body' in seen ? seen.body : undefined;
      if (isFiltered && body) mismatch = await decide(subscription, event, body);
      previewed.push({
        id: event.id,
        type: event.type,
        channels: event.channels ?? [],
        accepted_at: event.acceptedAt.toISOString(),
        payload: body && body.length <= MAX_PAYLOAD_BYTES ? body.toString() : null,
        error: seen?.failure ?? null,
        matches: mismatch === undefined,
        reason: mismatch === 'type' || mismatch === 'channel' || mismatch === 'filter' ? mismatch : null,
      });
    }
    return previewed;
  }

  /** Empty if the event has been erased meanwhile. */
  private async bodyOf({ seq }: RecentEvent): Promise<string | undefined> {
    return (await this.db.findOne(StoredEvent, { where: { seq }, select: { seq: true, body: true } }))?.body;
  }

  private async inVersion(
    caller: Caller,
    body: Buffer,
    pin: Pin | null,
    tenant: string,
  ): Promise<VersionResult> {
    return pin
      ? withScriptTime(caller, (signal) => this.bodies.inVersion(body, pin, tenant, signal))
      : { body };
  }
}
