import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { SECOND, isStaged, newSecret } from '#core';
import { Vault } from '#pipeline';
import type { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { checkSecret } from './webhook-rules.js';
import { UNDECRYPTABLE, WebhookWriter } from './webhook-writer.js';
import type { CreatedWebhook, Staging, Webhook } from './webhook.schemas.js';
import { WebhooksService } from './webhooks.service.js';

/** Replaces a webhook's secret in two steps, between which requests are signed with both. */
@Injectable()
export class SecretsService {
  constructor(
    private readonly webhooks: WebhooksService,
    private readonly writer: WebhookWriter,
    private readonly vault: Vault,
  ) {}

  async stage(
    caller: Caller,
    id: string,
    { secret: nextSecret = newSecret(), overlap }: Staging,
  ): Promise<CreatedWebhook> {
    const webhook = await this.webhooks.change(caller, id, (db, before) => {
      checkSecret(before.format, nextSecret);
      const stored = this.vault.read(before);
      // A secret that cannot be decrypted signs nothing, so there is no overlap.
      if (stored.secret === undefined || stored.nextSecret === undefined) {
        return this.keepOnly(db, before, nextSecret);
      }
      if (isStaged(before, Date.now())) {
        throw new Problem(
          409,
          'a rotation of the secret is under way; retire the old secret or drop the new one first',
        );
      }
      const secretActivatesAt = overlap === undefined ? null : new Date(Date.now() + overlap * SECOND);
      const secret = stored.nextSecret ?? stored.secret;
      return this.writer.save(db, before, { secret, nextSecret }, { secretActivatesAt });
    });
    return { ...webhook, secret: nextSecret };
  }

  activate(caller: Caller, id: string): Promise<Webhook> {
    return this.webhooks.change(caller, id, (db, before) =>
      this.keepOnly(db, before, this.vault.read(staged(before)).nextSecret),
    );
  }

  /** Cancelling counts as activating the old secret, since the receiver may already have switched to the new one. */
  cancel(caller: Caller, id: string): Promise<Webhook> {
    return this.webhooks.change(caller, id, (db, before) =>
      this.keepOnly(db, before, this.vault.read(staged(before)).secret),
    );
  }

  private keepOnly(
    db: EntityManager,
    before: Endpoint,
    secret: string | null | undefined,
  ): Promise<Endpoint> {
    if (!secret) throw new Problem(409, `${UNDECRYPTABLE}; make a new secret`);
    return this.writer.save(db, before, { secret, nextSecret: null }, { secretActivatesAt: new Date() });
  }
}

function staged(endpoint: Endpoint): Endpoint {
  if (!isStaged(endpoint, Date.now())) throw new Problem(409, 'no rotation of the secret is under way');
  return endpoint;
}
