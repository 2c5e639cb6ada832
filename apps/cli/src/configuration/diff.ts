import { isDeepStrictEqual } from 'node:util';
import { isTree, writeJson, type Tree } from '#core';
import { oneLine } from '../terminal/words.js';
import type { Change } from './plan.js';
import { masked, withoutReferredValues } from './secrets.js';

const SIGNS = { create: '+', update: '~', delete: '-' };

/** Such as `webhook acme billing`. A URL that the file only refers to is not shown. */
export function titleOf({ kind, entry, stored }: Change): string {
  const fields = entry?.written ?? stored?.entry ?? {};
  const { name, id, tenant, external_id, url, destination } = fields;
  if (kind !== 'webhook') return kind === 'tenant' ? `tenant ${String(id)}` : `event type ${String(name)}`;
  const label = external_id ?? url ?? (isTree(destination) ? destination.type : '');
  const title = `webhook ${String(tenant)} ${typeof label === 'string' ? label : writeJson(label)}`;
  return oneLine(stored ? `${title} (${stored.id})` : title);
}

/** A line for each value that changes. No secret is in them. */
export function diffOf(change: Change): string[] {
  if (change.action === 'delete') return [];
  const { kind, entry } = change;
  const after = kind === 'webhook' ? masked(entry.written) : entry.written;
  if (change.action === 'create') return linesFor('', undefined, after);
  const stored = change.stored.entry;
  const before = kind === 'webhook' ? withoutReferredValues(stored, entry.written, entry.fields) : stored;
  return change.changed.flatMap((field) => {
    // For a field that the file leaves out, the body has the default.
    const wanted = after[field] ?? change.body[field] ?? undefined;
    const lines = linesFor(field, before[field] ?? undefined, wanted);
    return lines.length > 0 ? lines : `~ ${field}: a secret value changes`;
  });
}

export function describeChange(change: Change): string {
  return [`${SIGNS[change.action]} ${titleOf(change)}`, ...diffOf(change)].join('\n    ');
}

function linesFor(path: string, before: unknown, after: unknown): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  const [older, newer] = [before ?? {}, after ?? {}];
  if (isTree(older) && isTree(newer) && before !== null && after !== null) {
    const names = new Set([...Object.keys(older), ...Object.keys(newer)]);
    const lines = [...names].flatMap((name) =>
      linesFor(path ? `${path}.${oneLine(name)}` : name, ownValue(older, name), ownValue(newer, name)),
    );
    if (lines.length > 0) return lines;
  }
  if (typeof before === 'string' && typeof after === 'string' && after.includes('\n')) {
    return changedLines(path, before.split('\n'), after.split('\n'));
  }
  return [
    ...(before === undefined ? [] : [`- ${path}: ${writeJson(before)}`]),
    ...(after === undefined ? [] : [`+ ${path}: ${writeJson(after)}`]),
  ];
}

function ownValue(tree: Tree, name: string): unknown {
  return Object.hasOwn(tree, name) ? tree[name] : undefined;
}

/** From the first line that differs to the last. */
function changedLines(path: string, before: string[], after: string[]): string[] {
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  while (Math.min(before.length, after.length) > start && before.at(-1) === after.at(-1)) {
    before.pop();
    after.pop();
  }
  return [
    `~ ${path}, from line ${start + 1}:`,
    ...before.slice(start).map((line) => `-   ${line}`),
    ...after.slice(start).map((line) => `+   ${line}`),
  ];
}
