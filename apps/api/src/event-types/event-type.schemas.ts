import { z } from 'zod';
import { isOwnType, name } from '#core';
import type { EventType } from '#store';
import { etag, etagOf } from '../http/etags.js';
import { text } from '../http/fields.js';
import { takingBack } from '../http/round-trip.js';

export const typePath = z.object({
  name: name.refine(
    (type) => !isOwnType(type) && !type.includes('*'),
    'must not hold * or start with hookline.',
  ),
});
export type TypePath = z.infer<typeof typePath>;

export const visibility = z.enum(['public', 'internal']);

const jsonSchema = z.record(z.string(), z.unknown());

export const eventTypeView = z
  .object({
    name: z.string(),
    description: z.string(),
    visibility,
    example_json: z.string().nullable().describe('The example as text, so that its numbers stay exact.'),
    schema: jsonSchema.nullable(),
    schema_json: z.string().nullable().describe('The schema as text, so that its numbers stay exact.'),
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
  }),
  eventTypeView,
);
export type EventTypeFields = z.infer<typeof eventTypeFields>;

export function presentEventType({
  name,
  description,
  visibility,
  example,
  schema,
}: Omit<EventType, 'seq' | 'versions'>): EventTypeView {
  return {
    name,
    description,
    visibility,
    example_json: example,
    schema: JSON.parse(schema ?? 'null') as EventTypeView['schema'],
    schema_json: schema,
    etag: etagOf([name, description, visibility, example, schema]),
  };
}
