import { z } from 'zod';
import { name } from '#core';
import { JOB_KINDS, JOB_STATUSES, type Job } from '#store';
import { timestamp } from '../http/fields.js';
import { pageQuery, resourceOf } from '../http/paging.js';

export const jobQuery = pageQuery.extend({
  tenant: name.optional(),
  status: z.enum(JOB_STATUSES).optional(),
});
export type JobQuery = z.infer<typeof jobQuery>;

export const jobView = z
  .object({
    id: z.string(),
    kind: z.enum(JOB_KINDS),
    tenant: z.string().nullable(),
    selection: z.record(z.string(), z.union([z.string(), z.number()])),
    dry_run: z.boolean(),
    status: z.enum(JOB_STATUSES).describe('A dry run goes from `counting` straight to `done`.'),
    total: z.int().describe('How many deliveries or events it is for. It grows while the job is counting.'),
    done: z.int().describe('How many of those it has queued, discarded or erased.'),
    error: z.string().nullable(),
    created_at: timestamp,
    finished_at: timestamp.nullable(),
  })
  .meta({ id: 'Job' });
export type JobView = z.infer<typeof jobView>;

export const STARTS_JOB = { status: 202, answer: resourceOf(jobView) };

export function presentJob({
  id,
  kind,
  tenant,
  selection,
  isDryRun,
  status,
  total,
  done,
  error,
  ...job
}: Job): JobView {
  return {
    id,
    kind,
    tenant,
    selection: { ...selection },
    dry_run: isDryRun,
    status,
    total,
    done,
    error,
    created_at: job.createdAt.toISOString(),
    finished_at: job.finishedAt?.toISOString() ?? null,
  };
}
