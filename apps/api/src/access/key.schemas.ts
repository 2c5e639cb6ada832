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
  user: text(200)
    .trim()
    .min(1, 'must not be empty')
    .optional()
    .describe(
      'The person who gets it, such as an email address. The audit log names them until the tenant is erased.',
    ),
  read_only: z
    .boolean()
    .default(false)
    .describe('It can look at everything of its tenant, and change nothing.'),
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

const holderView = z.object({
  user: z.string().nullable().describe('The person, if it is known who holds it.'),
  read_only: z.boolean().describe('True for a portal token that may change nothing.'),
});

export const selfView = callerView.extend({
  ...holderView.shape,
  tenant_name: z.string().nullable().describe('The name of the tenant that the key is bound to.'),
  default_tenant: z.string().nullable().describe('HOOKLINE_DEFAULT_TENANT. Null for a bound key.'),
});
export type SelfView = z.infer<typeof selfView>;

export const keyView = callerView
  .extend({
    webhook_id: z.string().nullable().describe('The one webhook that a pull key reaches.'),
    hint: z.string().describe("The key's last characters."),
    created_at: timestamp,
    revoked_at: timestamp.nullable(),
  })
  .meta({ id: 'Key' });
export type KeyView = z.infer<typeof keyView>;

const keyName = text(100).min(1, 'must not be empty').describe('Shown in the audit log.');

export const newKey = takingBack(
  z.strictObject({
    name: keyName,
    role: z.enum(KEY_ROLES).exclude(['portal']),
    tenant: name.optional().describe('Binds the key to this tenant.'),
    webhook_id: name
      .optional()
      .describe('For the role `pull`, which needs it: the one webhook that the key reaches.'),
    expires_at: timeInput.optional(),
  }),
  keyView,
);
export type NewKey = z.infer<typeof newKey>;

export const newPullKey = z.strictObject({
  name: keyName.default('pull'),
  expires_at: timeInput.optional(),
});
export type NewPullKey = z.infer<typeof newPullKey>;

export const pullKeyPath = z.object({ id: name, keyId: name });
export type PullKeyPath = z.infer<typeof pullKeyPath>;

export const issuedKey = keyView.extend({ key: z.string().describe('Shown only now.') });
export type IssuedKey = z.infer<typeof issuedKey>;

export const issuedPortalToken = issuedKey.extend({
  ...holderView.shape,
  url: z.string().describe('Opens the console with this token. Shown only now.'),
});
export type IssuedPortalToken = z.infer<typeof issuedPortalToken>;

export function presentCaller({ id, name, role, tenant, expiresAt }: Key): CallerView {
  return { id, name, role, tenant, expires_at: expiresAt?.toISOString() ?? null };
}

export function presentHolder({
  user,
  isReadOnly,
}: Pick<Key, 'user' | 'isReadOnly'>): z.infer<typeof holderView> {
  return { user: user ?? null, read_only: isReadOnly ?? false };
}

export function presentKey(key: ApiKey): KeyView {
  const { webhookId, hint, createdAt, revokedAt } = key;
  return {
    ...presentCaller(key),
    webhook_id: webhookId,
    hint,
    created_at: createdAt.toISOString(),
    revoked_at: revokedAt?.toISOString() ?? null,
  };
}
