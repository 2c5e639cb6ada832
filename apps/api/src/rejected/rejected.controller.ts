import { Delete, Get, Param, Post, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { SUPPORT_VIEWS } from '../access/support-views.js';
import { ofPage, ofResource } from '../access/withholding.js';
import { idPath, type IdPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  rejectedDetail,
  rejectedQuery,
  rejectedView,
  reprocessed,
  type RejectedDetail,
  type RejectedQuery,
  type RejectedView,
  type Reprocessed,
} from './rejected.schemas.js';
import { RejectedService } from './rejected.service.js';

@ApiController('rejected-records', 'Rejected records')
export class RejectedController {
  constructor(private readonly rejected: RejectedService) {}

  @Get()
  @Route('List the Kafka records that could not be used, newest first', {
    access: 'inspect',
    forSupport: ofPage(SUPPORT_VIEWS.rejected),
    answer: listOf(rejectedView),
  })
  list(@Query({ schema: rejectedQuery }) query: RejectedQuery): Promise<Page<RejectedView>> {
    return this.rejected.list(query);
  }

  @Get(':id')
  @Route('Get a rejected record, with its bytes', {
    access: 'inspect',
    forSupport: ofResource(SUPPORT_VIEWS.rejectedDetail),
    audit: 'rejected_record.read',
    answer: resourceOf(rejectedDetail),
  })
  get(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<Resource<RejectedDetail>> {
    return wrap(this.rejected.get(caller, id));
  }

  @Post(':id/reprocess')
  @Route(
    'Process a rejected record again, under the present settings and schemas. If it is accepted, it leaves the list',
    { access: 'operate', audit: 'rejected_record.reprocess', answer: resourceOf(reprocessed) },
  )
  reprocess(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
  ): Promise<Resource<Reprocessed>> {
    return wrap(this.rejected.reprocess(caller, id));
  }

  @Delete(':id')
  @Route('Erase a rejected record', { access: 'operate', audit: 'rejected_record.erase', status: 204 })
  delete(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<void> {
    return this.rejected.delete(caller, id);
  }
}
