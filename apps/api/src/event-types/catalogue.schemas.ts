import { z } from 'zod';
import { apiVersion } from '#core';
import { visibility } from './event-type.schemas.js';

export const exportQuery = z.strictObject({
  format: z.enum(['json', 'yaml']).default('json'),
  api_version: apiVersion
    .optional()
    .describe(
      "Describe the types in this version. Left out, it is that of the key's tenant, or else the current one.",
    ),
});
export type ExportQuery = z.infer<typeof exportQuery>;

export const importQuery = z.strictObject({
  body: z
    .enum(['auto', 'envelope', 'data'])
    .default('auto')
    .describe("What a webhook's body is. With `auto`, one that has `type` and `data` is an envelope."),
  examples: z.enum(['take', 'skip']).default('take').describe("Whether to take the document's examples."),
  dry_run: z.enum(['true', 'false']).default('false').describe('Tell what would be done, and do nothing.'),
});
export type ImportQuery = z.infer<typeof importQuery>;

export const importedType = z
  .object({ name: z.string(), result: z.enum(['created', 'updated', 'unchanged']), visibility })
  .meta({ id: 'ImportedEventType' });
export type ImportedTypeView = z.infer<typeof importedType>;
