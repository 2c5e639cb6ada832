import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND, newId } from '#core';
import { reasonOf } from '#runtime';
import {
  Job,
  addJobParts,
  dueJobParts,
  isUnavailable,
  moveJobParts,
  nextDueJob,
  takeJob,
  type Candidate,
  type JobKind,
  type JobStatus,
} from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { DISCARD_WORK, ReplayWork } from './dead-letter-work.js';
import { ERASE_WORK } from './erase-work.js';
import { RecoverWork } from './recover-work.js';
import type { CandidatePage, Work } from './work.js';

const PER_STEP = { parts: 50, counted: 10_000, changed: 2000 };
/** However little room its endpoint has, a part passes over this many rows that it does not want. */
const FEWEST_LOOKED_AT = 200;
/** How long a part waits for room at an endpoint that is sending, and at one that is not. */
const WAIT_MS = { sending: 200, stalled: 2 * SECOND };

export type NewJob = Pick<Job, 'kind' | 'tenant' | 'selection' | 'isDryRun'>;

/** Runs jobs in steps. Each stores its changes and its progress together, so a restart repeats and skips nothing. */
@Injectable()
export class JobRunner {
  private readonly works: Record<JobKind, Work>;
  private lastStepAt = 0;

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    replay: ReplayWork,
    recover: RecoverWork,
  ) {
    this.works = { replay, recover, discard: DISCARD_WORK, erase: ERASE_WORK };
  }

  async create(transaction: EntityManager, fields: NewJob): Promise<Job> {
    const id = newId('job');
    await transaction.insert(Job, {
      ...fields,
      id,
      status: 'counting',
      total: 0,
      done: 0,
      stepDueAt: () => 'now()',
    });
    const job = await transaction.findOneByOrFail(Job, { id });
    await this.startPass(transaction, job);
    return job;
  }

  /** Helps with a new job's count for a moment, since its maker usually waits for that. */
  async count(job: Job, forMs: number): Promise<Job> {
    const deadline = Date.now() + forMs;
    try {
      while (job.status === 'counting' && Date.now() <= deadline) {
        if (!(await this.step(job))) await sleep(10);
        job = await this.db.findOneByOrFail(Job, { seq: job.seq });
      }
    } catch (error) {
      // The job goes on without this help, and an error would have its maker start a second one.
      if (!isUnavailable(error)) throw error;
    }
    return job;
  }

  /** Tells whether to call again at once. */
  async work(): Promise<boolean> {
    const due = await nextDueJob(this.db);
    if (due && (await this.step(due))) this.lastStepAt = Date.now();
    else if (Date.now() - this.lastStepAt < SECOND) await sleep(WAIT_MS.sending / 2);
    else return false;
    return true;
  }

  private async step(due: Pick<Job, 'seq' | 'status'>): Promise<boolean> {
    // Not within the transaction: many steps at once would hold every connection, and wait for one more.
    await this.endpoints.refresh();
    const taken: Job[] = [];
    try {
      await this.db.transaction(async (transaction) => {
        const job = await takeJob(transaction, due);
        if (!job) return;
        taken.push(job);
        await transaction.update(Job, { seq: job.seq }, await this.advance(transaction, job));
      });
    } catch (error) {
      const setback = isUnavailable(error)
        ? { stepDueAt: new Date(Date.now() + WAIT_MS.stalled) }
        : { ...ending('failed'), error: reasonOf(error) };
      for (const { seq, status } of taken) await this.db.update(Job, { seq, status }, setback);
      throw error;
    }
    return taken.length > 0;
  }

  /** Gives what has changed in the job. */
  private async advance(db: EntityManager, job: Job): Promise<Partial<Job>> {
    const { selected, stepDueAt } = await this.select(db, job);
    if (job.status === 'running') {
      const done = job.done + (selected.length > 0 ? await this.works[job.kind].act(db, selected) : 0);
      return stepDueAt ? { done, stepDueAt } : { done, ...ending('done') };
    }
    const total = job.total + selected.length;
    if (stepDueAt) return { total, stepDueAt };
    if (job.isDryRun || total === 0) return { total, ...ending('done') };
    await this.startPass(db, job);
    return { total, status: 'running' };
  }

  /** Moves the parts whose turn it is. With no `stepDueAt`, none is left. */
  private async select(
    db: EntityManager,
    job: Job,
  ): Promise<{ selected: Candidate[]; stepDueAt: Date | null }> {
    const work = this.works[job.kind];
    const isCounting = job.status === 'counting';
    const selected: Candidate[] = [];
    const moves: Parameters<typeof moveJobParts>[2] = [];
    let budget = isCounting ? PER_STEP.counted : PER_STEP.changed;

    for (const part of await dueJobParts(db, job.seq, PER_STEP.parts)) {
      if (budget <= 0) break;
      const room = isCounting ? Infinity : await work.roomFor(db, job, part);
      if (room === 0) {
        const { paused, breakerOpenedAt } = this.endpoints.get(part.endpoint) ?? {};
        moves.push({
          ...part,
          waitMs: paused === true || breakerOpenedAt ? WAIT_MS.stalled : WAIT_MS.sending,
        });
        continue;
      }
      const page = await work.next(db, job, part, Math.min(budget, Math.max(room, FEWEST_LOOKED_AT)));
      budget -= page.candidates.length;
      const { candidates, isLast } = cutToFit(page, room);
      selected.push(...candidates.filter(({ matches }) => matches));
      moves.push({
        endpoint: part.endpoint,
        cursor: isLast ? null : (candidates.at(-1)?.event ?? null),
        waitMs: 0,
      });
    }
    return { selected, stepDueAt: await moveJobParts(db, job.seq, moves) };
  }

  private async startPass(db: EntityManager, job: Job): Promise<void> {
    const { endpoints, after } = await this.works[job.kind].plan(db, job);
    await addJobParts(db, job.seq, endpoints, after);
  }
}

function cutToFit(page: CandidatePage, room: number): CandidatePage {
  let wanted = 0;
  const end = page.candidates.findIndex(({ matches }) => matches && ++wanted > room);
  return end < 0 ? page : { candidates: page.candidates.slice(0, end), isLast: false };
}

export function ending(status: JobStatus): Pick<Job, 'status' | 'stepDueAt' | 'finishedAt'> {
  return { status, stepDueAt: null, finishedAt: new Date() };
}
