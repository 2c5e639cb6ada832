import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { LagReader, type Lag } from '#bus';
import { SECOND } from '#core';
import { Log, SharedReading, reasonOf } from '#runtime';
import {
  FLOW_COUNT_LIMIT,
  countOpenGaps,
  countScheduled,
  readBacklog,
  readFanOutBacklog,
  readFlow,
  readTotals,
  type Backlog,
  type FanOutBacklog,
  type Flow,
  type Totals,
} from '#store';

const LIMITS = { keepMs: 5 * SECOND, waitMs: 3 * SECOND };
const LIVE_LIMITS = { ...LIMITS, keepMs: 2 * SECOND };

export type StoredStats = Backlog & FanOutBacklog & Totals & { openGaps: number; scheduled: number };
export type StoredFlow = Backlog & FanOutBacklog & Totals & Flow;

/**
 * The figures of the whole installation, read when asked for and kept for a few seconds. Each part is
 * undefined while its server fails or is slow to answer, and is never replaced by an older reading.
 */
@Injectable()
export class InstallationStats {
  private readonly postgres: SharedReading<StoredStats>;
  private readonly postgresFlow: SharedReading<StoredFlow>;
  private readonly kafka: SharedReading<Lag>;
  private readonly lastFailures = new Map<string, string>();

  constructor(
    db: EntityManager,
    lag: LagReader,
    private readonly log: Log,
  ) {
    this.postgres = new SharedReading(LIMITS, async () => ({
      ...(await readBacklog(db)),
      ...(await readFanOutBacklog(db)),
      ...(await readTotals(db)),
      openGaps: await countOpenGaps(db),
      scheduled: await countScheduled(db),
    }));
    this.postgresFlow = new SharedReading(LIVE_LIMITS, async () => {
      const [backlog, totals, flow] = await Promise.all([
        readBacklog(db),
        readTotals(db, FLOW_COUNT_LIMIT),
        readFlow(db),
      ]);
      return { ...backlog, ...totals, ...flow, ...(await readFanOutBacklog(db, FLOW_COUNT_LIMIT)) };
    });
    this.kafka = new SharedReading(LIVE_LIMITS, () => lag.read());
  }

  stored(): Promise<StoredStats | undefined> {
    return this.attempt('read the figures in Postgres', this.postgres);
  }

  flow(): Promise<StoredFlow | undefined> {
    return this.attempt('read the flow in Postgres', this.postgresFlow);
  }

  lag(): Promise<Lag | undefined> {
    return this.attempt('read consumer lag', this.kafka);
  }

  private async attempt<Value>(task: string, reading: SharedReading<Value>): Promise<Value | undefined> {
    try {
      const value = await reading.get();
      this.lastFailures.delete(task);
      return value;
    } catch (error) {
      const reason = reasonOf(error);
      if (reason !== this.lastFailures.get(task)) this.log.warn({ reason }, `could not ${task}`);
      this.lastFailures.set(task, reason);
      return undefined;
    }
  }
}
