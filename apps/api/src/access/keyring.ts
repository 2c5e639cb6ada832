import { hash, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Any, EntityManager, IsNull, MoreThan } from 'typeorm';
import { SECOND, Settings, matcherOf, newId } from '#core';
import { ApiKey } from '#store';
import { isSignIn } from '../sign-in/sign-ins.js';
import { BatchedLookups } from './batched-lookups.js';
import type { Key } from './caller.js';

const ADMIN: Key = { id: 'admin', name: 'HOOKLINE_ADMIN_KEY', role: 'admin', tenant: null, expiresAt: null };
export const STORED_KEY = /^hl[kp]_[\da-f]{48}$/;

export type KeyFields = Omit<Key, 'id'> & { sessionId?: string };

/** Makes and revokes keys, and tells whose a key is. Other processes hear of a revocation within a second. */
@Injectable()
export class Keyring implements OnModuleInit {
  private readonly recent = new LRUCache<string, Promise<ApiKey | null>>({ max: 10_000, ttl: SECOND });
  private readonly lookups = BatchedLookups.byHash((hashes) => this.findValid(hashes));
  /** Identifies HOOKLINE_ADMIN_KEY as the maker of a token. It changes when that key is replaced. */
  private readonly adminFingerprint: string;
  private readonly isAdminKey: (secret: string) => boolean;

  constructor(
    private readonly db: EntityManager,
    settings: Settings,
  ) {
    this.isAdminKey = matcherOf(settings.adminKey);
    const derived = hkdfSync('sha256', settings.adminKey, 'hookline', 'admin key fingerprint', 8);
    this.adminFingerprint = `admin_${Buffer.from(derived).toString('hex')}`;
  }

  onModuleInit(): Promise<void> {
    return this.fillInMakers();
  }

  /** A portal token ends with the key that made it. An API key does not, since a service may depend on it. */
  async issue(maker: Key, fields: KeyFields): Promise<{ stored: ApiKey; secret: string }> {
    const id = newId('key');
    const isToken = fields.role === 'portal';
    const secret = `${isToken ? 'hlp' : 'hlk'}_${randomBytes(24).toString('hex')}`;
    // A customer's link must not end when the person who sent it signs out.
    const makerId = maker === ADMIN || isSignIn(maker) ? this.adminFingerprint : maker.id;
    await this.db.insert(ApiKey, {
      ...fields,
      id,
      hash: hash('sha256', secret, 'buffer'),
      hint: secret.slice(-4),
      madeBy: isToken ? makerId : null,
    });
    return { stored: await this.db.findOneByOrFail(ApiKey, { id }), secret };
  }

  asAdmin(secret: string): Key | null {
    return this.isAdminKey(secret) ? ADMIN : null;
  }

  /** For a secret that fits `STORED_KEY`, as HOOKLINE_ADMIN_KEY may. */
  async identify(secret: string): Promise<Key | null> {
    if (this.asAdmin(secret)) return ADMIN;
    const digest = hash('sha256', secret);
    let found = this.recent.get(digest);
    if (!found) {
      found = this.lookups.find(digest);
      this.recent.set(digest, found);
    }
    return found;
  }

  async revoke(id: string): Promise<void> {
    await this.fillInMakers();
    await this.db.update(ApiKey, { id, revokedAt: IsNull() }, { revokedAt: new Date() });
    this.forget();
  }

  /** Ends a tenant's portal tokens within so many seconds. With no `sessionIds` it ends all of them. */
  async endPortalTokens(tenant: string, sessionIds: string[], seconds: number): Promise<void> {
    const end = new Date(Date.now() + seconds * SECOND);
    const ofSessions = sessionIds.length > 0 && { sessionId: Any(sessionIds) };
    await this.db.update(
      ApiKey,
      { tenant, role: 'portal', revokedAt: IsNull(), expiresAt: MoreThan(end), ...ofSessions },
      // A revocation does not depend on another process's clock.
      seconds === 0 ? { revokedAt: end } : { expiresAt: end },
    );
    this.forget();
  }

  /** Call after keys have been revoked or removed. */
  forget(): void {
    this.recent.clear();
  }

  /** The maker is checked on use, so a token that was made during the revocation ends too. So is a pull key's webhook. */
  private findValid(digests: Buffer[]): Promise<ApiKey[]> {
    return this.db
      .createQueryBuilder(ApiKey, 'key')
      .where({ hash: Any(digests), revokedAt: IsNull() })
      .andWhere(
        `(coalesce(key.madeBy, :admin) = :admin
          OR (SELECT revoked_at IS NULL FROM api_keys AS maker WHERE maker.id = key.made_by))`,
        { admin: this.adminFingerprint },
      )
      .andWhere(
        '(key.webhookId IS NULL OR (SELECT deleted_at IS NULL FROM endpoints WHERE endpoints.id = key.webhook_id))',
      )
      .getMany();
  }

  /**
   * Earlier versions, which may still run during an upgrade, name a token's maker only in the audit log. A token
   * for which that names no stored key is taken to be the present HOOKLINE_ADMIN_KEY's.
   */
  private async fillInMakers(): Promise<void> {
    await this.db.query(
      `UPDATE api_keys SET made_by = coalesce((
         SELECT nullif(key_id, $1) FROM audit_log
         WHERE target = api_keys.id AND (action = 'portal_token.create' AND status = 201) IS TRUE
         ORDER BY seq LIMIT 1
       ), $2)
       WHERE role = 'portal' AND expires_at > now() AND made_by IS NULL`,
      [ADMIN.id, this.adminFingerprint],
    );
  }
}
