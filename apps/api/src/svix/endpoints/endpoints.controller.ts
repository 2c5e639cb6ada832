import { Body, Delete, Get, Param, Patch, Post, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Who, type Caller } from '../../access/caller.js';
import { Route, SvixController } from '../../http/routes.js';
import { applicationPath, type ApplicationPath } from '../fields.js';
import type { SvixPage } from '../paging.js';
import { withUpsertStatus } from '../upsert.js';
import {
  endpointIn,
  endpointPatch,
  endpointPath,
  endpointQuery,
  endpointUpdate,
  type EndpointIn,
  type EndpointPatch,
  type EndpointPath,
  type EndpointQuery,
  type EndpointUpdate,
  type SvixEndpoint,
} from './endpoint.schemas.js';
import { EndpointsService } from './endpoints.service.js';

@SvixController('app/:tenant/endpoint')
export class EndpointsController {
  constructor(private readonly endpoints: EndpointsService) {}

  @Get()
  @Route("List an application's endpoints", { access: 'read', forSupport: 'shown' })
  list(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Query({ schema: endpointQuery }) query: EndpointQuery,
  ): Promise<SvixPage<SvixEndpoint>> {
    return this.endpoints.list(caller, tenant, query);
  }

  @Post()
  @Route('Create an endpoint', { access: 'manage', audit: 'webhook.create', status: 201 })
  create(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Body({ schema: endpointIn }) fields: EndpointIn,
  ): Promise<SvixEndpoint> {
    return this.endpoints.create(caller, tenant, fields);
  }

  @Get(':id')
  @Route('Get an endpoint', { access: 'read', forSupport: 'shown' })
  get(@Who() caller: Caller, @Param({ schema: endpointPath }) path: EndpointPath): Promise<SvixEndpoint> {
    return this.endpoints.get(caller, path);
  }

  @Put(':id')
  @Route('Replace an endpoint, or create it', { access: 'manage', audit: 'webhook.update' })
  put(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: endpointUpdate }) fields: EndpointUpdate,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SvixEndpoint> {
    return withUpsertStatus(reply, this.endpoints.put(caller, path, fields));
  }

  @Patch(':id')
  @Route('Change an endpoint', { access: 'manage', audit: 'webhook.update' })
  patch(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: endpointPatch }) fields: EndpointPatch,
  ): Promise<SvixEndpoint> {
    return this.endpoints.patch(caller, path, fields);
  }

  @Delete(':id')
  @Route('Delete an endpoint and cancel its open deliveries', {
    access: 'manage',
    audit: 'webhook.delete',
    status: 204,
  })
  delete(@Who() caller: Caller, @Param({ schema: endpointPath }) path: EndpointPath): Promise<void> {
    return this.endpoints.delete(caller, path);
  }
}
