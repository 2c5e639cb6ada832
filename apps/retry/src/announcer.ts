import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { NOTICE_TYPES, OPERATOR_TENANT, OWN_ID_PREFIX, Settings, buildBody, type WebhookEvent } from '#core';
import { Acceptor } from '#pipeline';
import { claimNoticesToPublish, markNoticesPublished, type Notice } from '#store';

/** Publishes each notice as an event, to its tenant and to the operator. Its id is fixed, so a crash repeats none. */
@Injectable()
export class Announcer {
  constructor(
    private readonly db: EntityManager,
    private readonly acceptor: Acceptor,
    private readonly settings: Settings,
  ) {}

  /** Tells whether it found any. */
  async announceSome(): Promise<boolean> {
    const notices = await claimNoticesToPublish(this.db);
    if (notices.length === 0) return false;
    const events = notices.flatMap((notice) => this.eventsOf(notice));
    await this.acceptor.accept(events.map((event) => this.acceptor.arrivalOf(event, event.body.length)));
    await markNoticesPublished(this.db, notices, this.settings.email !== undefined);
    return true;
  }

  private eventsOf(notice: Notice): WebhookEvent[] {
    const id = OWN_ID_PREFIX + notice.id.replaceAll('-', '');
    const type = NOTICE_TYPES[notice.kind];
    const body = buildBody({
      id,
      type,
      apiVersion: this.settings.apiVersion,
      createdAt: notice.createdAt.toISOString(),
      data: Buffer.from(JSON.stringify(dataOf(notice))),
    });
    const event = { id, type, body, key: Buffer.from(notice.webhookId), publishedAt: Date.now() };
    return Array.from(new Set([notice.tenant, OPERATOR_TENANT]), (tenant) => ({ ...event, tenant }));
  }
}

function dataOf({ kind, tenant, webhookId, url, lastError, ...notice }: Notice): object {
  const details = {
    failing: { failing_since: notice.since, last_error: lastError },
    recovered: {},
    disabled: { reason: notice.disabledReason, last_error: lastError },
    dead: { count: notice.eventCount, event_ids: notice.eventIds, last_error: lastError },
  };
  return { tenant, webhook_id: webhookId, url, ...details[kind] };
}
