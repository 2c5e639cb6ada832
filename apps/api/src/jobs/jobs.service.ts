import { Injectable } from '@nestjs/common';
import { EntityManager, IsNull, Not } from 'typeorm';
import { SECOND } from '#core';
import { JobRunner, ending } from '#pipeline';
import { Job, removeJobParts, trimJobs, type JobKind, type Selection } from '#store';
import type { Caller } from '../access/caller.js';
import { findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { presentJob, type JobQuery, type JobView } from './job.schemas.js';

const MOST_UNFINISHED_PER_TENANT = 100;

export type JobOrder = Omit<Selection, 'since' | 'until'> & { since?: Date; until?: Date; dry_run: boolean };

@Injectable()
export class JobsService {
  constructor(
    private readonly db: EntityManager,
    private readonly runner: JobRunner,
  ) {}

  /**
   * A job selects nothing later than its start, so a delivery that dies again during a replay is not replayed for ever.
   */
  async start(
    kind: JobKind,
    tenant: string | undefined,
    { since, until, dry_run, ...terms }: JobOrder,
  ): Promise<JobView> {
    const unfinished = { tenant: tenant ?? IsNull(), stepDueAt: Not(IsNull()) };
    if (kind !== 'erase' && (await this.db.countBy(Job, unfinished)) >= MOST_UNFINISHED_PER_TENANT) {
      throw new Problem(
        429,
        `a tenant may have ${MOST_UNFINISHED_PER_TENANT} unfinished jobs; wait for one or cancel it`,
      );
    }
    if (tenant !== undefined) await trimJobs(this.db, tenant);
    const end = new Date(Math.min(until?.getTime() ?? Infinity, Date.now() + 1));
    const selection = { ...terms, since: since?.toISOString(), until: end.toISOString() };
    const fields = { kind, tenant: tenant ?? null, selection, isDryRun: dry_run };
    return this.counted(await this.db.transaction((db) => this.runner.create(db, fields)));
  }

  async counted(job: Job): Promise<JobView> {
    return presentJob(await this.runner.count(job, 2 * SECOND));
  }

  list(caller: Caller, { tenant, status, ...page }: JobQuery): Promise<Page<JobView>> {
    return findPage(this.db, Job, { where: { ...caller.where(tenant), status }, ...page }, presentJob);
  }

  async get(caller: Caller, id: string): Promise<JobView> {
    const job = found(await this.db.findOneBy(Job, { id, ...caller.where() }), 'job');
    caller.scope(job.tenant ?? undefined);
    return presentJob(job);
  }

  async cancel(caller: Caller, id: string): Promise<JobView> {
    const { kind } = await this.get(caller, id);
    if (kind === 'erase' && caller.isBound) throw new Problem(403, 'only the operator can cancel an erasure');
    await this.db.update(Job, { id, stepDueAt: Not(IsNull()) }, ending('cancelled'));
    await removeJobParts(this.db, id);
    return this.get(caller, id);
  }
}
