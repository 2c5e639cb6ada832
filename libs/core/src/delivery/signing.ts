import { createHmac, hash, sign, timingSafeEqual } from 'node:crypto';
import type { RequestFormat } from '../endpoint/request-format.js';
import type { SigningKeys } from '../endpoint/secret.js';
import { isTestId } from '../event/own-events.js';

export interface Message {
  id: string;
  body: Buffer;
}

export interface Signer {
  keys: SigningKeys;
  /** Those of a staged secret. */
  nextKeys?: SigningKeys;
  format: RequestFormat;
  userAgent: string;
  /** Whether a custom header takes the place of the usual Accept. */
  hasOwnAccept?: boolean;
}

/** Undefined without an HMAC secret. */
function plainSignature(
  keys: SigningKeys | undefined,
  timestamp: string,
  { body }: Message,
  format: RequestFormat,
): string | undefined {
  if (keys?.scheme !== 'hmac') return undefined;
  const hmac = createHmac('sha256', keys.plain);
  if (format.signed === 'timestamp.body') hmac.update(`${timestamp}.`);
  return format.prefix + hmac.update(body).digest(format.encoding);
}

function standardSignature(keys: SigningKeys, timestamp: string, { id, body }: Message): string {
  const head = `${id}.${timestamp}.`;
  if (keys.scheme === 'ed25519') {
    return `v1a,${sign(null, Buffer.concat([Buffer.from(head), body]), keys.privateKey).toString('base64')}`;
  }
  return `v1,${createHmac('sha256', keys.standard).update(head).update(body).digest('base64')}`;
}

function standardSignatures({ keys, nextKeys }: Signer, timestamp: string, message: Message): string {
  const next = nextKeys ? ` ${standardSignature(nextKeys, timestamp, message)}` : '';
  return standardSignature(keys, timestamp, message) + next;
}

function timestampOf(time: number): string {
  return String(Math.floor(time / 1000));
}

/** The headers that depend on no secret and no format. */
export function unsignedHeaders({ id }: Message, userAgent: string, now: number): Record<string, string> {
  const headers: Record<string, string> = {
    'Content-Type': 'application/json',
    'User-Agent': userAgent,
    'webhook-id': id,
    'webhook-timestamp': timestampOf(now),
  };
  if (isTestId(id)) headers['webhook-test'] = 'true';
  return headers;
}

/** The Standard Webhooks headers, for a destination that carries them as attributes. */
export function standardHeaders(message: Message, signer: Signer, now: number): Record<string, string> {
  const timestamp = timestampOf(now);
  return {
    'webhook-id': message.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': standardSignatures(signer, timestamp, message),
    ...(isTestId(message.id) && { 'webhook-test': 'true' }),
  };
}

/** The headers of one attempt, made at `now`. */
export function signedHeaders(message: Message, signer: Signer, now: number): Record<string, string> {
  const { keys, nextKeys, format, userAgent, hasOwnAccept } = signer;
  const timestamp = timestampOf(now);
  const standard = standardSignatures(signer, timestamp, message);
  const headers = unsignedHeaders(message, userAgent, now);
  // Some firewalls refuse a request that has no Accept.
  if (!hasOwnAccept) headers.Accept = '*/*';
  headers['webhook-signature'] = standard;
  headers[format.id_header] = message.id;
  headers[format.timestamp_header] = timestamp;
  const next = plainSignature(nextKeys, timestamp, message, format);
  const plain = plainSignature(keys, timestamp, message, format) ?? next;
  if (plain) headers[format.signature_header] = plain;
  if (next) headers[`${format.signature_header}-Next`] = next;
  if (format.charset) headers['Content-Type'] = `application/json; charset=${format.charset}`;
  if (format.svix_headers) {
    Object.assign(headers, {
      'svix-id': message.id,
      'svix-timestamp': timestamp,
      'svix-signature': standard,
    });
  }
  return headers;
}

/** Compares in constant time, whatever the lengths. */
export function matcherOf(expected: string): (given: string) => boolean {
  const digest = hash('sha256', expected, 'buffer');
  return (given) => timingSafeEqual(hash('sha256', given, 'buffer'), digest);
}

export function isSameSecret(given: string, expected: string): boolean {
  return matcherOf(expected)(given);
}
