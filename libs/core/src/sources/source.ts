import { z } from 'zod';
import { typePattern } from '../endpoint/matching.js';
import type { EventField } from '../event/envelope.js';
import { name } from '../event/fields.js';
import { isOwnId } from '../event/own-events.js';
import { location, type Location } from './location.js';

export const SOURCE_FORMATS = ['envelope', 'json', 'debezium-outbox', 'spring'] as const;
export type SourceFormat = (typeof SOURCE_FORMATS)[number];

type MappedField = Exclude<EventField, 'data'>;

/** Topics to read, and how their records become events. */
export interface Source {
  /** A name, or a pattern in which `*` stands for anything. */
  topic: string;
  fromBeginning: boolean;
  format: SourceFormat;
  /** For each field, the places to look in turn. */
  fields: Partial<Record<MappedField, Location[]>>;
  /** One place, or the members of an object to make. */
  data?: Location | [name: string, from: Location][];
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

const namedByLastStep = location
  .refine((place) => 'path' in place && place.path.length > 0, 'must be a field, such as value.order_id')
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
  data: data.optional().describe('One place, a list of fields to keep, or names with a place for each.'),
  id_prefix: z
    .string()
    .regex(/^[!-~]{1,64}$/, 'must be 1 to 64 printable ASCII characters')
    .refine((prefix) => !isOwnId(prefix), "starts as only Hookline's own ids may")
    .optional()
    .describe("Goes before each id that a record gives, so that two services' ids do not collide."),
  rename: z.record(z.string(), name).optional().describe('The public name of each internal type.'),
  skip: z.array(z.string()).optional().describe('Types to leave out, by either name.'),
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
        then: { required: ['types'], properties: { types: { not: { contains: { const: '*' } } } } },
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
  .refine(({ topic, types }) => !isPattern(topic) || (types !== undefined && !types.includes('*')), {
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
  .transform(({ topic, from, format, data, id_prefix, rename, skip, types, ...fields }): Source => ({
    topic,
    fromBeginning: from === 'beginning',
    format: format ?? ((fields.type ?? data) ? 'json' : 'envelope'),
    fields,
    data,
    idPrefix: id_prefix,
    rename: rename && new Map(Object.entries(rename)),
    skip,
    types,
  }));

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

export function isPattern(topic: string): boolean {
  return topic.includes('*');
}
