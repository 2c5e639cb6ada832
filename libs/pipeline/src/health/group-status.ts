import { Controller, Get, Injectable, Res } from '@nestjs/common';
import { ApiOperation, ApiProduces, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Metrics, Siblings, type ProcessMetrics } from '#runtime';
import { Health, readiness, type Readiness } from './health.js';

const SILENT: Readiness = { status: 'unready', problems: ['it is starting or stopping, or does not answer'] };

/** The readiness and metrics of all the processes behind this port, which is usually just this one. */
@Injectable()
export class GroupStatus {
  constructor(
    private readonly health: Health,
    private readonly metrics: Metrics,
    private readonly siblings: Siblings,
  ) {}

  /** Until this is called, the others count this process as unready. */
  startAnswering(): void {
    this.siblings.answer('readiness', () => this.health.readiness());
    this.siblings.answer('metrics', () => this.metrics.ofProcess());
  }

  /** The worst status among the processes, with the problems of all of them. */
  async readiness(): Promise<Readiness> {
    const [own, others] = await Promise.all([
      this.health.readiness(),
      this.siblings.ask<Readiness>('readiness'),
    ]);
    if (others.length === 0) return own;
    const all = [{ number: this.siblings.link.number, value: own }, ...others]
      .sort((a, b) => a.number - b.number)
      .map(({ number, value = SILENT }) => ({ number, ...value }));
    const worst = (['unready', 'degraded'] as const).find((bad) => all.some(({ status }) => status === bad));
    return {
      status: worst ?? 'ready',
      problems: all.flatMap(({ number, problems }) => problems.map((text) => `process ${number}: ${text}`)),
    };
  }

  /** Undefined unless every process answers, since a partial sum would look like counters being reset. */
  async metricsPage(): Promise<string | undefined> {
    const others = (await this.siblings.ask<ProcessMetrics>('metrics')).map(({ value }) => value);
    return others.every((value) => value !== undefined) ? this.metrics.pageWith(others) : undefined;
  }
}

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
