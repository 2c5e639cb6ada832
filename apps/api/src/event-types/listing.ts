// How a type is shown to customers. None of it decides which events are accepted or sent.
import { z } from 'zod';
import { isTree, name, parseJson, readJson, writeJson } from '#core';
import type { EventType } from '#store';

type Listing = Pick<EventType, 'isArchived' | 'isDeprecated' | 'groupName' | 'unenforcedSchemas'>;

const ARCHIVED = 'It is no longer offered to customers. Its events are still accepted and sent.';
const UNENFORCED = "A JSON object of schemas, as text, that no event is checked against: Svix's `schemas`.";
const KEPT = 'Left out, it stays as it is.';

export const listingView = z.object({
  archived: z.boolean().describe(ARCHIVED),
  deprecated: z.boolean(),
  group: z.string().nullable(),
  unenforced_schemas_json: z.string().nullable().describe(UNENFORCED),
});

export const listingFields = z.object({
  archived: z.boolean().optional().describe(`${ARCHIVED} ${KEPT}`),
  deprecated: z.boolean().optional().describe(KEPT),
  group: name.nullish().describe(KEPT),
  unenforced_schemas_json: z
    .string()
    .refine(holdsSchemas, 'must hold a JSON object whose members are objects')
    .nullish()
    .describe(`${UNENFORCED} ${KEPT}`),
});

function holdsSchemas(text: string): boolean {
  const schemas = parseJson(Buffer.from(text));
  return isTree(schemas) && Object.values(schemas).every(isTree);
}

/** What is left out stays, so that a script that knows nothing of these fields does not reset them. */
export function listingOf(before: Listing | null, fields: z.infer<typeof listingFields> = {}): Listing {
  const {
    archived = before?.isArchived ?? false,
    deprecated = before?.isDeprecated ?? false,
    group = before?.groupName ?? null,
    unenforced_schemas_json: unenforcedSchemas = before?.unenforcedSchemas ?? null,
  } = fields;
  return { isArchived: archived, isDeprecated: deprecated, groupName: group, unenforcedSchemas };
}

export function presentListing(type: Listing): z.infer<typeof listingView> {
  return {
    archived: type.isArchived,
    deprecated: type.isDeprecated,
    group: type.groupName,
    unenforced_schemas_json: type.unenforcedSchemas,
  };
}

/** The data of a test send: the type's own example, or else the first in its unenforced schema "1", where Svix keeps it. */
export function exampleOf(type: EventType | null): string | null {
  if (!type?.unenforcedSchemas || type.example !== null) return type?.example ?? null;
  const examples = (readJson(type.unenforcedSchemas) as Record<string, { examples?: unknown }>)['1']
    ?.examples;
  return Array.isArray(examples) && examples.length > 0 ? writeJson(examples[0]) : null;
}
