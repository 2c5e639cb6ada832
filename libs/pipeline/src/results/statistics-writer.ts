import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { DURATION_BOUNDS_MS, MINUTE, SECOND, durationRangeOf } from '#core';
import {
  StepLimit,
  addRecentAttempts,
  addStatistics,
  type AttemptCounts,
  type AttemptResult,
  type Endpoint,
  type EndpointTally,
} from '#store';
import { Scheduler } from '../process/scheduler.js';

/** The more endpoints were busy, the longer until the next write, so that statistics take a fixed share of Postgres. */
const PAUSE_PER_TALLY_MS = 20;
const TALLIES_PER_STATEMENT = 2000;

/** Counts attempts by endpoint and minute, and adds them to the rollups. A crash loses the counts since the last write. */
@Injectable()
export class StatisticsWriter {
  private tallies = new Map<string, EndpointTally>();
  private readonly unwritten: EndpointTally[] = [];
  private readonly limit = new StepLimit(TALLIES_PER_STATEMENT);
  private nextWriteAt = 0;
  private recent: AttemptCounts = { delivered: 0, failed: 0 };

  constructor(
    private readonly db: EntityManager,
    scheduler: Scheduler,
  ) {
    scheduler.every(SECOND, 'store statistics', async () => {
      if (Date.now() >= this.nextWriteAt) await this.write();
    });
    scheduler.every(SECOND, 'store the rate of attempts', () => this.writeRecent());
  }

  count(endpoint: Endpoint, { attempt: { startedAt, durationMs }, outcome }: AttemptResult): void {
    const tally = this.tallyOf(endpoint, startedAt - (startedAt % MINUTE));
    const result = outcome.status === 'delivered' ? 'delivered' : 'failed';
    tally[result]++;
    this.recent[result]++;
    if (outcome.status === 'dead') tally.dead++;
    tally.durationMs += durationMs;
    const range = durationRangeOf(durationMs);
    tally.durations[range] = (tally.durations[range] ?? 0) + 1;
  }

  async write(): Promise<void> {
    for (const tally of this.tallies.values()) this.unwritten.push(tally);
    this.tallies = new Map();
    this.nextWriteAt = Date.now() + Math.min(this.unwritten.length * PAUSE_PER_TALLY_MS, MINUTE);
    while (this.unwritten.length > 0) await this.limit.run((limit) => this.writeSome(limit));
  }

  private async writeSome(limit: number): Promise<void> {
    const batch = this.unwritten.splice(0, limit);
    await addStatistics(this.db, batch).catch((error: unknown) => {
      this.unwritten.push(...batch);
      throw error;
    });
  }

  /** The rollups are too coarse and too late for a live rate. Counts that miss their second are dropped. */
  private async writeRecent(): Promise<void> {
    const { recent } = this;
    this.recent = { delivered: 0, failed: 0 };
    if (recent.delivered + recent.failed > 0) await addRecentAttempts(this.db, recent);
  }

  private tallyOf(endpoint: Endpoint, minute: number): EndpointTally {
    const current = this.tallies.get(endpoint.id);
    // A slow attempt that began in an earlier minute counts in the present one.
    if (current && current.minute.getTime() >= minute) return current;
    if (current) this.unwritten.push(current);
    const durations = DURATION_BOUNDS_MS.map(() => 0);
    const counts = { delivered: 0, failed: 0, dead: 0, durationMs: 0, durations };
    const tally = { webhookId: endpoint.id, tenant: endpoint.tenant, minute: new Date(minute), ...counts };
    this.tallies.set(endpoint.id, tally);
    return tally;
  }
}
