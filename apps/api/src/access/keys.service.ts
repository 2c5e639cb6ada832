import { Injectable } from '@nestjs/common';
import { EntityManager, IsNull, Raw } from 'typeorm';
import { SECOND } from '#core';
import { ApiKey } from '#store';
import { findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { ensureTenant } from '../tenants/ensure-tenant.js';
import type { Caller, Key } from './caller.js';
import {
  presentKey,
  type IssuedKey,
  type KeyQuery,
  type KeyView,
  type NewKey,
  type NewPortalToken,
} from './key.schemas.js';
import { Keyring } from './keyring.js';

@Injectable()
export class KeysService {
  constructor(
    private readonly db: EntityManager,
    private readonly keyring: Keyring,
  ) {}

  create(caller: Caller, { name, role, tenant, expires_at }: NewKey): Promise<IssuedKey> {
    if (expires_at && expires_at.getTime() <= Date.now()) {
      throw Problem.inFields([{ field: 'expires_at', message: 'is in the past' }]);
    }
    return this.issue({ name, role, tenant: caller.scope(tenant) ?? null, expiresAt: expires_at ?? null });
  }

  createPortalToken(
    caller: Caller,
    tenant: string,
    { name, expires_in }: NewPortalToken,
  ): Promise<IssuedKey> {
    const expiresAt = Math.min(Date.now() + expires_in * SECOND, caller.key.expiresAt?.getTime() ?? Infinity);
    return this.issue({ name, role: 'portal', tenant: caller.scope(tenant), expiresAt: new Date(expiresAt) });
  }

  list(caller: Caller, { tenant, ...page }: KeyQuery): Promise<Page<KeyView>> {
    const where = { ...caller.where(tenant), role: Raw((role) => `${role} <> 'portal'`) };
    return findPage(this.db, ApiKey, { where, ...page }, presentKey);
  }

  async revoke(caller: Caller, id: string): Promise<void> {
    const key = found(await this.db.findOneBy(ApiKey, { id }), 'key');
    caller.scope(key.tenant ?? undefined);
    await this.db.update(ApiKey, { id, revokedAt: IsNull() }, { revokedAt: new Date() });
    this.keyring.forget();
  }

  private async issue(fields: Omit<Key, 'id'>): Promise<IssuedKey> {
    if (fields.tenant !== null) await ensureTenant(this.db, fields.tenant);
    const { stored, secret } = await this.keyring.issue(this.db, fields);
    return { ...presentKey(stored), key: secret };
  }
}
