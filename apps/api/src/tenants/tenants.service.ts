import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { JobRunner } from '#pipeline';
import {
  RejectedRecord,
  StoredEvent,
  Tenant,
  changeEndpoints,
  eraseRejectionsWithKey,
  eraseTenant,
  type Job,
} from '#store';
import type { Caller } from '../access/caller.js';
import { Keyring } from '../access/keyring.js';
import { containing, findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { checkUnchanged } from '../http/round-trip.js';
import type { JobView } from '../jobs/job.schemas.js';
import { JobsService } from '../jobs/jobs.service.js';
import {
  presentTenant,
  type KeyErasure,
  type NewTenant,
  type TenantChanges,
  type TenantQuery,
  type TenantView,
} from './tenant.schemas.js';

@Injectable()
export class TenantsService {
  constructor(
    private readonly db: EntityManager,
    private readonly jobs: JobsService,
    private readonly runner: JobRunner,
    private readonly keyring: Keyring,
  ) {}

  async create(caller: Caller, { id, name, metadata = {}, endpoint_limit }: NewTenant): Promise<TenantView> {
    const columns = { id: caller.scope(id), name, metadata, endpointLimit: endpoint_limit };
    const insert = this.db
      .createQueryBuilder()
      .insert()
      .into(Tenant)
      .values(columns)
      .orIgnore()
      .returning('id');
    if (((await insert.execute()).raw as unknown[]).length === 0) {
      throw Problem.inFields(
        [{ field: 'id', message: 'is taken; choose another, or edit that tenant' }],
        409,
      );
    }
    return this.get(caller, id);
  }

  list({ search, ...page }: TenantQuery): Promise<Page<TenantView>> {
    return findPage(this.db, Tenant, { where: { id: containing(search) }, ...page }, presentTenant);
  }

  async get(caller: Caller, id: string): Promise<TenantView> {
    return presentTenant(found(await this.db.findOneBy(Tenant, { id: caller.scope(id) }), 'tenant'));
  }

  async update(caller: Caller, id: string, changes: TenantChanges): Promise<TenantView> {
    checkUnchanged(changes, { id });
    const { name, metadata, endpoint_limit } = changes;
    await this.db.update(
      Tenant,
      { id: caller.scope(id) },
      { id, name, metadata, endpointLimit: endpoint_limit },
    );
    return this.get(caller, id);
  }

  /** Its webhooks and keys go at once, in the transaction that makes the job for its events. */
  async erase(caller: Caller, id: string): Promise<JobView> {
    const tenant = await this.findTraces(caller.scope(id));
    const jobs: Job[] = [];
    await changeEndpoints(this.db, async (db) => {
      const selection = { until: new Date().toISOString() };
      jobs.push(await this.runner.create(db, { kind: 'erase', tenant, selection, isDryRun: false }));
      return eraseTenant(db, tenant);
    });
    this.keyring.forget();
    return this.jobs.counted(found(jobs[0], 'job'));
  }

  async eraseKey(caller: Caller, id: string, { key, dry_run }: KeyErasure): Promise<JobView> {
    const tenant = await this.findTraces(caller.scope(id));
    if (!dry_run) await eraseRejectionsWithKey(this.db, tenant, Buffer.from(key));
    return this.jobs.start('erase', tenant, { key_sha256: hash('sha256', key), dry_run });
  }

  /** A tenant can have events and no row in `tenants`, so the events are looked at too. */
  private async findTraces(tenant: string): Promise<string> {
    const isKnown =
      (await this.db.existsBy(Tenant, { id: tenant })) ||
      (await this.db.existsBy(RejectedRecord, { tenant })) ||
      (await this.db.existsBy(StoredEvent, { tenant }));
    return found(isKnown ? tenant : null, 'tenant');
  }
}
