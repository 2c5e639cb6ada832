import { Injectable } from '@nestjs/common';
import { EntityManager, Raw } from 'typeorm';
import { SECOND, Settings } from '#core';
import { ApiKey, Tenant } from '#store';
import { findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { ensureTenant } from '../tenants/ensure-tenant.js';
import type { Caller, Key } from './caller.js';
import {
  presentCaller,
  presentKey,
  type IssuedKey,
  type IssuedPortalToken,
  type KeyQuery,
  type KeyView,
  type NewKey,
  type NewPortalToken,
  type SelfView,
} from './key.schemas.js';
import { Keyring } from './keyring.js';

@Injectable()
export class KeysService {
  constructor(
    private readonly db: EntityManager,
    private readonly keyring: Keyring,
    private readonly settings: Settings,
  ) {}

  async describe({ key, isBound }: Caller): Promise<SelfView> {
    const tenant = key.tenant === null ? null : await this.db.findOneBy(Tenant, { id: key.tenant });
    return {
      ...presentCaller(key),
      tenant_name: tenant?.name ?? null,
      default_tenant: isBound ? null : (this.settings.defaultTenant ?? null),
    };
  }

  create(caller: Caller, { name, role, tenant, expires_at }: NewKey): Promise<IssuedKey> {
    if (expires_at && expires_at.getTime() <= Date.now()) {
      throw Problem.inFields([{ field: 'expires_at', message: 'is in the past' }]);
    }
    return this.issue(caller, {
      name,
      role,
      tenant: caller.scope(tenant) ?? null,
      expiresAt: expires_at ?? null,
    });
  }

  async createPortalToken(
    caller: Caller,
    tenant: string,
    { name, expires_in }: NewPortalToken,
    requestOrigin: string,
  ): Promise<IssuedPortalToken> {
    const expiresAt = Math.min(Date.now() + expires_in * SECOND, caller.key.expiresAt?.getTime() ?? Infinity);
    const token = await this.issue(caller, {
      name,
      role: 'portal',
      tenant: caller.scope(tenant),
      expiresAt: new Date(expiresAt),
    });
    const base = this.settings.publicUrl ?? requestOrigin;
    // A browser sends no fragment, so the token stays out of access logs.
    return { ...token, url: `${base}/console/?tenant=${encodeURIComponent(tenant)}#token=${token.key}` };
  }

  list(caller: Caller, { tenant, ...page }: KeyQuery): Promise<Page<KeyView>> {
    const where = { ...caller.where(tenant), role: Raw((role) => `${role} <> 'portal'`) };
    return findPage(this.db, ApiKey, { where, ...page }, presentKey);
  }

  async revoke(caller: Caller, id: string): Promise<void> {
    const key = found(await this.db.findOneBy(ApiKey, { id }), 'key');
    caller.scope(key.tenant ?? undefined);
    await this.keyring.revoke(id);
  }

  private async issue(caller: Caller, fields: Omit<Key, 'id'>): Promise<IssuedKey> {
    if (fields.tenant !== null) await ensureTenant(this.db, fields.tenant);
    const { stored, secret } = await this.keyring.issue(caller.key, fields);
    return { ...presentKey(stored), key: secret };
  }
}
