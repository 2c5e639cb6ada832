import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { DAY, DURATION_BOUNDS_MS, HOUR, MINUTE, durationAt } from '#core';
import { readStatistics, type Tally } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { findOwners } from '../webhooks/find-endpoint.js';
import type { Figures, StatisticsQuery, StatisticsView } from './statistics.schemas.js';

const STEPS = {
  minute: { ms: MINUTE, usualCount: 60 },
  hour: { ms: HOUR, usualCount: 24 },
  day: { ms: DAY, usualCount: 30 },
};
const MOST_STEPS = 3000;

@Injectable()
export class StatisticsService {
  constructor(private readonly db: EntityManager) {}

  async read(
    caller: Caller,
    { step, since, until = new Date(), ...owners }: StatisticsQuery,
  ): Promise<StatisticsView> {
    const { tenant, endpoint } = await findOwners(this.db, caller, owners);
    const { ms, usualCount } = STEPS[step];
    const end = Math.ceil(until.getTime() / ms);
    const start = since ? Math.floor(since.getTime() / ms) : end - usualCount;
    if (since && since > until) throw Problem.inFields([{ field: 'since', message: 'is after until' }]);
    if (end - start > MOST_STEPS) {
      throw Problem.inFields([
        { field: 'since', message: `is over ${MOST_STEPS} steps back; choose a longer step` },
      ]);
    }

    const query = {
      tenant,
      webhookId: endpoint?.id,
      step,
      since: new Date(start * ms),
      until: new Date(end * ms),
    };
    const tallies = await readStatistics(this.db, query);
    const byTime = new Map(tallies.map((tally) => [tally.at.getTime(), [tally]]));
    const times = Array.from({ length: end - start }, (_, index) => (start + index) * ms);
    return {
      step,
      totals: figuresOf(tallies),
      series: times.map((at) => ({ at: new Date(at).toISOString(), ...figuresOf(byTime.get(at) ?? []) })),
    };
  }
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
