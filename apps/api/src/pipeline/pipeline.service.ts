import { Injectable } from '@nestjs/common';
import type { Lag } from '#bus';
import { Settings, Topics, partitionName, sourceOf, stepsUsedAt } from '#core';
import { InstallationStats, type StoredFlow } from '#pipeline';
import { FLOW_COUNT_LIMIT } from '#store';
import { Problem } from '../http/problem.js';
import type { PipelineView } from './pipeline.schemas.js';

@Injectable()
export class PipelineService {
  constructor(
    private readonly stats: InstallationStats,
    private readonly settings: Settings,
    private readonly topics: Topics,
  ) {}

  async read(): Promise<PipelineView> {
    const [flow, lag] = await Promise.all([this.stats.flow(), this.stats.lag()]);
    if (!flow) throw new Problem(503, 'the figures could not be read from Postgres; try again');
    return {
      sources: this.sourcesOf(flow, lag),
      accepted_per_second: flow.perSecond.accepted,
      rejected: flow.rejectedRecords,
      matching: flow.pendingFanOuts,
      endpoints: {
        pending: flow.pending,
        lag: lag?.stages.delivery ?? null,
        delivered_per_second: flow.perSecond.delivered,
        failed_per_second: flow.perSecond.failed,
        overdue_seconds: flow.overdueSeconds.nothing,
        busiest: this.busiestOf(flow, lag),
      },
      retry_steps: this.retryStepsOf(flow, lag),
      dead_letters: { count: flow.deadDeliveries, per_second: flow.perSecond.dead },
      webhooks: flow.webhooks,
      conditions: flow.conditions,
      count_limit: FLOW_COUNT_LIMIT,
    };
  }

  /** While Kafka is down, Postgres still knows which topics have been read. */
  private sourcesOf(flow: StoredFlow, lag: Lag | undefined): PipelineView['sources'] {
    const topics = lag
      ? [...lag.sources.keys()]
      : flow.sources.filter((topic) => sourceOf(this.settings, topic));
    return topics.sort().map((topic) => ({
      topic,
      lag: lag?.sources.get(topic) ?? null,
      per_second: arrivalsAt(topic, lag),
    }));
  }

  private busiestOf({ busiest }: StoredFlow, lag: Lag | undefined): PipelineView['endpoints']['busiest'] {
    return busiest.map(({ id, tenant, url, backlog, ...placement }) => {
      const home = this.topics.homeOf(placement);
      const records = lag ? (lag.partitions.get(partitionName(home)) ?? 0) : null;
      return { webhook_id: id, tenant, url, topic: home.topic, backlog, lag: records };
    });
  }

  private retryStepsOf({ retrying }: StoredFlow, lag: Lag | undefined): PipelineView['retry_steps'] {
    const { retrySchedule } = this.settings;
    const inUse = Object.entries(lag?.retrySteps ?? {}).flatMap(([step, tickets]) =>
      tickets > 0 ? step : [],
    );
    return [...new Set([...retrySchedule, ...inUse])].map((step) => {
      const waiting = stepsUsedAt(step, retrySchedule, retrying.length - 1).reduce(
        (sum, stepsUsed) => sum + (retrying[stepsUsed] ?? 0),
        0,
      );
      return {
        step,
        waiting: Math.min(waiting, FLOW_COUNT_LIMIT),
        lag: lag?.retrySteps[step] ?? null,
        per_second: arrivalsAt(this.topics.retry(step), lag),
      };
    });
  }
}

function arrivalsAt(topic: string, lag: Lag | undefined): number | null {
  return lag ? (lag.arrivalsPerSecond.get(topic) ?? 0) : null;
}
