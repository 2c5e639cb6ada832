import { Body, Delete, Get, Param, Patch, Post, Put, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Who, type Caller } from '../../access/caller.js';
import { typePath, type TypePath } from '../../event-types/event-type.schemas.js';
import { Route, SvixController } from '../../http/routes.js';
import { ReturnsJsonText } from '../raw-json.js';
import { withUpsertStatus } from '../upsert.js';
import {
  deletionQuery,
  eventTypeIn,
  eventTypePatch,
  eventTypeQuery,
  eventTypeUpdate,
  type DeletionQuery,
  type EventTypeIn,
  type EventTypePatch,
  type EventTypeQuery,
} from './event-type.schemas.js';
import { SvixEventTypes } from './event-types.service.js';

type RequestWithBytes = FastifyRequest<{ Body: Buffer | undefined }>;

const NO_BYTES = Buffer.alloc(0);

@SvixController('event-type')
export class SvixEventTypesController {
  constructor(private readonly types: SvixEventTypes) {}

  @Get()
  @ReturnsJsonText()
  @Route('List event types, by name', { access: 'read', forSupport: 'shown' })
  list(@Who() caller: Caller, @Query({ schema: eventTypeQuery }) query: EventTypeQuery): Promise<string> {
    return this.types.list(caller, query);
  }

  @Post()
  @ReturnsJsonText()
  @Route('Create an event type, or bring back an archived one', {
    access: 'operate',
    audit: 'event_type.put',
    status: 201,
  })
  create(
    @Who() caller: Caller,
    @Body({ schema: eventTypeIn }) fields: EventTypeIn,
    @Req() { body = NO_BYTES }: RequestWithBytes,
  ): Promise<string> {
    return this.types.create(caller, fields, body);
  }

  @Get(':name')
  @ReturnsJsonText()
  @Route('Get an event type', { access: 'read', forSupport: 'shown' })
  get(@Who() caller: Caller, @Param({ schema: typePath }) { name }: TypePath): Promise<string> {
    return this.types.get(caller, name);
  }

  @Put(':name')
  @ReturnsJsonText()
  @Route('Replace an event type, or create it', { access: 'operate', audit: 'event_type.put' })
  put(
    @Who() caller: Caller,
    @Param({ schema: typePath }) { name }: TypePath,
    @Body({ schema: eventTypeUpdate }) fields: EventTypePatch,
    @Req() { body = NO_BYTES }: RequestWithBytes,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    return withUpsertStatus(reply, this.types.put(caller, name, fields, body));
  }

  @Patch(':name')
  @ReturnsJsonText()
  @Route('Change an event type', { access: 'operate', audit: 'event_type.put' })
  patch(
    @Who() caller: Caller,
    @Param({ schema: typePath }) { name }: TypePath,
    @Body({ schema: eventTypePatch }) fields: EventTypePatch,
    @Req() { body = NO_BYTES }: RequestWithBytes,
  ): Promise<string> {
    return this.types.patch(caller, name, fields, body);
  }

  @Delete(':name')
  @Route('Archive an event type, or with `expunge` delete it', {
    access: 'operate',
    audit: 'event_type.delete',
    status: 204,
  })
  delete(
    @Who() caller: Caller,
    @Param({ schema: typePath }) { name }: TypePath,
    @Query({ schema: deletionQuery }) { expunge }: DeletionQuery,
  ): Promise<void> {
    return this.types.delete(caller, name, expunge);
  }
}
