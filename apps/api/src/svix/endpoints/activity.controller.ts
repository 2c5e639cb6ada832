import { Body, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Who, endSignalOf, type Caller } from '../../access/caller.js';
import { idPath, type IdPath } from '../../http/fields.js';
import { Route, SvixController } from '../../http/routes.js';
import { ReturnsJsonText } from '../raw-json.js';
import {
  exampleOrder,
  recoveryPeriod,
  statsQuery,
  type BackgroundTask,
  type EndpointStats,
  type ExampleOrder,
  type RecoveryPeriod,
  type StatsQuery,
} from './activity.schemas.js';
import { EndpointActivity } from './endpoint-activity.js';
import { endpointPath, type EndpointPath } from './endpoint.schemas.js';

const RECOVERS = { access: 'manage', forSupport: 'shown', audit: 'webhook.recover', status: 202 } as const;

@SvixController('app/:tenant/endpoint/:id')
export class EndpointActivityController {
  constructor(private readonly activity: EndpointActivity) {}

  @Post('recover')
  @Route("Send an endpoint's failed messages again", RECOVERS)
  recover(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: recoveryPeriod }) period: RecoveryPeriod,
  ): Promise<BackgroundTask> {
    return this.activity.startTask(caller, path, 'endpoint.recover', period);
  }

  @Post('replay-missing')
  @Route('Send an endpoint the messages that it has no delivery of', RECOVERS)
  replayMissing(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: recoveryPeriod }) period: RecoveryPeriod,
  ): Promise<BackgroundTask> {
    return this.activity.startTask(caller, path, 'endpoint.replay', period);
  }

  @Post('send-example')
  @ReturnsJsonText()
  @Route("Send a type's example to this endpoint alone, once", {
    access: 'manage',
    audit: 'webhook.test',
    isTestSend: true,
  })
  sendExample(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: exampleOrder }) { eventType }: ExampleOrder,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    return this.activity.sendExample(caller, path, eventType, endSignalOf(reply));
  }

  @Get('stats')
  @Route("Count an endpoint's attempts, and its open deliveries", { access: 'read', forSupport: 'shown' })
  stats(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Query({ schema: statsQuery }) query: StatsQuery,
  ): Promise<EndpointStats> {
    return this.activity.stats(caller, path, query);
  }
}

@SvixController('background-task')
export class BackgroundTasksController {
  constructor(private readonly activity: EndpointActivity) {}

  @Get(':id')
  @Route('Get a recovery or a replay, with its progress', { access: 'read', forSupport: 'shown' })
  get(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<BackgroundTask> {
    return this.activity.getTask(caller, id);
  }
}
