import { Body, Delete, Get, Param, Patch, Post, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Who, type Caller } from '../../access/caller.js';
import { Route, SvixController } from '../../http/routes.js';
import { applicationPath, type ApplicationPath } from '../fields.js';
import type { SvixPage } from '../paging.js';
import { withUpsertStatus } from '../upsert.js';
import {
  applicationIn,
  applicationPatch,
  applicationQuery,
  creationQuery,
  type Application,
  type ApplicationIn,
  type ApplicationPatch,
  type ApplicationQuery,
  type CreationQuery,
} from './application.schemas.js';
import { ApplicationsService, CREATES_APPLICATION } from './applications.service.js';

@SvixController('app')
export class ApplicationsController {
  constructor(private readonly applications: ApplicationsService) {}

  @Get()
  @Route('List applications', { access: 'inspect', forSupport: 'shown' })
  list(@Query({ schema: applicationQuery }) query: ApplicationQuery): Promise<SvixPage<Application>> {
    return this.applications.list(query);
  }

  @Post()
  @Route('Create an application', { ...CREATES_APPLICATION, status: 201 })
  create(
    @Who() caller: Caller,
    @Query({ schema: creationQuery }) { get_if_exists }: CreationQuery,
    @Body({ schema: applicationIn }) fields: ApplicationIn,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Application> {
    return withUpsertStatus(reply, this.applications.create(caller, fields, get_if_exists));
  }

  @Get(':tenant')
  @Route('Get an application', { access: 'inspect', forSupport: 'shown' })
  get(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
  ): Promise<Application> {
    return this.applications.get(caller, tenant);
  }

  @Put(':tenant')
  @Route('Replace an application, or create it', { access: 'operate', audit: 'tenant.update' })
  put(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Body({ schema: applicationIn }) fields: ApplicationIn,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Application> {
    return withUpsertStatus(reply, this.applications.put(caller, tenant, fields));
  }

  @Patch(':tenant')
  @Route('Change an application', { access: 'operate', audit: 'tenant.update' })
  patch(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Body({ schema: applicationPatch }) fields: ApplicationPatch,
  ): Promise<Application> {
    return this.applications.patch(caller, tenant, fields);
  }

  @Delete(':tenant')
  @Route('Erase an application, with its endpoints and messages', {
    access: 'operate',
    audit: 'tenant.erase',
    status: 204,
  })
  delete(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
  ): Promise<void> {
    return this.applications.delete(caller, tenant);
  }
}
