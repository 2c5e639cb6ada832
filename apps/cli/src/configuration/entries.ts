// An entry is a resource as it is written in a file. It has every field but `NOT_SETTINGS`, so a field that is added
// to the API is exported and applied with no change here.
import { isDeepStrictEqual } from 'node:util';
import { MASK, isTree, readJson, type Tree } from '#core';
import type { Schemas } from '#sdk';

export const SECTIONS = { event_type: 'event_types', tenant: 'tenants', webhook: 'webhooks' } as const;
export type Kind = keyof typeof SECTIONS;
export const KINDS = Object.keys(SECTIONS) as Kind[];

/** Fields that the API returns and a file cannot set. */
export const NOT_SETTINGS: Record<Kind, string[]> = {
  event_type: ['api_version', 'schema_json', 'example_json', 'made_example_json', 'etag'],
  tenant: ['created_at', 'etag'],
  webhook: [
    ...['id', 'managed_by', 'public_key', 'staged_secret', 'disabled_reason', 'topic', 'verified'],
    ...['condition', 'breaker', 'failing_since', 'created_at', 'updated_at', 'deleted_at', 'etag'],
  ],
};

/** These stay as they are if left out, since setting them back would undo what someone did on purpose. */
const KEPT_IF_OMITTED: Record<Kind, string[]> = {
  event_type: ['visibility', 'archived', 'deprecated', 'group', 'unenforced_schemas_json'],
  tenant: ['svix'],
  webhook: [
    'url',
    'external_id',
    'svix_id',
    'api_version',
    'signature',
    'active',
    'paused',
    'dedicated_topic',
  ],
};

/** A field that is not here is null by default. */
function defaultsOf(kind: Kind, { format }: Tree): Tree {
  if (kind === 'event_type') return { description: '', archived: false, deprecated: false, versions: {} };
  if (kind === 'tenant') return { metadata: {} };
  return {
    description: '',
    metadata: {},
    headers: {},
    tls: {},
    signature: 'hmac',
    active: true,
    paused: false,
    ordered: false,
    max_concurrency: 32,
    retry_client_errors: format === 'svix' || (isTree(format) && format.svix_headers === true),
  };
}

export function without(fields: Tree, isLeftOut: (value: unknown, field: string) => boolean): Tree {
  return Object.fromEntries(Object.entries(fields).filter(([field, value]) => !isLeftOut(value, field)));
}

export function mapValues<Value>(
  tree: Record<string, Value>,
  change: (value: Value, name: string) => unknown,
): Tree {
  return Object.fromEntries(Object.entries(tree).map(([name, value]) => [name, change(value, name)]));
}

function settingsOf(kind: Kind, view: Tree): Tree {
  return without(view, (_, field) => NOT_SETTINGS[kind].includes(field));
}

export function eventTypeEntry({ versions = {}, ...type }: Schemas['EventType']): Tree {
  const described = (view: Pick<Schemas['EventType'], 'schema_json' | 'example_json'>): Tree => ({
    ...settingsOf('event_type', view),
    schema: readJson(view.schema_json ?? 'null'),
    example: readJson(view.example_json ?? 'null'),
  });
  const older = mapValues(versions, (version) => without(described(version), (value) => value === null));
  return { ...described(type), versions: older };
}

export function tenantEntry(tenant: Schemas['Tenant']): Tree {
  return settingsOf('tenant', tenant);
}

export function webhookEntry(webhook: Schemas['Webhook']): Tree {
  const { has_ca, has_client_certificate } = webhook.tls;
  return {
    ...settingsOf('webhook', webhook),
    url: webhook.destination ? null : webhook.url,
    tls: { ...(has_ca && { ca: MASK }), ...(has_client_certificate && { cert: MASK, key: MASK }) },
  };
}

export function withoutDefaults(kind: Kind, entry: Tree): Tree {
  const defaults = defaultsOf(kind, entry);
  return without(entry, (value, field) => isDeepStrictEqual(value, defaults[field] ?? null));
}

/** The fields that differ from what is stored, with their new values. A field that is left out gets its default. */
export function differences(kind: Kind, stored: Tree, entry: Tree): Tree {
  const defaults = defaultsOf(kind, entry);
  const wanted = mapValues(stored, (value, field) =>
    KEPT_IF_OMITTED[kind].includes(field) ? value : (defaults[field] ?? null),
  );
  return without({ ...wanted, ...entry }, (value, field) => isDeepStrictEqual(value, stored[field]));
}
