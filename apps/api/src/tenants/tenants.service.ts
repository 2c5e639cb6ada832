import { Injectable } from '@nestjs/common';
import ms from 'ms';
import { EntityManager, Raw } from 'typeorm';
import { Settings, millisecondsOf } from '#core';
import { JobRunner } from '#pipeline';
import {
  Endpoint,
  RejectedRecord,
  StoredEvent,
  TENANT_LIMITS,
  Tenant,
  aloneOrShared,
  changeEndpoints,
  eraseRejectionsWithKey,
  eraseRejectionsWithTag,
  eraseTenant,
  lockTenantNames,
  noteLimitsChange,
  recentEvents,
  type Job,
} from '#store';
import type { Caller } from '../access/caller.js';
import { Keyring } from '../access/keyring.js';
import { hashesOf } from '../events/subject-terms.js';
import { findPage, likePattern, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { checkUnchanged } from '../http/round-trip.js';
import type { JobView } from '../jobs/job.schemas.js';
import { JobsService } from '../jobs/jobs.service.js';
import { checkVersion } from '../versions/check-version.js';
import { TenantNames, checkNamesAreFree } from './tenant-names.js';
import {
  presentTenant,
  type KeyErasure,
  type NewTenant,
  type TagErasure,
  type TenantChanges,
  type TenantOverview,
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
    private readonly names: TenantNames,
    private readonly settings: Settings,
  ) {}

  async create(caller: Caller, fields: NewTenant): Promise<TenantView> {
    const { id, metadata = {} } = fields;
    checkVersion(this.settings, fields.api_version);
    checkRetention(this.settings, fields.retention);
    const columns = { ...columnsOf(fields), id: caller.scope(id), metadata };
    return this.write(id, fields, async (db) => {
      await claimNames(db, id, fields);
      const insert = db.createQueryBuilder().insert().into(Tenant).values(columns).orIgnore().returning('id');
      if (((await insert.execute()).raw as unknown[]).length === 0) {
        throw Problem.inField('id', 'is taken; choose another, or edit that tenant', 409);
      }
      return null;
    });
  }

  list({ search, ...page }: TenantQuery): Promise<Page<TenantView>> {
    const id = search
      ? Raw((id) => `(${id} ILIKE :part OR name ILIKE :part)`, { part: likePattern(search) })
      : undefined;
    return findPage(this.db, Tenant, { where: { id }, ...page }, presentTenant);
  }

  async get(caller: Caller, id: string): Promise<TenantView> {
    return presentTenant(found(await this.db.findOneBy(Tenant, { id: caller.scope(id) }), 'tenant'));
  }

  async overview(caller: Caller, id: string): Promise<TenantOverview> {
    const tenant = await this.db.findOneBy(Tenant, { id: caller.scope(id) });
    return {
      tenant: tenant && presentTenant(tenant),
      known:
        tenant !== null ||
        id === this.settings.defaultTenant ||
        (await recentEvents(this.db, id, { limit: 1, maxBodyBytes: 0 })).length > 0 ||
        (await this.db.existsBy(RejectedRecord, { tenant: aloneOrShared(id) })),
      webhooks: await this.db.countBy(Endpoint, { tenant: id }),
      endpoint_limit: tenant?.endpointLimit ?? this.settings.endpointLimit,
    };
  }

  async update(caller: Caller, id: string, changes: TenantChanges): Promise<TenantView> {
    checkUnchanged(changes, { id });
    return this.write(id, changes, async (db) => {
      if (changes.svix) await claimNames(db, id, { svix: changes.svix });
      caller.preconditions.check('tenant', await lockedEtagOf(db, caller.scope(id)));
      const before = await db.findOneBy(Tenant, { id });
      checkVersion(this.settings, changes.api_version, before?.apiVersion);
      // The installation's may have been cut since, and a tenant that is sent back as it was read is still taken.
      if (changes.retention !== before?.retention) checkRetention(this.settings, changes.retention);
      await db.update(Tenant, { id }, { ...columnsOf(changes), changedAt: () => 'now()' });
      return before;
    });
  }

  /** `change` gives the tenant as it was. If the fields have a limit, every process hears of it. */
  private async write(
    id: string,
    { retention, publish_rate_limit, delivery_rate_limit }: TenantChanges,
    change: (transaction: EntityManager) => Promise<Tenant | null>,
  ): Promise<TenantView> {
    let after: Tenant | null = null;
    const write = async (db: EntityManager): Promise<{ seq: number }[]> => {
      const before = await change(db);
      after = found(await db.findOneBy(Tenant, { id }), 'tenant');
      return noteLimitsChange(db, before, after);
    };
    const hasLimits = [retention, publish_rate_limit, delivery_rate_limit].some(
      (limit) => limit !== undefined,
    );
    await (hasLimits ? changeEndpoints(this.db, write) : this.db.transaction(write));
    this.names.forget();
    return presentTenant(found<Tenant>(after, 'tenant'));
  }

  /** Its webhooks and keys go at once, in the transaction that makes the job for its events. */
  async erase(caller: Caller, id: string): Promise<JobView> {
    const tenant = await this.requireKnown(caller.scope(id));
    const jobs: Job[] = [];
    await changeEndpoints(this.db, async (db) => {
      caller.preconditions.check('tenant', await lockedEtagOf(db, tenant));
      const selection = { until: new Date().toISOString() };
      jobs.push(await this.runner.create(db, { kind: 'erase', tenant, selection, isDryRun: false }));
      return [TENANT_LIMITS, ...(await eraseTenant(db, tenant))];
    });
    this.keyring.forget();
    this.names.forget();
    return this.jobs.counted(found(jobs[0], 'job'));
  }

  async eraseKey(caller: Caller, id: string, { key, dry_run }: KeyErasure): Promise<JobView> {
    const tenant = await this.requireKnown(caller.scope(id));
    if (!dry_run) await eraseRejectionsWithKey(this.db, tenant, Buffer.from(key));
    return this.jobs.start('erase', tenant, { ...hashesOf(caller, { key }), dry_run });
  }

  async eraseTag(caller: Caller, id: string, { tag, dry_run }: TagErasure): Promise<JobView> {
    const tenant = await this.requireKnown(caller.scope(id));
    if (!dry_run) await eraseRejectionsWithTag(this.db, tenant, tag);
    return this.jobs.start('erase', tenant, { ...hashesOf(caller, { tag }), dry_run });
  }

  /** A tenant can have events and no row in `tenants`, so the events are looked at too. */
  async requireKnown(tenant: string): Promise<string> {
    const isKnown =
      (await this.db.existsBy(Tenant, { id: tenant })) ||
      (await this.db.existsBy(RejectedRecord, { tenant: aloneOrShared(tenant) })) ||
      (await this.db.existsBy(StoredEvent, { tenant }));
    return found(isKnown ? tenant : null, 'tenant');
  }
}

function columnsOf(fields: TenantChanges): Partial<Tenant> {
  return {
    name: fields.name,
    metadata: fields.metadata,
    endpointLimit: fields.endpoint_limit,
    apiVersion: fields.api_version,
    retention: fields.retention,
    publishRateLimit: fields.publish_rate_limit,
    deliveryRateLimit: fields.delivery_rate_limit,
    svixId: fields.svix === null ? null : fields.svix?.id,
    svixUid: fields.svix === null ? null : fields.svix?.uid,
  };
}

async function claimNames(
  transaction: EntityManager,
  tenant: string,
  { id, svix }: Partial<NewTenant>,
): Promise<void> {
  await lockTenantNames(transaction);
  await checkNamesAreFree(transaction, tenant, { id, 'svix.id': svix?.id, 'svix.uid': svix?.uid });
}

export function checkRetention({ retentionMs }: Settings, retention: string | null | undefined): void {
  if (!retention || millisecondsOf(retention) <= retentionMs) return;
  const message = `must be no longer than the installation's retention, which is ${ms(retentionMs, { long: true })}`;
  throw Problem.inField('retention', message);
}

async function lockedEtagOf(transaction: EntityManager, id: string): Promise<string | undefined> {
  const tenant = await transaction.findOne(Tenant, { where: { id }, lock: { mode: 'pessimistic_write' } });
  return tenant ? presentTenant(tenant).etag : undefined;
}
