import { Delete, Get, Param, Post, Query, UseInterceptors } from '@nestjs/common';
import { Who, type Caller } from '../../access/caller.js';
import { Route, SvixController } from '../../http/routes.js';
import { endpointPath, type EndpointPath } from '../endpoints/endpoint.schemas.js';
import { messagePath, type MessagePath } from '../messages/message.schemas.js';
import { ofSvixPage } from '../messages/search-page.js';
import type { SvixPage } from '../paging.js';
import { RawJsonInterceptor } from '../raw-json.js';
import {
  attemptForSupport,
  attemptPath,
  attemptedMessageForSupport,
  attemptedMessagesQuery,
  destinationsQuery,
  endpointAttemptsQuery,
  messageAttemptsQuery,
  resendPath,
  statusesQuery,
  type AttemptPath,
  type AttemptedMessage,
  type AttemptedMessagesQuery,
  type DestinationsQuery,
  type EndpointAttemptsQuery,
  type MessageAttempt,
  type MessageAttemptsQuery,
  type ResendPath,
  type StatusesQuery,
} from './attempt.schemas.js';
import { AttemptsService } from './attempts.service.js';
import { MessageDeliveriesService, type Destination } from './message-deliveries.service.js';

/** These lists hold payloads or responses, so they are audited, unlike Hookline's own. */
const LISTS_CONTENT = { access: 'read', audit: 'delivery.list', isFrequent: true } as const;

@SvixController('app/:tenant')
@UseInterceptors(RawJsonInterceptor)
export class AttemptsController {
  constructor(
    private readonly attempts: AttemptsService,
    private readonly deliveries: MessageDeliveriesService,
  ) {}

  @Get('attempt/msg/:eventId')
  @Route("List a message's attempts, newest first", {
    ...LISTS_CONTENT,
    forSupport: ofSvixPage(attemptForSupport),
  })
  ofMessage(
    @Who() caller: Caller,
    @Param({ schema: messagePath }) path: MessagePath,
    @Query({ schema: messageAttemptsQuery }) query: MessageAttemptsQuery,
  ): Promise<SvixPage<MessageAttempt>> {
    return this.attempts.ofMessage(caller, path, query);
  }

  @Get('attempt/endpoint/:id')
  @Route("List an endpoint's attempts, newest message first", {
    ...LISTS_CONTENT,
    forSupport: ofSvixPage(attemptForSupport),
  })
  atEndpoint(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Query({ schema: endpointAttemptsQuery }) query: EndpointAttemptsQuery,
  ): Promise<SvixPage<MessageAttempt>> {
    return this.attempts.atEndpoint(caller, path, query);
  }

  @Get('msg/:eventId/attempt/:attemptId')
  @Route('Get an attempt', { access: 'read', forSupport: attemptForSupport, audit: 'delivery.read' })
  get(
    @Who() caller: Caller,
    @Param({ schema: attemptPath }) path: AttemptPath,
    @Query({ schema: statusesQuery }) query: StatusesQuery,
  ): Promise<MessageAttempt> {
    return this.attempts.get(caller, path, query);
  }

  @Delete('msg/:eventId/attempt/:attemptId/content')
  @Route("Erase an attempt's response", { access: 'operate', audit: 'delivery.erase_response', status: 204 })
  expunge(@Who() caller: Caller, @Param({ schema: attemptPath }) path: AttemptPath): Promise<void> {
    return this.attempts.expunge(caller, path);
  }

  @Get('endpoint/:id/msg')
  @Route("List an endpoint's messages with their statuses, newest first", {
    ...LISTS_CONTENT,
    forSupport: ofSvixPage(attemptedMessageForSupport),
  })
  messages(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Query({ schema: attemptedMessagesQuery }) query: AttemptedMessagesQuery,
  ): Promise<SvixPage<AttemptedMessage>> {
    return this.deliveries.messagesOf(caller, path, query);
  }

  @Get('msg/:eventId/endpoint')
  @Route("List a message's endpoints with their statuses", { access: 'read', forSupport: 'shown' })
  destinations(
    @Who() caller: Caller,
    @Param({ schema: messagePath }) path: MessagePath,
    @Query({ schema: destinationsQuery }) query: DestinationsQuery,
  ): Promise<SvixPage<Destination>> {
    return this.deliveries.destinationsOf(caller, path, query);
  }

  @Post('msg/:eventId/endpoint/:id/resend')
  @Route('Send a message to an endpoint again now, whatever its status', {
    access: 'manage',
    forSupport: 'shown',
    audit: 'delivery.retry',
    status: 202,
  })
  resend(@Who() caller: Caller, @Param({ schema: resendPath }) path: ResendPath): Promise<object> {
    return this.deliveries.resend(caller, path);
  }
}
