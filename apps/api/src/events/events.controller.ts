import { Body, Delete, Get, Param, Post, Query, Req } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { z } from 'zod';
import { envelope } from '#core';
import { Who, type CalledRequest, type Caller } from '../access/caller.js';
import { idPath, type IdPath } from '../http/fields.js';
import { openApiSchemaOf } from '../http/openapi.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  eventFeed,
  eventSearch,
  eventStory,
  eventView,
  feedQuery,
  whoseEvent,
  type EventFeed,
  type EventSearch,
  type EventStory,
  type EventView,
  type FeedQuery,
  type WhoseEvent,
} from './event.schemas.js';
import { EventsService } from './events.service.js';
import { HttpIntake } from './http-intake.js';

@ApiController('', 'Events')
export class EventsController {
  constructor(
    private readonly intake: HttpIntake,
    private readonly events: EventsService,
  ) {}

  @Post('events')
  @ApiBody({ schema: openApiSchemaOf(envelope) })
  @Route('Publish an event. It is stored before this answers', {
    access: 'publish',
    audit: 'event.publish',
    isFrequent: true,
    status: 202,
    answer: resourceOf(z.object({ id: z.string() })),
  })
  publish(
    @Req() { caller, headers }: CalledRequest,
    @Body() bytes: Buffer | undefined,
  ): Promise<Resource<{ id: string }>> {
    return wrap(this.intake.take(caller, bytes ?? Buffer.alloc(0), headers.traceparent));
  }

  @Get('events')
  @Route('Search events, newest first', { access: 'read', answer: listOf(eventView) })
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
