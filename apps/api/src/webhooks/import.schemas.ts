import { z } from 'zod';
import { signingSecret } from '#core';
import { dryRun } from '../http/fields.js';
import { openApiSchemaOf } from '../http/openapi.js';
import { problemDocument } from '../http/problem.js';
import { listedEndpoint } from '../svix/endpoints/listed-endpoint.js';
import { newWebhook } from './webhook.schemas.js';

const MOST_PER_IMPORT = 200;

export const importedWebhook = newWebhook.extend({
  id: z.unknown().optional().describe("Names the webhook to update, if it is one of the tenant's."),
  secret: signingSecret.optional().describe('The secret that the receiver has. Required for a new webhook.'),
});
export type ImportedWebhook = z.infer<typeof importedWebhook>;

export const webhookImport = z.strictObject({
  // Each is checked by itself, so that one bad row does not hide the others' results.
  webhooks: z
    .array(
      z.unknown().meta({
        anyOf: [
          openApiSchemaOf(importedWebhook),
          { ...openApiSchemaOf(listedEndpoint), title: 'SvixEndpoint' },
        ],
      }),
    )
    .max(MOST_PER_IMPORT, `must be at most ${MOST_PER_IMPORT} to a call`),
  dry_run: dryRun,
});
export type WebhookImport = z.infer<typeof webhookImport>;

export const importResult = z
  .object({
    result: z.enum(['created', 'updated', 'unchanged', 'refused']),
    id: z.string().nullable().describe('Null if it was refused, or is new in a dry run.'),
    detail: z.string().optional().describe('Why it was refused.'),
    errors: problemDocument.shape.errors,
  })
  .meta({ id: 'ImportResult' });
export type ImportResult = z.infer<typeof importResult>;
