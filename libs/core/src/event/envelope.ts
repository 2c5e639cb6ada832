import { z } from 'zod';
import { buildBody } from './body.js';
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

/** What a publisher writes. Other fields are ignored. */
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

/** What stands where a field was looked for: JSON, or text such as a header's. */
export type Found = Json | string;

export function readEvent(bytes: Buffer, defaults: EventDefaults): WebhookEvent | InvalidEvent {
  let json: Json | undefined;
  return assembleEvent((field) => envelopeField((json ??= Json.read(bytes, 'the event')), field), defaults);
}

export function envelopeField(json: Json, field: EventField): Found | undefined {
  if (json.kind !== 'object') throw Unreadable.because('the event is not a JSON object');
  if (json.bytes.length > MAX_EVENT_BYTES) throw tooLarge('the event', json.bytes);
  const found = json.member(field);
  const alias = field === 'id' ? json.member('event_id') : undefined;
  if (fieldValue(field, alias) === undefined) return found;
  if ((fieldValue(field, found) ?? fieldValue(field, alias)) === fieldValue(field, alias)) return alias;
  throw Unreadable.inField('event_id', 'differs from id; give only one of them');
}

/** `data` stays bytes. A number in any other field but the time is taken as it was written, and a null as left out. */
export function fieldValue(field: EventField, found: Found | undefined): unknown {
  if (found === undefined) return undefined;
  if (field === 'data') return (typeof found === 'string' ? Json.of(found) : found).bytes;
  if (typeof found === 'string') return found;
  const { value } = found;
  return typeof value === 'number' && field !== 'created_at' && field !== 'type'
    ? found.bytes.toString()
    : (value ?? undefined);
}

/** Makes an event of fields, wherever they are read from. */
export function assembleEvent(
  read: (field: EventField) => Found | undefined,
  defaults: EventDefaults,
  idPrefix = '',
): WebhookEvent | InvalidEvent {
  const written: Partial<Record<EventField, unknown>> = {};
  try {
    for (const field of EVENT_FIELDS) written[field] = fieldValue(field, read(field));
    if (idPrefix && typeof written.id === 'string' && written.id !== '') written.id = idPrefix + written.id;
    return eventOf(written, defaults);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    error.invalid.subject = {
      tenant: name.safeParse(written.tenant ?? defaults.tenant).data,
      id: name.safeParse(written.id).data,
      key: typeof written.key === 'string' ? Buffer.from(written.key) : defaults.key,
    };
    return error.invalid;
  }
}

function eventOf(written: Partial<Record<EventField, unknown>>, defaults: EventDefaults): WebhookEvent {
  const { data: fields, error } = envelope.safeParse(written);
  if (error) {
    throw new Unreadable(
      InvalidEvent.inFields(error.issues.map(({ path, message }) => ({ field: path.join('.'), message }))),
    );
  }
  const tenant = fields.tenant ?? defaults.tenant;
  if (tenant === undefined) {
    throw Unreadable.inField('tenant', 'is required, since HOOKLINE_DEFAULT_TENANT is not set');
  }
  const id = fields.id ?? defaults.id();
  const reserved = (isOwnType(fields.type) && 'type') || (isOwnId(id) && 'id');
  if (reserved) throw Unreadable.inField(reserved, "starts as only Hookline's own events may");
  const data = fields.data as Buffer;
  if (data.length > MAX_EVENT_BYTES) throw tooLarge('its data', data);
  return {
    publishedAt: defaults.publishedAt,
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

function tooLarge(what: string, { length }: Buffer): Unreadable {
  return Unreadable.because(`${what} is ${length} bytes, over the limit of 1 MiB`);
}
