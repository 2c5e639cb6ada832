import { Injectable } from '@nestjs/common';
import type { Transporter } from 'nodemailer';
import { EntityManager } from 'typeorm';
import { PULL_ADDRESS, SECOND, type NoticeKind, type Settings } from '#core';
import { Log, reasonOf } from '#runtime';
import { claimNoticeToEmail, markNoticeEmailed, type Notice } from '#store';

const TIMEOUT_MS = 10 * SECOND;

/** Emails notices to endpoints' contacts. An email that the server refuses is retried each minute, for a day. */
@Injectable()
export class Mailer {
  private transport: Transporter | undefined;

  constructor(
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  /** Returns true if a notice was waiting. */
  async sendOne({ smtpUrl, from }: NonNullable<Settings['email']>): Promise<boolean> {
    const notice = await claimNoticeToEmail(this.db);
    if (!notice) return false;
    this.transport ??= (await import('nodemailer')).createTransport({
      url: smtpUrl,
      connectionTimeout: TIMEOUT_MS,
      greetingTimeout: TIMEOUT_MS,
      socketTimeout: TIMEOUT_MS,
    });
    if (notice.contactEmail) {
      const to = { name: '', address: notice.contactEmail };
      const headers = { 'Auto-Submitted': 'auto-generated' };
      await this.transport.sendMail({ from, to, headers, ...emailOf(notice) }).catch((error: unknown) => {
        const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
        if (command !== 'RCPT TO' || responseCode < 500) throw error;
        this.log.warn(
          { webhook_id: notice.webhookId, reason: reasonOf(error) },
          "a contact's address was refused",
        );
      });
    }
    await markNoticeEmailed(this.db, notice);
    return true;
  }
}

const MOST_EVENTS_LISTED = 20;

/** The address leaves out credentials and the query, which often holds a token. */
function namesOf(url: string): { host: string; address: string } {
  if (url === PULL_ADDRESS) return { host: 'your pull endpoint', address: 'Pull endpoint' };
  const { protocol, host, pathname } = new URL(url);
  // Not `origin`, which is "null" for a scheme such as kafka: or s3:.
  return { host, address: `${protocol}//${host}${pathname}` };
}

/** Plain text. */
export function emailOf(notice: Notice): { subject: string; text: string } {
  const { host, address } = namesOf(notice.url);
  const { eventCount, eventIds, lastError } = notice;
  const unlisted = eventCount - MOST_EVENTS_LISTED;
  const wording: Record<NoticeKind, [subject: string, ...paragraphs: string[]]> = {
    failing: [
      `Webhooks to ${host} are failing`,
      `Every request to your endpoint has failed since ${(notice.since ?? notice.createdAt).toUTCString()}.`,
      'Events are being kept and tried again. You will get one more email when the endpoint recovers or is disabled.',
    ],
    recovered: [
      `Webhooks to ${host} are arriving again`,
      'Your endpoint accepts requests again, and the events that were waiting are being sent.',
      'Any that were given up in the meantime are kept as dead letters, which can be replayed.',
    ],
    disabled: [
      `Webhooks to ${host} have been turned off`,
      notice.disabledReason === 'gone'
        ? 'Your endpoint answered 410 Gone.'
        : 'Your endpoint has failed for too long.',
      'It gets no events now. Once it is mended, enable it and send it the events that it missed.',
    ],
    dead: [
      `${eventCount} ${eventCount === 1 ? 'webhook' : 'webhooks'} to ${host} could not be delivered`,
      'These events will not be tried again unless they are replayed:',
      [...eventIds.slice(0, MOST_EVENTS_LISTED), ...(unlisted > 0 ? [`and ${unlisted} more`] : [])].join(
        '\n',
      ),
      'If more fail within a day, you will not be emailed of those.',
    ],
  };
  const [subject, ...paragraphs] = wording[notice.kind];
  const facts = [`Endpoint: ${address}`, `Endpoint id: ${notice.webhookId}`];
  if (lastError) facts.push(`Last error: ${lastError}`);
  return { subject, text: `${[...paragraphs, facts.join('\n')].join('\n\n')}\n` };
}
