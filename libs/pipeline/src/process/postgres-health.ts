import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { Log, Metrics, SharedReading, reasonOf } from '#runtime';
import {
  endReadOnlyConnections,
  isReadOnlyError,
  isUnavailable,
  publicReasonOf,
  tryWriting,
  type TrialFailure,
} from '#store';

/** The readiness route needs no key, so concurrent callers share one trial write. */
const TRIAL_LIMITS = { keepMs: 100, waitMs: 2 * SECOND };

/**
 * How long a failed write keeps the process unready. It must expire, since an unready API gets no request to succeed
 * at.
 */
const FAILURE_COUNTS_FOR_MS = 3 * SECOND;

export interface PostgresProblems {
  storing: string[];
  sending: string[];
}

/** Whether Postgres takes this process's writes, judged by a trial write and by recent failures of real writes. */
@Injectable()
export class PostgresHealth {
  private readonly trial: SharedReading<TrialFailure | undefined>;
  private readonly failures = new Map<string, { problem: string; at: number }>();
  private lastTrialReason: string | undefined;
  private wasReadOnly = false;

  constructor(
    private readonly db: EntityManager,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {
    this.trial = new SharedReading(TRIAL_LIMITS, () => this.tryEveryConnection());
    metrics.gauge('postgres_writable', 'Whether this process can store events and attempts.', async () => {
      const { storing, sending } = await this.problems();
      return Number(storing.length + sending.length === 0);
    });
  }

  /** Call when a write that events or results wait for has failed. */
  noteFailure(task: string, error: unknown): void {
    this.metrics.failedWrites.inc();
    this.wasReadOnly ||= isReadOnlyError(error);
    this.failures.set(task, { problem: problemOf(task, error), at: performance.now() });
  }

  /** Calls `noteFailure` if `write` fails, and rethrows. */
  watch<Result>(task: string, write: Promise<Result>): Promise<Result> {
    return write.catch((error: unknown) => {
      this.noteFailure(task, error);
      throw error;
    });
  }

  async problems(): Promise<PostgresProblems> {
    const failure = await this.runTrial();
    const found = [...this.failures]
      .filter(([, { at }]) => performance.now() - at < FAILURE_COUNTS_FOR_MS)
      .map(([task, { problem }]) => ({ task, problem }));
    if (failure) found.unshift({ task: failure.stage, problem: problemOf(failure.stage, failure.error) });
    const problems: PostgresProblems = { storing: [], sending: [] };
    for (const { task, problem } of found) {
      problems[task === 'store events' ? 'storing' : 'sending'].push(problem);
    }
    return problems;
  }

  /** After a failover, one connection that takes writes says nothing of the others. */
  private async tryEveryConnection(): Promise<TrialFailure | undefined> {
    const failure = await tryWriting(this.db);
    if (failure) this.wasReadOnly ||= isReadOnlyError(failure.error);
    else if (this.wasReadOnly) {
      await endReadOnlyConnections(this.db);
      this.wasReadOnly = false;
    }
    return failure;
  }

  private async runTrial(): Promise<TrialFailure | undefined> {
    const failure = await this.trial
      .get()
      .catch((error: unknown) => ({ stage: 'store events' as const, error }));
    const reason = failure && reasonOf(failure.error);
    if (reason && reason !== this.lastTrialReason) this.log.warn({ reason }, 'a trial write failed');
    this.lastTrialReason = reason;
    return failure;
  }
}

function problemOf(task: string, error: unknown): string {
  const state = isUnavailable(error) ? 'is unavailable' : `does not let Hookline ${task}`;
  return `Postgres ${state}: ${publicReasonOf(error)}`;
}
