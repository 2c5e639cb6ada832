import { AggregatorRegistry, Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';

export const RECORD_RESULTS = ['accepted', 'repeated', 'rejected', 'skipped'] as const;
export type RecordResult = (typeof RECORD_RESULTS)[number];

const KEY_REFUSALS = ['invalid', 'expired', 'signed_out', 'slowed'] as const;
export type KeyRefusal = (typeof KEY_REFUSALS)[number];

export type ProcessMetrics = object[];

export class Metrics {
  readonly registry = new Registry();
  readonly records = this.byResult('records', 'Events read from Kafka or HTTP.', RECORD_RESULTS);
  readonly replays = this.byResult('replays', 'Lines read from the replay topic.', RECORD_RESULTS);
  readonly attempts = this.byResult('attempts', 'Requests made, by what followed.', [
    'delivered',
    'retrying',
    'dead',
    'waiting',
  ]);
  readonly ownFaults = this.counter('own_faults', 'Times that Hookline itself could not make a request.');
  readonly tokenRequests = this.counter('token_requests', 'Times that an OAuth token was asked for.', [
    'result',
  ]);
  readonly transforms = this.counter('transforms', 'Bodies that a script was run on.', ['script', 'result']);
  readonly deadLetters = this.counter('dead_letters', 'Dead letters written to Kafka.');
  readonly repairs = this.counter(
    'sweeper_repairs',
    'Deliveries whose ticket was lost. Only a fault causes one.',
  );
  readonly expired = this.counter('expired_events', 'Events that retention has removed.');
  readonly rebalances = this.counter('rebalances', 'Times that a consumer joined its group.');
  readonly failedWrites = this.counter(
    'failed_writes',
    'Writes of events or results that Postgres did not take.',
  );
  readonly missedRecords = this.counter(
    'missed_records',
    'Records that Kafka removed before they were read.',
  );
  readonly failedReads = this.counter('failed_reads', 'Times that a partition could not be read.');
  readonly refusedKeys = this.by('reason', 'refused_keys', 'Calls whose key was refused.', KEY_REFUSALS);
  readonly signIns = this.byResult('sign_ins', "Staff's tries to sign in.", [
    'accepted',
    'refused',
    'failed',
  ]);
  readonly deliveryLatency = new Histogram({
    name: 'hookline_delivery_latency_seconds',
    help: 'From publishing an event to the answer that accepts a delivery of it.',
    buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600, 86_400],
    registers: [this.registry],
  });
  private readonly installationWide = new Set<unknown>();

  constructor() {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 250 });
  }

  /** What can be added to other processes' figures. */
  ofProcess(): Promise<ProcessMetrics> {
    const own = this.registry.getMetricsAsArray().filter((metric) => !this.installationWide.has(metric));
    return Promise.all(own.map((metric) => (metric as unknown as Counter).get()));
  }

  /** The text for a scrape, with these figures of other processes added in. */
  async pageWith(others: ProcessMetrics[]): Promise<string> {
    if (others.length === 0) return this.registry.metrics();
    return AggregatorRegistry.aggregate([await this.registry.getMetricsAsJSON(), ...others]).metrics();
  }

  /** Adds a gauge of the whole installation, read at each scrape. It has no sample when `read` gives undefined. */
  gauge(name: string, help: string, read: () => Promise<number | undefined>): void {
    const gauge = new Gauge({
      name: `hookline_${name}`,
      help,
      registers: [this.registry],
      async collect() {
        const value = await read();
        if (value === undefined) this.remove();
        else this.set(value);
      },
    });
    this.installationWide.add(gauge);
  }

  /** The same, with a sample for each key that `read` gives, as the value of `label`. */
  gaugeBy(
    label: string,
    name: string,
    help: string,
    read: () => Promise<Record<string, number> | undefined>,
  ): void {
    const gauge = new Gauge({
      name: `hookline_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      async collect() {
        const values = (await read()) ?? {};
        this.reset();
        for (const [key, value] of Object.entries(values)) this.set({ [label]: key }, value);
      },
    });
    this.installationWide.add(gauge);
  }

  private counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `hookline_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  private byResult(name: string, help: string, results: readonly string[]): Counter<'result'> {
    return this.by('result', name, help, results);
  }

  private by(label: string, name: string, help: string, values: readonly string[]): Counter {
    const counter = this.counter(name, help, [label]);
    // A series that starts at zero shows its first increase.
    for (const value of values) counter.inc({ [label]: value }, 0);
    return counter;
  }
}
