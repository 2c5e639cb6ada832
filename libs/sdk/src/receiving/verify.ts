import { isBatchId, onlyEventOf, webhooksIn } from './batch.js';
import { claimOf, type Claim, type RequestHeaders } from './schemes.js';
import { requireSecrets, type Secrets } from './secrets.js';
import { requireSigned } from './signatures.js';
import { WebhookError } from './webhook-error.js';
import { webhookOf, type Webhook, type WebhookEvent } from './webhook.js';

export type { RequestHeaders, Secrets, Webhook, WebhookEvent };
export { challengeHeaders } from './challenge.js';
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
  /** How far the signature's time may be from the clock. 300 unless set. A message from a queue can be much older. */
  toleranceSeconds?: number;
}

/** Returns the webhook if the request is recent and authentic, and otherwise throws a `WebhookError`. */
export function verify<Event = WebhookEvent>(options: VerifyOptions): Webhook<Event> {
  return onlyEventOf(verifyAll<Event>(options));
}

/** As `verify`, but it also takes a batch, and returns each of its events in order. */
export function verifyAll<Event = WebhookEvent>(options: VerifyOptions): Webhook<Event>[] {
  const keys = requireSecrets(options.secret);
  const bytes = bytesOf(options.body);
  const claim = claimOf(options.headers);
  requireRecent(claim, options.now ?? Date.now(), options.toleranceSeconds ?? WINDOW_SECONDS);
  requireSigned(claim, keys, bytes);

  const body = bytes.toString();
  const parsed = parse(body);
  if (isBatchId(claim.signedId)) return webhooksIn(parsed, body);
  return [webhookOf(claim.signedId ?? envelopeId(parsed), parsed, body)];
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

function requireRecent({ timestamp, timestampHeader }: Claim, now: number, tolerance: number): void {
  if (!/^\d{1,15}$/.test(timestamp)) {
    throw new WebhookError('invalid_timestamp', `${timestampHeader} is missing or not a number.`);
  }
  const offBy = Math.abs(Math.floor(now / 1000) - Number(timestamp));
  if (offBy <= tolerance) return;
  throw new WebhookError(
    'stale_timestamp',
    `${timestampHeader} is ${offBy} s from the receiver's clock, and at most ${tolerance} s is allowed.`,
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
