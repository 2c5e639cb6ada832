import { Get, Param, Post, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { idPath, type IdPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { jobQuery, jobView, type JobQuery, type JobView } from './job.schemas.js';
import { JobsService } from './jobs.service.js';

@ApiController('jobs', 'Jobs')
export class JobsController {
  constructor(private readonly jobs: JobsService) {}

  @Get()
  @Route('List jobs, newest first', { access: 'read', answer: listOf(jobView) })
  list(@Who() caller: Caller, @Query({ schema: jobQuery }) query: JobQuery): Promise<Page<JobView>> {
    return this.jobs.list(caller, query);
  }

  @Get(':id')
  @Route('Get a job, with its progress', { access: 'read', answer: resourceOf(jobView) })
  get(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<JobView>> {
    return wrap(this.jobs.get(caller, id));
  }

  @Post(':id/cancel')
  @Route('Stop a job. What it has done stays done', {
    access: 'manage',
    audit: 'job.cancel',
    answer: resourceOf(jobView),
  })
  cancel(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<JobView>> {
    return wrap(this.jobs.cancel(caller, id));
  }
}
