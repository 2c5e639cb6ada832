import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { NOTICE_TYPES, OPERATOR_TENANT, OWN_ID_PREFIX, Settings, buildBody, type WebhookEvent } from '#core';
import { Acceptor } from '#pipeline';
import { SourceGap, claimNoticesToPublish, factsOfGap, markNoticesPublished, type Notice } from '#store';

const GAP_NOTICE_TYPE = 'hookline.source.gap';

/** Publishes each notice as an event, to its tenant and the operator. Event ids are fixed, so a crash repeats none. */
@Injectable()
export class NoticePublisher {
  constructor(
    private readonly db: EntityManager,
    private readonly acceptor: Acceptor,
    private readonly settings: Settings,
  ) {}

  /** Returns true if any notice was waiting. */
  async publishNotices(): Promise<boolean> {
    const notices = await claimNoticesToPublish(this.db);
    if (notices.length === 0) return false;
    await this.publish(notices.flatMap((notice) => this.eventsOf(notice)));
    await markNoticesPublished(this.db, notices, this.settings.email !== undefined);
    return true;
  }

  /** Only the operator hears of a gap, since nobody knows whose events were in it. */
  async publishGaps(): Promise<void> {
    const gaps = await this.db.find(SourceGap, {
      where: { isAnnounced: false },
      order: { seq: 'ASC' },
      take: 500,
    });
    if (gaps.length === 0) return;
    await this.publish(
      gaps.map((gap) => ({
        ...this.eventOf(gap.noticeId, GAP_NOTICE_TYPE, gap.foundAt, factsOfGap(gap)),
        key: Buffer.from(gap.topic),
        tenant: OPERATOR_TENANT,
      })),
    );
    await this.db.update(
      SourceGap,
      gaps.map(({ seq }) => seq),
      { isAnnounced: true },
    );
  }

  private async publish(events: WebhookEvent[]): Promise<void> {
    await this.acceptor.accept(events.map((event) => this.acceptor.arrivalOf(event, event.body.length)));
  }

  private eventsOf(notice: Notice): WebhookEvent[] {
    const event = this.eventOf(notice.id, NOTICE_TYPES[notice.kind], notice.createdAt, dataOf(notice));
    const key = Buffer.from(notice.webhookId);
    return Array.from(new Set([notice.tenant, OPERATOR_TENANT]), (tenant) => ({ ...event, key, tenant }));
  }

  private eventOf(
    uuid: string,
    type: string,
    createdAt: Date,
    data: object,
  ): Omit<WebhookEvent, 'key' | 'tenant'> {
    const id = OWN_ID_PREFIX + uuid.replaceAll('-', '');
    const body = buildBody({
      id,
      type,
      apiVersion: this.settings.apiVersion,
      createdAt: createdAt.toISOString(),
      data: Buffer.from(JSON.stringify(data)),
    });
    return { id, type, body, publishedAt: Date.now() };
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
