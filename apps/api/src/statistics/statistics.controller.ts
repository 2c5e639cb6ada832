import { Get, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  statisticsQuery,
  statisticsView,
  type StatisticsQuery,
  type StatisticsView,
} from './statistics.schemas.js';
import { StatisticsService } from './statistics.service.js';

@ApiController('statistics', 'Statistics')
export class StatisticsController {
  constructor(private readonly statistics: StatisticsService) {}

  @Get()
  @Route('Count attempts over time, for a webhook, a tenant or all', {
    access: 'read',
    answer: resourceOf(statisticsView),
  })
  read(
    @Who() caller: Caller,
    @Query({ schema: statisticsQuery }) query: StatisticsQuery,
  ): Promise<Resource<StatisticsView>> {
    return wrap(this.statistics.read(caller, query));
  }
}
