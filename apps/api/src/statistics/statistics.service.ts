import { Injectable } from '@nestjs/common';
import { EntityManager, In } from 'typeorm';
import { DAY, DURATION_BOUNDS_MS, HOUR, MINUTE, durationAt, groupBy } from '#core';
import {
  Endpoint,
  countDead,
  countDeadLetters,
  countOpen,
  readBacklogPeaks,
  readPresentBacklog,
  readStatistics,
  scopeOf,
  type Tally,
} from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { findOwners } from '../webhooks/find-endpoint.js';
import type {
  Figures,
  HealthQuery,
  StatisticsQuery,
  StatisticsView,
  WebhookHealth,
} from './statistics.schemas.js';

const STEPS = {
  minute: { ms: MINUTE, usualCount: 60 },
  hour: { ms: HOUR, usualCount: 24 },
  day: { ms: DAY, usualCount: 30 },
};
const MOST_STEPS = 3000;

@Injectable()
export class StatisticsService {
  constructor(private readonly db: EntityManager) {}

  async read(caller: Caller, query: StatisticsQuery): Promise<StatisticsView> {
    const { tenant, endpoint } = await findOwners(this.db, caller, query);
    const { times, ...span } = spanOf(query);
    const owner = { tenant, webhookId: endpoint?.id };
    const tallies = await readStatistics(this.db, [scopeOf(owner)], span);
    const peaks = await readBacklogPeaks(this.db, { ...owner, ...span });
    const backlog = await readPresentBacklog(this.db, { tenant, endpoint: endpoint?.seq });
    const [talliesAt, peaksAt] = [byTime(tallies), byTime(peaks)];
    const now = Date.now();
    const backlogAt = (start: number): number | null => {
      const end = start + STEPS[span.step].ms;
      if (endpoint && end <= endpoint.createdAt.getTime()) return null;
      const peak = peaksAt.get(start)?.[0]?.backlog ?? null;
      return start <= now && now < end ? Math.max(peak ?? 0, backlog) : peak;
    };
    return {
      step: span.step,
      backlog,
      dead_letters: await countDeadLetters(this.db, { tenant, endpoint: endpoint?.seq }),
      totals: figuresOf(tallies),
      series: times.map((at) => ({
        at: new Date(at).toISOString(),
        ...figuresOf(talliesAt.get(at) ?? []),
        backlog: backlogAt(at),
      })),
    };
  }

  async healthOf(caller: Caller, { ids, step }: HealthQuery): Promise<WebhookHealth[]> {
    const endpoints = await this.db.find(Endpoint, {
      select: { seq: true, id: true },
      where: { id: In(ids), ...caller.where() },
    });
    endpoints.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    const seqs = endpoints.map(({ seq }) => seq);
    const scopes = endpoints.map(({ id }) => scopeOf({ webhookId: id }));
    const { times, ...span } = spanOf({ step });
    const tallies = await readStatistics(this.db, scopes, span);
    const open = await countOpen(this.db, seqs);
    const dead = await countDead(this.db, seqs);
    const byScope = groupBy(tallies, ({ scope }) => scope);
    return endpoints.map(({ seq, id }) => {
      const own = byScope.get(scopeOf({ webhookId: id })) ?? [];
      const talliesAt = byTime(own);
      const series = times.map((at) => {
        const { delivered = 0, failed = 0 } = talliesAt.get(at)?.[0] ?? {};
        return { at: new Date(at).toISOString(), delivered, failed };
      });
      return {
        webhook_id: id,
        backlog: open.get(seq) ?? 0,
        dead: dead.get(seq) ?? 0,
        totals: figuresOf(own),
        series,
      };
    });
  }
}

/** The whole steps that cover a period. */
interface Span {
  step: StatisticsQuery['step'];
  since: Date;
  until: Date;
  /** When each step starts. */
  times: number[];
}

function spanOf({ step, since, until = new Date() }: StatisticsQuery): Span {
  const { ms, usualCount } = STEPS[step];
  const end = Math.ceil(until.getTime() / ms);
  const start = since ? Math.floor(since.getTime() / ms) : end - usualCount;
  if (since && since > until) {
    throw Problem.inField('since', 'is after the end of the period');
  }
  if (end - start > MOST_STEPS) {
    throw Problem.inField('since', `is over ${MOST_STEPS} steps back; choose a longer step`);
  }
  const times = Array.from({ length: end - start }, (_, index) => (start + index) * ms);
  return { step, since: new Date(start * ms), until: new Date(end * ms), times };
}

function byTime<Row extends { at: Date }>(rows: Row[]): Map<number, Row[]> {
  return groupBy(rows, ({ at }) => at.getTime());
}

function figuresOf(tallies: Tally[]): Figures {
  const sum = (valueOf: (tally: Tally) => number): number =>
    tallies.reduce((total, tally) => total + valueOf(tally), 0);
  const delivered = sum((tally) => tally.delivered);
  const failed = sum((tally) => tally.failed);
  const attempts = delivered + failed;
  const durations = DURATION_BOUNDS_MS.map((_, range) => sum((tally) => tally.durations[range] ?? 0));
  return {
    attempts,
    delivered,
    failed,
    dead: sum((tally) => tally.dead),
    success_rate: attempts === 0 ? null : delivered / attempts,
    mean_duration_ms: attempts === 0 ? null : Math.round(sum((tally) => tally.durationMs) / attempts),
    p50_duration_ms: durationAt(0.5, durations),
    p95_duration_ms: durationAt(0.95, durations),
  };
}
