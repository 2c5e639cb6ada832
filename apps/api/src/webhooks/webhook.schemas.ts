import { z } from 'zod';
import {
  DAY,
  DESTINATION_NAMES,
  FORMAT_PRESETS,
  MASK,
  MAX_TIMEOUT_MS,
  MOST_IN_BATCH,
  SECOND,
  SIGNATURE_SCHEMES,
  apiVersion,
  auth,
  channelList,
  destinationFields,
  durationText,
  headerName,
  name,
  requestFormat,
  signingSecret,
  type RequestFormat,
} from '#core';
import { MAX_SCRIPT_BYTES } from '#pipeline';
import { CONDITIONS, DISABLED_REASONS } from '#store';
import { diagnosis } from '../deliveries/delivery.schemas.js';
import { etag } from '../http/etags.js';
import { dictionary, metadata, text, timeInput, timestamp, wholeNumber } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';
import { takingBack } from '../http/round-trip.js';

const TIMEOUT = `must be a number of seconds from 0.1 to ${MAX_TIMEOUT_MS / SECOND}`;

const SHARE = 'must be a number from 0 to 1';

const MAX_FILTER_LENGTH = 32 * 1024;

const filter = z
  .record(z.string(), z.unknown())
  .refine(
    (conditions) => JSON.stringify(conditions).length <= MAX_FILTER_LENGTH,
    `must be at most ${MAX_FILTER_LENGTH} characters`,
  )
  .describe('Conditions on the body, such as `{"data.total": {"$gte": 1000}}`.');

const format = z
  .union([z.enum(['svix', 'github']), requestFormat], 'must be svix, github or a JSON object')
  .transform((given): RequestFormat => (typeof given === 'string' ? FORMAT_PRESETS[given] : given));

export const headerValue = text(8192)
  .trim()
  .regex(/^[ -~]*$/, 'must be printable ASCII')
  .refine(
    (value) => value === MASK || !value.includes(MASK),
    `must be the whole value, without the ${MASK} that stands for a stored one`,
  );
export const customHeaders = dictionary(headerName, headerValue, 20);

const MAX_WAIT = `must be a number of seconds from 0 to ${MOST_IN_BATCH.waitSeconds}`;

const batch = z.strictObject({
  max_events: wholeNumber(1, MOST_IN_BATCH.events).default(100),
  max_wait: z
    .number(MAX_WAIT)
    .min(0, MAX_WAIT)
    .max(MOST_IN_BATCH.waitSeconds, MAX_WAIT)
    .default(1)
    .describe('Seconds that an event waits for others.'),
});

const pem = text(64 * 1024).optional();
const kept = z.boolean().optional().describe('True keeps the one that is stored.');

/** A secret that a caller chooses. An import accepts a shorter one, since its receiver already uses it. */
const chosenSecret = signingSecret.min(16, 'must be 16 characters or more');

const signature = z.enum(SIGNATURE_SCHEMES, 'must be hmac or ed25519');
const publicKey = z.string().nullable().describe('`whpk_…`, if the signature is `ed25519`.');

const changeable = z.strictObject({
  url: z
    .string()
    .trim()
    .max(2048, 'must be at most 2048 characters')
    .refine((url) => !/[\s\p{C}]/u.test(url), 'must not hold spaces or control characters')
    .optional()
    .describe(
      "Required, unless it has a `destination`. To change its origin, a tenant's key must give `auth`, `headers` and a client certificate again, or remove them.",
    ),
  destination: destinationFields
    .nullish()
    .describe(
      'In place of `url`. It is replaced whole, and a credential given as it was shown keeps what is stored.',
    ),
  batch: batch.nullish().describe('Sends several events in one request, as a JSON array.'),
  retry_schedule: z
    .array(durationText)
    .max(100, 'must have at most 100 steps')
    .nullish()
    .describe('The wait before each retry, such as `["5s", "5m", "1h"]`. HOOKLINE_RETRY_SCHEDULE if null.'),
  events: z
    .array(name)
    .min(1, 'must name at least one type, or all events with *')
    .max(1000, 'must name at most 1000 types')
    .describe('Types, or patterns such as `order.*`, `*.failed` or `*`.'),
  channels: channelList
    .nullish()
    .describe('It gets only events that share one of these. With none, it gets all.'),
  filter: filter.nullish(),
  deliver_from: timeInput.nullish().describe('It gets only events whose `created_at` is this time or later.'),
  api_version: apiVersion
    .nullish()
    .describe(
      "The version that it gets events in, or null for as they are. A new webhook takes its tenant's.",
    ),
  format: format.nullish().describe('For a receiver that was written for another sender.'),
  transform: z
    .string()
    .min(1, 'must be a script, or null for none')
    .refine(
      (script) => Buffer.byteLength(script) <= MAX_SCRIPT_BYTES,
      `must be at most ${MAX_SCRIPT_BYTES} bytes`,
    )
    .nullish()
    .describe(
      'JavaScript with a `handler(webhook)`, which may replace the body, set headers or cancel a delivery.',
    ),
  headers: customHeaders
    .nullish()
    .describe(
      'Sent with each request, and stored encrypted. A value given as it was shown keeps what is stored.',
    ),
  auth: auth
    .nullish()
    .describe(
      "Sets the Authorization header, and is stored encrypted. It is replaced whole, and a credential given as it was shown keeps what is stored. To change `token_url`, a tenant's key must give `client_secret` again.",
    ),
  signature: signature
    .optional()
    .describe(
      'A new webhook has `hmac` unless set. A change to `ed25519` stages a key, and both sign until it is activated.',
    ),
  tls: z
    .strictObject({ ca: pem, cert: pem, key: pem, has_ca: kept, has_client_certificate: kept })
    .nullish()
    .describe('PEM text: the authorities to trust, and a client certificate with its key. Stored encrypted.'),
  description: text(1000).optional(),
  metadata: metadata.optional(),
  external_id: name.nullish().describe('Your own id for it, unique within the tenant.'),
  svix_id: name
    .nullish()
    .describe(
      "Its id in Svix's API, in place of `id`. It is unique within the tenant, and only the operator sets it.",
    ),
  managed_by: name
    .nullish()
    .describe(
      'Lets `hookline apply --prune` delete it, for a file with this `owner`. Only the operator sets it.',
    ),
  contact_email: text(254)
    .trim()
    .regex(z.regexes.html5Email, 'must be one email address')
    .nullish()
    .describe('Who is told when it fails, recovers or is disabled.'),
  active: z
    .boolean()
    .optional()
    .describe('False disables it: it gets no new events, and its open deliveries die.'),
  retry_client_errors: z
    .boolean()
    .optional()
    .describe('Retry 4xx answers too, except 410. A new webhook in the svix format does unless told not to.'),
  max_concurrency: wholeNumber(1, 1000).optional().describe('The most requests at once. 32 unless set.'),
  rate_limit: wholeNumber(1, 100_000).nullish().describe('The most requests a second, evenly paced.'),
  timeout: z
    .number()
    .min(0.1, TIMEOUT)
    .max(MAX_TIMEOUT_MS / SECOND, TIMEOUT)
    .nullish()
    .describe('Seconds for a whole attempt. HOOKLINE_TIMEOUT if null.'),
  ordered: z
    .boolean()
    .optional()
    .describe('Events with the same key arrive one at a time, in the order accepted.'),
  paused: z.boolean().optional().describe('Deliveries collect, and none expires.'),
  dedicated_topic: z
    .boolean()
    .optional()
    .describe(
      'A topic of its own, or the shared one. Unless set, its own while any is free and its tenant has not had its share.',
    ),
});

export const staging = z.strictObject({
  signature: signature.optional().describe('That of `secret`, or else the present one, unless set.'),
  secret: chosenSecret.optional().describe('Made for you if left out.'),
  overlap: wholeNumber(0, (90 * DAY) / SECOND)
    .optional()
    .describe('Seconds after which it is activated. Without this, it waits for the call.'),
});
export type Staging = z.infer<typeof staging>;

export const verifying = z.strictObject({
  force: z
    .boolean()
    .optional()
    .describe("Counts the URL as verified, with no challenge. For an operator's key."),
});
export type Verifying = z.infer<typeof verifying>;

export const verification = z
  .object({
    verified: z.boolean(),
    response_status: z.int().nullable().describe('Null if no challenge was needed, or it got no response.'),
    diagnosis: diagnosis.nullable(),
  })
  .meta({ id: 'Verification' });
export type Verification = z.infer<typeof verification>;

export const webhookLookup = z.object({
  include_deleted: z
    .enum(['true', 'false'])
    .optional()
    .describe('Also find a deleted webhook, for as long as its deliveries are kept.'),
});
export type WebhookLookup = z.infer<typeof webhookLookup>;

export const webhookQuery = pageQuery.extend({
  tenant: name.optional(),
  condition: z.enum(CONDITIONS).optional(),
  state: z
    .enum(['healthy', 'failing', 'paused', 'disabled'])
    .optional()
    .describe(
      'The last of these that fits it. Unlike `condition`, it is `failing` only once `failing_since` is set.',
    ),
  success_below: z.coerce
    .number(SHARE)
    .min(0, SHARE)
    .max(1, SHARE)
    .optional()
    .describe('Those where a smaller share of attempts succeeded, over this clock hour and the last.'),
  url: text(2048).optional().describe('Part of the URL.'),
  external_id: name.optional(),
});
export type WebhookQuery = z.infer<typeof webhookQuery>;

export const webhook = z
  .object({
    id: z.string(),
    tenant: z.string(),
    external_id: z.string().nullable(),
    svix_id: z.string().nullable(),
    managed_by: z.string().nullable(),
    url: z.string().describe('For a `destination`, its address.'),
    destination: z
      .looseObject({ type: z.enum(DESTINATION_NAMES) })
      .nullable()
      .describe('With its credentials masked.'),
    batch: z.object({ max_events: z.int(), max_wait: z.number() }).nullable(),
    retry_schedule: z.array(z.string()).nullable(),
    description: z.string(),
    metadata: z.record(z.string(), z.string()),
    contact_email: z.string().nullable(),
    events: z.array(z.string()),
    channels: z.array(z.string()).nullable(),
    filter: z.record(z.string(), z.unknown()).nullable(),
    deliver_from: timestamp.nullable(),
    api_version: z.string().nullable(),
    format: requestFormat.nullable(),
    transform: z.string().nullable(),
    headers: z.record(z.string(), z.string()).describe('With their values masked.'),
    tls: z.object({ has_ca: z.boolean(), has_client_certificate: z.boolean() }),
    auth: auth.nullable().describe('With its password or client secret masked.'),
    signature,
    public_key: publicKey,
    staged_secret: z
      .object({ activates_at: timestamp.nullable(), signature, public_key: publicKey })
      .nullable(),
    verified: z.boolean().describe('False while its deliveries wait for its URL to echo the challenge.'),
    active: z.boolean(),
    disabled_reason: z.enum(DISABLED_REASONS).nullable(),
    retry_client_errors: z.boolean(),
    max_concurrency: z.int(),
    rate_limit: z.int().nullable(),
    timeout: z.number().nullable(),
    ordered: z.boolean(),
    paused: z.boolean(),
    condition: z
      .enum(CONDITIONS)
      .describe('The last of these that fits it. It follows the latest attempts within seconds.'),
    breaker: z
      .enum(['closed', 'open'])
      .describe('While it is open, deliveries wait and only probes are sent.'),
    failing_since: timestamp
      .nullable()
      .describe('Set once attempts have failed for a minute, or the breaker opens.'),
    dedicated_topic: z.boolean(),
    topic: z.string().describe('The Kafka topic that carries its tickets.'),
    created_at: timestamp,
    updated_at: timestamp,
    deleted_at: timestamp.nullable().describe('Null unless `include_deleted` was asked for.'),
    etag,
  })
  .meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof webhook>;

export const createdWebhook = webhook.extend({
  secret: z
    .string()
    .describe('What the receiver verifies with: an HMAC secret, which is shown only now, or the public key.'),
});
export type CreatedWebhook = z.infer<typeof createdWebhook>;

export const newWebhook = takingBack(
  changeable.extend({
    tenant: name.optional().describe('Required, unless HOOKLINE_DEFAULT_TENANT is set.'),
    secret: chosenSecret
      .optional()
      .describe(
        'A secret that the receiver already has, or an Ed25519 key as `whsk_…`. Made for you if left out.',
      ),
  }),
  webhook,
);
export type NewWebhook = z.infer<typeof newWebhook>;

export const webhookChanges = takingBack(
  changeable.partial().extend({
    tenant: name.optional().describe('It cannot be changed.'),
    secret: z.string().optional().describe('It cannot be changed here. Stage a new one.'),
  }),
  webhook,
);
export type WebhookChanges = z.infer<typeof webhookChanges>;
