import { createHmac } from 'node:crypto';
import { WebhookError } from './webhook-error.js';

/** Fetch's `Headers`, or an object with names in any case. */
export type RequestHeaders =
  { get(name: string): string | null } | Record<string, string | string[] | undefined>;

/** What a request claims under one signature scheme. */
export interface Claim {
  signatureHeader: string;
  timestampHeader: string;
  timestamp: string;
  signatures: string[];
  /** Absent when the scheme does not sign the id header. */
  signedId?: string;
  /** The signature that the holder of this secret would have sent. */
  expected(secret: string, body: Uint8Array | string): string;
}

type HeaderReader = (name: string) => string;

const STANDARD_SECRET = /^whsec_([A-Za-z\d+/]{2,}={0,2})$/;

/** Prefers Standard Webhooks, which signs the id and is sent whatever the webhook's format. */
export function claimOf(headers: RequestHeaders): Claim {
  const header = readerOf(headers);
  const claim = [standardClaim(header), plainClaim(header)].find(({ signatures }) => signatures.length > 0);
  if (claim) return claim;
  throw new WebhookError('missing_signature', 'The request has no webhook-signature or X-Webhook-Signature.');
}

function standardClaim(header: HeaderReader): Claim {
  const [signatureHeader, timestampHeader] = ['webhook-signature', 'webhook-timestamp'];
  const [signedId, timestamp] = [header('webhook-id'), header(timestampHeader)];
  return {
    signatureHeader,
    timestampHeader,
    timestamp,
    signedId,
    signatures: header(signatureHeader).split(' ').filter(Boolean),
    expected(secret, body) {
      const encodedKey = STANDARD_SECRET.exec(secret)?.[1];
      const hmac = createHmac('sha256', encodedKey ? Buffer.from(encodedKey, 'base64') : secret);
      return `v1,${hmac.update(`${signedId}.${timestamp}.`).update(body).digest('base64')}`;
    },
  };
}

function plainClaim(header: HeaderReader): Claim {
  const [signatureHeader, timestampHeader] = ['X-Webhook-Signature', 'X-Webhook-Timestamp'];
  const timestamp = header(timestampHeader);
  return {
    signatureHeader,
    timestampHeader,
    timestamp,
    signatures: [header(signatureHeader), header(`${signatureHeader}-Next`)].filter(Boolean),
    expected: (secret, body) =>
      `sha256=${createHmac('sha256', secret).update(`${timestamp}.`).update(body).digest('hex')}`,
  };
}

function readerOf(headers: RequestHeaders): HeaderReader {
  if (isFetchHeaders(headers)) return (name) => headers.get(name) ?? '';
  const values = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  return (name) => [values.get(name.toLowerCase()) ?? []].flat().join(' ');
}

function isFetchHeaders(headers: RequestHeaders): headers is { get(name: string): string | null } {
  return typeof headers.get === 'function';
}
