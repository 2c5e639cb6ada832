import { Controller, Get, Res } from '@nestjs/common';
import { ApiOperation, ApiProduces, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Metrics } from '#runtime';
import { GroupStatus } from './group-status.js';
import { readiness, type Readiness } from './health.js';

@ApiTags('Operations')
@Controller()
export class HealthController {
  constructor(
    private readonly group: GroupStatus,
    private readonly metrics: Metrics,
  ) {}

  @Get('health/live')
  @ApiOperation({ summary: 'Whether the process is running' })
  @ApiResponse({ status: 200, standardSchema: z.object({ status: z.literal('live') }) })
  live(): { status: 'live' } {
    return { status: 'live' };
  }

  @Get('health/ready')
  @ApiOperation({ summary: 'Whether the process can do its job, and if not, why' })
  @ApiResponse({ status: 200, standardSchema: readiness })
  @ApiResponse({ status: 503, standardSchema: readiness })
  async ready(@Res({ passthrough: true }) reply: FastifyReply): Promise<Readiness> {
    const answer = await this.group.readiness();
    reply.status(answer.status === 'unready' ? 503 : 200);
    return answer;
  }

  @Get('metrics')
  @ApiOperation({ summary: 'Prometheus metrics' })
  @ApiProduces('text/plain')
  @ApiResponse({ status: 200, type: String })
  async scrape(@Res({ passthrough: true }) reply: FastifyReply): Promise<string> {
    reply.type(this.metrics.registry.contentType);
    const page = await this.group.metricsPage();
    if (page === undefined) reply.status(503);
    return page ?? 'One of the processes on this port did not answer.\n';
  }
}
