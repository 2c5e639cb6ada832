import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EntityManager } from 'typeorm';
import { SECOND, newId } from '#core';
import { reasonOf } from '#runtime';
import {
  Job,
  StepLimit,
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
import { DISCARD_WORK, RESTORE_WORK, ReplayWork } from './dead-letter-work.js';
import { ERASE_WORK } from './erase-work.js';
import { RecoverWork } from './recover-work.js';
import type { CandidatePage, Work } from './work.js';

/** A step that changes rows holds locks on order, which other tenants' endpoints share, so it is kept short. */
const PER_STEP = { parts: 50, counted: 10_000, changed: 500 };
/**
 * A step reads at least this many rows of a part, so that it gets past rows that do not match even with little room.
 */
const FEWEST_LOOKED_AT = 200;
/** How long a part waits for room at an endpoint that is sending, and at one that is not. */
const WAIT_MS = { sending: 200, stalled: 2 * SECOND };

export type NewJob = Pick<Job, 'kind' | 'tenant' | 'selection' | 'isDryRun'>;

/**
 * Runs jobs in steps. A job has one part for each endpoint, and goes over them twice: first to count, then to act. A
 * step stores its changes and its progress in one transaction, so a restart repeats and skips nothing.
 */
@Injectable()
export class JobRunner {
  private readonly works: Record<JobKind, Work>;
  /** By job and pass, so that one job's slow rows do not shorten another's steps. */
  private readonly limits = new LRUCache<string, StepLimit>({ max: 1000 });
  private lastStepAt = 0;
  private lastTenant: string | null = null;

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    replay: ReplayWork,
    recover: RecoverWork,
  ) {
    this.works = { replay, recover, discard: DISCARD_WORK, restore: RESTORE_WORK, erase: ERASE_WORK };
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

  /** Runs a new job's counting steps here for up to `forMs`, since the API's caller usually waits for the count. */
  async count(job: Job, forMs: number): Promise<Job> {
    const deadline = Date.now() + forMs;
    try {
      while (job.status === 'counting' && Date.now() <= deadline) {
        if (!(await this.step(job))) await sleep(10);
        job = await this.db.findOneByOrFail(Job, { seq: job.seq });
      }
    } catch (error) {
      // The retry role will finish the count. An error here would make the caller start a second job.
      if (!isUnavailable(error)) throw error;
    }
    return job;
  }

  /** Runs one step of a due job, of the tenant whose turn it is. Returns true if it should be called again at once. */
  async work(): Promise<boolean> {
    const due = await nextDueJob(this.db, this.lastTenant);
    if (due) this.lastTenant = due.tenant;
    if (due && (await this.step(due))) this.lastStepAt = Date.now();
    else if (Date.now() - this.lastStepAt < SECOND) await sleep(WAIT_MS.sending / 2);
    else return false;
    return true;
  }

  private async step(due: Pick<Job, 'seq' | 'status'>): Promise<boolean> {
    // Refresh before the transaction. Inside it, concurrent steps could hold every connection and wait for another.
    await this.endpoints.refresh();
    const taken: Job[] = [];
    try {
      await this.limitOf(due).run((limit) =>
        this.db.transaction(async (transaction) => {
          const job = await takeJob(transaction, due);
          if (!job) return;
          taken.push(job);
          await transaction.update(Job, { seq: job.seq }, await this.advance(transaction, job, limit));
        }),
      );
    } catch (error) {
      const changes = isUnavailable(error)
        ? { stepDueAt: new Date(Date.now() + WAIT_MS.stalled) }
        : { ...ending('failed'), error: reasonOf(error) };
      for (const { seq, status } of taken) await this.db.update(Job, { seq, status }, changes);
      throw error;
    }
    return taken.length > 0;
  }

  private limitOf({ seq, status }: Pick<Job, 'seq' | 'status'>): StepLimit {
    const key = `${seq} ${status}`;
    const limit =
      this.limits.get(key) ?? new StepLimit(status === 'counting' ? PER_STEP.counted : PER_STEP.changed);
    this.limits.set(key, limit);
    return limit;
  }

  /** Does one step, and returns the job's changed columns. */
  private async advance(db: EntityManager, job: Job, limit: number): Promise<Partial<Job>> {
    const { selected, stepDueAt } = await this.select(db, job, limit);
    if (job.status === 'running') {
      const done = job.done + (selected.length > 0 ? await this.works[job.kind].act(db, selected, job) : 0);
      return stepDueAt ? { done, stepDueAt } : { done, ...ending('done') };
    }
    const tally = { total: job.total + selected.length, counts: countsWith(job, selected) };
    const { max_total: most = Infinity } = job.selection;
    if (tally.total > most) {
      return {
        ...tally,
        ...ending('failed'),
        error: `More than the ${most} that were counted match now, so nothing was changed.`,
      };
    }
    if (stepDueAt) return { ...tally, stepDueAt };
    if (job.isDryRun || tally.total === 0) return { ...tally, ...ending('done') };
    await this.startPass(db, job);
    return { ...tally, status: 'running' };
  }

  /** Selects the next rows of each due part and advances its cursor. `stepDueAt` is null when no part is left. */
  private async select(
    db: EntityManager,
    job: Job,
    limit: number,
  ): Promise<{ selected: Candidate[]; stepDueAt: Date | null }> {
    const work = this.works[job.kind];
    const isCounting = job.status === 'counting';
    const selected: Candidate[] = [];
    const moves: Parameters<typeof moveJobParts>[2] = [];
    let budget = limit;

    for (const part of await dueJobParts(db, job.seq, PER_STEP.parts)) {
      if (budget <= 0) break;
      let room = Infinity;
      if (await work.mustWait?.(db, job, part)) room = 0;
      else if (!isCounting) room = await work.roomFor(db, job, part);
      if (room === 0) {
        const { paused, isUnverified, breakerOpenedAt } = this.endpoints.get(part.endpoint) ?? {};
        moves.push({
          ...part,
          waitMs:
            paused === true || isUnverified === true || breakerOpenedAt ? WAIT_MS.stalled : WAIT_MS.sending,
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

function countsWith(job: Job, selected: Candidate[]): Job['counts'] {
  if (job.kind !== 'recover') return null;
  const counts = { ...job.counts };
  for (const { kind } of selected) if (kind) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}

function cutToFit(page: CandidatePage, room: number): CandidatePage {
  let wanted = 0;
  const end = page.candidates.findIndex(({ matches }) => matches && ++wanted > room);
  return end < 0 ? page : { candidates: page.candidates.slice(0, end), isLast: false };
}

export function ending(status: JobStatus): Pick<Job, 'status' | 'stepDueAt' | 'finishedAt'> {
  return { status, stepDueAt: null, finishedAt: new Date() };
}
