import type { EntityManager } from 'typeorm';
import type { Candidate, Job, JobPart } from '#store';

export interface Stretch {
  candidates: Candidate[];
  isLast: boolean;
}

/** What one kind of job does. Every call is made in the transaction that also stores the job's progress. */
export interface Work {
  /** The endpoints to go over, and the event to start after. */
  plan(db: EntityManager, job: Job): Promise<{ endpoints: number[]; after: number }>;
  /** How many rows a part may change now. */
  roomFor(db: EntityManager, job: Job, part: JobPart): Promise<number>;
  next(db: EntityManager, job: Job, part: JobPart, limit: number): Promise<Stretch>;
  /** Gives how many it changed. */
  act(db: EntityManager, selected: Candidate[]): Promise<number>;
}

export function dateOf(time: string | undefined): Date | undefined {
  return time === undefined ? undefined : new Date(time);
}
