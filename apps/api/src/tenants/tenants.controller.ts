import { Body, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { tenantPath, type TenantPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { STARTS_JOB, type JobView } from '../jobs/job.schemas.js';
import { exportQuery, exportedItem, type ExportQuery, type ExportedItem } from './export.schemas.js';
import { ExportService } from './export.service.js';
import {
  keyErasure,
  newTenant,
  tagErasure,
  tenantChanges,
  tenantOverview,
  tenantQuery,
  tenantView,
  type KeyErasure,
  type NewTenant,
  type TagErasure,
  type TenantChanges,
  type TenantOverview,
  type TenantQuery,
  type TenantView,
} from './tenant.schemas.js';
import { TenantsService } from './tenants.service.js';

const answer = resourceOf(tenantView);

@ApiController('tenants', 'Tenants')
export class TenantsController {
  constructor(
    private readonly tenants: TenantsService,
    private readonly exports: ExportService,
  ) {}

  @Post()
  @Route('Create a tenant. Its first webhook or key does that too', {
    access: 'operate',
    audit: 'tenant.create',
    status: 201,
    answer,
    hasEtag: true,
  })
  create(
    @Who() caller: Caller,
    @Body({ schema: newTenant }) fields: NewTenant,
  ): Promise<Resource<TenantView>> {
    return wrap(this.tenants.create(caller, fields));
  }

  @Get()
  @Route('List tenants, newest first', { access: 'inspect', forSupport: 'shown', answer: listOf(tenantView) })
  list(@Query({ schema: tenantQuery }) query: TenantQuery): Promise<Page<TenantView>> {
    return this.tenants.list(query);
  }

  @Get(':tenant')
  @Route('Get a tenant', { access: 'inspect', forSupport: 'shown', answer, hasEtag: true })
  get(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
  ): Promise<Resource<TenantView>> {
    return wrap(this.tenants.get(caller, tenant));
  }

  @Get(':tenant/overview')
  @Route('Tell whether a tenant is known, and how near it is to its limit. It answers for any id', {
    access: 'inspect',
    forSupport: 'shown',
    answer: resourceOf(tenantOverview),
  })
  overview(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
  ): Promise<Resource<TenantOverview>> {
    return wrap(this.tenants.overview(caller, tenant));
  }

  @Patch(':tenant')
  @Route('Change a tenant', { access: 'operate', audit: 'tenant.update', answer, hasEtag: true })
  update(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
    @Body({ schema: tenantChanges }) changes: TenantChanges,
  ): Promise<Resource<TenantView>> {
    return wrap(this.tenants.update(caller, tenant, changes));
  }

  @Delete(':tenant')
  @Route('Erase a tenant: its webhooks, keys, events, deliveries and attempts', {
    access: 'operate',
    audit: 'tenant.erase',
    hasEtag: true,
    ...STARTS_JOB,
  })
  erase(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
  ): Promise<Resource<JobView>> {
    return wrap(this.tenants.erase(caller, tenant));
  }

  @Post(':tenant/erase-key')
  @Route("Erase all of a tenant's events that have one key", {
    access: 'operate',
    audit: 'event.erase_by_key',
    ...STARTS_JOB,
  })
  eraseKey(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
    @Body({ schema: keyErasure }) erasure: KeyErasure,
  ): Promise<Resource<JobView>> {
    return wrap(this.tenants.eraseKey(caller, tenant, erasure));
  }

  @Post(':tenant/erase-tag')
  @Route("Erase all of a tenant's events and rejected records that have one tag", {
    access: 'operate',
    audit: 'event.erase_by_tag',
    ...STARTS_JOB,
  })
  eraseTag(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
    @Body({ schema: tagErasure }) erasure: TagErasure,
  ): Promise<Resource<JobView>> {
    return wrap(this.tenants.eraseTag(caller, tenant, erasure));
  }

  @Get(':tenant/export-tag')
  @Route(
    "Export a tenant's events that have one tag, with their deliveries and attempts, and then its rejected records",
    {
      access: 'inspect',
      audit: 'event.export_by_tag',
      answer: listOf(exportedItem),
    },
  )
  exportTag(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
    @Query({ schema: exportQuery }) query: ExportQuery,
  ): Promise<Page<ExportedItem>> {
    return this.exports.page(caller, tenant, query);
  }
}
