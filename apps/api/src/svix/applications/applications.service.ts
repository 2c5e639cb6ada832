import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { newId } from '#core';
import { Tenant } from '#store';
import { Caller, type CalledRequest } from '../../access/caller.js';
import { accessOf, type Rule } from '../../access/rules.js';
import { AuditInterceptor } from '../../audit/audit.interceptor.js';
import { Problem, found } from '../../http/problem.js';
import { TenantNames, svixNamesOf } from '../../tenants/tenant-names.js';
import type { TenantChanges } from '../../tenants/tenant.schemas.js';
import { TenantsService } from '../../tenants/tenants.service.js';
import { throttleOf, throttleToStore } from '../fields.js';
import { findSvixPage, type SvixPage } from '../paging.js';
import { upsert, type Upserted } from '../upsert.js';
import {
  presentApplication,
  type Application,
  type ApplicationIn,
  type ApplicationPatch,
  type ApplicationQuery,
} from './application.schemas.js';

export const CREATES_APPLICATION = { access: 'operate', audit: 'tenant.create' } satisfies Rule;

/** What a PUT gives the fields that it leaves out. */
const UNSET = { uid: null, metadata: {}, throttleRate: null };

/** Tenants, as Svix's applications. */
@Injectable()
export class ApplicationsService {
  constructor(
    private readonly db: EntityManager,
    private readonly names: TenantNames,
    private readonly tenants: TenantsService,
    private readonly audit: AuditInterceptor,
  ) {}

  /** Finds a tenant by an id or a uid. Every route must use this, so that a tenant's key never finds another. */
  async find(caller: Caller, name: string): Promise<Tenant> {
    const tenant = found(ifVisibleTo(caller, await this.names.find(name)), 'application');
    caller.scope(tenant.id);
    return tenant;
  }

  /** Creates the application if it is missing and `fields` are given. The lookup is cached for up to a second. */
  async findOrCreate(
    { caller, ip, params }: CalledRequest,
    name: string,
    fields: ApplicationIn | undefined,
  ): Promise<Tenant> {
    const known = ifVisibleTo(caller, await this.names.findRecent(name));
    if (known || !fields || caller.isBound) return found(known, 'application');
    if (!accessOf(CREATES_APPLICATION).roles.includes(caller.key.role)) {
      throw Problem.inField('application', 'can be created only with an admin key', 403);
    }
    if (fields.uid !== name) {
      throw Problem.inField('application.uid', 'must be the same as the uid in the path');
    }
    // A separate caller, so that the creation does not change the tenant in the outer call's audit entry.
    const creator = new Caller(caller.key);
    return this.audit.recordCreation(
      CREATES_APPLICATION,
      { caller: creator, ip, params, body: undefined },
      async () => {
        await this.create(creator, fields, true);
        return this.find(creator, name);
      },
    );
  }

  list(query: ApplicationQuery): Promise<SvixPage<Application>> {
    return findSvixPage(this.db, Tenant, { ...query, where: {}, sortBy: 'seq' }, presentApplication);
  }

  async get(caller: Caller, name: string): Promise<Application> {
    return presentApplication(await this.find(caller, name));
  }

  /** Services often call this with `mayExist` before each message, and then it only reads. */
  create(caller: Caller, fields: ApplicationIn, mayExist: boolean): Promise<Upserted<Application>> {
    const { uid } = fields;
    return upsert({
      find: async () => (mayExist && uid ? this.names.find(uid) : null),
      create: () => this.add(caller, fields),
      replace: (tenant) => this.get(caller, svixNamesOf(tenant).id),
    });
  }

  private async add(caller: Caller, fields: ApplicationIn): Promise<Application> {
    const svix = { id: newId('app'), uid: fields.uid ?? null };
    try {
      await this.tenants.create(caller, { ...changesOf(fields), id: svix.uid ?? svix.id, svix });
      return await this.get(caller, svix.id);
    } catch (error) {
      if (!(error instanceof Problem) || error.status !== 409 || svix.uid === null) throw error;
      const message = (await this.names.find(svix.uid))
        ? 'is taken by another application'
        : "is taken: another application was made with it, and it is still that one's tenant id";
      throw Problem.inField('uid', message, 409);
    }
  }

  put(caller: Caller, name: string, fields: ApplicationIn): Promise<Upserted<Application>> {
    return upsert({
      find: () => this.names.find(name),
      create: () => this.add(caller, fields),
      replace: () => this.patch(caller, name, { ...UNSET, ...fields }),
    });
  }

  async patch(caller: Caller, name: string, fields: ApplicationPatch): Promise<Application> {
    const tenant = await this.find(caller, name);
    const { id, uid } = svixNamesOf(tenant);
    const svix = fields.uid === undefined || fields.uid === uid ? undefined : { id, uid: fields.uid };
    await this.tenants.update(caller, tenant.id, { ...changesOf(fields, tenant), svix });
    return this.get(caller, id);
  }

  async delete(caller: Caller, name: string): Promise<void> {
    await this.tenants.erase(caller, (await this.find(caller, name)).id);
  }
}

function ifVisibleTo({ key }: Caller, tenant: Tenant | null): Tenant | null {
  return key.tenant === null || key.tenant === tenant?.id ? tenant : null;
}

function changesOf(fields: ApplicationPatch, before?: Tenant): TenantChanges {
  const rate = throttleToStore(throttleOf(fields), before?.deliveryRateLimit ?? null);
  return { name: fields.name, metadata: fields.metadata, delivery_rate_limit: rate };
}
