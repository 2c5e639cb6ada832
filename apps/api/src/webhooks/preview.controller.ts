import { Body, Post } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { preview, previewOrder, type PreviewOrder, type PreviewedEvent } from './preview.schemas.js';
import { PreviewService } from './preview.service.js';

@ApiController('webhook-preview', 'Webhooks')
export class PreviewController {
  constructor(private readonly previews: PreviewService) {}

  @Post()
  @Route("Tell which of a tenant's latest events these types and this filter would let through", {
    access: 'read',
    audit: 'webhook.preview',
    isFrequent: true,
    answer: preview,
  })
  preview(
    @Who() caller: Caller,
    @Body({ schema: previewOrder }) order: PreviewOrder,
  ): Promise<Resource<PreviewedEvent[]>> {
    return wrap(this.previews.preview(caller, order));
  }
}
