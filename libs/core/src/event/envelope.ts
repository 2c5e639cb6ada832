import { z } from 'zod';
import { buildBody, dataOf, headOf } from './body.js';
import { FieldNames, type Candidate, type Found, type Written } from './field-names.js';
import { name, time } from './fields.js';
import { InvalidEvent, Unreadable } from './invalid-event.js';
import { Json } from './json.js';
import { isOwnId, isOwnType } from './own-events.js';

export const MAX_EVENT_BYTES = 1024 * 1024;

export interface WebhookEvent {
  tenant: string;
  id: string;
  type: string;
  /** The ordering key. */
  key: Buffer | null;
  /** What every attempt sends. */
  body: Buffer;
  publishedAt: number;
  /** The API version that the publisher gave, where the body may hold the default. */
  statedApiVersion?: string;
  /** The publisher's `traceparent`, while tracing is on. */
  trace?: string;
}

/** What stands in for the fields that a publisher leaves out. */
export interface EventDefaults {
  id: () => string;
  publishedAt: number;
  key: Buffer | null;
  tenant: string | undefined;
  apiVersion: string | undefined;
}

/** The event as a publisher writes it. Other fields are ignored, unless they are other spellings of a missing one. */
export const envelope = z.object({
  id: name.optional().describe('Unique within the tenant. Made for you if left out.'),
  event_id: name.optional().describe('Another name for `id`.'),
  tenant: name.optional().describe('Required, unless HOOKLINE_DEFAULT_TENANT is set.'),
  type: name,
  api_version: name.optional(),
  created_at: time.optional(),
  key: z.string('must be a string').optional().describe('The ordering key.'),
  data: z.unknown().nonoptional('is required').describe('Any JSON. Receivers get these very bytes.'),
});

const EVENT_FIELDS = ['tenant', 'key', 'id', 'type', 'api_version', 'created_at', 'data'] as const;
export type EventField = (typeof EVENT_FIELDS)[number];

/** Finds each field of one event. */
export type FieldReader = (field: EventField) => Written | undefined;

const ENVELOPE_NAMES = new FieldNames<EventField>(
  {
    tenant: ['tenant'],
    key: ['key'],
    id: ['id', 'event_id'],
    type: ['type'],
    api_version: ['api_version'],
    created_at: ['created_at'],
    data: ['data'],
  },
  { tenant: ['tenant_id'], type: ['event_type'] },
);

export function envelopeCandidates(json: Json): Candidate<EventField>[] {
  if (json.kind !== 'object') throw Unreadable.because('the event is not a JSON object');
  if (json.bytes.length > MAX_EVENT_BYTES) throw tooLarge('the event', json.bytes);
  return ENVELOPE_NAMES.candidatesIn(json);
}

/** Whether this member of an envelope or a CloudEvent gives the tenant. */
export function isTenantName(member: string): boolean {
  return ENVELOPE_NAMES.meaningOf(member)?.field === 'tenant';
}

/** More digits than a JavaScript number is sure to keep, as an epoch in nanoseconds has. */
const OVER_A_DOUBLE = /^[\d.]{16,}$/;

/** `data` stays bytes. A number in any other field but the type keeps every digit, and a null is left out. */
export function fieldValue(field: EventField, found: Found | undefined): unknown {
  if (found === undefined) return undefined;
  if (field === 'data') return (typeof found === 'string' ? Json.of(found) : found).bytes;
  if (typeof found === 'string') return found;
  const { value } = found;
  if (typeof value !== 'number' || field === 'type') return value ?? undefined;
  const digits = found.bytes.toString();
  return field === 'created_at' && !OVER_A_DOUBLE.test(digits) ? value : digits;
}

type ByField<Value> = Partial<Record<EventField, Value>>;

/** Makes an event of fields, wherever they are read from. */
export function assembleEvent(
  read: FieldReader,
  defaults: EventDefaults,
  idPrefix = '',
): WebhookEvent | InvalidEvent {
  const values: ByField<unknown> = {};
  const names: ByField<string> = {};
  try {
    for (const field of EVENT_FIELDS) {
      const written = read(field);
      values[field] = fieldValue(field, written?.found);
      names[field] = written?.name;
    }
    if (idPrefix && typeof values.id === 'string' && values.id !== '') values.id = idPrefix + values.id;
    return eventOf(values, names, defaults);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    // If the tenant field itself is at fault, the rejected record must not be filed under the default tenant.
    const isTenantInDoubt = !('tenant' in values) && error.invalid.fields.length > 0;
    error.invalid.subject = {
      tenant: isTenantInDoubt ? undefined : name.safeParse(values.tenant ?? defaults.tenant).data,
      id: name.safeParse(values.id).data,
      key: typeof values.key === 'string' ? Buffer.from(values.key) : defaults.key,
    };
    return error.invalid;
  }
}

function eventOf(values: ByField<unknown>, names: ByField<string>, defaults: EventDefaults): WebhookEvent {
  const { data: fields, error } = envelope.safeParse(values);
  if (error) {
    const problems = error.issues.map(({ path, message }) => {
      const field = path[0] as EventField;
      return { field: names[field] ?? field, message };
    });
    throw new Unreadable(InvalidEvent.inFields(problems));
  }
  const tenant = fields.tenant ?? defaults.tenant;
  if (tenant === undefined) {
    throw Unreadable.inField('tenant', 'is required, since HOOKLINE_DEFAULT_TENANT is not set');
  }
  const id = fields.id ?? defaults.id();
  const reserved = (isOwnType(fields.type) && 'type') || (isOwnId(id) && 'id');
  if (reserved) {
    throw Unreadable.inField(names[reserved] ?? reserved, "starts as only Hookline's own events may");
  }
  const data = fields.data as Buffer;
  if (data.length > MAX_EVENT_BYTES) throw tooLarge('its data', data);
  return {
    publishedAt: defaults.publishedAt,
    statedApiVersion: fields.api_version,
    tenant,
    id,
    type: fields.type,
    key: fields.key === undefined ? defaults.key : Buffer.from(fields.key),
    body: buildBody({
      id,
      type: fields.type,
      apiVersion: fields.api_version ?? defaults.apiVersion,
      createdAt: fields.created_at ?? new Date(defaults.publishedAt).toISOString(),
      data,
    }),
  };
}

/**
 * How an event differs from the stored one that has its id. Undefined if it is a repeat. The time and the key are not
 * compared, since a publisher that retries may make them anew, and nor is a default API version, which may have changed.
 */
export function differenceFromEarlier(event: WebhookEvent, earlierBody: Buffer): string | undefined {
  const earlier: { type: string; api_version?: string } = headOf(earlierBody);
  if (earlier.type !== event.type) return 'another type';
  if (!dataOf(earlierBody).equals(dataOf(event.body))) return 'other data';
  const version = event.statedApiVersion ?? earlier.api_version;
  return version === earlier.api_version ? undefined : 'another api_version';
}

function tooLarge(what: string, { length }: Buffer): Unreadable {
  return Unreadable.because(`${what} is ${length} bytes, over the limit of 1 MiB`);
}
