import { z } from 'zod';
import { AUDIENCE_LIMITS, asSet, audienceFields, dueTimeOf, isListField, itemsOf, tag } from './audience.js';
import { buildBody, dataOf, headOf } from './body.js';
import { FieldNames, type Candidate, type Found, type Written } from './field-names.js';
import { name, time } from './fields.js';
import { InvalidEvent, Unreadable } from './invalid-event.js';
import { Json } from './json.js';
import { isOwnId, isOwnType } from './own-events.js';

export const MAX_EVENT_BYTES = 1024 * 1024;

export interface WebhookEvent {
  tenant: string;
  /** Set if it is for several, of which `tenant` is the first. Only its copies are routed and stored. */
  tenants?: string[];
  id: string;
  type: string;
  /** The ordering key. */
  key: Buffer | null;
  /** What every attempt sends. */
  body: Buffer;
  publishedAt: number;
  /** The API version that the publisher gave, where the body may hold the default. */
  statedApiVersion?: string;
  /** Set if its tenant's own key published it, so that the answer must tell of nothing internal. */
  isFromTenant?: true;
  /** The publisher's `traceparent`, while tracing is on. */
  trace?: string;
  /** Sorted, like `tags`, and never empty. */
  channels?: string[];
  tags?: string[];
  /** In epoch milliseconds. It may have passed. */
  deliverAt?: number;
}

/** The event as each of its tenants gets it. */
export function copiesOf(event: WebhookEvent): WebhookEvent[] {
  return event.tenants?.map((tenant) => ({ ...event, tenant, tenants: undefined })) ?? [event];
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
  tenant: name.optional().describe('Required, unless `tenants` is given or HOOKLINE_DEFAULT_TENANT is set.'),
  type: name,
  api_version: name.optional(),
  created_at: time.optional(),
  key: z.string('must be a string').optional().describe('The ordering key.'),
  data: z.unknown().nonoptional('is required').describe('Any JSON. Receivers get these very bytes.'),
  ...audienceFields,
});

const compiledEnvelope = z.compile(envelope);

/** Those that erasure finds a rejected record by come first, since reading stops at a fault. */
const EVENT_FIELDS = [
  'tenant',
  'tenants',
  'key',
  'id',
  'tags',
  'type',
  'api_version',
  'created_at',
  'channels',
  'deliver_at',
  'data',
] as const;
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
    tenants: ['tenants'],
    channels: ['channels'],
    tags: ['tags'],
    deliver_at: ['deliver_at'],
  },
  { tenant: ['tenant_id'], type: ['event_type'] },
);

export function envelopeCandidates(json: Json): Candidate<EventField>[] {
  if (json.kind !== 'object') throw Unreadable.because('the event is not a JSON object');
  if (json.bytes.length > MAX_EVENT_BYTES) throw tooLarge('the event', json.bytes);
  return ENVELOPE_NAMES.candidatesIn(json);
}

/** Whether this member of an envelope or a CloudEvent gives the tenant, or several. */
export function isTenantName(member: string): boolean {
  const field = ENVELOPE_NAMES.meaningOf(member)?.field;
  return field === 'tenant' || field === 'tenants';
}

/** More digits than a JavaScript number is sure to keep, as an epoch in nanoseconds has. */
const OVER_A_DOUBLE = /^[\d.]{16,}$/;

/** `data` stays bytes. A number in any other field but the type keeps every digit, and a null is left out. */
export function fieldValue(field: EventField, found: Found | undefined): unknown {
  if (found === undefined) return undefined;
  if (field === 'data') return (typeof found === 'string' ? Json.of(found) : found).bytes;
  if (typeof found === 'string') return found;
  if (found.kind === 'array' && isListField(field)) return itemsOf(found);
  const { value } = found;
  if (typeof value !== 'number' || field === 'type') return value ?? undefined;
  const digits = found.bytes.toString();
  return (field === 'created_at' || field === 'deliver_at') && !OVER_A_DOUBLE.test(digits) ? value : digits;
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
    // Protobuf has no null, and writes a text that was left out as an empty one.
    if (values.tenant === '' && values.tenants !== undefined) values.tenant = undefined;
    if (idPrefix && typeof values.id === 'string' && values.id !== '') values.id = idPrefix + values.id;
    return eventOf(values, names, defaults);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    error.invalid.subject = subjectOf(values, defaults, error.invalid);
    return error.invalid;
  }
}

function subjectOf(
  values: ByField<unknown>,
  defaults: EventDefaults,
  { fields }: InvalidEvent,
): InvalidEvent['subject'] {
  // If a field that names tenants is itself at fault, the rejected record must not be filed under the default tenant.
  const isInDoubt = !('tenants' in values) && fields.length > 0;
  const isDefault = !isInDoubt && (values.tenant ?? values.tenants) === undefined;
  const tenants = validAmong(
    isDefault ? [defaults.tenant] : [values.tenant, ...[values.tenants].flat()],
    name,
  );
  return {
    tenant: tenants?.[0],
    tenants: tenants && tenants.length > 1 ? tenants : undefined,
    id: name.safeParse(values.id).data,
    key: typeof values.key === 'string' ? Buffer.from(values.key) : defaults.key,
    tags: validAmong([values.tags].flat(), tag),
  };
}

function validAmong(items: unknown[], schema: z.ZodString): string[] | undefined {
  return asSet(items.filter((item): item is string => item !== undefined && schema.safeParse(item).success));
}

function eventOf(values: ByField<unknown>, names: ByField<string>, defaults: EventDefaults): WebhookEvent {
  const { data: fields, error } = compiledEnvelope.safeParse(values);
  if (error) {
    // Of a list, only the first fault is told.
    const issues = error.issues.filter(({ path }, index, all) => path[0] !== all[index - 1]?.path[0]);
    const problems = issues.map(({ path: [field, ...item], message }) => ({
      field: [names[field as EventField] ?? field, ...item].join('.'),
      message,
    }));
    throw new Unreadable(InvalidEvent.inFields(problems));
  }
  const tenants = asSet(fields.tenants);
  if (fields.tenant === undefined ? fields.tenants?.length === 0 : tenants) {
    const problem = tenants
      ? `cannot be given with ${names.tenant ?? 'tenant'}; give only one of them`
      : 'must name a tenant';
    throw Unreadable.inField(names.tenants ?? 'tenants', problem);
  }
  const tenant = tenants?.[0] ?? fields.tenant ?? defaults.tenant;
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
  if (tenants && tenants.length * data.length > AUDIENCE_LIMITS.bytes) {
    throw Unreadable.because(
      `its data is ${data.length} bytes for each of ${tenants.length} tenants, over the limit of 16 MiB in all`,
    );
  }
  return {
    publishedAt: defaults.publishedAt,
    statedApiVersion: fields.api_version,
    tenant,
    tenants: tenants && tenants.length > 1 ? tenants : undefined,
    channels: asSet(fields.channels),
    tags: asSet(fields.tags),
    deliverAt: fields.deliver_at === undefined ? undefined : dueTimeOf(fields.deliver_at),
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

/** What a repeat is compared with. */
export interface ComparedEvent {
  body: string | Buffer;
  channels?: string[] | null;
  tags?: string[] | null;
  deliverAt?: Date | null;
}

/**
 * How an event differs from the stored one that has its id. Undefined if it is a repeat. The time and the key are not
 * compared, since a publisher that retries may make them anew, and nor is a default API version, which may have changed.
 */
export function differenceFromEarlier(event: WebhookEvent, earlier: ComparedEvent): string | undefined {
  const body = Buffer.from(earlier.body);
  const head: { type: string; api_version?: string } = headOf(body);
  if (head.type !== event.type) return 'another type';
  if (!dataOf(body).equals(dataOf(event.body))) return 'other data';
  if ((event.statedApiVersion ?? head.api_version) !== head.api_version) return 'another api_version';
  // A tenant could test guesses at the tags, which it must not see.
  for (const list of event.isFromTenant ? (['channels'] as const) : (['channels', 'tags'] as const)) {
    if (event[list]?.join('\n') !== earlier[list]?.join('\n')) return `other ${list}`;
  }
  return event.deliverAt === earlier.deliverAt?.getTime() ? undefined : 'another deliver_at';
}

function tooLarge(what: string, { length }: Buffer): Unreadable {
  return Unreadable.because(`${what} is ${length} bytes, over the limit of 1 MiB`);
}
