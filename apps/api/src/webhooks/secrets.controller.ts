import { Body, Param, Post } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { idPath, type IdPath } from '../http/fields.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { SecretsService } from './secrets.service.js';
import {
  createdWebhook,
  staging,
  webhook,
  type CreatedWebhook,
  type Staging,
  type Webhook,
} from './webhook.schemas.js';

@ApiController('webhooks/:id/secret', 'Webhooks')
export class SecretsController {
  constructor(private readonly secrets: SecretsService) {}

  @Post('stage')
  @Route('Make a new secret, and sign with both until it is activated', {
    access: 'manage',
    audit: 'secret.stage',
    answer: resourceOf(createdWebhook),
    hasEtag: true,
  })
  stage(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: staging }) fields: Staging,
  ): Promise<Resource<CreatedWebhook>> {
    return wrap(this.secrets.stage(caller, id, fields));
  }

  @Post('activate')
  @Route('Retire the old secret', {
    access: 'manage',
    audit: 'secret.activate',
    answer: resourceOf(webhook),
    hasEtag: true,
  })
  activate(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<Webhook>> {
    return wrap(this.secrets.activate(caller, id));
  }

  @Post('cancel')
  @Route('Drop the staged secret, and keep the old one', {
    access: 'manage',
    audit: 'secret.cancel',
    answer: resourceOf(webhook),
    hasEtag: true,
  })
  cancel(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<Webhook>> {
    return wrap(this.secrets.cancel(caller, id));
  }
}
