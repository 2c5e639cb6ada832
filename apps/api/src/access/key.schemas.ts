import { z } from 'zod';
import { DAY, HOUR, SECOND, name } from '#core';
import { KEY_ROLES, type ApiKey } from '#store';
import { text, timeInput, timestamp, wholeNumber } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';
import { takingBack } from '../http/round-trip.js';
import type { Key } from './caller.js';

export const newPortalToken = z.strictObject({
  expires_in: wholeNumber(1, DAY / SECOND)
    .default(HOUR / SECOND)
    .describe('Seconds.'),
  name: text(100).default('portal').describe('Whom it is for. Shown in the audit log.'),
});
export type NewPortalToken = z.infer<typeof newPortalToken>;

export const keyQuery = pageQuery.extend({ tenant: name.optional() });
export type KeyQuery = z.infer<typeof keyQuery>;

const callerView = z.object({
  id: z.string(),
  name: z.string(),
  role: z.enum(KEY_ROLES),
  tenant: z.string().nullable(),
  expires_at: timestamp.nullable(),
});
type CallerView = z.infer<typeof callerView>;

export const selfView = callerView.extend({
  tenant_name: z.string().nullable().describe('The name of the tenant that the key is bound to.'),
  default_tenant: z.string().nullable().describe('HOOKLINE_DEFAULT_TENANT. Null for a bound key.'),
});
export type SelfView = z.infer<typeof selfView>;

export const keyView = callerView
  .extend({
    hint: z.string().describe("The key's last characters."),
    created_at: timestamp,
    revoked_at: timestamp.nullable(),
  })
  .meta({ id: 'Key' });
export type KeyView = z.infer<typeof keyView>;

export const newKey = takingBack(
  z.strictObject({
    name: text(100).min(1, 'must not be empty').describe('Shown in the audit log.'),
    role: z.enum(KEY_ROLES).exclude(['portal']),
    tenant: name.optional().describe('Binds the key to this tenant.'),
    expires_at: timeInput.optional(),
  }),
  keyView,
);
export type NewKey = z.infer<typeof newKey>;

export const issuedKey = keyView.extend({ key: z.string().describe('Shown only now.') });
export type IssuedKey = z.infer<typeof issuedKey>;

export const issuedPortalToken = issuedKey.extend({
  url: z.string().describe('Opens the console with this token. Shown only now.'),
});
export type IssuedPortalToken = z.infer<typeof issuedPortalToken>;

export function presentCaller({ id, name, role, tenant, expiresAt }: Key): CallerView {
  return { id, name, role, tenant, expires_at: expiresAt?.toISOString() ?? null };
}

export function presentKey(key: ApiKey): KeyView {
  const { hint, createdAt, revokedAt } = key;
  return {
    ...presentCaller(key),
    hint,
    created_at: createdAt.toISOString(),
    revoked_at: revokedAt?.toISOString() ?? null,
  };
}
