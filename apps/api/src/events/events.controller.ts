import { Body, Delete, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { ApiBody, ApiHeader, ApiResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { envelope } from '#core';
import { Who, type CalledRequest, type Caller } from '../access/caller.js';
import { SUPPORT_VIEWS } from '../access/support-views.js';
import { ofResource } from '../access/withholding.js';
import { idPath, type IdPath } from '../http/fields.js';
import { openApiSchemaOf } from '../http/openapi.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  cancelledEvent,
  eventFeed,
  eventSearch,
  eventStory,
  eventView,
  feedQuery,
  whoseEvent,
  type CancelledEvent,
  type EventFeed,
  type EventSearch,
  type EventStory,
  type EventView,
  type FeedQuery,
  type WhoseEvent,
} from './event.schemas.js';
import { EventsService } from './events.service.js';
import { Publishing, batchResults, published, type Publication } from './publishing.js';

const eventSchema = openApiSchemaOf(envelope);

@ApiController('', 'Events')
export class EventsController {
  constructor(
    private readonly publishing: Publishing,
    private readonly events: EventsService,
  ) {}

  @Post('events')
  @ApiHeader({
    name: 'Idempotency-Key',
    required: false,
    description: 'Events with no `id` get one made from this, so the call can be repeated.',
  })
  @ApiBody({
    description:
      'One event, an array of them, or JSON Lines. CloudEvents are read too: structured, binary with `ce-` headers, or as a batch.',
    schema: { oneOf: [eventSchema, { type: 'array', items: eventSchema }] },
  })
  @ApiResponse({ status: 207, description: 'Some of a batch were refused', standardSchema: batchResults })
  @Route('Publish events. They are stored before this answers', {
    access: 'publish',
    audit: 'event.publish',
    isFrequent: true,
    status: 202,
    answer: published.or(batchResults),
  })
  async publish(
    @Req() { caller, raw }: CalledRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
    @Body() bytes: Buffer | undefined,
  ): Promise<Publication['answer']> {
    const { status, answer, retryAfterSeconds } = await this.publishing.publish(
      caller,
      raw,
      bytes ?? Buffer.alloc(0),
    );
    reply.status(status);
    if (retryAfterSeconds) reply.header('Retry-After', String(retryAfterSeconds));
    return answer;
  }

  @Get('events')
  @Route('Search events, newest first', { access: 'read', forSupport: 'shown', answer: listOf(eventView) })
  search(
    @Who() caller: Caller,
    @Query({ schema: eventSearch }) query: EventSearch,
  ): Promise<Page<EventView>> {
    return this.events.search(caller, query);
  }

  @Get('event-feed')
  @Route('Follow events as they are accepted, oldest first and a second behind, with their payloads', {
    access: 'read',
    audit: 'event.follow',
    isFrequent: true,
    answer: eventFeed,
  })
  feed(@Who() caller: Caller, @Query({ schema: feedQuery }) query: FeedQuery): Promise<EventFeed> {
    return this.events.feed(caller, query);
  }

  @Get('events/:id')
  @Route('Tell what happened to an event: every delivery and attempt, and why any webhook was not sent it', {
    access: 'read',
    forSupport: ofResource(SUPPORT_VIEWS.story),
    audit: 'event.read',
    answer: resourceOf(eventStory),
  })
  story(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: whoseEvent }) whose: WhoseEvent,
  ): Promise<Resource<EventStory>> {
    return wrap(this.events.story(caller, id, whose));
  }

  @Post('events/:id/cancel')
  @Route('Cancel a scheduled event before its time, so that it is never sent', {
    access: 'cancel',
    audit: 'event.cancel',
    status: 200,
    answer: resourceOf(cancelledEvent),
  })
  cancel(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: whoseEvent }) whose: WhoseEvent,
  ): Promise<Resource<CancelledEvent>> {
    return wrap(this.events.cancel(caller, id, whose));
  }

  @Delete('events/:id')
  @Route('Erase an event, with its deliveries and attempts', {
    access: 'operate',
    audit: 'event.erase',
    status: 204,
  })
  erase(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: whoseEvent }) whose: WhoseEvent,
  ): Promise<void> {
    return this.events.erase(caller, id, whose);
  }
}
