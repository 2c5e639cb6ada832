import { groupBy, isTree, writeJson, type Tree } from '#core';
import type { AdminClient, Schemas } from '#sdk';
import { counted } from '../terminal/words.js';
import { checkEntries, type Draft } from './check-entries.js';
import type { ConfigurationFile, FileEntry } from './configuration-file.js';
import { KINDS, differences, mapValues, without, type Kind } from './entries.js';
import { matchWebhooks } from './match-webhooks.js';
import { readInstallation, type Installation, type Stored } from './stored.js';

export type Change =
  | { action: 'create'; kind: Kind; entry: FileEntry; stored?: undefined; body: Tree }
  | { action: 'update'; kind: Kind; entry: FileEntry; stored: Stored; body: Tree; changed: string[] }
  | { action: 'delete'; kind: Kind; entry?: undefined; stored: Stored };

interface Plan {
  /** In the order to make them. Deletions come last, so that a receiver that moves misses nothing. */
  changes: Change[];
  /** What is left as it is, though the file says otherwise. */
  remarks: string[];
}

interface Pair {
  entry: FileEntry;
  stored?: Stored;
}

/** Plans the changes that make the installation match the file. What Hookline would reject is reported to `source`. */
export async function planChanges(api: AdminClient, file: ConfigurationFile, prune: boolean): Promise<Plan> {
  const installation = await readInstallation(api);
  const pairs = pairsOf(file, installation);
  const differing = pairs.filter(
    ({ entry, stored }) =>
      !stored || Object.keys(differences(entry.kind, stored.entry, entry.fields)).length > 0,
  );
  const drafts = differing.map(draftOf);
  const newTypes = differing.flatMap(({ entry, stored }) =>
    entry.kind === 'event_type' && !stored && entry.fields.visibility !== 'internal'
      ? String(entry.fields.name)
      : [],
  );
  const check = await checkEntries(api, drafts, newTypes);

  const plan: Plan = { changes: [], remarks: [] };
  for (const [index, pair] of differing.entries()) {
    addChange(plan, file, pair, drafts[index]?.fields ?? {}, check.entries[index]);
  }
  remarkOnOthers(plan, file, installation);
  checkTenants(file, installation, plan.changes, check.endpoint_limit);
  checkTopics(file, installation, plan.changes, check.topic_budget);
  addUnlisted(plan, file, installation, new Set(pairs.map(({ stored }) => stored)), prune);
  return plan;
}

function pairsOf(file: ConfigurationFile, installation: Installation): Pair[] {
  const webhooks = matchWebhooks(file, installation.webhook);
  return KINDS.flatMap((kind) => {
    const byId = new Map<unknown, Stored>(installation[kind].map((stored) => [stored.id, stored]));
    const idField = kind === 'event_type' ? 'name' : 'id';
    return (file.sections[kind] ?? []).map((entry) => ({
      entry,
      stored: kind === 'webhook' ? webhooks.get(entry) : byId.get(entry.fields[idField]),
    }));
  });
}

function draftOf({ entry: { kind, fields }, stored }: Pair): Draft {
  if (kind === 'event_type') {
    return { kind, id: String(fields.name), fields: asText({ versions: {}, ...fields }) };
  }
  return {
    kind,
    id: stored?.id,
    fields: { ...fields, ...(stored && differences(kind, stored.entry, fields)) },
  };
}

/** A schema and an example are sent as JSON text, which keeps their digits. */
function asText({ schema, example, versions, ...fields }: Tree): Tree {
  return {
    ...fields,
    schema_json: schema === undefined ? null : writeJson(schema),
    example_json: example === undefined ? null : writeJson(example),
    versions: isTree(versions) ? mapValues(versions, (one) => (isTree(one) ? asText(one) : {})) : versions,
  };
}

function addChange(
  { changes, remarks }: Plan,
  { source }: ConfigurationFile,
  { entry, stored }: Pair,
  body: Tree,
  { errors, changed: found }: Schemas['CheckedEntry'] = { errors: [], changed: [] },
): void {
  const { kind, path, fields } = entry;
  for (const error of errors) {
    const field = error.field.replace(/(schema|example)_json/, '$1');
    source.report([...path, ...field.split('.')], `${field} ${error.message}`.trim());
  }
  if (!stored) {
    changes.push({ action: 'create', kind, entry, body });
  } else if (kind === 'event_type') {
    const changed = Object.keys(differences(kind, stored.entry, fields));
    changes.push({ action: 'update', kind, entry, stored, body, changed });
  } else {
    // Putting the file's secret back would undo a rotation that the receiver has followed.
    if (found.includes('secret')) {
      remarks.push(
        `${source.placeOf([...path, 'secret'])}: ${stored.id} signs with another secret, which it keeps. \`hookline webhooks rotate-secret\` changes it.`,
      );
    }
    const changed = found.filter((field) => field !== 'secret');
    const part = without(body, (_, field) => !changed.includes(field));
    if (changed.length > 0) changes.push({ action: 'update', kind, entry, stored, body: part, changed });
  }
}

/** A customer can have chosen the same URL or `external_id` as the file. */
function remarkOnOthers(plan: Plan, { source, owner }: ConfigurationFile, { webhook }: Installation): void {
  const others = new Set<Stored | undefined>(webhook.filter(({ view }) => view.managed_by !== owner));
  for (const change of plan.changes) {
    if (change.action !== 'update' || !others.has(change.stored)) continue;
    plan.remarks.push(
      `${source.placeOf(change.entry.path)}: this changes ${change.stored.id}, which the file did not make.`,
    );
  }
}

/** A new webhook's tenant must be known, since a mistyped one would be created, and within its endpoint limit. */
function checkTenants(
  { source, sections }: ConfigurationFile,
  installation: Installation,
  changes: Change[],
  usualLimit: number,
): void {
  const tenants = [
    ...installation.tenant.map(({ entry }) => entry),
    ...(sections.tenant ?? []).map(({ fields }) => fields),
  ];
  const limits = new Map(tenants.map(({ id, endpoint_limit }) => [id, Number(endpoint_limit ?? usualLimit)]));
  const existing = groupBy(installation.webhook, ({ view }) => view.tenant);
  const added = changes.flatMap(({ action, kind, entry }) =>
    action === 'create' && kind === 'webhook' ? entry : [],
  );
  for (const [tenant, entries] of groupBy(added, ({ fields }) => String(fields.tenant))) {
    const limit = limits.get(tenant);
    const room = limit === undefined ? 0 : limit - (existing.get(tenant)?.length ?? 0);
    const excess = entries[Math.max(room, 0)];
    if (!excess) continue;
    source.report(
      [...excess.path, 'tenant'],
      limit === undefined
        ? `tenant ${tenant} does not exist; add it to tenants`
        : `tenant ${tenant} may have ${counted(limit, 'webhook')}, counting any that are yet to be pruned; raise its endpoint_limit`,
    );
  }
}

function checkTopics(
  { source }: ConfigurationFile,
  { webhook }: Installation,
  changes: Change[],
  budget: number,
): void {
  let used = webhook.filter(({ view }) => view.dedicated_topic).length;
  for (const change of changes) {
    if (change.action === 'delete') continue;
    const wanted = change.body.dedicated_topic;
    if (wanted === false && change.stored) used--;
    if (wanted !== true || ++used <= budget) continue;
    const message = `dedicated_topic cannot be true: all ${budget} topics of HOOKLINE_TOPIC_BUDGET would be taken`;
    source.report([...change.entry.path, 'dedicated_topic'], message);
  }
}

/** No tenant is ever pruned, since deleting one erases its history. */
function addUnlisted(
  { changes, remarks }: Plan,
  { sections, owner }: ConfigurationFile,
  installation: Installation,
  listed: Set<Stored | undefined>,
  prune: boolean,
): void {
  const isUnlisted = (kind: Kind) => (stored: Stored) => kind in sections && !listed.has(stored);
  const types = installation.event_type.filter(isUnlisted('event_type'));
  const internal = types.filter(({ view }) => view.visibility === 'internal');
  const deletions = [
    ...installation.webhook
      .filter(isUnlisted('webhook'))
      .filter(({ view }) => view.managed_by === owner)
      .map((stored): Change => ({ action: 'delete', kind: 'webhook', stored })),
    ...types
      .filter(({ view }) => view.visibility !== 'internal')
      .map((stored): Change => ({ action: 'delete', kind: 'event_type', stored })),
  ];
  if (!prune) {
    if (deletions.length > 0) {
      remarks.push(`--prune would delete ${deletions.length} that the file does not list.`);
    }
    return;
  }
  for (const deletion of deletions) changes.push(deletion);
  for (const { id } of internal) {
    remarks.push(`Kept the internal type ${id}, since tenants are sent a type that is not in the catalogue.`);
  }
  const tenants = installation.tenant.filter(isUnlisted('tenant')).length;
  if (tenants > 0) {
    remarks.push(
      `Kept ${counted(tenants, 'tenant')} that the file does not list. \`hookline tenants delete\` erases one.`,
    );
  }
}
