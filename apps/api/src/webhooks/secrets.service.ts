import { Injectable } from '@nestjs/common';
import { SECOND, isStaged, newSecret } from '#core';
import type { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { checkSecret } from './webhook-rules.js';
import { WebhookWriter } from './webhook-writer.js';
import type { CreatedWebhook, Staging, Webhook } from './webhook.schemas.js';
import { WebhooksService } from './webhooks.service.js';

/** Replaces a webhook's secret in two steps, between which requests are signed with both. */
@Injectable()
export class SecretsService {
  constructor(
    private readonly webhooks: WebhooksService,
    private readonly writer: WebhookWriter,
  ) {}

  async stage(
    caller: Caller,
    id: string,
    { secret: nextSecret = newSecret(), overlap }: Staging,
  ): Promise<CreatedWebhook> {
    const webhook = await this.webhooks.change(caller, id, (db, before) => {
      if (isStaged(before, Date.now())) {
        throw new Problem(409, 'a secret is already staged; activate or cancel it first');
      }
      checkSecret(before.format, nextSecret);
      const secrets = this.writer.open(before);
      const secretActivatesAt = overlap === undefined ? null : new Date(Date.now() + overlap * SECOND);
      const secret = secrets.nextSecret ?? secrets.secret;
      return this.writer.save(db, before, { ...secrets, secret, nextSecret }, { secretActivatesAt });
    });
    return { ...webhook, secret: nextSecret };
  }

  activate(caller: Caller, id: string): Promise<Webhook> {
    return this.webhooks.change(caller, id, (db, before) => {
      const secrets = this.writer.open(staged(before));
      const secret = secrets.nextSecret ?? secrets.secret;
      return this.writer.save(
        db,
        before,
        { ...secrets, secret, nextSecret: null },
        { secretActivatesAt: new Date() },
      );
    });
  }

  /** It counts as an activation of the old secret, since the receiver may have begun to change over. */
  cancel(caller: Caller, id: string): Promise<Webhook> {
    return this.webhooks.change(caller, id, (db, before) => {
      const secrets = { ...this.writer.open(staged(before)), nextSecret: null };
      return this.writer.save(db, before, secrets, { secretActivatesAt: new Date() });
    });
  }
}

function staged(endpoint: Endpoint): Endpoint {
  if (!isStaged(endpoint, Date.now())) throw new Problem(409, 'no secret is staged');
  return endpoint;
}
