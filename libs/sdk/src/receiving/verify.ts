import { timingSafeEqual } from 'node:crypto';
import { claimOf, type Claim, type RequestHeaders } from './schemes.js';
import { requireSecrets, type Secrets } from './secrets.js';
import { WebhookError } from './webhook-error.js';
import { webhookOf, type Webhook, type WebhookEvent } from './webhook.js';

export type { RequestHeaders, Secrets, Webhook, WebhookEvent };
export { BODY_LIMIT } from './read-body.js';
export { WebhookError, type WebhookErrorCode } from './webhook-error.js';

const WINDOW_SECONDS = 5 * 60;

export interface VerifyOptions {
  secret: Secrets;
  headers: RequestHeaders;
  /** Exactly as it came, before any parsing. */
  body: Uint8Array | ArrayBuffer | string;
  /** In milliseconds, in place of the clock. */
  now?: number;
}

/** Returns the webhook if the request is recent and authentic, and otherwise throws a `WebhookError`. */
export function verify<Event = WebhookEvent>(options: VerifyOptions): Webhook<Event> {
  const secrets = requireSecrets(options.secret);
  const bytes = bytesOf(options.body);
  const claim = claimOf(options.headers);
  requireRecent(claim, options.now ?? Date.now());
  requireSigned(claim, secrets, bytes);

  const body = bytes.toString();
  const event = parse(body);
  return webhookOf(claim.signedId ?? envelopeId(event), event, body);
}

function bytesOf(body: unknown): Buffer {
  if (typeof body === 'string') return Buffer.from(body);
  if (ArrayBuffer.isView(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (body instanceof ArrayBuffer) return Buffer.from(body);
  throw new WebhookError(
    'body_already_parsed',
    'The body is missing or has already been parsed. A signature covers the raw bytes, so pass those.',
  );
}

function requireRecent({ timestamp, timestampHeader }: Claim, now: number): void {
  if (!/^\d{1,15}$/.test(timestamp)) {
    throw new WebhookError('invalid_timestamp', `${timestampHeader} is missing or not a number.`);
  }
  const offBy = Math.abs(Math.floor(now / 1000) - Number(timestamp));
  if (offBy <= WINDOW_SECONDS) return;
  throw new WebhookError(
    'stale_timestamp',
    `${timestampHeader} is ${offBy} s from the receiver's clock, and at most ${WINDOW_SECONDS} s is allowed.`,
  );
}

function requireSigned(claim: Claim, secrets: string[], body: Buffer): void {
  const given = claim.signatures.map((signature) => Buffer.from(signature));
  for (const secret of secrets) {
    const expected = Buffer.from(claim.expected(secret, body));
    if (given.some((one) => one.length === expected.length && timingSafeEqual(one, expected))) return;
  }
  throw new WebhookError(
    'wrong_signature',
    `${claim.signatureHeader} does not match: the secret is wrong, or the request was changed.`,
  );
}

function parse(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new WebhookError('invalid_body', 'The body is signed, but is not JSON.');
  }
}

/** In a body that is `data` alone, `id` would name an order or a user, and not the event. */
function envelopeId(event: unknown): string {
  const { id, type, created_at, data } = (event ?? {}) as Partial<WebhookEvent>;
  if (typeof id === 'string' && type && created_at && data !== undefined) return id;
  throw new WebhookError(
    'invalid_body',
    'The event has no signed id: the body is not an envelope, and there is no webhook-signature.',
  );
}
