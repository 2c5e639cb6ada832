import { z } from 'zod';
import { DEAD_REASONS, name } from '#core';
import { MOST_DEAD_LETTERS_GROUPED } from '#store';
import { diagnosis } from '../deliveries/delivery.schemas.js';
import {
  dryRun,
  text,
  timeInput,
  timestamp,
  typeTerm,
  wholeNumber,
  wholeNumberInQuery,
} from '../http/fields.js';
import { pageQuery } from '../http/paging.js';

const whose = {
  tenant: name.optional(),
  webhook_id: name.optional(),
  since: timeInput.optional().describe('Those that died from this time on.'),
  until: timeInput.optional().describe('Those that died before this time.'),
};

const which = {
  ...whose,
  type: typeTerm,
  reason: z.enum(DEAD_REASONS).optional(),
  last_error: text(1000).optional().describe('The whole text, as a cause gives it.'),
};

export const deadLetterQuery = pageQuery.extend({
  ...which,
  response_status: wholeNumberInQuery(100, 999).optional(),
});
export type DeadLetterQuery = z.infer<typeof deadLetterQuery>;

export const causeQuery = z.strictObject({ ...whose, limit: pageQuery.shape.limit });
export type CauseQuery = z.infer<typeof causeQuery>;

export const deadLetterOrder = z
  .strictObject({
    ...which,
    response_status: wholeNumber(100, 999).optional(),
    all: z.boolean().default(false).describe('Needed when nothing else narrows it down.'),
    dry_run: dryRun,
  })
  .refine(({ all, dry_run, ...terms }) => all || dry_run || Object.keys(terms).length > 0, {
    path: ['all'],
    error: 'must be true to take every dead letter; or give a tenant, webhook_id, type or time',
  });
export type DeadLetterOrder = z.infer<typeof deadLetterOrder>;

export const recoveryOrder = z.strictObject({
  since: timeInput.describe('Events that were accepted from this time on.'),
  until: timeInput.optional(),
  type: typeTerm,
  dry_run: dryRun,
});
export type RecoveryOrder = z.infer<typeof recoveryOrder>;

export const causes = z.object({
  data: z.array(
    z
      .object({
        reason: z.enum(DEAD_REASONS),
        response_status: z.int().nullable(),
        last_error: z.string().nullable(),
        diagnosis: diagnosis.nullable(),
        count: z.int(),
        webhooks: z.int(),
        first_at: timestamp,
        last_at: timestamp,
      })
      .meta({ id: 'Cause' }),
  ),
  total: z.int(),
  complete: z
    .boolean()
    .describe(`False if only the first ${MOST_DEAD_LETTERS_GROUPED} dead letters were counted.`),
});
export type Causes = z.infer<typeof causes>;
