import { z } from 'zod';
import { DEAD_REASONS, name } from '#core';
import { MOST_DEAD_LETTERS_GROUPED, RECOVERY_KINDS } from '#store';
import { diagnosis } from '../deliveries/delivery.schemas.js';
import { subjectTerms } from '../events/subject-terms.js';
import { dryRun, statusTerm, text, timeInput, timestamp, typeTerm, wholeNumber } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';

const whose = {
  tenant: name.optional(),
  webhook_id: name.optional(),
  since: timeInput.optional().describe('Those that died from this time on.'),
  until: timeInput.optional().describe('Those that died before this time.'),
  response_status: statusTerm,
};

const which = {
  ...whose,
  type: typeTerm,
  ...subjectTerms,
  reason: z.enum(DEAD_REASONS).optional(),
  last_error: text(1000).optional().describe('The whole text, as a cause gives it.'),
};

export const deadLetterQuery = pageQuery.extend(which);
export type DeadLetterQuery = z.infer<typeof deadLetterQuery>;

export const causeQuery = z.strictObject({ ...whose, limit: pageQuery.shape.limit });
export type CauseQuery = z.infer<typeof causeQuery>;

export const deadLetterOrder = z
  .strictObject({
    ...which,
    max_total: wholeNumber(0, Number.MAX_SAFE_INTEGER)
      .optional()
      .describe("A dry run's `total`. If more match now, the job fails and changes nothing."),
    all: z.boolean().default(false).describe('Needed when nothing else narrows it down.'),
    dry_run: dryRun,
  })
  .refine((order) => order.all || order.dry_run || Object.keys(which).some((term) => term in order), {
    path: ['all'],
    error: 'must be true to take every dead letter; or narrow it to a tenant, endpoint, type or time',
  });
export type DeadLetterOrder = z.infer<typeof deadLetterOrder>;

export const recoveryOrder = z.strictObject({
  since: timeInput.describe('Events that were accepted from this time on.'),
  until: timeInput.optional(),
  type: typeTerm,
  include: z
    .array(z.enum(RECOVERY_KINDS))
    .min(1)
    .max(RECOVERY_KINDS.length)
    .optional()
    .describe(
      'Dead letters, events that it has no delivery of, deliveries that wait for a try, and delivered ones. By default `dead` and `unsent`.',
    ),
  enable: z
    .boolean()
    .default(false)
    .describe('Enable the webhook first, if it is disabled. A dry run only counts.'),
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
  cause_count: z.int().describe('How many causes there are, including those past the limit.'),
  complete: z
    .boolean()
    .describe(`False if only the first ${MOST_DEAD_LETTERS_GROUPED} dead letters were counted.`),
});
export type Causes = z.infer<typeof causes>;
