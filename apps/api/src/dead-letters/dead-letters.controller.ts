import { Body, Get, Param, Post, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { SUPPORT_VIEWS } from '../access/support-views.js';
import { ofPage, ofResource } from '../access/withholding.js';
import { deliveryView, type DeliveryView } from '../deliveries/delivery.schemas.js';
import { idPath, type IdPath } from '../http/fields.js';
import { listOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { STARTS_JOB, type JobView } from '../jobs/job.schemas.js';
import {
  causeQuery,
  causes,
  deadLetterOrder,
  deadLetterQuery,
  recoveryOrder,
  type CauseQuery,
  type Causes,
  type DeadLetterOrder,
  type DeadLetterQuery,
  type RecoveryOrder,
} from './dead-letter.schemas.js';
import { DeadLettersService } from './dead-letters.service.js';
import { unquotedCauses } from './unquoted-causes.js';

@ApiController('', 'Dead letters')
export class DeadLettersController {
  constructor(private readonly letters: DeadLettersService) {}

  @Get('dead-letters')
  @Route('List dead deliveries, newest event first', {
    access: 'read',
    forSupport: ofPage(SUPPORT_VIEWS.delivery),
    answer: listOf(deliveryView),
  })
  list(
    @Who() caller: Caller,
    @Query({ schema: deadLetterQuery }) query: DeadLetterQuery,
  ): Promise<Page<DeliveryView>> {
    return this.letters.list(caller, query);
  }

  @Get('dead-letters/causes')
  @Route('Group dead deliveries by cause, commonest first', {
    access: 'read',
    forSupport: unquotedCauses,
    answer: causes,
  })
  causes(@Who() caller: Caller, @Query({ schema: causeQuery }) query: CauseQuery): Promise<Causes> {
    return this.letters.causes(caller, query);
  }

  @Post('dead-letters/replay')
  @Route('Replay dead deliveries, but for those of disabled webhooks', {
    access: 'manage',
    forSupport: ofResource(SUPPORT_VIEWS.job),
    audit: 'dead_letter.replay',
    ...STARTS_JOB,
  })
  replay(
    @Who() caller: Caller,
    @Body({ schema: deadLetterOrder }) order: DeadLetterOrder,
  ): Promise<Resource<JobView>> {
    return wrap(this.letters.start(caller, 'replay', order));
  }

  @Post('dead-letters/discard')
  @Route('Give dead deliveries up: they become cancelled, and expire', {
    access: 'manage',
    audit: 'dead_letter.discard',
    ...STARTS_JOB,
  })
  discard(
    @Who() caller: Caller,
    @Body({ schema: deadLetterOrder }) order: DeadLetterOrder,
  ): Promise<Resource<JobView>> {
    return wrap(this.letters.start(caller, 'discard', order));
  }

  @Post('webhooks/:id/recover')
  @Route('Send a webhook what it is missing', {
    access: 'manage',
    forSupport: ofResource(SUPPORT_VIEWS.job),
    audit: 'webhook.recover',
    ...STARTS_JOB,
  })
  recover(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: recoveryOrder }) order: RecoveryOrder,
  ): Promise<Resource<JobView>> {
    return wrap(this.letters.recover(caller, id, order));
  }
}
