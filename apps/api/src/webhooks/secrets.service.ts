import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { isSameSecret, isStaged, newSecret, schemeOf } from '#core';
import { Vault } from '#pipeline';
import type { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { receiversSecret } from './webhook-presenter.js';
import { onlySecret, replacementBy, rotationTo } from './webhook-rotation.js';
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
    { secret: given, signature, overlap }: Staging,
  ): Promise<CreatedWebhook> {
    let nextSecret = '';
    const webhook = await this.webhooks.change(caller, id, (db, before) => {
      const stored = this.vault.read(before);
      nextSecret = given ?? newSecret(signature ?? schemeOf(stored.nextSecret ?? stored.secret ?? ''));
      checkSecret(before.format, nextSecret, signature);
      const { secrets, columns } = rotationTo(nextSecret, stored, before, overlap);
      return this.writer.save(db, before, secrets, columns);
    });
    return { ...webhook, secret: receiversSecret(nextSecret) };
  }

  /** In one step: the secret is the new one from now, and the old one signs too for `overlap` seconds. Gives the new one. */
  async rotate(
    caller: Caller,
    id: string,
    { secret: given, overlap }: { secret?: string; overlap: number },
  ): Promise<string> {
    let nextSecret = '';
    await this.webhooks.change(caller, id, async (db, before) => {
      const stored = this.vault.read(before);
      const latest = stored.nextSecret ?? stored.secret ?? '';
      nextSecret = given ?? newSecret(schemeOf(latest));
      // A repeated call must not start another rotation.
      if (given !== undefined && isSameSecret(given, latest)) return before;
      checkSecret(before.format, nextSecret);
      const { secrets, columns } = replacementBy(nextSecret, stored, before, overlap);
      return this.writer.save(db, before, secrets, columns);
    });
    return receiversSecret(nextSecret);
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
    const { secrets, columns } = onlySecret(secret);
    return this.writer.save(db, before, secrets, columns);
  }
}

function staged(endpoint: Endpoint): Endpoint {
  if (!isStaged(endpoint, Date.now())) throw new Problem(409, 'no rotation of the secret is under way');
  return endpoint;
}
