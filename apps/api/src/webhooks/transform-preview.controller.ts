import { Body, Post } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  transformPreview,
  transformTrial,
  type TransformPreview,
  type TransformTrial,
} from './transform-preview.schemas.js';
import { TransformPreviewService } from './transform-preview.service.js';

@ApiController('transform-preview', 'Webhooks')
export class TransformPreviewController {
  constructor(private readonly previews: TransformPreviewService) {}

  @Post()
  @Route('Run a script on an event and give what would be sent, without sending or saving anything', {
    access: 'read',
    audit: 'webhook.preview_transform',
    isFrequent: true,
    answer: resourceOf(transformPreview),
  })
  preview(
    @Who() caller: Caller,
    @Body({ schema: transformTrial }) trial: TransformTrial,
  ): Promise<Resource<TransformPreview>> {
    return wrap(this.previews.preview(caller, trial));
  }
}
