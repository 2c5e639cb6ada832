import { Delete, Get, Param, Query, UseInterceptors } from '@nestjs/common';
import { Who, type Caller } from '../../access/caller.js';
import { Route, SvixController } from '../../http/routes.js';
import { applicationPath, type ApplicationPath } from '../fields.js';
import type { SvixPage } from '../paging.js';
import { RawJsonInterceptor } from '../raw-json.js';
import { messageForSupport, type Message } from './message.js';
import {
  contentQuery,
  messagePath,
  messageQuery,
  type ContentQuery,
  type MessagePath,
  type MessageQuery,
} from './message.schemas.js';
import { MessagesService } from './messages.service.js';
import { ofSvixPage } from './search-page.js';

@SvixController('app/:tenant/msg')
@UseInterceptors(RawJsonInterceptor)
export class MessagesController {
  constructor(private readonly messages: MessagesService) {}

  @Get()
  @Route("List an application's messages, newest first", {
    access: 'read',
    forSupport: ofSvixPage(messageForSupport),
    audit: 'event.list',
    isFrequent: true,
  })
  list(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Query({ schema: messageQuery }) query: MessageQuery,
  ): Promise<SvixPage<Message>> {
    return this.messages.list(caller, tenant, query);
  }

  @Get(':eventId')
  @Route('Get a message by its id or its eventId', {
    access: 'read',
    forSupport: messageForSupport,
    audit: 'event.read',
  })
  get(
    @Who() caller: Caller,
    @Param({ schema: messagePath }) path: MessagePath,
    @Query({ schema: contentQuery }) { with_content }: ContentQuery,
  ): Promise<Message> {
    return this.messages.get(caller, path, with_content);
  }

  @Delete(':eventId/content')
  @Route("Erase a message's payload, with its deliveries and attempts", {
    access: 'operate',
    audit: 'event.erase',
    status: 204,
  })
  expunge(@Who() caller: Caller, @Param({ schema: messagePath }) path: MessagePath): Promise<void> {
    return this.messages.expunge(caller, path);
  }
}
