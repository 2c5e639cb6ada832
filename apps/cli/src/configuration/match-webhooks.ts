// Matches a file's entries to stored webhooks. Ids differ between installations, so a file has none.
import { destinationFields, destinationType, groupBy, type Tree } from '#core';
import type { ConfigurationFile, FileEntry } from './configuration-file.js';
import { differences } from './entries.js';
import { masked } from './secrets.js';
import type { StoredWebhook } from './stored.js';

const keyOf = (...parts: unknown[]): string => JSON.stringify(parts);

/** An entry is known by its tenant and `external_id`, or else by its tenant and address. */
export function matchWebhooks(
  file: ConfigurationFile,
  stored: StoredWebhook[],
): Map<FileEntry, StoredWebhook> {
  const matches = new Map<FileEntry, StoredWebhook>();
  const named = groupBy(stored, ({ view }) => keyOf(view.tenant, view.external_id));
  const unmatched: FileEntry[] = [];
  for (const entry of file.sections.webhook ?? []) {
    const { tenant, external_id, destination } = entry.fields;
    const [same] = (external_id ? named.get(keyOf(tenant, external_id)) : undefined) ?? [];
    if (same) matches.set(entry, same);
    // Different destinations can have one address, as all pull webhooks do.
    else if (!external_id || !destination) unmatched.push(entry);
  }

  const taken = new Set(matches.values());
  const atAddress = groupBy(
    stored.filter((webhook) => !taken.has(webhook)),
    ({ view }) => keyOf(view.tenant, view.url),
  );
  for (const [address, entries] of groupBy(unmatched, ({ fields }) =>
    keyOf(fields.tenant, addressOf(fields)),
  )) {
    matchAtAddress(file, entries, atAddress.get(address) ?? [], matches);
  }
  return matches;
}

function addressOf({ url, destination }: Tree): string {
  const { data } = destinationFields.safeParse(destination);
  if (data) return destinationType(data.type).addressOf(data);
  return typeof url === 'string' ? url.trim() : '';
}

function matchAtAddress(
  { source, owner }: ConfigurationFile,
  entries: FileEntry[],
  stored: StoredWebhook[],
  matches: Map<FileEntry, StoredWebhook>,
): void {
  const free = new Set(stored);
  const match = (entry: FileEntry, webhook: StoredWebhook): void => {
    matches.set(entry, webhook);
    free.delete(webhook);
  };
  // A webhook that has an `external_id` never matches an entry that has a different one.
  const candidatesFor = ({ fields }: FileEntry): StoredWebhook[] =>
    [...free].filter(({ view }) => !view.external_id || !fields.external_id);

  for (const entry of entries) {
    const fields = masked(entry.fields);
    const equal = candidatesFor(entry).filter((webhook) =>
      Object.keys(differences('webhook', webhook.entry, fields)).every((field) => field === 'secret'),
    );
    const same = equal.find(({ view }) => view.managed_by === owner) ?? equal[0];
    if (same) match(entry, same);
  }

  const rest = entries.filter((entry) => !matches.has(entry));
  for (const entry of rest) {
    const candidates = candidatesFor(entry);
    const owned = candidates.filter(({ view }) => view.managed_by === owner);
    const [only, another] = owned.length > 0 ? owned : candidates;
    if (!only) continue;
    if (rest.length === 1 && !another && (owned.length > 0 || !entry.fields.destination)) {
      match(entry, only);
      continue;
    }
    const ids = candidates.slice(0, 5).map(({ id }) => id);
    source.report(
      entry.path,
      `it is unclear whether this is ${ids.join(' or ')}, at the same address; set an external_id on each webhook there, and give one here`,
    );
  }
}
