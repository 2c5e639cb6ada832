import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { RetryPolicy, Settings, groupBy, type Exemption, type Ticket } from '#core';
import { PostgresHealth } from '#pipeline';
import { Batcher, Log, retryUntilDone } from '#runtime';
import {
  handOver,
  parkDeliveries,
  pullExempt,
  pullParked,
  type ExemptPull,
  type ParkedPull,
  type RequestInFlight,
} from '#store';

type Writer<Row> = Batcher<{ row: Row; onDone: () => void }>;
type Finder<Request, Found> = Batcher<{ request: Request; onFound: (found: Found[]) => void }>;

/** Moves deliveries between lanes and Postgres, where they wait when they cannot wait in Kafka. Every call is batched. */
@Injectable()
export class ParkingWriter {
  readonly parkings = this.writer<Ticket>('park deliveries', (tickets) => parkDeliveries(this.db, tickets));
  readonly handOvers = this.writer<RequestInFlight>('hand over requests', (requests) =>
    handOver(this.db, requests),
  );
  readonly pulls = this.finder<ParkedPull, Ticket>('pull parked deliveries', (pulls) =>
    pullParked(this.db, pulls),
  );
  readonly exemptPulls = this.finder<ExemptPull, Ticket & { exemption: Exemption }>('find probes', (pulls) =>
    pullExempt(this.db, pulls, new RetryPolicy(this.settings).remainingMs()),
  );

  constructor(
    private readonly db: EntityManager,
    private readonly postgres: PostgresHealth,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  private writer<Row>(task: string, write: (rows: Row[]) => Promise<void>): Writer<Row> {
    return new Batcher({ items: 2000 }, async (batch) => {
      const rows = batch.map(({ row }) => row);
      await retryUntilDone(this.log, task, () => this.postgres.watch(task, write(rows)));
      for (const { onDone } of batch) onDone();
    });
  }

  private finder<Request extends ParkedPull, Found extends Ticket>(
    task: string,
    pull: (requests: Request[]) => Promise<Found[]>,
  ): Finder<Request, Found> {
    return new Batcher({ items: 64 }, async (batch) => {
      const found = await retryUntilDone(this.log, task, () => pull(batch.map(({ request }) => request)));
      const byEndpoint = groupBy(found, ({ endpoint }) => endpoint);
      for (const { request, onFound } of batch) onFound(byEndpoint.get(request.endpoint) ?? []);
    });
  }
}
