import { Get, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { EntityManager } from 'typeorm';
import { readUsage } from '#store';
import { Problem } from '../http/problem.js';
import { ApiController, Route } from '../http/routes.js';
import { csvFileName, usageAsCsv } from './usage-csv.js';
import { usageQuery, usageReport, type UsageQuery, type UsageReport } from './usage.schemas.js';

const monthOf = (time: Date): string => time.toISOString().slice(0, 'YYYY-MM'.length);

@ApiController('usage', 'Usage')
export class UsageController {
  constructor(private readonly db: EntityManager) {}

  // No tenant's key may call it, since the counts include internal events.
  @Get()
  @Route("Count each tenant's events, deliveries, attempts and bytes in a month", {
    access: 'inspect',
    forSupport: 'shown',
    answer: usageReport,
  })
  async read(
    @Query({ schema: usageQuery }) { month, tenant, format }: UsageQuery,
    @Req() { headers: { accept = '' } }: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<UsageReport | string> {
    const report = await this.report(month ?? monthOf(new Date()), tenant);
    const isCsv = format ? format === 'csv' : /^text\/csv\b/i.test(accept);
    if (!isCsv) return report;
    void reply.type('text/csv; charset=utf-8').headers({
      'content-disposition': `attachment; filename="${csvFileName(report)}"`,
      'hookline-usage-status': report.status,
      ...(report.counted_since && { 'hookline-usage-counted-since': report.counted_since }),
    });
    return usageAsCsv(report);
  }

  private async report(month: string, tenant: string | undefined): Promise<UsageReport> {
    const { tenants, isClosed, countedSince } = await readUsage(this.db, month, tenant);
    if (countedSince && month < monthOf(countedSince)) {
      const since = countedSince.toISOString();
      throw new Problem(
        404,
        `usage in ${month} is unknown, because counting began with the upgrade at ${since}`,
      );
    }
    return {
      month,
      status: isClosed ? 'closed' : 'open',
      counted_since: countedSince && month === monthOf(countedSince) ? countedSince.toISOString() : null,
      data: tenants,
    };
  }
}
