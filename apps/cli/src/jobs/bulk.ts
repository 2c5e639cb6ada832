import { isFinished, waitForJob, type AdminClient, type Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { Failure } from '../client/exit-code.js';
import { outageNotes } from '../client/failures.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { note, printResult } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { JOB_WORDS, planOf, progressOf, remarkOn } from './describe.js';

export interface BulkOptions extends ConfirmOptions {
  dryRun?: boolean;
  wait: boolean;
  until?: string;
  /** It is started even with nothing to send, since it also enables its webhook. */
  enable?: boolean;
  /** It is started even with a count of 0, since it does more than is counted. */
  evenIfNone?: true;
}

type Start = (terms: {
  dry_run: boolean;
  until?: string;
  max_total?: number;
}) => Promise<{ data: Schemas['Job'] }>;

/** Counts, asks, starts the job and waits for it. */
export async function runInBulk(context: Context, options: BulkOptions, start: Start): Promise<void> {
  const count = await watchJob(context.api, (await start({ dry_run: true, until: options.until })).data);
  requireDone(count);
  if (count.total === 0 && !options.enable && !options.evenIfNone) {
    const { noun, verb } = JOB_WORDS[count.kind];
    printResult(context, count, `There are no ${noun}s to ${verb}.`);
    return;
  }
  noteRemark(count);
  if (options.dryRun) {
    printResult(context, count, progressOf(count));
    return;
  }

  await confirm(options, `This will ${planOf(count)}. Go on?`);
  // Reuse the count's end time, so that the job includes nothing that arrived while the user was being asked.
  // A disabled webhook would never get those, though.
  const until = options.enable ? options.until : String(count.selection.until);
  const { data: started } = await start({
    dry_run: false,
    until,
    max_total: count.total,
  });
  if (!options.wait) {
    const text = `Started ${started.id}, to ${planOf(count)}. Follow it with \`hookline jobs show ${started.id} --wait\`.`;
    printResult(context, started, text);
    return;
  }
  const job = await watchJob(context.api, started);
  printResult(context, job, progressOf(job));
  if (job.kind === 'discard') noteRemark(job);
  requireDone(job);
}

function noteRemark(job: Job): void {
  const remark = remarkOn(job);
  if (remark) note(remark);
}

/** How long to wait for an unreachable Hookline: enough for a restart, but a script does not hang for ever. */
const LONGEST_OUTAGE_MS = 5 * 60_000;

type Job = Schemas['Job'];

/** Waits for a job under a progress bar. */
export async function watchJob(api: AdminClient, job: Job): Promise<Job> {
  if (isFinished(job)) return job;
  const label = job.dry_run ? 'Counting' : JOB_WORDS[job.kind].doing;
  const ifInterrupted = (): string =>
    job.dry_run
      ? 'Nothing was changed.'
      : `The job goes on. Follow it with \`hookline jobs show ${job.id} --wait\`, or stop it with \`hookline jobs cancel ${job.id}\`.`;
  return withProgress({ label, ifInterrupted }, (progress) => {
    if (!job.dry_run) progress.note(`Waiting for ${job.id}. Ctrl-C stops the waiting, and the job goes on.`);
    return waitForJob(api, job, {
      longestOutageMs: LONGEST_OUTAGE_MS,
      onProgress: ({ status, done, total }) =>
        status === 'counting' ? progress.update(total) : progress.update(done, total),
      ...outageNotes(progress.note),
    });
  });
}

export function requireDone({ id, status, error }: Job): void {
  if (status === 'cancelled') throw new Failure(`${id} was cancelled.`);
  if (status === 'failed') throw new Failure(`${id} failed: ${error ?? 'it gave no reason'}`);
}
