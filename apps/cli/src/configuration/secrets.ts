// A file refers to a webhook's secrets, as `{ env: NAME }` or `{ file: path }`, and never holds them.
import { hash } from 'node:crypto';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DESTINATION_NAMES, MASK, destinationType, isTree, secretFieldsOf, type Tree } from '#core';
import { readSecretFiles } from '../settings/secret-files.js';

/** A field, or one of its members. */
type Place = [field: string, member?: string];

const WITH_MEMBERS = ['destination', 'auth', 'headers', 'tls'];
const HOW_TO_REFER = '{ env: NAME } or { file: path }';

function isSecret(webhook: Tree, [field, member]: Place): boolean {
  if (member === undefined) return field !== 'url';
  const { type, password } = webhook[field] as Tree;
  if (field === 'auth') return ['client_secret', password === '' ? 'username' : 'password'].includes(member);
  if (field !== 'destination') return true;
  const name = DESTINATION_NAMES.find((known) => known === type);
  return name !== undefined && secretFieldsOf(destinationType(name).schema).includes(member);
}

/** Headers and certificates are often not secret, so a file may hold their values. */
function mayBeInline([field, member]: Place): boolean {
  return field === 'headers' || (field === 'tls' && member !== 'key');
}

/** A copy of a webhook, with each value that can be a reference replaced. */
function mapReferable(webhook: Tree, replace: (value: unknown, place: Place) => unknown): Tree {
  const copy = { ...webhook };
  for (const field of ['url', 'secret', ...WITH_MEMBERS]) {
    const value = webhook[field];
    if (value === undefined || value === null) continue;
    copy[field] =
      WITH_MEMBERS.includes(field) && isTree(value)
        ? Object.fromEntries(Object.entries(value).map(([name, one]) => [name, replace(one, [field, name])]))
        : replace(value, [field]);
  }
  return copy;
}

export function masked(webhook: Tree): Tree {
  return mapReferable(webhook, (value, place) => (isSecret(webhook, place) ? MASK : value));
}

/**
 * A stored webhook, without the values that a file gives by reference. The API shows some of them, such as a URL. One
 * that stays the same becomes its reference, so that a diff passes over it.
 */
export function withoutReferredValues(stored: Tree, written: Tree, resolved: Tree): Tree {
  const shown = masked(written);
  return mapReferable(stored, (value, place) => {
    const reference = valueAt(shown, place);
    if (!isTree(reference)) return value;
    return isDeepStrictEqual(value, valueAt(resolved, place)) ? reference : MASK;
  });
}

function valueAt(webhook: Tree, [field, member]: Place): unknown {
  const value = webhook[field];
  if (member === undefined) return value;
  return isTree(value) ? value[member] : undefined;
}

/** Names a variable for each masked value. `identity` is the same in every installation, and for no other webhook. */
export function withReferences(webhook: Tree, identity: string): Tree {
  return mapReferable(webhook, (value, place) => {
    if (value !== MASK) return value;
    const words = ['webhook', webhook.tenant, webhook.external_id, place.at(-1)].filter(Boolean).join('_');
    // Different ids can give the same words.
    const suffix = hash('sha256', JSON.stringify([identity, place])).slice(0, 8);
    return { env: `${words.replace(/[^a-z\d]+/gi, '_')}_${suffix}`.toUpperCase() };
  });
}

/** Reads what a webhook refers to. A path starts from `folder`. */
export function withSecrets(
  webhook: Tree,
  folder: string,
  onProblem: (field: string, message: string) => void,
): Tree {
  return mapReferable(webhook, (value, place) => {
    if (isTree(value)) {
      const { text, problem } = readReference(value, folder);
      if (problem) onProblem(place.join('.'), problem);
      return text;
    }
    const isAllowed = value === null || (value === MASK && place.length > 1) || mayBeInline(place);
    if (isSecret(webhook, place) && !isAllowed) {
      const message =
        place.length > 1 || place[0] === 'secret' ? `is a secret; give ${HOW_TO_REFER}` : 'must be a mapping';
      onProblem(place.join('.'), message);
    }
    return value;
  });
}

function readReference(reference: Tree, folder: string): { text?: string; problem?: string } {
  const { env, file } = Object.keys(reference).length === 1 ? reference : ({} as Tree);
  if (typeof env === 'string' && /^[a-z_]\w*$/i.test(env)) {
    const text = Object.hasOwn(process.env, env) ? process.env[env]?.replace(/[\r\n]+$/, '') : undefined;
    return text ? { text } : { problem: `refers to the variable ${env}, which is not set` };
  }
  if (typeof file !== 'string' || file === '') return { problem: `must be ${HOW_TO_REFER}` };
  const { variables, problems } = readSecretFiles({ SECRET_FILE: resolve(folder, file) }, ['SECRET']);
  return { text: variables.SECRET, problem: problems[0]?.message.replace('SECRET_FILE ', '') };
}
