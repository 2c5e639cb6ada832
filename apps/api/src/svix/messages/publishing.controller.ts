import { Body, Param, Post, Query, Req } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { z } from 'zod';
import type { CalledRequest } from '../../access/caller.js';
import { openApiSchemaOf } from '../../http/openapi.js';
import { Route, SvixController } from '../../http/routes.js';
import { applicationPath, type ApplicationPath } from '../fields.js';
import { ReturnsJsonText } from '../raw-json.js';
import { MessagePublishing } from './message-publishing.js';
import { contentQuery, type ContentQuery } from './message.schemas.js';
import { messageIn } from './read-message.js';

@SvixController('app/:tenant/msg')
export class PublishingController {
  constructor(private readonly messages: MessagePublishing) {}

  @Post()
  @ReturnsJsonText()
  @ApiBody({ schema: openApiSchemaOf(messageIn) })
  @Route('Publish a message. It is stored before this answers', {
    access: 'publish',
    audit: 'event.publish',
    isFrequent: true,
    status: 202,
  })
  publish(
    @Req() request: CalledRequest,
    @Param({ schema: z.compile(applicationPath) }) { tenant }: ApplicationPath,
    @Query({ schema: z.compile(contentQuery) }) { with_content }: ContentQuery,
    @Body() bytes: Buffer | undefined,
  ): Promise<string> {
    return this.messages.publish(request, tenant, bytes ?? Buffer.alloc(0), with_content);
  }
}
