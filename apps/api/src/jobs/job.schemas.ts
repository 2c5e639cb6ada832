import { z } from 'zod';
import { name } from '#core';
import { JOB_KINDS, JOB_STATUSES, type Job } from '#store';
import { dryRun, timestamp } from '../http/fields.js';
import { pageQuery, resourceOf } from '../http/paging.js';

export const jobQuery = pageQuery.extend({
  tenant: name.optional(),
  status: z.enum(JOB_STATUSES).optional(),
  kind: z.enum(JOB_KINDS).optional(),
  dry_run: z.stringbool({ truthy: ['true'], falsy: ['false'] }).optional(),
});
export type JobQuery = z.infer<typeof jobQuery>;

export const undoOrder = z.strictObject({ dry_run: dryRun });
export type UndoOrder = z.infer<typeof undoOrder>;

export const jobView = z
  .object({
    id: z.string(),
    kind: z.enum(JOB_KINDS),
    tenant: z.string().nullable(),
    selection: z.record(z.string(), z.union([z.string(), z.number(), z.array(z.string())])),
    dry_run: z.boolean(),
    status: z.enum(JOB_STATUSES).describe('A dry run goes from `counting` straight to `done`.'),
    total: z.int().describe('How many deliveries or events it is for. It grows while the job is counting.'),
    counts: z
      .object({ dead: z.int(), unsent: z.int(), waiting: z.int(), delivered: z.int() })
      .nullable()
      .describe("A recovery's `total`, by kind."),
    done: z.int().describe('How many of those it has queued, discarded, restored or erased.'),
    error: z.string().nullable(),
    created_at: timestamp,
    finished_at: timestamp.nullable(),
    restorable_until: timestamp.nullable().describe('Until when a discard can be undone.'),
  })
  .meta({ id: 'Job' });
export type JobView = z.infer<typeof jobView>;

export const STARTS_JOB = { status: 202, answer: resourceOf(jobView) };

export function presentJob(job: Job, retentionMs: number): JobView {
  const { id, kind, tenant, selection, isDryRun, status, total, counts, done, error, createdAt } = job;
  return {
    id,
    kind,
    tenant,
    selection: { ...selection },
    dry_run: isDryRun,
    status,
    total,
    counts: counts && { dead: 0, unsent: 0, waiting: 0, delivered: 0, ...counts },
    done,
    error,
    created_at: createdAt.toISOString(),
    finished_at: job.finishedAt?.toISOString() ?? null,
    restorable_until: kind === 'discard' ? new Date(createdAt.getTime() + retentionMs).toISOString() : null,
  };
}
