import { z } from 'zod';
import { isOwnType, name } from '#core';
import type { EventType } from '#store';
import { text } from '../http/fields.js';

export const typePath = z.object({
  name: name.refine(
    (type) => !isOwnType(type) && !type.includes('*'),
    'must not hold * or start with hookline.',
  ),
});
export type TypePath = z.infer<typeof typePath>;

const jsonSchema = z.record(z.string(), z.unknown());

export const eventTypeFields = z.strictObject({
  description: text(4000).default(''),
  example: z.unknown().optional().describe('The `data` of a test send. Its bytes are kept.'),
  schema: jsonSchema.nullish().describe('A JSON Schema that `data` must fit: draft 2020-12, 2019-09 or 07.'),
});
export type EventTypeFields = z.infer<typeof eventTypeFields>;

export const eventTypeView = z
  .object({
    name: z.string(),
    description: z.string(),
    example_json: z.string().nullable().describe('The example as text, so that its numbers stay exact.'),
    schema: jsonSchema.nullable(),
    schema_json: z.string().nullable().describe('The schema as text, so that its numbers stay exact.'),
  })
  .meta({ id: 'EventType' });
export type EventTypeView = z.infer<typeof eventTypeView>;

export function presentEventType({ name, description, example, schema }: EventType): EventTypeView {
  return {
    name,
    description,
    example_json: example,
    schema: JSON.parse(schema ?? 'null') as EventTypeView['schema'],
    schema_json: schema,
  };
}
