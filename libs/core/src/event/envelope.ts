import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { buildBody } from './body.js';
import { name, time } from './fields.js';
import { InvalidEvent } from './invalid-event.js';
import { jsonMembers, valueAt, type Member } from './json-members.js';
import { isOwnId, isOwnType } from './own-events.js';

export const MAX_EVENT_BYTES = 1024 * 1024;
export const MAX_EVENT_DEPTH = 1000;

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

const FIELDS = new Set(Object.keys(envelope.shape));
const FIELDS_THAT_MAY_BE_NUMBERS = new Set(['id', 'event_id', 'tenant', 'api_version', 'key']);

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

export function readEvent(bytes: Buffer, defaults: EventDefaults): WebhookEvent | InvalidEvent {
  const written = readFields(bytes);
  const event = written instanceof InvalidEvent ? written : eventOf(written, defaults);
  if (event instanceof InvalidEvent) {
    const { tenant = defaults.tenant, id, event_id, key } = written instanceof InvalidEvent ? {} : written;
    event.subject = {
      tenant: name.safeParse(tenant).data,
      id: name.safeParse(id ?? event_id).data,
      key: typeof key === 'string' ? Buffer.from(key) : defaults.key,
    };
  }
  return event;
}

function eventOf(written: Record<string, unknown>, defaults: EventDefaults): WebhookEvent | InvalidEvent {
  const { data: fields, error } = envelope.safeParse(written);
  if (error) {
    return InvalidEvent.inFields(
      error.issues.map(({ path, message }) => ({ field: path.join('.'), message })),
    );
  }
  const tenant = fields.tenant ?? defaults.tenant;
  if (tenant === undefined) {
    return InvalidEvent.inFields([
      { field: 'tenant', message: 'is required, since HOOKLINE_DEFAULT_TENANT is not set' },
    ]);
  }
  const id = fields.id ?? fields.event_id ?? defaults.id();
  if (id !== (fields.event_id ?? id)) {
    return InvalidEvent.inFields([{ field: 'event_id', message: 'differs from id; give only one of them' }]);
  }
  const reserved = (isOwnType(fields.type) && 'type') || (isOwnId(id) && 'id');
  if (reserved) {
    return InvalidEvent.inFields([{ field: reserved, message: "starts as only Hookline's own events may" }]);
  }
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
      data: fields.data as Buffer,
    }),
  };
}

/** The envelope's fields, with `data` as the bytes that were written. A null counts as left out. */
function readFields(bytes: Buffer): Record<string, unknown> | InvalidEvent {
  if (bytes.length > MAX_EVENT_BYTES) {
    return new InvalidEvent(`the event is ${bytes.length} bytes, over the limit of 1 MiB`);
  }
  if (!isUtf8(bytes)) return new InvalidEvent('the event is not valid UTF-8');
  const json = BYTE_ORDER_MARK.every((byte, index) => bytes[index] === byte)
    ? bytes.subarray(BYTE_ORDER_MARK.length)
    : bytes;
  const object = jsonMembers(json);
  if (!object) return new InvalidEvent(`the event is ${whyNotAnObject(json)}`);
  if (object.depth > MAX_EVENT_DEPTH) {
    return new InvalidEvent(`the event nests ${object.depth} deep, over the limit of ${MAX_EVENT_DEPTH}`);
  }

  const fields: Record<string, unknown> = {};
  for (const member of object.members) {
    const field = member.name;
    if (!FIELDS.has(field)) continue;
    if (field in fields) return InvalidEvent.inFields([{ field, message: 'is given twice' }]);
    fields[field] = valueOf(member, json);
  }
  return fields;
}

function valueOf(member: Member, json: Buffer): unknown {
  const { name, start, end } = member;
  if (name === 'data') return json.subarray(start, end);
  const value = valueAt(json, member);
  const isNumberAsName = typeof value === 'number' && FIELDS_THAT_MAY_BE_NUMBERS.has(name);
  return isNumberAsName ? json.toString('latin1', start, end) : (value ?? undefined);
}

function whyNotAnObject(json: Buffer): string {
  try {
    JSON.parse(json.toString());
    return 'not a JSON object';
  } catch (error) {
    // From its first double quote on, the parser's message is a piece of the payload.
    const cause = (error as Error).message.replace(/,? ?(\.\.\.)?".*/s, '');
    return `not valid JSON${cause && `: ${cause}`}`;
  }
}
