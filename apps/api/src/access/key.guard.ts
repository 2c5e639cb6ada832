import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { Settings } from '#core';
import type { KeyRole } from '#store';
import { Problem } from '../http/problem.js';
import { Caller, type CalledRequest, type Key } from './caller.js';
import { Keyring } from './keyring.js';

/** Who may make each kind of call. `bound` lets in keys that are bound to a tenant, for that tenant. */
export const ACCESS = {
  any: { roles: ['admin', 'read', 'publish', 'portal'], bound: true },
  publish: { roles: ['admin', 'publish'], bound: true },
  read: { roles: ['admin', 'read', 'portal'], bound: true },
  manage: { roles: ['admin', 'portal'], bound: true },
  administer: { roles: ['admin'], bound: true },
  inspect: { roles: ['admin', 'read'], bound: false },
  operate: { roles: ['admin'], bound: false },
} satisfies Record<string, { roles: KeyRole[]; bound: boolean }>;

export interface Rule {
  access: keyof typeof ACCESS;
  /** What the audit log calls it. */
  audit?: string;
  /** For a frequent call: the audit log gets at most one entry a minute for each key. */
  isFrequent?: true;
}

export const Rules = Reflector.createDecorator<Rule>();

@Injectable()
export class KeyGuard implements CanActivate {
  private readonly tenantRate: RateLimiterMemory;

  constructor(
    private readonly keyring: Keyring,
    private readonly reflector: Reflector,
    private readonly settings: Settings,
  ) {
    this.tenantRate = new RateLimiterMemory({ points: settings.tenantRateLimit, duration: 1 });
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<CalledRequest>();
    const key = await this.keyOf(request.headers.authorization);
    // A route that states no rule fails here, for everyone.
    const { access } = this.reflector.get(Rules, context.getHandler());
    checkAccess(key, access);
    if (key.tenant !== null && access !== 'publish') await this.countCall(key.tenant);
    request.caller = new Caller(key);
    return true;
  }

  private async keyOf(authorization = ''): Promise<Key> {
    const secret = /^Bearer +(.+)$/i.exec(authorization)?.[1];
    if (secret === undefined) throw new Problem(401, 'send the header Authorization: Bearer <key>');
    const key = await this.keyring.identify(secret);
    if (!key) throw new Problem(401, 'the key is not valid');
    if (key.expiresAt && key.expiresAt.getTime() <= Date.now()) throw new Problem(401, 'the key has expired');
    return key;
  }

  private async countCall(tenant: string): Promise<void> {
    const limit = this.settings.tenantRateLimit;
    if (limit === 0) return;
    await this.tenantRate.consume(tenant).catch(() => {
      throw new Problem(429, `a tenant may make ${limit} calls a second`);
    });
  }
}

function checkAccess({ role, tenant }: Key, access: Rule['access']): void {
  const { roles, bound }: { roles: KeyRole[]; bound: boolean } = ACCESS[access];
  if (!roles.includes(role)) {
    throw new Problem(
      403,
      `this call needs a key whose role is ${roles.join(' or ')}, and this one's is ${role}`,
    );
  }
  if (tenant !== null && !bound) {
    throw new Problem(403, 'this call needs a key that is not bound to a tenant');
  }
}
