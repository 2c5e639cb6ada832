import { Injectable } from '@nestjs/common';
import type { Transporter } from 'nodemailer';
import { EntityManager } from 'typeorm';
import { SECOND, type Settings } from '#core';
import { Log, reasonOf } from '#runtime';
import { claimNoticeToEmail, markNoticeEmailed } from '#store';
import { emailOf } from './email-text.js';

const TIMEOUT_MS = 10 * SECOND;

/** Emails notices to endpoints' contacts. One that the server does not take is tried each minute, for a day. */
@Injectable()
export class Mailer {
  private transport: Transporter | undefined;

  constructor(
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  /** Tells whether it found one. */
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
