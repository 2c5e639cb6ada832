import { z } from 'zod';
import type { EventField } from '../event/envelope.js';
import { name } from '../event/fields.js';
import { isOwnId } from '../event/own-events.js';
import { typePattern } from '../patterns.js';
import { KEY_FORMATS, type KeyFormat } from './key-formats.js';
import { location, type Location } from './location.js';
import type { ListPlace } from './placed-lists.js';

export const SOURCE_FORMATS = ['envelope', 'json', 'debezium-outbox', 'spring'] as const;
export type SourceFormat = (typeof SOURCE_FORMATS)[number];

const PROTOBUF_INDEXES = ['with-maps', 'without-maps'] as const;

type MappedField = Exclude<EventField, 'data'>;

/** Topics to read, and how their records become events. */
export interface Source {
  /** A name, or a pattern in which `*` stands for anything. */
  topic: string;
  fromBeginning: boolean;
  format: SourceFormat;
  /** For each field, the places to look in turn. Those of a list are all joined. */
  fields: Partial<Record<MappedField, ListPlace[]>>;
  /** One place, or the members of an object to make. */
  data?: Location | [name: string, from: Location][];
  keyFormat?: KeyFormat;
  protobufIndexes?: (typeof PROTOBUF_INDEXES)[number];
  idPrefix?: string;
  rename?: Map<string, string>;
  skip?: string[];
  /** If given, other types are skipped. */
  types?: string[];
}

const places = z.union([location.transform((one) => [one]), z.array(location).min(1, 'must name a place')], {
  error:
    'must be a place such as value.some.field, header.name, key, topic or {constant: text}, or a list of places',
});

/** An empty list places a field nowhere, for a producer that has one of its own by that name. */
const placesOrNone = z.union([location.transform((one) => [one]), z.array(location)], {
  error: 'must be a place such as value.some.field, header.name or {constant: text}, or a list of places',
});

const labelledPlaces = z.union(
  [
    location.transform((one) => [one]),
    z.array(location),
    z
      .record(z.string().regex(/^[\w.-]{1,64}$/), location)
      .transform((labelled) =>
        Object.entries(labelled).map(([label, place]): ListPlace => ({ ...place, label })),
      ),
  ],
  {
    error:
      'must be a place, a list of places, or labels with a place for each, as in {customer: value.customer_id}',
  },
);

const namedByLastStep = location
  .refine((place) => 'path' in place && place.path.length > 0, {
    error: 'must be a field, such as value.order_id',
    abort: true,
  })
  .transform((place): [string, Location] => [('path' in place ? place.path.at(-1) : undefined) ?? '', place]);

const data = z.union(
  [
    location,
    z
      .array(namedByLastStep)
      .min(1, 'must name a field')
      .refine(
        (members) => new Set(members.map(([member]) => member)).size === members.length,
        'has two fields with the same name; name them, as in {order_id: value.order.id}',
      ),
    z
      .record(z.string(), location)
      .refine((members) => Object.keys(members).length > 0, 'must name a field')
      .meta({ minProperties: 1 })
      .transform((members) => Object.entries(members)),
  ],
  {
    error: 'must be a place such as value or value.payload, a list of fields, or names with a place for each',
  },
);

const NO_STAR = /^[^*]*$/;
const ONE_TYPE = 'must be one type, with no *';

/** A pattern that names no type in particular, such as `*` or `*.*`. */
const ANY_TYPE = /^[^A-Za-z0-9]+$/;

const writtenSource = z.strictObject({
  topic: z
    .string()
    .regex(/^[\w.*-]{1,249}$/, 'must be the name of a topic, in which * may stand for anything')
    .describe("A topic's name, or a pattern such as outbox.event.*"),
  from: z
    .enum(['end', 'beginning'])
    .default('end')
    .describe('Where to start in a topic that already holds records.'),
  format: z
    .enum(SOURCE_FORMATS)
    .optional()
    .describe('json if type or data is given. Otherwise envelope, which takes CloudEvents too.'),
  type: places.optional().describe('Where the type stands: a place, or places to try in turn.'),
  tenant: places.optional().describe('Where the tenant stands. A record with none there is rejected.'),
  id: places.optional().describe("Where the event's id stands. A record with none there is rejected."),
  key: places.optional().describe('Where the ordering key stands. Otherwise it is the Kafka key.'),
  created_at: places.optional().describe("Where the time stands. Otherwise it is the record's."),
  api_version: places.optional().describe('Where the API version stands.'),
  tenants: placesOrNone.optional().describe('In place of tenant: the places of all who get the event.'),
  channels: labelledPlaces
    .optional()
    .describe('The places of its channels. [] ignores those of an envelope.'),
  tags: labelledPlaces
    .optional()
    .describe('The places of its tags. {customer: value.id} gives customer:cus_9.'),
  deliver_at: placesOrNone.optional().describe('Where the time stands before which nothing is sent.'),
  data: data.optional().describe('One place, a list of fields to keep, or names with a place for each.'),
  key_format: z
    .enum(KEY_FORMATS)
    .optional()
    .describe("What a binary Kafka key holds: Java's Integer or Long, a UUID, or bytes to give in hex."),
  protobuf_indexes: z
    .enum(PROTOBUF_INDEXES)
    .optional()
    .describe("Whether the topic's producers count map fields when they number nested Protobuf messages."),
  id_prefix: z
    .string()
    .regex(/^[!-~]{1,64}$/, 'must be 1 to 64 printable ASCII characters')
    .refine((prefix) => !isOwnId(prefix), "starts as only Hookline's own ids may")
    .optional()
    .describe("Goes before each id that a record gives, so that two services' ids do not collide."),
  rename: z
    .record(z.string().regex(NO_STAR, ONE_TYPE), name.regex(NO_STAR, ONE_TYPE))
    .optional()
    .describe('The public name of each internal type.'),
  skip: z
    .array(typePattern)
    .optional()
    .describe('Types to leave out, by either name. * stands for anything.'),
  types: z
    .array(typePattern)
    .min(1, 'must name a type')
    .optional()
    .describe('The public types. Others are skipped.'),
});

const source = writtenSource
  // The same two rules as below, for editors.
  .meta({
    allOf: [
      {
        if: { properties: { topic: { type: 'string', pattern: '\\*' } } },
        then: {
          required: ['types'],
          properties: { types: { not: { contains: { type: 'string', pattern: ANY_TYPE.source } } } },
        },
      },
      {
        if: {
          properties: { format: { const: 'json' } },
          anyOf: [{ required: ['format'] }, { required: ['data'] }],
        },
        then: { required: ['type'] },
      },
    ],
  })
  .refine(({ topic, types }) => !isPattern(topic) || types?.every((type) => !ANY_TYPE.test(type)), {
    path: ['types'],
    error: 'must list the public types, since a pattern also matches topics that do not exist yet',
  })
  .refine(
    ({ format, type, data }) => type !== undefined || (format ?? (data ? 'json' : 'envelope')) !== 'json',
    {
      path: ['type'],
      error: 'is required for plain JSON; or set format: envelope',
    },
  )
  .refine(({ tenant, tenants }) => !tenant || !tenants?.length, {
    path: ['tenants'],
    error: 'cannot be given with tenant; list every place under tenants',
  })
  .transform(
    ({
      topic,
      from,
      format,
      data,
      key_format,
      protobuf_indexes,
      id_prefix,
      rename,
      skip,
      types,
      ...fields
    }): Source => ({
      topic,
      fromBeginning: from === 'beginning',
      format: format ?? ((fields.type ?? data) ? 'json' : 'envelope'),
      fields,
      data,
      keyFormat: key_format,
      protobufIndexes: protobuf_indexes,
      idPrefix: id_prefix,
      rename: rename && new Map(Object.entries(rename)),
      skip,
      types,
    }),
  );

/** What `hookline.yaml` holds. */
export const configFile = z
  .strictObject({
    sources: z.array(source).superRefine((sources, context) => {
      sources.forEach(({ topic }, index) => {
        if (sources.findIndex((earlier) => earlier.topic === topic) === index) return;
        context.addIssue({ code: 'custom', path: [index, 'topic'], message: 'is already a source' });
      });
    }),
  })
  .meta({ title: 'hookline.yaml' });

export function envelopeSource(topic: string, fromBeginning = false): Source {
  return { topic, fromBeginning, format: 'envelope', fields: {} };
}

export function dataPlacesOf({ data = [] }: Source): Location[] {
  return Array.isArray(data) ? data.map(([, place]) => place) : [data];
}

/** Every place that a source names. */
export function placesOf(source: Source): Location[] {
  return [...Object.values(source.fields).flat(), ...dataPlacesOf(source)];
}

/** Whether reading a record can need the schema that its key names. */
export function decodesKey(source: Source): boolean {
  if (source.keyFormat) return false;
  return source.format === 'debezium-outbox' || placesOf(source).some((place) => place.in === 'key');
}

export function isPattern(topic: string): boolean {
  return topic.includes('*');
}

/** What editors check `hookline.yaml` against. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configFile, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema, path }) => {
      const { type, pattern, enum: choices } = jsonSchema;
      const takesDigits = type === 'string' && !choices && new RegExp(pattern ?? '').test('7');
      // Hookline reads every scalar as text, where an editor sees 007 as a number.
      if (takesDigits && path.at(-1) !== 'propertyNames') {
        Object.assign(jsonSchema, { type: ['string', 'number', 'boolean'] });
        for (const part of jsonSchema.allOf ?? []) delete part.type;
      }
    },
  });
}
