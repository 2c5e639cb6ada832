// What an endpoint becomes, given what Svix shows of it and what an earlier run or the operator has stored.
import { unescape } from 'node:querystring';
import { MASK, newSecret, type Tree } from '#core';
import type { Schemas } from '#sdk';
import { without } from '../configuration/entries.js';
import type { Endpoint } from './svix-source.js';

type Webhook = Schemas['Webhook'];

/** A setting that cannot be imported. `pauses` is true if the webhook must not send without it. */
interface Gap {
  detail: string;
  pauses: boolean;
}

interface Part {
  fields?: Tree;
  gaps?: Gap[];
}

export interface EndpointRow {
  fields: Tree;
  problems: string[];
}

const OMITTABLE = ['description', 'metadata', 'transform'];
const RESUME = 'then run `hookline webhooks resume`';
const pausing = (what: string, remedy: string): Gap => ({
  detail: `${what}, so it is paused. ${remedy}, ${RESUME}`,
  pauses: true,
});

export function isPublicKey(key: string): boolean {
  return key.startsWith('whpk_');
}

/** Svix sends a URL's user name and password as `Authorization`, unless that is set. Hookline takes only the header. */
export function withoutUserInUrl(endpoint: Endpoint): Endpoint {
  const { listed, headers, sensitive } = endpoint;
  const url = URL.canParse(listed.url) ? new URL(listed.url) : undefined;
  if (!url?.username && !url?.password) return endpoint;
  const credentials = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const isSet = [...Object.keys(headers), ...sensitive].some(isAuthorization);
  return {
    ...endpoint,
    listed: { ...listed, url: Object.assign(url, { username: '', password: '' }).href },
    headers: isSet ? headers : { ...headers, Authorization: `Basic ${credentials}` },
  };
}

function isAuthorization(header: string): boolean {
  return header.toLowerCase() === 'authorization';
}

export function rowOf(endpoint: Endpoint, stored: Webhook | undefined): EndpointRow {
  const parts = [signingOf, headersOf, credentialsOf, scriptOf].map((partOf) => partOf(endpoint, stored));
  const gaps = parts.flatMap(({ gaps = [] }) => gaps);
  const fields: Tree = Object.assign({}, endpoint.listed, ...parts.map((part) => part.fields)) as Tree;
  // An import never resumes a webhook, since the operator may have paused it.
  if (gaps.some(({ pauses }) => pauses)) fields.paused = true;
  return { fields, problems: gaps.map(({ detail }) => detail) };
}

/** A stored webhook's secret is not replaced by a row, but rotated. */
function signingOf({ key }: Endpoint, stored: Webhook | undefined): Part {
  if (!isPublicKey(key)) return { fields: stored ? {} : { secret: key } };
  const what = 'Svix does not give out its Ed25519 private key';
  const newKey = pausing(
    `${what}, and it has a new one`,
    'Give its receiver the public key from `hookline webhooks show`',
  );
  if (!stored) return { fields: { secret: newSecret('ed25519') }, gaps: [newKey] };
  const keys = [stored.public_key, stored.staged_secret?.public_key].filter(Boolean);
  if (keys.length === 0) {
    const remedy =
      'Make one with `hookline webhooks rotate-secret stage --signature ed25519` and tell its receiver';
    return { gaps: [pausing(what, remedy)] };
  }
  // If the operator has resumed it, its receiver is taken to have the new key.
  return { gaps: stored.paused && !keys.includes(key) ? [newKey] : [] };
}

function headersOf({ headers, sensitive }: Endpoint, stored: Webhook | undefined): Part {
  const storedNames = Object.keys(stored?.headers ?? {});
  const storedAs = (name: string): string | undefined =>
    storedNames.find((other) => other.toLowerCase() === name.toLowerCase());
  const kept = sensitive.flatMap((name) => storedAs(name) ?? []);
  const missing = sensitive.filter((name) => !storedAs(name) && !(stored?.auth && isAuthorization(name)));
  const gap = pausing(
    `Svix does not give out the value of ${missing.sort().join(' or ')}`,
    "Set it in the console or with PATCH on the endpoint's /headers",
  );
  return {
    fields: { headers: { ...headers, ...Object.fromEntries(kept.map((name) => [name, MASK])) } },
    gaps: missing.length > 0 ? [gap] : [],
  };
}

function credentialsOf({ hasOauth, hasClientCertificate, ca }: Endpoint, stored: Webhook | undefined): Part {
  const has_client_certificate = stored?.tls.has_client_certificate ?? false;
  const gaps: Gap[] = [];
  if (hasOauth && !stored?.auth) {
    gaps.push(pausing('Svix does not give out its OAuth credentials', 'Set its `auth`'));
  }
  if (hasClientCertificate && !has_client_certificate) {
    gaps.push(pausing('Svix does not give out its client certificate', 'Set its `tls.cert` and `tls.key`'));
  }
  return { fields: ca ? { tls: { ca, has_client_certificate } } : {}, gaps };
}

function scriptOf({ transformation }: Endpoint): Part {
  // The open server has no transformations, so a script here is the operator's.
  if (!transformation) return {};
  const { code, enabled } = transformation;
  if (!code) return { fields: { transform: null } };
  if (!enabled) {
    const detail =
      'Its transformation is switched off, and is left out. Copy it from Svix if it is still wanted';
    return { fields: { transform: null }, gaps: [{ detail, pauses: false }] };
  }
  return { fields: { transform: code } };
}

/** Undefined unless the endpoint can be imported without all of the fields that were rejected. */
export function withoutRejectedFields(
  row: EndpointRow,
  result: Schemas['ImportResult'],
  stored?: Webhook,
): EndpointRow | undefined {
  const { errors = [], detail = '' } = result;
  const faulty = [...new Set(errors.map(({ field }) => field.replace(/\.[^]*/, '')))];
  if (faulty.length === 0 || !faulty.every((field) => OMITTABLE.includes(field) && field in row.fields)) {
    return undefined;
  }
  const fields = without(row.fields, (_, field) => faulty.includes(field));
  const what = `Its ${faulty.join(' and ')} had to be left out (${detail})`;
  if (!faulty.includes('transform')) return { fields, problems: [...row.problems, what] };
  if (stored?.transform) {
    return {
      fields,
      problems: [...row.problems, `${what}. It keeps the script that it has here; compare the two`],
    };
  }
  const problems = [...row.problems, pausing(what, 'Write its `transform` anew').detail];
  return { fields: { ...fields, paused: true }, problems };
}
