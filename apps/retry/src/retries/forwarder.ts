import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { AssignedPartition, RecordBatch } from '#bus';
import { MINUTE } from '#core';
import { EndpointCache, TicketWriter, readTickets, type TicketRecord } from '#pipeline';
import { Log, retryUntilDone } from '#runtime';

/** Waits end on multiples of this, so that tickets which fall due close together share one write. */
const TICK_MS = 20;

/** Holds each ticket of a retry topic until it is due, then forwards it to its endpoint's topic. */
@Injectable()
export class Forwarder {
  private readonly lastBatches = new WeakMap<AssignedPartition, Promise<void>>();
  private isDraining = false;

  constructor(
    private readonly tickets: TicketWriter,
    private readonly endpoints: EndpointCache,
    private readonly log: Log,
  ) {}

  /** Tickets in a partition fall due in order, so each batch is handled after the one before. */
  take(batch: RecordBatch): void {
    const { partition } = batch;
    const previous = this.lastBatches.get(partition) ?? Promise.resolve();
    const forwarded = previous.then(() => this.forwardWhenDue(partition, readTickets(batch)));
    // It rejects only when the partition is revoked.
    this.lastBatches.set(
      partition,
      forwarded.catch(() => undefined),
    );
  }

  async drain(): Promise<void> {
    this.isDraining = true;
    await this.tickets.drain();
  }

  private async forwardWhenDue(partition: AssignedPartition, waiting: TicketRecord[]): Promise<void> {
    const signal = partition.revoked;
    const endpoints = waiting.map(({ ticket }) => ticket.endpoint);
    await retryUntilDone(this.log, 'load endpoints', () => this.endpoints.learnOf(endpoints), signal);

    while (waiting.length > 0 && !this.isDraining) {
      const now = Date.now();
      const firstEarly = waiting.findIndex(({ ticket }) => (ticket.due ?? 0) > now);
      if (firstEarly !== 0) {
        this.forward(partition, waiting.splice(0, firstEarly < 0 ? waiting.length : firstEarly));
      }
      const nextDue = waiting[0]?.ticket.due;
      if (nextDue) {
        await sleep(Math.min(Math.ceil(nextDue / TICK_MS) * TICK_MS - now, MINUTE), undefined, { signal });
      }
    }
  }

  private forward(partition: AssignedPartition, due: TicketRecord[]): void {
    void this.tickets.issue(due.map(({ ticket }) => ({ ...ticket, due: undefined }))).then(() => {
      for (const { record } of due) partition.finish(record);
    });
  }
}
