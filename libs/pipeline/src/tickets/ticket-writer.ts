import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Publisher, type OutgoingRecord } from '#bus';
import { Topics, encodeTicket, groupBy, type Ticket, type Tier } from '#core';
import { Log, reasonOf } from '#runtime';
import { parkDeliveries } from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { FailingPartitions } from './failing-partitions.js';

const LASTS_MS = 100;
const WRITES_AT_ONCE = 3;

/** Lets the first few writes in each 100 ms start at once. Later ones wait for its end, and so share a batch. */
class WriteWindow {
  private writes = 0;
  private end: Promise<void> | undefined;

  /** Resolves when the write may go. */
  async join(): Promise<void> {
    this.end ??= sleep(LASTS_MS).then(() => {
      this.writes = 0;
      this.end = undefined;
    });
    if (++this.writes > WRITES_AT_ONCE) await this.end;
  }
}

const MAX_UNWRITTEN = 100_000;
/** Up to this many may be left to write before ingest waits, so that several batches can share a write. */
const ROOM = 8192;

interface OutgoingTicket extends OutgoingRecord {
  ticket: Ticket;
}

/**
 * Writes tickets to where they belong, and parks the deliveries whose tickets Kafka does not take. Its promises
 * never reject: if Postgres fails too, the sweeper is left to find them.
 */
@Injectable()
export class TicketWriter {
  private readonly failing: FailingPartitions;
  private readonly writes = new Set<Promise<void>>();
  private readonly window = new WriteWindow();
  private unwritten = 0;

  constructor(
    private readonly db: EntityManager,
    private readonly publisher: Publisher,
    private readonly endpoints: EndpointCache,
    private readonly topics: Topics,
    private readonly log: Log,
  ) {
    this.failing = new FailingPartitions(publisher, log);
  }

  get problems(): string[] {
    return this.failing.problems;
  }

  /** Writes tickets to their endpoints' topics. Tickets of a deleted endpoint are dropped. */
  issue(tickets: Ticket[]): Promise<void> {
    return this.track(this.addressed(tickets));
  }

  /** Like `issue`, for deliveries that the shortcut has started. Nothing waits for these, so they may be delayed. */
  issueLater(tickets: Ticket[]): Promise<void> {
    if (tickets.length === 0) return Promise.resolve();
    return this.track(this.addressed(tickets), this.window.join());
  }

  /** Writes tickets to retry topics, where each waits until its `due`. */
  postpone(retries: { ticket: Ticket; tier: Tier }[]): Promise<void> {
    return this.track(
      retries.map(({ ticket, tier }) => ({
        topic: this.topics.retry(tier.step),
        partition: tier.partition,
        value: encodeTicket(ticket),
        ticket,
      })),
    );
  }

  async drain(): Promise<void> {
    await Promise.all(this.writes);
  }

  /** Resolves once few enough tickets are left to write, or all that are there now have been. */
  async room(): Promise<void> {
    for (const write of [...this.writes]) {
      if (this.unwritten < ROOM) return;
      await write;
    }
  }

  private addressed(tickets: Ticket[]): OutgoingTicket[] {
    const records: OutgoingTicket[] = [];
    for (const [seq, ofEndpoint] of groupBy(tickets, ({ endpoint }) => endpoint)) {
      const endpoint = this.endpoints.get(seq);
      if (!endpoint) continue;
      const { topic, partition } = this.topics.homeOf(endpoint);
      const key = endpoint.topicNumber === null ? endpoint.id : undefined;
      for (const ticket of ofEndpoint) {
        records.push({ topic, partition, key, value: encodeTicket(ticket), ticket });
      }
    }
    return records;
  }

  private async track(records: OutgoingTicket[], start = Promise.resolve()): Promise<void> {
    if (records.length === 0) return;
    const write = start.then(() => this.writeOrPark(records));
    this.writes.add(write);
    this.unwritten += records.length;
    await write;
    this.writes.delete(write);
    this.unwritten -= records.length;
  }

  private async writeOrPark(records: OutgoingTicket[]): Promise<void> {
    const byWritable = groupBy(
      records,
      (record) => this.unwritten < MAX_UNWRITTEN && !this.failing.has(record),
    );
    const writable = byWritable.get(true) ?? [];
    await Promise.all([
      this.park(byWritable.get(false) ?? []),
      this.publisher.publish(writable).catch(() => this.park(writable)),
    ]);
  }

  private async park(records: OutgoingTicket[]): Promise<void> {
    if (records.length === 0) return;
    for (const record of records) this.failing.probe(record);
    await parkDeliveries(
      this.db,
      records.map(({ ticket }) => ticket),
    ).catch((error: unknown) =>
      this.log.warn({ reason: reasonOf(error) }, 'could neither write tickets nor park them'),
    );
  }
}
