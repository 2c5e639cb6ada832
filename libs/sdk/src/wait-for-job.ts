import type { AdminClient } from './admin-client.js';
import type { Schemas } from './operations.js';
import { outlast, type OutageOptions } from './outlast.js';
import { pause } from './pause.js';

const POLL_INTERVAL_MS = 300;

type Job = Schemas['Job'];

export interface WaitOptions extends OutageOptions {
  /** Called with each state of the job, the first and last included. */
  onProgress?: (job: Job) => void;
}

export function isFinished({ status }: Job): boolean {
  return status !== 'counting' && status !== 'running';
}

/** Gives the job once it is done, cancelled or failed. Aborting ends the wait, and not the job. */
export async function waitForJob(client: AdminClient, started: Job, options: WaitOptions = {}): Promise<Job> {
  const { signal, onProgress } = options;
  const path = { id: started.id };
  for (let job = started; ;) {
    onProgress?.(job);
    if (isFinished(job)) return job;
    await pause(POLL_INTERVAL_MS, signal);
    job = (await outlast(() => client.get('/api/jobs/{id}', { path, signal }), options)).data;
  }
}
