import { z } from 'zod';
import { asOfVersion } from '#core';
import type { EventType } from '#store';
import { eventTypeFields, typePath } from '../../event-types/event-type.schemas.js';
import { queryFlag, svixName, unsupported } from '../fields.js';
import { order, svixPageFields } from '../paging.js';

const featureFlags = unsupported(
  'every customer sees every public type, so leave it out only if all of them may see this one',
);

export const eventTypeUpdate = z.strictObject({
  description: eventTypeFields.shape.description.unwrap(),
  archived: z.boolean().optional(),
  deprecated: z.boolean().optional(),
  schemas: z.record(z.string(), z.record(z.string(), z.unknown())).nullish(),
  groupName: svixName.nullish(),
  featureFlag: featureFlags,
  featureFlags,
});

export const eventTypeIn = eventTypeUpdate.extend({ name: svixName.pipe(typePath.shape.name) });
export type EventTypeIn = z.infer<typeof eventTypeIn>;

export const eventTypePatch = eventTypeUpdate.partial();
export type EventTypePatch = z.infer<typeof eventTypePatch>;

export const eventTypeQuery = z.strictObject({
  ...svixPageFields(/^.{1,256}$/),
  order: order.default('ascending'),
  include_archived: queryFlag.default(false),
  with_content: queryFlag.default(false),
});
export type EventTypeQuery = z.infer<typeof eventTypeQuery>;

export const deletionQuery = z.strictObject({ expunge: queryFlag.default(false) });
export type DeletionQuery = z.infer<typeof deletionQuery>;

/** The columns that a type needs without its schemas. */
export const SUMMARY = {
  name: true,
  description: true,
  isArchived: true,
  isDeprecated: true,
  groupName: true,
  createdAt: true,
  changedAt: true,
} as const;

/** A type that has only an enforced schema shows that one. */
export function schemasOf(type: EventType, version?: string): string | null {
  return type.unenforcedSchemas ?? enforcedSchemasOf(type, version);
}

export function enforcedSchemasOf(type: EventType, version?: string): string | null {
  const { schema } = asOfVersion(type, version);
  return schema && `{"1":${schema}}`;
}

/** A type as JSON. It is text, since parsing `schemas` would change its numbers. */
export function eventTypeJson(type: Pick<EventType, keyof typeof SUMMARY>, schemas: string | null): string {
  const fields = JSON.stringify({
    name: type.name,
    description: type.description,
    archived: type.isArchived,
    deprecated: type.isDeprecated,
    groupName: type.groupName,
    featureFlag: null,
    featureFlags: null,
    createdAt: type.createdAt,
    updatedAt: type.changedAt ?? type.createdAt,
  });
  return `${fields.slice(0, -1)},"schemas":${schemas ?? 'null'}}`;
}
