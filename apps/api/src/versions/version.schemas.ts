import { z } from 'zod';
import { apiVersion, name } from '#core';

export const versionsQuery = z.object({ tenant: name.optional() });
export type VersionsQuery = z.infer<typeof versionsQuery>;

export const versionList = z
  .object({
    current: z.string().nullable().describe('HOOKLINE_API_VERSION, if it is a date.'),
    pinned: z.string().nullable().describe("The tenant's `api_version`, which its new webhooks take."),
    versions: z
      .array(
        z.object({
          version: z.string(),
          types: z.array(z.string()).describe('The types whose shape differs in the next newer version.'),
        }),
      )
      .describe('Newest first.'),
  })
  .meta({ id: 'Versions' });
export type VersionList = z.infer<typeof versionList>;

export const comparisonQuery = z.object({
  tenant: name.optional().describe('Needed if several tenants have an event with this id.'),
  from: apiVersion.optional().describe("The tenant's version if left out."),
  to: apiVersion.optional().describe('The event as it was published if left out.'),
});
export type ComparisonQuery = z.infer<typeof comparisonQuery>;

const side = z.object({
  api_version: z.string().nullable().describe('What the body says. An older event keeps its own.'),
  payload: z.string().nullable().describe("The body, before a webhook's format and transform."),
  error: z.string().nullable().describe('Why there is no payload.'),
});
export type ComparedSide = z.infer<typeof side>;

export const MOST_CHANGES = 200;

export const comparison = z
  .object({
    id: z.string(),
    type: z.string(),
    from: side,
    to: side,
    changes: z
      .array(
        z.object({
          path: z.string().describe('As a filter writes it.'),
          before: z.string().nullable().describe('JSON as text. Null if the field is added.'),
          after: z.string().nullable().describe('JSON as text. Null if the field is removed.'),
        }),
      )
      .nullable()
      .describe(`The first ${MOST_CHANGES} differences in \`data\`. Null if either side has no payload.`),
  })
  .meta({ id: 'Comparison' });
export type Comparison = z.infer<typeof comparison>;
