import { Reflector } from '@nestjs/core';
import type { KeyRole } from '#store';
import { Problem } from '../http/problem.js';
import type { Key } from './caller.js';

/** Who may make each kind of call. `bound` lets in keys that are bound to a tenant, for that tenant. */
export const ACCESS = {
  any: { roles: ['admin', 'read', 'support', 'publish', 'portal'], bound: true },
  publish: { roles: ['admin', 'publish'], bound: true },
  cancel: { roles: ['admin', 'publish'], bound: true },
  pull: { roles: ['admin', 'portal', 'pull'], bound: true },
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

export function checkAccess({ role, tenant }: Key, { access }: Rule): void {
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
