import { expect } from '@jest/globals';
import { eventually } from './eventually.js';
import type { Hookline } from './hookline.js';

export interface Job {
  id: string;
  kind: string;
  status: 'counting' | 'running' | 'done' | 'cancelled' | 'failed';
  dry_run: boolean;
  total: number;
  done: number;
  finished_at: string | null;
}

export async function startJob({ api }: Hookline, path: string, order: object): Promise<Job> {
  return (await api.call<{ data: Job }>(202, 'POST', path, order)).data;
}

export async function readJob({ api }: Hookline, { id }: Job): Promise<Job> {
  return (await api.call<{ data: Job }>(200, 'GET', `/api/jobs/${id}`)).data;
}

export function jobIsDone(hookline: Hookline, job: Job): Promise<Job> {
  return eventually(async () => {
    const latest = await readJob(hookline, job);
    expect(latest).toMatchObject({ status: 'done' });
    return latest;
  });
}

export async function runJob(hookline: Hookline, path: string, order: object): Promise<Job> {
  return jobIsDone(hookline, await startJob(hookline, path, order));
}
