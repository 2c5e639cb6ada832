import type { BodyOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { notingNewTenant } from '../client/new-tenant.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { counted, paragraphs, shortTime } from '../terminal/words.js';

type Key = Schemas['Key'];

interface Lifetime {
  /** In seconds. */
  expiresIn?: number;
}

type KeyOptions = Lifetime & Pick<BodyOf<'post', '/api/keys'>, 'role' | 'tenant'> & { webhook?: string };

export function listKeys(context: Context, options: ListOptions & { tenant?: string }): Promise<void> {
  return printList(context, options, {
    of: 'keys',
    rows: (limit) => context.api.list('/api/keys', { query: { tenant: options.tenant, limit } }),
    columns: {
      id: (key) => key.id,
      role: (key) => (key.webhook_id ? `${key.role} ${key.webhook_id}` : key.role),
      tenant: (key) => key.tenant,
      key: (key) => `…${key.hint}`,
      state: stateOf,
      expires: (key) => shortTime(key.expires_at),
      name: (key) => key.name,
    },
  });
}

export async function createKey(
  context: Context,
  name: string,
  { role, tenant, webhook, expiresIn }: KeyOptions,
): Promise<void> {
  if ((role === 'pull') !== (webhook !== undefined)) {
    throw new UsageError('--role pull and --webhook go together.');
  }
  const expires_at =
    expiresIn === undefined ? undefined : new Date(Date.now() + expiresIn * 1000).toISOString();
  const { data } = await notingNewTenant(context, tenant, () =>
    context.api.post('/api/keys', { body: { name, role, tenant, webhook_id: webhook, expires_at } }),
  );
  printResult(context, data, describeIssued(data, 'key'));
}

export async function createPortalToken(
  context: Context,
  tenant: string,
  { name, user, readOnly, expiresIn }: Lifetime & { name?: string; user?: string; readOnly?: true },
): Promise<void> {
  const { data } = await notingNewTenant(context, tenant, () =>
    context.api.post('/api/tenants/{tenant}/portal-tokens', {
      path: { tenant },
      body: { name, user, read_only: readOnly, expires_in: expiresIn },
    }),
  );
  printResult(
    context,
    data,
    paragraphs(describeIssued(data, 'token'), `Its link to the console:\n${data.url}`),
  );
}

export async function revokeKey(context: Context, id: string, options: ConfirmOptions): Promise<void> {
  await confirm(options, `Revoke ${id}? Whatever uses it, or a portal token that it made, will be refused.`);
  await context.api.delete('/api/keys/{id}', { path: { id } });
  printResult(context, { id, revoked: true }, `Revoked ${id}.`);
}

export async function rotateEncryption(context: Context): Promise<void> {
  const { data } = await context.api.post('/api/encryption/rotate');
  const text = `Encrypted the secrets of ${counted(data.webhooks, 'webhook')} with HOOKLINE_ENCRYPTION_KEY. Any older key can now be removed.`;
  printResult(context, data, text);
}

function stateOf({ revoked_at, expires_at }: Key): string {
  if (revoked_at) return 'revoked';
  return expires_at && Date.parse(expires_at) <= Date.now() ? 'expired' : 'active';
}

function describeIssued(
  {
    id,
    name,
    role,
    tenant,
    webhook_id,
    expires_at,
    key,
    user,
    read_only,
  }: Key & { key: string; user?: string | null; read_only?: boolean },
  kind: string,
): string {
  return paragraphs(
    details({
      Id: id,
      Name: name,
      ...(user && { User: user }),
      Role: read_only ? `${role}, read-only` : role,
      Tenant: tenant ?? 'any',
      ...(webhook_id && { Webhook: webhook_id }),
      Expires: shortTime(expires_at) ?? 'never',
    }),
    `The ${kind}, which is shown only now:\n${key}`,
  );
}
