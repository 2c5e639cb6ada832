import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EntityManager, IsNull } from 'typeorm';
import { SECOND, Settings, isSameSecret, newId } from '#core';
import { ApiKey } from '#store';
import type { Key } from './caller.js';

const ADMIN: Key = { id: 'admin', name: 'HOOKLINE_ADMIN_KEY', role: 'admin', tenant: null, expiresAt: null };
const STORED_KEY = /^hl[kp]_[\da-f]{48}$/;

/** Makes keys, and tells whose a key is. Other processes hear of a revocation within a second. */
@Injectable()
export class Keyring {
  private readonly recent = new LRUCache<string, Promise<ApiKey | null>>({ max: 10_000, ttl: SECOND });

  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
  ) {}

  async issue(db: EntityManager, fields: Omit<Key, 'id'>): Promise<{ stored: ApiKey; secret: string }> {
    const id = newId('key');
    const secret = `${fields.role === 'portal' ? 'hlp' : 'hlk'}_${randomBytes(24).toString('hex')}`;
    await db.insert(ApiKey, {
      ...fields,
      id,
      hash: hash('sha256', secret, 'buffer'),
      hint: secret.slice(-4),
    });
    return { stored: await db.findOneByOrFail(ApiKey, { id }), secret };
  }

  async identify(secret: string): Promise<Key | null> {
    if (isSameSecret(secret, this.settings.adminKey)) return ADMIN;
    if (!STORED_KEY.test(secret)) return null;
    const digest = hash('sha256', secret);
    let found = this.recent.get(digest);
    if (!found) {
      found = this.db.findOneBy(ApiKey, { hash: Buffer.from(digest, 'hex'), revokedAt: IsNull() });
      this.recent.set(digest, found);
    }
    return found;
  }

  /** Call after keys have been revoked. */
  forget(): void {
    this.recent.clear();
  }
}
