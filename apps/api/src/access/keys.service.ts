import { Injectable } from '@nestjs/common';
import { EntityManager, IsNull, Raw } from 'typeorm';
import { SECOND, Settings } from '#core';
import { ApiKey, Tenant, type Endpoint } from '#store';
import { findPage, type Page, type PageQuery } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { requirePulled } from '../pulling/require-pulled.js';
import { ensureTenant } from '../tenants/ensure-tenant.js';
import { findAnyEndpoint, findEndpoint, requireUndeleted } from '../webhooks/find-endpoint.js';
import type { Caller } from './caller.js';
import {
  presentCaller,
  presentHolder,
  presentKey,
  type IssuedKey,
  type IssuedPortalToken,
  type KeyQuery,
  type KeyView,
  type NewKey,
  type NewPortalToken,
  type PullKeyPath,
  type SelfView,
} from './key.schemas.js';
import { Keyring, type KeyFields } from './keyring.js';

const MOST_PULL_KEYS = 20;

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
      ...presentHolder(key),
      tenant_name: tenant?.name ?? null,
      default_tenant: isBound ? null : (this.settings.defaultTenant ?? null),
    };
  }

  async create(caller: Caller, { name, role, tenant, webhook_id, expires_at }: NewKey): Promise<IssuedKey> {
    if ((role === 'pull') !== (webhook_id !== undefined)) {
      const message = role === 'pull' ? 'is required for the role pull' : 'is only for the role pull';
      throw Problem.inField('webhook_id', message);
    }
    if (expires_at && expires_at.getTime() <= Date.now()) {
      throw Problem.inField('expires_at', 'is in the past');
    }
    const endpoint =
      webhook_id === undefined ? undefined : await this.findForNewKey(caller, webhook_id, tenant);
    return this.issue(caller, {
      name,
      role,
      tenant: endpoint?.tenant ?? caller.scope(tenant) ?? null,
      webhookId: endpoint?.id,
      expiresAt: expires_at ?? null,
    });
  }

  async createPortalToken(
    caller: Caller,
    tenant: string,
    { name, expires_in, user, read_only: isReadOnly, sessionId }: NewPortalToken & { sessionId?: string },
    requestOrigin: string,
  ): Promise<IssuedPortalToken> {
    const expiresAt = Math.min(Date.now() + expires_in * SECOND, caller.key.expiresAt?.getTime() ?? Infinity);
    const token = await this.issue(caller, {
      name,
      role: 'portal',
      user,
      isReadOnly,
      sessionId,
      tenant: caller.scope(tenant),
      expiresAt: new Date(expiresAt),
    });
    const base = this.settings.publicUrl ?? requestOrigin;
    // A browser sends no fragment, so the token stays out of access logs.
    return {
      ...token,
      ...presentHolder({ user, isReadOnly }),
      url: `${base}/console/?tenant=${encodeURIComponent(tenant)}#token=${token.key}`,
    };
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

  /** Without those that are revoked. */
  async listPullKeys(caller: Caller, webhookId: string, page: PageQuery): Promise<Page<KeyView>> {
    await findEndpoint(this.db, caller, webhookId);
    return findPage(this.db, ApiKey, { where: { webhookId, revokedAt: IsNull() }, ...page }, presentKey);
  }

  async revokePullKey(caller: Caller, { id: webhookId, keyId: id }: PullKeyPath): Promise<void> {
    await findEndpoint(this.db, caller, webhookId);
    found(await this.db.findOneBy(ApiKey, { id, webhookId }), 'key');
    await this.keyring.revoke(id);
  }

  private async findForNewKey(caller: Caller, webhookId: string, tenant?: string): Promise<Endpoint> {
    const endpoint = await findAnyEndpoint(this.db, caller, webhookId, tenant);
    requireUndeleted(endpoint);
    requirePulled(endpoint);
    if ((await this.db.countBy(ApiKey, { webhookId, revokedAt: IsNull() })) >= MOST_PULL_KEYS) {
      throw new Problem(409, `the endpoint has ${MOST_PULL_KEYS} pull keys, which is the limit; revoke one`);
    }
    return endpoint;
  }

  private async issue(caller: Caller, fields: KeyFields): Promise<IssuedKey> {
    if (fields.tenant !== null) await ensureTenant(this.db, fields.tenant);
    const { stored, secret } = await this.keyring.issue(caller.key, fields);
    return { ...presentKey(stored), key: secret };
  }
}
