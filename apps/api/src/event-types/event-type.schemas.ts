import { z } from 'zod';
import { apiVersion, asOfVersion, isOwnType, name, type Described } from '#core';
import { MAX_SCRIPT_BYTES } from '#pipeline';
import type { EventType } from '#store';
import { etag, etagOf } from '../http/etags.js';
import { text } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';
import { takingBack } from '../http/round-trip.js';
import { listingFields, listingView, presentListing } from './listing.js';

export const typePath = z.object({
  name: name.refine(
    (type) => !isOwnType(type) && !type.includes('*'),
    'must not hold * or start with hookline.',
  ),
});
export type TypePath = z.infer<typeof typePath>;

export const visibility = z.enum(['public', 'internal']);

const jsonSchema = z.record(z.string(), z.unknown());

const MOST_VERSIONS = 100;

export const inVersion = z.object({
  api_version: apiVersion
    .optional()
    .describe("Show it in this version. A tenant's key gets its tenant's by default."),
});
export type InVersion = z.infer<typeof inVersion>;

export const catalogueQuery = pageQuery.extend(inVersion.shape);
export type CatalogueQuery = z.infer<typeof catalogueQuery>;

const describedView = z.object({
  example_json: z.string().nullable().describe('The example as text, so that its numbers stay exact.'),
  schema: jsonSchema.nullable(),
  schema_json: z.string().nullable().describe('The schema as text, so that its numbers stay exact.'),
});

const describedFields = z.strictObject({
  example: z.unknown().optional().describe('The `data` of a test send. Its bytes are kept.'),
  example_json: z
    .string()
    .nullish()
    .describe('The example as text. Beside an edited `example`, it must be as stored.'),
  schema: jsonSchema.nullish().describe('A JSON Schema that `data` must fit, from draft 4 to 2020-12.'),
  schema_json: z
    .string()
    .nullish()
    .describe('The schema as text. Beside an edited `schema`, it must be as stored.'),
});
export type DescribedFields = z.infer<typeof describedFields>;

const versionView = describedView.extend({
  transform: z.string(),
  made_example_json: z.string().nullable().describe('What the transform makes of the next newer example.'),
});

const versionFields = takingBack(
  describedFields.extend({
    transform: z
      .string()
      .refine(
        (script) => Buffer.byteLength(script) <= MAX_SCRIPT_BYTES,
        `must be at most ${MAX_SCRIPT_BYTES} bytes`,
      )
      .describe("JavaScript that makes this version's `data` from the next newer one's."),
  }),
  versionView,
);

export const eventTypeView = z
  .object({
    name: z.string(),
    description: z.string(),
    visibility,
    ...listingView.shape,
    ...describedView.shape,
    api_version: z
      .string()
      .nullable()
      .describe('The version that the schema and example are shown in, if any.'),
    versions: z
      .record(z.string(), versionView)
      .optional()
      .describe("Newest first. Left out for a tenant's key, and with `api_version`."),
    etag,
  })
  .meta({ id: 'EventType' });
export type EventTypeView = z.infer<typeof eventTypeView>;

export const eventTypeFields = takingBack(
  z.strictObject({
    description: text(4000).default(''),
    visibility: visibility
      .optional()
      .describe(
        'No tenant gets an `internal` type or learns of it. Left out, it stays as it is, and a new type is `public`.',
      ),
    ...listingFields.shape,
    ...describedFields.shape,
    versions: z
      .record(apiVersion, versionFields)
      .refine(
        (versions) => Object.keys(versions).length <= MOST_VERSIONS,
        `must have at most ${MOST_VERSIONS} entries`,
      )
      .nullish()
      .describe('Its older shapes, by date. Left out, they stay as they are.'),
  }),
  eventTypeView,
);
export type EventTypeFields = z.infer<typeof eventTypeFields> & { api_version?: unknown };

/** What a change to a type writes. */
export type TypeRow = Omit<EventType, 'seq' | 'createdAt' | 'changedAt'>;

export function presentEventType(type: TypeRow): EventTypeView {
  const versions = type.versions.map(
    (entry) =>
      [
        entry.version,
        { transform: entry.transform, ...presentDescribed(entry), made_example_json: entry.madeExample },
      ] as const,
  );
  return present(type, {
    ...presentDescribed(type),
    api_version: null,
    versions: Object.fromEntries(versions),
  });
}

export function presentInVersion(type: TypeRow, version: string | null): EventTypeView {
  return present(type, { ...presentDescribed(asOfVersion(type, version)), api_version: version });
}

function present(
  type: TypeRow,
  shape: Pick<EventTypeView, keyof typeof describedView.shape | 'api_version' | 'versions'>,
): EventTypeView {
  const { name, description, visibility } = type;
  const view = { name, description, visibility, ...presentListing(type), ...shape };
  return { ...view, etag: etagOf([view]) };
}

function presentDescribed({ schema, example }: Described): z.infer<typeof describedView> {
  return {
    example_json: example,
    schema: JSON.parse(schema ?? 'null') as EventTypeView['schema'],
    schema_json: schema,
  };
}
