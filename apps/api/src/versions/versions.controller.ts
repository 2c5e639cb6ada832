import { Get, Param, Query } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { idPath, type IdPath } from '../http/fields.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  comparison,
  comparisonQuery,
  versionList,
  versionsQuery,
  type Comparison,
  type ComparisonQuery,
  type VersionList,
  type VersionsQuery,
} from './version.schemas.js';
import { VersionsService } from './versions.service.js';

@ApiController('', 'Event types')
export class VersionsController {
  constructor(private readonly versions: VersionsService) {}

  @Get('versions')
  @Route('List the versions that a webhook can be pinned to', {
    access: 'read',
    forSupport: 'shown',
    answer: resourceOf(versionList),
  })
  list(
    @Who() caller: Caller,
    @Query({ schema: versionsQuery }) query: VersionsQuery,
  ): Promise<Resource<VersionList>> {
    return wrap(this.versions.list(caller, query));
  }

  @Get('events/:id/compare')
  @Route('Show an event in two versions, and what differs', {
    access: 'read',
    audit: 'event.compare',
    answer: resourceOf(comparison),
  })
  compare(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: comparisonQuery }) query: ComparisonQuery,
  ): Promise<Resource<Comparison>> {
    return wrap(this.versions.compare(caller, id, query));
  }
}
