import type { QueryOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { shortTime } from '../terminal/words.js';
import { requireDone, runInBulk, watchJob, type BulkOptions } from './bulk.js';
import { progressOf, remarkOn } from './describe.js';

export function listJobs(context: Context, options: ListOptions & QueryOf<'/api/jobs'>): Promise<void> {
  const { tenant, status } = options;
  return printList(context, options, {
    of: 'jobs',
    rows: (limit) => context.api.list('/api/jobs', { query: { tenant, status, limit } }),
    columns: {
      id: (job) => job.id,
      kind: (job) => job.kind,
      tenant: (job) => job.tenant,
      created: (job) => shortTime(job.created_at),
      status: (job) => job.status,
      progress: (job) => (job.dry_run ? `${job.total} (dry run)` : `${job.done}/${job.total}`),
    },
  });
}

export async function showJob(context: Context, id: string, { wait }: { wait?: boolean }): Promise<void> {
  const { data } = await context.api.get('/api/jobs/{id}', { path: { id } });
  const job = wait ? await watchJob(context.api, data) : data;
  printResult(context, job, describeJob(job));
  if (wait) requireDone(job);
}

export async function cancelJob(context: Context, id: string): Promise<void> {
  const { data: job } = await context.api.post('/api/jobs/{id}/cancel', { path: { id } });
  const outcome =
    job.status === 'cancelled' ? `Cancelled ${id}.` : `${id} had already ended (${job.status}).`;
  printResult(context, job, `${outcome} ${progressOf(job)}`);
}

export function undoJob(context: Context, id: string, options: BulkOptions): Promise<void> {
  return runInBulk(context, options, ({ dry_run }) =>
    context.api.post('/api/jobs/{id}/undo', { path: { id }, body: { dry_run } }),
  );
}

function describeJob(job: Schemas['Job']): string {
  return details({
    Job: job.id,
    Kind: job.dry_run ? `${job.kind} (dry run)` : job.kind,
    Tenant: job.tenant,
    Selection: Object.entries(job.selection)
      .map((term) => term.join('='))
      .join(', '),
    Status: job.status,
    Progress: progressOf(job),
    Note: remarkOn(job),
    Error: job.error,
    Created: shortTime(job.created_at),
    Finished: shortTime(job.finished_at),
  });
}
