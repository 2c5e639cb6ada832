import { Body, Delete, Get, Param, Patch, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Who, endSignalOf, type Caller } from '../access/caller.js';
import { SUPPORT_VIEWS } from '../access/support-views.js';
import { ofPage, ofResource } from '../access/withholding.js';
import { idPath, type IdPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { importResult, webhookImport, type ImportResult, type WebhookImport } from './import.schemas.js';
import { Importer } from './importer.js';
import { UrlVerifier } from './url-verifier.js';
import {
  createdWebhook,
  newWebhook,
  verification,
  verifying,
  webhook,
  webhookChanges,
  webhookLookup,
  webhookQuery,
  type CreatedWebhook,
  type NewWebhook,
  type Verification,
  type Verifying,
  type Webhook,
  type WebhookChanges,
  type WebhookLookup,
  type WebhookQuery,
} from './webhook.schemas.js';
import { WebhooksService } from './webhooks.service.js';

@ApiController('webhooks', 'Webhooks')
export class WebhooksController {
  constructor(
    private readonly webhooks: WebhooksService,
    private readonly importer: Importer,
    private readonly verifier: UrlVerifier,
  ) {}

  @Post()
  @Route('Create a webhook, which gets every event published after this answer', {
    access: 'manage',
    audit: 'webhook.create',
    status: 201,
    answer: resourceOf(createdWebhook),
    hasEtag: true,
  })
  create(
    @Who() caller: Caller,
    @Body({ schema: newWebhook }) fields: NewWebhook,
  ): Promise<Resource<CreatedWebhook>> {
    return wrap(this.webhooks.create(caller, fields));
  }

  @Post('import')
  @Route('Create or update many webhooks, with their secrets. It gives a result for each, in order', {
    access: 'administer',
    audit: 'webhook.import',
    answer: resourceOf(importResult.array()),
  })
  import(
    @Who() caller: Caller,
    @Body({ schema: webhookImport }) order: WebhookImport,
  ): Promise<Resource<ImportResult[]>> {
    return wrap(this.importer.import(caller, order));
  }

  @Get()
  @Route('List webhooks, newest first', {
    access: 'read',
    forSupport: ofPage(SUPPORT_VIEWS.webhook),
    answer: listOf(webhook),
  })
  list(@Who() caller: Caller, @Query({ schema: webhookQuery }) query: WebhookQuery): Promise<Page<Webhook>> {
    return this.webhooks.list(caller, query);
  }

  @Get(':id')
  @Route('Get a webhook', {
    access: 'read',
    forSupport: ofResource(SUPPORT_VIEWS.webhook),
    answer: resourceOf(webhook),
    hasEtag: true,
  })
  get(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: webhookLookup }) lookup: WebhookLookup,
  ): Promise<Resource<Webhook>> {
    return wrap(this.webhooks.get(caller, id, lookup));
  }

  @Patch(':id')
  @Route('Change a webhook', {
    access: 'manage',
    audit: 'webhook.update',
    answer: resourceOf(webhook),
    hasEtag: true,
  })
  update(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: webhookChanges }) changes: WebhookChanges,
  ): Promise<Resource<Webhook>> {
    return wrap(this.webhooks.update(caller, id, changes));
  }

  @Post(':id/verify')
  @Route("Send the challenge to a URL that is not verified. If it is echoed, the webhook's deliveries go", {
    access: 'manage',
    audit: 'webhook.verify',
    answer: resourceOf(verification),
    isTestSend: true,
  })
  verify(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: verifying }) order: Verifying,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Resource<Verification>> {
    return wrap(this.verifier.verify(caller, id, order, endSignalOf(reply)));
  }

  @Delete(':id')
  @Route('Delete a webhook and cancel its open deliveries', {
    access: 'manage',
    audit: 'webhook.delete',
    status: 204,
    hasEtag: true,
  })
  delete(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<void> {
    return this.webhooks.delete(caller, id);
  }
}
