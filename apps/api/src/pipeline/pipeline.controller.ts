import { Get } from '@nestjs/common';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { pipelineView, type PipelineView } from './pipeline.schemas.js';
import { PipelineService } from './pipeline.service.js';

@ApiController('pipeline', 'Statistics')
export class PipelineController {
  constructor(private readonly pipeline: PipelineService) {}

  @Get()
  @Route('Show what flows through each stage, and what waits there', {
    access: 'inspect',
    forSupport: 'shown',
    answer: resourceOf(pipelineView),
  })
  read(): Promise<Resource<PipelineView>> {
    return wrap(this.pipeline.read());
  }
}
