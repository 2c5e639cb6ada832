import { Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { Who, type Caller } from '../access/caller.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  healthQuery,
  statisticsQuery,
  statisticsView,
  webhookHealth,
  type HealthQuery,
  type StatisticsQuery,
  type StatisticsView,
  type WebhookHealth,
} from './statistics.schemas.js';
import { StatisticsService } from './statistics.service.js';

@ApiController('statistics', 'Statistics')
export class StatisticsController {
  constructor(private readonly statistics: StatisticsService) {}

  @Get()
  @Route('Count attempts over time, for a webhook, a tenant or all', {
    access: 'read',
    forSupport: 'shown',
    answer: resourceOf(statisticsView),
  })
  read(
    @Who() caller: Caller,
    @Query({ schema: statisticsQuery }) query: StatisticsQuery,
  ): Promise<Resource<StatisticsView>> {
    return wrap(this.statistics.read(caller, query));
  }
}

@ApiController('webhook-health', 'Statistics')
export class WebhookHealthController {
  constructor(private readonly statistics: StatisticsService) {}

  @Get()
  @Route('Show the recent health of several webhooks', {
    access: 'read',
    forSupport: 'shown',
    answer: resourceOf(z.array(webhookHealth)),
  })
  read(
    @Who() caller: Caller,
    @Query({ schema: healthQuery }) query: HealthQuery,
  ): Promise<Resource<WebhookHealth[]>> {
    return wrap(this.statistics.healthOf(caller, query));
  }
}
