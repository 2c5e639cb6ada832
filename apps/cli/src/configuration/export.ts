import { writeJson, yamlWriter, type Tree } from '#core';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { writeDocument } from '../terminal/write-document.js';
import { KINDS, SECTIONS, withoutDefaults, type Kind } from './entries.js';
import { withReferences } from './secrets.js';
import { readInstallation, type Installation, type Stored } from './stored.js';

/** White space that a block of text does not keep, or that an editor would trim. */
const FRAGILE_SPACE = /^\s|[ \t]\n|\n[ \t]+$|\n\n$/;

export async function exportConfiguration(
  { api, json }: Context,
  { out, only = Object.values(SECTIONS) }: { out?: string; only?: string[] },
): Promise<void> {
  const kinds = KINDS.filter((kind) => only.some((name) => name.replace('-', '_') === SECTIONS[kind]));
  if (kinds.length === 0 || kinds.length < only.length) {
    throw new UsageError('--only takes event-types, tenants and webhooks.');
  }
  const installation = await readInstallation(api);
  const sections = kinds.map((kind): [string, Tree[]] => [
    SECTIONS[kind],
    kind === 'webhook' ? webhooksOf(installation) : entriesOf(kind, installation[kind]),
  ]);
  await writeDocument(json ? `${writeJson(Object.fromEntries(sections), 2)}\n` : await asYaml(sections), out);
}

/** By code unit, so that the order is the same on every machine. */
function sortedBy<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((one, other) => Number(one.key > other.key) - Number(one.key < other.key))
    .map(({ item }) => item);
}

function entriesOf(kind: Kind, stored: Stored[]): Tree[] {
  return sortedBy(stored, ({ id }) => id).map(({ entry }) => withoutDefaults(kind, entry));
}

function webhooksOf({ tenant: tenants, webhook: webhooks }: Installation): Tree[] {
  const pinned = new Set(tenants.filter(({ view }) => view.api_version).map(({ id }) => id));
  const identified = webhooks.map(({ view: { tenant, external_id, url, api_version }, entry }) => ({
    identity: [tenant, external_id ?? '', external_id ? '' : url].join('\0'),
    // Left out, a new webhook would take its tenant's version.
    entry: { ...withoutDefaults('webhook', entry), ...(pinned.has(tenant) && { api_version }) },
  }));
  const counts = new Map<string, number>();
  return sortedBy(identified, ({ identity, entry }) => `${identity}\0${JSON.stringify(entry)}`).map(
    ({ identity, entry }) => {
      const earlier = counts.get(identity) ?? 0;
      counts.set(identity, earlier + 1);
      return withReferences(entry, `${identity}\0${earlier}`);
    },
  );
}

async function asYaml(sections: [string, Tree[]][]): Promise<string> {
  const [inBlocks, inQuotes] = await Promise.all([yamlWriter('literal'), yamlWriter()]);
  const write = (entry: Tree): string =>
    (hasFragileText(entry) ? inQuotes : inBlocks)([entry]).replace(/[^\n]+/g, '  $&');
  return sections
    .map(([name, entries]) =>
      entries.length > 0 ? `${name}:\n${entries.map(write).join('')}` : `${name}: []\n`,
    )
    .join('\n');
}

function hasFragileText(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('\n') && FRAGILE_SPACE.test(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(hasFragileText);
}
