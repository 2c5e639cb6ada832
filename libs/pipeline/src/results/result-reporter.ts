import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { SECOND, groupBy, type SendResult } from '#core';
import { Log, Metrics } from '#runtime';
import { wasTried, type AttemptResult, type Endpoint } from '#store';
import { ConditionWriter } from './condition-writer.js';

export interface StoredResult extends AttemptResult {
  endpoint: Endpoint;
  eventId: string;
  publishedAt: number;
}

/** How long a result holds up all of its endpoint's deliveries. */
type HoldOf = (result: SendResult) => number;

/** Puts stored attempts in the endpoints' conditions, the metrics and the log. */
@Injectable()
export class ResultReporter implements OnApplicationShutdown {
  constructor(
    private readonly conditions: ConditionWriter,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  report(results: StoredResult[], holdMsAfter?: HoldOf): void {
    this.count(results.filter(wasTried), holdMsAfter);
    for (const { endpoint, eventId, attempt } of results) {
      if (attempt.result.kind !== 'script failed') continue;
      // Its reason may quote the event.
      const { code } = attempt.result.failure;
      this.log.info(
        { tenant: endpoint.tenant, webhook_id: endpoint.id, event_id: eventId, code },
        'a script failed',
      );
    }
  }

  async onApplicationShutdown(): Promise<void> {
    await this.conditions.write().catch(() => this.log.warn("could not store endpoints' latest results"));
  }

  private count(results: StoredResult[], holdMsAfter?: HoldOf): void {
    for (const { endpoint, attempt, outcome, publishedAt } of results) {
      this.conditions.count(endpoint, attempt, holdMsAfter?.(attempt.result));
      if (outcome.status !== 'delivered') continue;
      this.metrics.deliveryLatency.observe(
        Math.max(attempt.startedAt + attempt.durationMs - publishedAt, 0) / SECOND,
      );
    }
    for (const [result, group] of groupBy(results, ({ outcome }) => outcome.status)) {
      this.metrics.attempts.inc({ result }, group.length);
      const level = result === 'delivered' ? 'debug' : 'info';
      if (!this.log.isLevelEnabled(level)) continue;
      for (const { endpoint, eventId, attempt, outcome } of group) {
        const line = {
          tenant: endpoint.tenant,
          webhook_id: endpoint.id,
          event_id: eventId,
          response_status: attempt.response?.status ?? null,
          duration_ms: attempt.durationMs,
          error: attempt.result.failure?.message ?? null,
          result,
          next_attempt_at: outcome.status === 'retrying' ? new Date(outcome.dueAt) : undefined,
        };
        this.log[level](line, 'attempt');
      }
    }
  }
}
