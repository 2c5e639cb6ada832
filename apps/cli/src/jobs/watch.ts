import { isFinished, waitForJob, type AdminClient, type Schemas } from '#sdk';
import { outageNotes } from '../client/outage-notes.js';
import { Failure } from '../client/exit-code.js';
import { withProgress } from '../terminal/progress.js';
import { JOB_WORDS } from './describe.js';

/** Long enough for a restart, and a script still ends. */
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
