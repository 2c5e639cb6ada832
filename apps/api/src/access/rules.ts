import { Reflector } from '@nestjs/core';
import type { KeyRole } from '#store';
import { Problem } from '../http/problem.js';
import type { Key } from './caller.js';
import type { SupportView } from './withholding.js';

/** `bound` lets in keys that are bound to a tenant, for that tenant. */
interface Access {
  roles: KeyRole[];
  bound: boolean;
}

/** Who may make each kind of call. The role `support` is let in route by route. */
export const ACCESS = {
  any: { roles: ['admin', 'read', 'publish', 'portal'], bound: true },
  publish: { roles: ['admin', 'publish'], bound: true },
  cancel: { roles: ['admin', 'publish'], bound: true },
  pull: { roles: ['admin', 'portal', 'pull'], bound: true },
  read: { roles: ['admin', 'read', 'portal'], bound: true },
  manage: { roles: ['admin', 'portal'], bound: true },
  administer: { roles: ['admin'], bound: true },
  logout: { roles: ['portal'], bound: true },
  inspect: { roles: ['admin', 'read'], bound: false },
  operate: { roles: ['admin'], bound: false },
} satisfies Record<string, Access>;

/** A read-only token makes no other kind of call, so it cannot pull, sign or send a test either. */
const READING: Rule['access'][] = ['any', 'read', 'logout'];

export interface Rule {
  access: keyof typeof ACCESS;
  /** Lets the role `support` in, and says what it gets of the response. Without it, that role gets 403. */
  forSupport?: SupportView;
  /** What the audit log calls it. */
  audit?: string;
  /** For a frequent call: the audit log gets one entry a minute for each key and target, or one an hour for pulling. */
  isFrequent?: true;
  /** A test send spends its time waiting for a receiver, so it has queues of its own. */
  isTestSend?: true;
  /** For a call that needs the right to change things, but changes nothing. */
  onlyReads?: true;
}

export const Rules = Reflector.createDecorator<Rule>();

/** Publishes wait in the intake's queue, and test sends in that of `Pinger`. */
export function takesTurn({ access, isTestSend }: Rule): boolean {
  return access !== 'publish' && !isTestSend;
}

/** Publishing is left out, since its events' ids are what makes it safe to repeat. So are pulling and acknowledging. */
export function isChange({ access, onlyReads }: Rule): boolean {
  return !onlyReads && ['cancel', 'manage', 'administer', 'operate'].includes(access);
}

export function accessOf({ access, forSupport }: Rule): Access {
  const { roles, bound } = ACCESS[access];
  return { roles: forSupport ? [...roles, 'support'] : roles, bound };
}

export function checkAccess({ role, tenant, isReadOnly }: Key, rule: Rule): void {
  const { roles, bound } = accessOf(rule);
  if (!roles.includes(role)) {
    throw new Problem(
      403,
      `this call needs a key whose role is ${roles.join(' or ')}, and this one's is ${role}`,
    );
  }
  if (tenant !== null && !bound) {
    throw new Problem(403, 'this call needs a key that is not bound to a tenant');
  }
  if (isReadOnly && !READING.includes(rule.access)) {
    throw new Problem(403, 'this token is read-only');
  }
}
