import { Reflector } from '@nestjs/core';
import type { KeyRole } from '#store';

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
  /** For a call that is made all the time: one entry a minute, for each key, stands for all. */
  isFrequent?: true;
}

export const Rules = Reflector.createDecorator<Rule>();
