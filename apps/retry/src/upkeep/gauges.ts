import { Injectable } from '@nestjs/common';
import { InstallationStats } from '#pipeline';
import { Metrics } from '#runtime';

/** Serves the figures of the whole installation among this process's metrics. */
@Injectable()
export class Gauges {
  constructor(metrics: Metrics, stats: InstallationStats) {
    metrics.gaugeBy(
      'source',
      'collector_up',
      "Whether the installation's gauges could be read from this source. They are left out if not.",
      async () => {
        const [stored, lag] = await Promise.all([stats.stored(), stats.lag()]);
        return { postgres: stored ? 1 : 0, kafka: lag ? 1 : 0 };
      },
    );
    metrics.gaugeBy(
      'stage',
      'consumer_lag_records',
      'Records that a stage has yet to finish.',
      async () => (await stats.lag())?.stages,
    );
    metrics.gaugeBy(
      'topic',
      'source_records_near_expiry',
      "Unread records that have used three quarters of their topic's retention.",
      async () => {
        const lag = await stats.lag();
        return lag && Object.fromEntries(lag.nearExpiry);
      },
    );
    metrics.gauge(
      'source_gaps',
      'Gaps in the sources that nobody has acknowledged.',
      async () => (await stats.stored())?.openGaps,
    );
    metrics.gauge(
      'leaderless_partitions',
      "Partitions of Hookline's topics and sources that have no leader.",
      async () => (await stats.lag())?.leaderless.length,
    );
    metrics.gaugeBy(
      'step',
      'retry_waiting_tickets',
      'Tickets that wait in a retry topic.',
      async () => (await stats.lag())?.retrySteps,
    );
    metrics.gaugeBy(
      'held_by',
      'delivery_overdue_seconds',
      'How long ago the longest-waiting delivery fell due, by what holds it back.',
      async () => (await stats.stored())?.overdueSeconds,
    );
    metrics.gauge(
      'oldest_open_delivery_age_seconds',
      'Time since the event of the oldest open delivery was accepted, or its scheduled time came. Pull webhooks are left out.',
      async () => (await stats.stored())?.oldestOpenSeconds,
    );
    metrics.gauge(
      'scheduled_deliveries',
      "Deliveries that wait for their event's deliver_at, counted up to a million.",
      async () => (await stats.stored())?.scheduled,
    );
    metrics.gauge(
      'matching_events',
      'Events that are stored and have yet to get all their deliveries, counted up to a million.',
      async () => (await stats.stored())?.pendingFanOuts,
    );
    metrics.gauge(
      'oldest_matching_event_age_seconds',
      'Time since the oldest of those events was accepted.',
      async () => (await stats.stored())?.oldestFanOutSeconds,
    );
    metrics.gaugeBy('state', 'webhooks', 'Webhooks, by state.', async () => (await stats.stored())?.webhooks);
    metrics.gauge(
      'open_breakers',
      'Webhooks that get only probes.',
      async () => (await stats.stored())?.openBreakers,
    );
    metrics.gauge(
      'dead_deliveries',
      'Dead deliveries in Postgres, counted up to a million.',
      async () => (await stats.stored())?.deadDeliveries,
    );
    metrics.gauge(
      'rejected_records',
      'Rejected records in Postgres, counted up to a million.',
      async () => (await stats.stored())?.rejectedRecords,
    );
  }
}
