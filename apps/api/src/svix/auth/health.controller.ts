import { Controller, Get, HttpCode, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { LRUCache } from 'lru-cache';
import { SECOND } from '#core';
import { GroupStatus, PostgresHealth } from '#pipeline';

type HealthReport = Record<'database' | 'queue' | 'cache', { status: 'ok' | 'error' }>;

/** These need no key, as in Svix. Unlike /health they may be open to the internet, so they name no cause. */
@Controller('api/v1/health')
export class SvixHealthController {
  /** The checks run at most once a second, however many requests come. */
  private readonly recent = new LRUCache<'report', HealthReport>({
    max: 1,
    ttl: SECOND,
    fetchMethod: () => this.check(),
  });

  constructor(
    private readonly group: GroupStatus,
    private readonly postgres: PostgresHealth,
  ) {}

  @Get()
  @ApiOperation({ summary: 'Whether the process can do its job' })
  async report(@Res({ passthrough: true }) reply: FastifyReply): Promise<HealthReport> {
    const report = await this.recent.forceFetch('report');
    reply.status(report.queue.status === 'ok' ? 200 : 500);
    return report;
  }

  @Get('ping')
  @HttpCode(204)
  @ApiOperation({ summary: 'Whether the process is running' })
  ping(): void {
    // The response has no body.
  }

  /** The queue stands for the whole pipeline. There is no cache that could fail. */
  private async check(): Promise<HealthReport> {
    const isReady = (await this.group.readiness()).status !== 'unready';
    const canStore = isReady || (await this.postgres.problems()).storing.length === 0;
    return {
      database: { status: canStore ? 'ok' : 'error' },
      queue: { status: isReady ? 'ok' : 'error' },
      cache: { status: 'ok' },
    };
  }
}
