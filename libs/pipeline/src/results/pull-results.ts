import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import {
  RetryPolicy,
  SECOND,
  Settings,
  PULL_ADDRESS,
  isTestId,
  type AttemptReport,
  type Outcome,
  type SendResult,
} from '#core';
import { settleFetched, type Endpoint, type Receipt, type Unsettled } from '#store';
import { ResultReporter } from './result-reporter.js';

type Attempt = Omit<AttemptReport, 'url'>;

/** Stores the results of fetched deliveries. Each method gives the receipts that were not stale. */
@Injectable()
export class PullResults {
  private readonly retryPolicy: RetryPolicy;

  constructor(
    private readonly db: EntityManager,
    private readonly reporter: ResultReporter,
    settings: Settings,
  ) {
    this.retryPolicy = new RetryPolicy(settings);
  }

  acknowledge(endpoint: Endpoint, receipts: Receipt[]): Promise<Receipt[]> {
    const now = Date.now();
    return this.settle(endpoint, receipts, ({ fetchedAt }) => ({
      startedAt: fetchedAt,
      // Another process's clock may be ahead.
      durationMs: Math.max(now - fetchedAt, 0),
      result: { kind: 'delivered' },
    }));
  }

  timeOut(endpoint: Endpoint, receipts: Receipt[]): Promise<Receipt[]> {
    return this.settle(endpoint, receipts, ({ fetchedAt, deadline }) => {
      const durationMs = deadline - fetchedAt;
      const message = `No acknowledgement came within ${durationMs / SECOND} s.`;
      const result: SendResult = { kind: 'retry', failure: { code: 'timeout.ack', message }, waitMs: 0 };
      return { startedAt: fetchedAt, durationMs, result };
    });
  }

  async settle<Given extends Receipt>(
    endpoint: Endpoint,
    receipts: Given[],
    attemptOf: (delivery: Unsettled, receipt: Given) => Attempt,
  ): Promise<Receipt[]> {
    const results = await settleFetched(this.db, receipts, (delivery, receipt) => {
      const { isOrdered, eventId, publishedAt } = delivery;
      // The endpoint may have been given a URL since the fetch.
      const attempt = { ...attemptOf(delivery, receipt), url: PULL_ADDRESS };
      const outcome = this.outcomeOf(endpoint, delivery, attempt.result);
      return { ticket: delivery, attempt, outcome, isOrdered, endpoint, eventId, publishedAt, receipt };
    });
    this.reporter.report(results.filter(({ eventId }) => !isTestId(eventId)));
    return results.map(({ receipt }) => receipt);
  }

  private outcomeOf(endpoint: Endpoint, { eventId, stepsUsed }: Unsettled, result: SendResult): Outcome {
    // A failed test is neither retried nor a dead letter.
    if (isTestId(eventId) && result.kind !== 'delivered') return { status: 'cancelled' };
    const { retrySchedule: schedule, retryClientErrors } = endpoint;
    const outcome = this.retryPolicy.outcomeOf(result, {
      stepsUsed,
      schedule,
      retryClientErrors,
      now: Date.now(),
    });
    // Consumers find a retry in Postgres, so it needs no ticket.
    return outcome.status === 'retrying' ? { ...outcome, tier: null } : outcome;
  }
}
