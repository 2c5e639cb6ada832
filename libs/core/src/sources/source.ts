import { z } from 'zod';
import { name } from '../event/fields.js';
import { isOwnId } from '../event/own-events.js';
import { typePattern } from '../patterns.js';
import { changeRule, type ChangeReading } from './debezium/change-rule.js';
import { USUAL_PLACEHOLDER, placeholderForms } from './debezium/rows.js';
import { KEY_FORMATS, type KeyFormat } from './key-formats.js';
import { mappingProblems, sourceProblems } from './mapping-problems.js';
import { inherited, places, usesOf, writtenMapping, type Mapping, type TypeMapping } from './mapping.js';

const SOURCE_FORMATS = ['envelope', 'json', 'debezium', 'debezium-outbox', 'spring'] as const;
export type SourceFormat = (typeof SOURCE_FORMATS)[number];

const PROTOBUF_INDEXES = ['with-maps', 'without-maps'] as const;

/** Topics to read, and how their records become events. */
export interface Source extends Mapping {
  /** A name, or a pattern in which `*` stands for anything. */
  topic: string;
  fromBeginning: boolean;
  format: SourceFormat;
  mappings?: TypeMapping[];
  /** Set if the format is `debezium`. */
  changes?: ChangeReading;
  keyFormat?: KeyFormat;
  protobufIndexes?: (typeof PROTOBUF_INDEXES)[number];
  idPrefix?: string;
  rename?: Map<string, string>;
  skip?: string[];
  /** If given, other types are skipped. */
  types?: string[];
}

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
  ...writtenMapping.shape,
  mappings: z
    .record(typePattern.describe('A public type, or a pattern.'), writtenMapping)
    .refine((mappings) => Object.keys(mappings).length > 0, 'must name a type')
    .optional()
    .describe("For each public type or pattern, the places that differ from the source's."),
  changes: z
    .array(changeRule)
    .min(1, 'must name a type')
    .optional()
    .describe('With format: debezium. The first that fits a change gives its type.'),
  missing_values: z
    .enum(['reject', 'send'])
    .optional()
    .describe(
      'With format: debezium. What to do with a change that lacks a value. By default it is rejected.',
    ),
  unavailable_value: z
    .string()
    .regex(/^.{1,100}$/, 'must be 1 to 100 characters')
    .optional()
    .describe("With format: debezium. The connector's unavailable.value.placeholder, if it sets one."),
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
  // The plainest of the rules below, for editors.
  .meta({
    allOf: [
      {
        if: { properties: { topic: { type: 'string', pattern: '\\*' } }, not: { required: ['changes'] } },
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
      {
        if: { properties: { format: { const: 'debezium' } }, required: ['format'] },
        then: { required: ['changes'] },
      },
    ],
  })
  .refine(
    ({ topic, types, changes }) =>
      !isPattern(topic) || changes !== undefined || types?.every((type) => !ANY_TYPE.test(type)),
    {
      path: ['types'],
      error: 'must list the public types, since a pattern also matches topics that do not exist yet',
    },
  )
  .refine(
    ({ format, type, data, changes }) =>
      (type ?? changes) !== undefined || (format ?? (data ? 'json' : 'envelope')) !== 'json',
    {
      path: ['type'],
      error: 'is required for plain JSON; or set format: envelope',
    },
  )
  .transform((written, context): Source => {
    const {
      topic,
      from,
      format,
      data,
      mappings = {},
      changes,
      missing_values,
      unavailable_value,
      ...rest
    } = written;
    const { key_format, protobuf_indexes, id_prefix, rename, skip, types, ...fields } = rest;
    const ofTypes = Object.entries(mappings).map(([type, { data, ...fields }]) => ({ type, fields, data }));
    const read: Source = {
      topic,
      fromBeginning: from === 'beginning',
      format: format ?? ((fields.type ?? data) ? 'json' : 'envelope'),
      fields,
      data,
      mappings: written.mappings && ofTypes.map((own) => ({ ...own, ...inherited({ fields, data }, own) })),
      changes: changes && {
        rules: changes,
        missingValues: missing_values ?? 'reject',
        placeholders: placeholderForms(unavailable_value ?? USUAL_PLACEHOLDER),
      },
      keyFormat: key_format,
      protobufIndexes: protobuf_indexes,
      idPrefix: id_prefix,
      rename: rename && new Map(Object.entries(rename)),
      skip,
      types,
    };
    const ofSource = sourceProblems(read, Object.keys(written), isPattern(topic));
    // A wrong format would make every place look wrong.
    const problems =
      ofSource.length > 0
        ? ofSource
        : [
            ...mappingProblems(read, read.format, []),
            ...ofTypes.flatMap((own) => mappingProblems(own, read.format, ['mappings', own.type])),
          ];
    for (const problem of problems) context.addIssue({ code: 'custom', ...problem });
    return read;
  });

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

/** Whether a part of a record may be private. If so, no copy of a rejected one is kept or shown. */
export function omitsFields(source: Source): boolean {
  const takesAll = ({ data }: Mapping): boolean =>
    !data || (data.form === 'place' && data.from.in === 'value' && data.from.path.length === 0);
  return source.format === 'debezium' || source.mappings !== undefined || !takesAll(source);
}

/** Whether reading a record can need the schema that its key names. */
export function decodesKey(source: Source): boolean {
  if (source.keyFormat) return false;
  if (source.format === 'debezium' || source.format === 'debezium-outbox') return true;
  return [source, ...(source.mappings ?? [])].flatMap(usesOf).some(({ place }) => place.in === 'key');
}

export function isPattern(topic: string): boolean {
  return topic.includes('*');
}

/** What editors check `hookline.yaml` against. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configFile, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema }) => {
      const { type, pattern, enum: choices } = jsonSchema;
      const takesDigits = type === 'string' && !choices && new RegExp(pattern ?? '').test('7');
      // Hookline reads every scalar as text, where an editor sees 007 as a number.
      if (takesDigits) {
        Object.assign(jsonSchema, { type: ['string', 'number', 'boolean'] });
        for (const part of jsonSchema.allOf ?? []) delete part.type;
      }
    },
  });
}
