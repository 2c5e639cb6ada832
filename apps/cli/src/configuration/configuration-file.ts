import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { digitsOf, isTree, name as nameSchema, type Tree } from '#core';
import { Failure } from '../client/exit-code.js';
import { decodeText } from '../input/decode-text.js';
import { STANDARD_INPUT, chunksOf } from '../input/read-input.js';
import { KINDS, NOT_SETTINGS, SECTIONS, mapValues, without, type Kind } from './entries.js';
import { withSecrets } from './secrets.js';
import { YamlSource, type Path } from './yaml-source.js';

export interface FileEntry {
  kind: Kind;
  path: Path;
  /** With its references as they are written. */
  written: Tree;
  /** With each reference replaced by its value. */
  fields: Tree;
}

export interface ConfigurationFile {
  source: YamlSource;
  /** Marks the webhooks that it makes, so that it prunes no others. */
  owner: string;
  /** A section that is left out is not pruned. */
  sections: Partial<Record<Kind, FileEntry[]>>;
}

const DEFAULT_OWNER = 'default';
const TOP_FIELDS = ['owner', ...Object.values(SECTIONS)];
const IDENTIFIED_BY: Record<Kind, string[]> = {
  event_type: ['name'],
  tenant: ['id'],
  webhook: ['tenant', 'external_id'],
};

/** Reads a file and the secrets that it refers to. @throws Failure with every error that needs no API call. */
export async function readConfiguration(file: string): Promise<ConfigurationFile> {
  const name = file === STANDARD_INPUT ? 'stdin' : file;
  const text = decodeText(await buffer(chunksOf(file)));
  if (text === undefined) throw new Failure(`${name} is not valid text; save it as UTF-8.`);
  const source = new YamlSource(name, text);
  const top = source.value;
  if (!isTree(top)) throw new Failure(`${name}:1: the file must have event_types, tenants or webhooks.`);
  for (const field of Object.keys(top)) {
    if (TOP_FIELDS.includes(field) || field.startsWith('x-')) continue;
    source.report([field], `${field} is unknown; use ${TOP_FIELDS.join(', ')}, or x-… for anchors`);
  }
  const owner = nameIn(source, [], { owner: DEFAULT_OWNER, ...top }, 'owner');
  const sections: ConfigurationFile['sections'] = {};
  for (const kind of KINDS) {
    const items = top[SECTIONS[kind]];
    if (Array.isArray(items)) sections[kind] = readSection(source, kind, items, dirname(file));
    else if (items !== undefined) {
      source.report([SECTIONS[kind]], `${SECTIONS[kind]} must be a list, or [] for none`);
    }
  }
  source.throwProblems();
  return { source, owner, sections };
}

function readSection(source: YamlSource, kind: Kind, items: unknown[], folder: string): FileEntry[] {
  const seen = new Map<string, Path>();
  return items.flatMap((item, index) => {
    const path = [SECTIONS[kind], index];
    if (!isTree(item)) {
      source.report(path, `each of ${SECTIONS[kind]} must be a mapping of fields`);
      return [];
    }
    const report = (field: string, message: string): void =>
      source.report([...path, ...field.split('.')], `${field} ${message}`);
    const written = settingsIn(source, kind, path, item);
    const names = IDENTIFIED_BY[kind].filter((field) => field !== 'external_id' || field in written);
    for (const field of names) written[field] = nameIn(source, path, written, field);
    if (names.length === IDENTIFIED_BY[kind].length) {
      const identity = JSON.stringify(names.map((field) => written[field]));
      const first = seen.get(identity);
      if (first) report(names.at(-1) ?? '', `is the same as at ${source.placeOf(first)}`);
      else seen.set(identity, path);
    }
    if (kind !== 'webhook') return { kind, path, written, fields: written };

    if (!('events' in written)) report('events', "is required; ['*'] is every type");
    if ('url' in written === 'destination' in written) {
      report('url', 'or destination is required, but not both');
    }
    return { kind, path, written, fields: withSecrets(written, folder, report) };
  });
}

/** Null counts as left out, except in a webhook's `api_version`, where it means not to inherit the tenant's. */
function settingsIn(source: YamlSource, kind: Kind, path: Path, item: Tree): Tree {
  const given = without(
    item,
    (value, field) => value === null && !(kind === 'webhook' && field === 'api_version'),
  );
  return mapValues(given, (value, field) => {
    const place = [...path, field];
    if (NOT_SETTINGS[kind].includes(field)) {
      source.report(place, `${field} cannot be set in a file; remove it`);
    }
    if (kind === 'event_type' && (field === 'schema' || field === 'example')) return value;
    if (kind !== 'event_type' || field !== 'versions' || !isTree(value)) {
      return asDoubles(source, place, value);
    }
    return mapValues(value, (version, date) =>
      isTree(version) ? settingsIn(source, kind, [...place, date], version) : null,
    );
  });
}

function nameIn(source: YamlSource, path: Path, fields: Tree, field: string): string {
  const value = fields[field];
  const { data, error } = nameSchema.safeParse(value);
  if (!error) return data;
  const notText = value === undefined ? 'is required' : 'must be text; quote it';
  source.report(
    [...path, field],
    `${field} ${typeof value === 'string' ? error.issues[0]?.message : notText}`,
  );
  return path.join('.');
}

/** The API keeps the digits only of schemas and examples. Elsewhere, a number that it would round is rejected. */
function asDoubles(source: YamlSource, path: Path, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item, index) => asDoubles(source, [...path, index], item));
  if (isTree(value)) return mapValues(value, (member, name) => asDoubles(source, [...path, name], member));
  const digits = digitsOf(value);
  if (digits === undefined) return value;
  const number = Number(digits);
  if (!Number.isFinite(number) || significantDigits(String(number)) !== significantDigits(digits)) {
    source.report(
      path,
      `${path.slice(2).join('.')} has a number that would be rounded; quote it if it is text`,
    );
  }
  return number;
}

function significantDigits(number: string): string {
  return number.replace(/e.*|[-.]/gi, '').replace(/^0+|0+$/g, '');
}
