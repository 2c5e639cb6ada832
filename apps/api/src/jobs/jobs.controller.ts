import { Body, Get, Param, Post, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { SUPPORT_VIEWS } from '../access/support-views.js';
import { ofPage, ofResource } from '../access/withholding.js';
import { idPath, type IdPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  STARTS_JOB,
  jobQuery,
  jobView,
  undoOrder,
  type JobQuery,
  type JobView,
  type UndoOrder,
} from './job.schemas.js';
import { JobsService } from './jobs.service.js';

@ApiController('jobs', 'Jobs')
export class JobsController {
  constructor(private readonly jobs: JobsService) {}

  @Get()
  @Route('List jobs, newest first', {
    access: 'read',
    forSupport: ofPage(SUPPORT_VIEWS.job),
    answer: listOf(jobView),
  })
  list(@Who() caller: Caller, @Query({ schema: jobQuery }) query: JobQuery): Promise<Page<JobView>> {
    return this.jobs.list(caller, query);
  }

  @Get(':id')
  @Route('Get a job, with its progress', {
    access: 'read',
    forSupport: ofResource(SUPPORT_VIEWS.job),
    answer: resourceOf(jobView),
  })
  get(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<JobView>> {
    return wrap(this.jobs.get(caller, id));
  }

  @Post(':id/cancel')
  @Route('Stop a job. What it has done stays done', {
    access: 'manage',
    forSupport: ofResource(SUPPORT_VIEWS.job),
    audit: 'job.cancel',
    answer: resourceOf(jobView),
  })
  cancel(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<JobView>> {
    return wrap(this.jobs.cancel(caller, id));
  }

  @Post(':id/undo')
  @Route('Undo a discard: what it discarded is dead again, and is not sent', {
    access: 'manage',
    audit: 'job.undo',
    ...STARTS_JOB,
  })
  undo(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: undoOrder }) order: UndoOrder,
  ): Promise<Resource<JobView>> {
    return wrap(this.jobs.undo(caller, id, order));
  }
}
