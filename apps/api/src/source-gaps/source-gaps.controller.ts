import { Get, Param, Post, Query } from '@nestjs/common';
import { EntityManager, IsNull, Not } from 'typeorm';
import { z } from 'zod';
import { GAP_CAUSES, name } from '#core';
import { SourceGap, factsOfGap } from '#store';
import { idPath, timestamp, type IdPath } from '../http/fields.js';
import { findPage, listOf, pageQuery, resourceOf, type Page, type Resource } from '../http/paging.js';
import { found } from '../http/problem.js';
import { ApiController, Route } from '../http/routes.js';

const gapQuery = pageQuery.extend({
  topic: name.optional(),
  acknowledged: z.enum(['true', 'false']).optional(),
});

const gapView = z
  .object({
    id: z.string(),
    topic: z.string(),
    partition: z.int(),
    cause: z
      .enum(GAP_CAUSES)
      .describe(
        '`deleted`: removed unread, as by retention. `truncated`: the log was cut back. `recreated`: the topic was made anew.',
      ),
    first_offset: z.int(),
    last_offset: z
      .int()
      .nullable()
      .describe('Null unless `deleted`, since nothing says where the old log ended.'),
    records: z
      .int()
      .nullable()
      .describe('The number of offsets. Markers of transactions and compacted records count too.'),
    found_at: timestamp,
    acknowledged_at: timestamp.nullable(),
  })
  .meta({ id: 'SourceGap' });
type GapView = z.infer<typeof gapView>;

@ApiController('source-gaps', 'Source gaps')
export class SourceGapsController {
  constructor(private readonly db: EntityManager) {}

  @Get()
  @Route('List the places in Kafka where records were lost before Hookline read them, newest first', {
    access: 'inspect',
    forSupport: 'shown',
    answer: listOf(gapView),
  })
  list(
    @Query({ schema: gapQuery }) { topic, acknowledged, ...page }: z.infer<typeof gapQuery>,
  ): Promise<Page<GapView>> {
    const acknowledgedAt = acknowledged && (acknowledged === 'true' ? Not(IsNull()) : IsNull());
    return findPage(this.db, SourceGap, { where: { topic, acknowledgedAt }, ...page }, present);
  }

  @Post(':id/acknowledge')
  @Route('Mark a gap as dealt with, which ends its alert. It stays on record', {
    access: 'operate',
    audit: 'source_gap.acknowledge',
    answer: resourceOf(gapView),
  })
  async acknowledge(@Param({ schema: idPath }) { id }: IdPath): Promise<Resource<GapView>> {
    const seq = Number(/^gap_([1-9]\d{0,14})$/.exec(id)?.[1] ?? 0);
    await this.db.update(SourceGap, { seq, acknowledgedAt: IsNull() }, { acknowledgedAt: new Date() });
    return { data: present(found(await this.db.findOneBy(SourceGap, { seq }), 'gap')) };
  }
}

function present(gap: SourceGap): GapView {
  return { ...factsOfGap(gap), acknowledged_at: gap.acknowledgedAt?.toISOString() ?? null };
}
