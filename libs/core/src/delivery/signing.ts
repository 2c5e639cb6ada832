import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import { MINUTE } from '../duration.js';
import { DEFAULT_FORMAT, type RequestFormat } from '../endpoint/request-format.js';
import { signingKeysOf, type SigningKeys } from '../endpoint/secret.js';

const TOLERANCE_MS = 5 * MINUTE;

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
}

function plainSignature(
  keys: SigningKeys,
  timestamp: string,
  { body }: Message,
  format: RequestFormat,
): string {
  const hmac = createHmac('sha256', keys.plain);
  if (format.signed === 'timestamp.body') hmac.update(`${timestamp}.`);
  return format.prefix + hmac.update(body).digest(format.encoding);
}

function standardSignature(keys: SigningKeys, timestamp: string, { id, body }: Message): string {
  return `v1,${createHmac('sha256', keys.standard).update(`${id}.${timestamp}.`).update(body).digest('base64')}`;
}

/** The headers of one attempt, made at `now`. */
export function signedHeaders(
  message: Message,
  { keys, nextKeys, format, userAgent }: Signer,
  now: number,
): Record<string, string> {
  const timestamp = String(Math.floor(now / 1000));
  const next = nextKeys ? ` ${standardSignature(nextKeys, timestamp, message)}` : '';
  const standard = standardSignature(keys, timestamp, message) + next;
  const headers: Record<string, string> = {
    'Content-Type': 'application/json',
    'User-Agent': userAgent,
    'webhook-id': message.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': standard,
  };
  headers[format.id_header] = message.id;
  headers[format.timestamp_header] = timestamp;
  headers[format.signature_header] = plainSignature(keys, timestamp, message, format);
  if (nextKeys) {
    headers[`${format.signature_header}-Next`] = plainSignature(nextKeys, timestamp, message, format);
  }
  if (format.svix_headers) {
    Object.assign(headers, {
      'svix-id': message.id,
      'svix-timestamp': timestamp,
      'svix-signature': standard,
    });
  }
  return headers;
}

export interface ReceivedRequest {
  secret: string;
  /** With names in lower case. */
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  now?: number;
}

/** Checks both schemes, and returns what is wrong, if anything. */
export function verifySignatures({
  secret,
  headers,
  body,
  now = Date.now(),
}: ReceivedRequest): string | undefined {
  const header = (name: string): string => String(headers[name] ?? '');
  const keys = signingKeysOf(secret);
  const timestamp = header('webhook-timestamp');
  const message = { id: header('webhook-id'), body };

  if (!/^\d+$/.test(timestamp)) return 'webhook-timestamp is missing or not a number';
  if (Math.abs(now - Number(timestamp) * 1000) > TOLERANCE_MS) {
    return 'webhook-timestamp is over 5 minutes off';
  }
  const expected = standardSignature(keys, timestamp, message);
  const given = header('webhook-signature').split(' ');
  if (!given.some((signature) => isSameSecret(signature, expected))) {
    return 'webhook-signature does not match';
  }
  const plain = plainSignature(keys, timestamp, message, DEFAULT_FORMAT);
  if (
    !['x-webhook-signature', 'x-webhook-signature-next'].some((name) => isSameSecret(header(name), plain))
  ) {
    return 'X-Webhook-Signature does not match';
  }
  return undefined;
}

/** Compares in constant time, whatever the lengths. */
export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', expected, 'buffer'));
}
