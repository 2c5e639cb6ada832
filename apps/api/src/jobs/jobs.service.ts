import { Injectable } from '@nestjs/common';
import { And, EntityManager, Equal, IsNull, Not, type FindOperator } from 'typeorm';
import { SECOND, Settings } from '#core';
import { JobRunner, ending } from '#pipeline';
import { Job, removeJobParts, trimJobs, type JobKind, type Selection } from '#store';
import type { Caller } from '../access/caller.js';
import { findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { presentJob, type JobQuery, type JobView, type UndoOrder } from './job.schemas.js';

const MOST_UNFINISHED_PER_TENANT = 100;

type JobOrder = Omit<Selection, 'since' | 'until'> & { since?: Date; until?: Date; dry_run: boolean };

@Injectable()
export class JobsService {
  constructor(
    private readonly db: EntityManager,
    private readonly runner: JobRunner,
    private readonly settings: Settings,
  ) {}

  async start(kind: JobKind, tenant: string | undefined, order: JobOrder): Promise<JobView> {
    if (kind !== 'erase') await this.requireRoom(tenant);
    return this.create(kind, tenant, order);
  }

  /**
   * A job selects nothing later than its start, so a delivery that dies again during a replay is not replayed for ever.
   */
  private async create(
    kind: JobKind,
    tenant: string | undefined,
    { since, until, dry_run, ...terms }: JobOrder,
  ): Promise<JobView> {
    if (tenant !== undefined) await trimJobs(this.db, tenant);
    const end = new Date(Math.min(until?.getTime() ?? Infinity, Date.now() + 1));
    const selection = { ...terms, since: since?.toISOString(), until: end.toISOString() };
    const fields = { kind, tenant: tenant ?? null, selection, isDryRun: dry_run };
    return this.counted(await this.db.transaction((db) => this.runner.create(db, fields)));
  }

  /** The job `toStop` is not counted, since the new one takes its place. */
  async requireRoom(tenant: string | undefined, toStop?: string): Promise<void> {
    const others = toStop === undefined ? {} : { id: Not(toStop) };
    const unfinished = { ...others, tenant: tenant ?? IsNull(), stepDueAt: Not(IsNull()) };
    if ((await this.db.countBy(Job, unfinished)) < MOST_UNFINISHED_PER_TENANT) return;
    throw new Problem(
      429,
      `${MOST_UNFINISHED_PER_TENANT} jobs are unfinished, which is the limit; wait for one or stop it`,
    );
  }

  async counted(job: Job): Promise<JobView> {
    return presentJob(await this.runner.count(job, 2 * SECOND), this.settings.retentionMs);
  }

  list(caller: Caller, { tenant, status, kind, dry_run, ...page }: JobQuery): Promise<Page<JobView>> {
    const where = { ...caller.where(tenant), status, ...kindInSight(caller, kind), isDryRun: dry_run };
    return findPage(this.db, Job, { where, ...page }, (job) => this.presentTo(caller, job));
  }

  async get(caller: Caller, id: string): Promise<JobView> {
    const job = found(await this.db.findOneBy(Job, { id, ...caller.where(), ...kindInSight(caller) }), 'job');
    caller.scope(job.tenant ?? undefined);
    return this.presentTo(caller, job);
  }

  /** With a tag's hash, a tenant could test guesses at the tag. */
  private presentTo({ isBound }: Caller, job: Job): JobView {
    const view = presentJob(job, this.settings.retentionMs);
    if (isBound) delete view.selection.tag_sha256;
    return view;
  }

  async cancel(caller: Caller, id: string): Promise<JobView> {
    const { kind } = await this.get(caller, id);
    if (caller.key.role === 'support' && kind !== 'replay' && kind !== 'recover') {
      throw new Problem(403, 'the role support can stop only a replay or a recovery');
    }
    await this.db.update(Job, { id, stepDueAt: Not(IsNull()) }, ending('cancelled'));
    await removeJobParts(this.db, id);
    return this.get(caller, id);
  }

  /** A discard that is still running is stopped first, or it would go on behind the restore. */
  async undo(caller: Caller, id: string, { dry_run }: UndoOrder): Promise<JobView> {
    const job = await this.get(caller, id);
    if (job.kind !== 'discard' || job.dry_run) throw new Problem(409, 'only a discard can be undone');
    const tenant = job.tenant ?? undefined;
    // An undo that is refused must leave the discard running.
    await this.requireRoom(tenant, dry_run ? undefined : id);
    if (!dry_run) await this.cancel(caller, id);
    return this.create('restore', tenant, { job_id: id, dry_run });
  }
}

/** An erasure counts internal events too, so no tenant sees one. */
function kindInSight({ isBound }: Caller, asked?: JobKind): { kind?: JobKind | FindOperator<JobKind> } {
  if (!isBound) return asked ? { kind: asked } : {};
  const shown = Not<JobKind>('erase');
  return { kind: asked ? And(Equal(asked), shown) : shown };
}
