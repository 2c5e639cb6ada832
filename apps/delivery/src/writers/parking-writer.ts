import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { groupBy, type Exemption, type Ticket } from '#core';
import { PostgresHealth } from '#pipeline';
import { Batcher, Log, retryUntilDone } from '#runtime';
import {
  handOver,
  parkDeliveries,
  pullExempt,
  pullParked,
  readInParts,
  writeInParts,
  type ExemptPull,
  type ParkedPull,
  type RequestInFlight,
} from '#store';

interface Write<Row> {
  tenant: string;
  row: Row;
  onDone: () => void;
}

interface Search<Request, Found> {
  tenant: string;
  request: Request;
  onFound: (found: Found[]) => void;
}

const tenantOf = ({ tenant }: { tenant: string }): string => tenant;

/** A batch of pulls is measured in the rows that it may give. */
const PULLS = { items: 64, bytes: 4096, bytesOf: ({ request }: { request: ParkedPull }) => request.limit };

/** Moves deliveries between lanes and Postgres, where they wait when they cannot wait in Kafka. Calls are batched, by tenants' turns. */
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
    pullExempt(this.db, pulls),
  );

  constructor(
    private readonly db: EntityManager,
    private readonly postgres: PostgresHealth,
    private readonly log: Log,
  ) {}

  private writer<Row>(task: string, write: (rows: Row[]) => Promise<void>): Batcher<Write<Row>> {
    return new Batcher<Write<Row>>({ items: 2000, tenantOf }, async (batch) => {
      const rows = batch.map(({ row }) => row);
      await retryUntilDone(this.log, task, () => this.postgres.watch(task, writeInParts(rows, write)));
      for (const { onDone } of batch) onDone();
    });
  }

  private finder<Request extends ParkedPull, Found extends Ticket>(
    task: string,
    pull: (requests: Request[]) => Promise<Found[]>,
  ): Batcher<Search<Request, Found>> {
    return new Batcher<Search<Request, Found>>({ ...PULLS, tenantOf }, async (batch) => {
      const requests = batch.map(({ request }) => request);
      const found = await retryUntilDone(this.log, task, () => readInParts(requests, pull));
      const byEndpoint = groupBy(found, ({ endpoint }) => endpoint);
      for (const { request, onFound } of batch) onFound(byEndpoint.get(request.endpoint) ?? []);
    });
  }
}
