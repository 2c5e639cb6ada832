import { Body, Delete, Get, Param, Put, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Who, type Caller } from '../access/caller.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  catalogueQuery,
  eventTypeFields,
  eventTypeView,
  inVersion,
  typePath,
  type CatalogueQuery,
  type EventTypeFields,
  type EventTypeView,
  type InVersion,
  type TypePath,
} from './event-type.schemas.js';
import { EventTypesService } from './event-types.service.js';

const answer = resourceOf(eventTypeView);

@ApiController('event-types', 'Event types')
export class EventTypesController {
  constructor(private readonly types: EventTypesService) {}

  @Put(':name')
  @Route('Add an event type to the catalogue, or replace it', {
    access: 'operate',
    audit: 'event_type.put',
    answer,
    hasEtag: true,
  })
  put(
    @Who() caller: Caller,
    @Param({ schema: typePath }) { name }: TypePath,
    @Body({ schema: eventTypeFields }) fields: EventTypeFields,
    @Req() { body }: FastifyRequest<{ Body: Buffer | undefined }>,
  ): Promise<Resource<EventTypeView>> {
    return wrap(this.types.put(caller, name, fields, body));
  }

  @Get()
  @Route('List the catalogue, which all tenants share', {
    access: 'read',
    forSupport: 'shown',
    answer: listOf(eventTypeView),
  })
  list(
    @Who() caller: Caller,
    @Query({ schema: catalogueQuery }) query: CatalogueQuery,
  ): Promise<Page<EventTypeView>> {
    return this.types.list(caller, query);
  }

  @Get(':name')
  @Route('Get an event type', { access: 'read', forSupport: 'shown', answer, hasEtag: true })
  get(
    @Who() caller: Caller,
    @Param({ schema: typePath }) { name }: TypePath,
    @Query({ schema: inVersion }) { api_version }: InVersion,
  ): Promise<Resource<EventTypeView>> {
    return wrap(this.types.get(caller, name, api_version));
  }

  @Delete(':name')
  @Route('Take a public event type out of the catalogue. It can still be published', {
    access: 'operate',
    audit: 'event_type.delete',
    status: 204,
    hasEtag: true,
  })
  delete(@Who() caller: Caller, @Param({ schema: typePath }) { name }: TypePath): Promise<void> {
    return this.types.delete(caller, name);
  }
}
