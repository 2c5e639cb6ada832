import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { KafkaRecord } from '#bus';
import {
  InvalidEvent,
  dataOf,
  groupBy,
  type BatchLimit,
  type Rejection,
  type Ticket,
  type WebhookEvent,
} from '#core';
import { Metrics, type RecordResult } from '#runtime';
import {
  findEarlierEvents,
  isolatingRefusals,
  savePositions,
  storeEvents,
  storeRejections,
  type EventsToStore,
} from '#store';
import { EndpointCache } from './endpoint-cache.js';
import { TicketOffice } from './ticket-office.js';

export class ConflictingEvent extends InvalidEvent {}

/** Postgres has lost records that stand before this batch, so its sources must be read again from where it is. */
export class PositionWentBack extends Error {}

/** One thing that came in. `accept` replaces its content with an `InvalidEvent` if it has to turn it down. */
export interface Arrival {
  /** Null for a tombstone. */
  content: WebhookEvent | InvalidEvent | null;
  /** Where it came through Kafka. */
  record?: KafkaRecord;
  /** How far the record's partition is known to be stored. */
  source?: { storedUpTo: number };
  /** What it adds to a batch, from `Acceptor.weigh`. */
  weight: number;
  isRepeat?: boolean;
}

interface ValidArrival extends Arrival {
  content: WebhookEvent;
}

export const ARRIVALS_PER_BATCH: BatchLimit<Arrival> = {
  items: 1000,
  bytes: 4 * 1024 * 1024,
  bytesOf: ({ weight }) => weight,
};

/** A delivery's row and its ticket, roughly. */
const BYTES_PER_DELIVERY = 400;

/** The one way in for events, from Kafka and HTTP alike. */
@Injectable()
export class Acceptor {
  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly tickets: TicketOffice,
    private readonly metrics: Metrics,
  ) {}

  weigh(bytes: Buffer | null, content: Arrival['content']): number {
    const { endpoints = [], ordered = [] } = isEvent(content) ? this.endpoints.withSubscribers(content) : {};
    return (bytes?.length ?? 0) + (endpoints.length + ordered.length) * BYTES_PER_DELIVERY;
  }

  /** Resolves once the batch is stored, while its tickets are still on their way. It is safe to call again. */
  async accept(batch: Arrival[]): Promise<{ ticketsWritten: Promise<unknown> }> {
    const writes: Promise<void>[] = [];
    await isolatingRefusals(
      batch,
      async (arrivals) => {
        const tickets = await this.store(arrivals);
        writes.push(this.tickets.issue(tickets));
      },
      async (arrival, reason) => {
        arrival.content = new InvalidEvent(reason);
        await this.store([arrival]);
      },
    );
    for (const [result, { length }] of groupBy(batch, resultOf)) this.metrics.records.inc({ result }, length);
    return { ticketsWritten: Promise.all(writes) };
  }

  /** A source's position moves only with, or after, everything that stands before it. */
  private async store(arrivals: Arrival[]): Promise<Ticket[]> {
    await this.storeRejected(arrivals);
    const valid = arrivals.filter((arrival): arrival is ValidArrival => isEvent(arrival.content));
    const positions = positionsAfter(arrivals);
    const { tickets, taken } = await this.storeNew(valid, positions, this.endpoints.revision);
    if (taken.length === 0) return tickets;

    const unsent = await this.compareWithEarlier(taken);
    await this.storeRejected(taken);
    await savePositions(this.db, positions);
    return tickets.concat(unsent);
  }

  private async storeNew(
    arrivals: ValidArrival[],
    positions: EventsToStore['positions'],
    revision: number | null,
  ): Promise<{ tickets: Ticket[]; taken: ValidArrival[] }> {
    const events = arrivals.map(({ content }) => this.endpoints.withSubscribers(content));
    const stored = await storeEvents(this.db, { events, positions, revision, now: Date.now() });
    if (stored === 'position went back') {
      throw new PositionWentBack('Postgres is behind what was stored before');
    }
    if (stored === 'endpoints changed') {
      // This refresh is later than the batch, so it needs no check, which endless changes could fail for ever.
      await this.endpoints.refresh();
      return this.storeNew(arrivals, positions, null);
    }
    return { tickets: stored.tickets, taken: arrivals.filter((_, index) => !stored.seqs[index]) };
  }

  /** Tells repeats from conflicts. A repeat's tickets are given again, since a crash may have lost the first ones. */
  private async compareWithEarlier(arrivals: ValidArrival[]): Promise<Ticket[]> {
    const earlierEvents = await findEarlierEvents(
      this.db,
      arrivals.map(({ content }) => content),
    );
    return arrivals.flatMap((arrival, index) => {
      const earlier = earlierEvents[index];
      if (!earlier) throw new Error('an event was removed while its repeat was being accepted');
      const { type, body } = arrival.content;
      arrival.isRepeat = earlier.type === type && dataOf(Buffer.from(earlier.body)).equals(dataOf(body));
      if (arrival.isRepeat) return earlier.tickets;
      const message = `is already taken by an event with ${earlier.type === type ? 'other data' : 'another type'}`;
      (arrival as Arrival).content = new ConflictingEvent(`id ${message}`, [{ field: 'id', message }]);
      return [];
    });
  }

  private storeRejected(arrivals: Arrival[]): Promise<void> {
    const rejections: Rejection[] = [];
    for (const { content, record } of arrivals) {
      if (content instanceof InvalidEvent && record?.value) {
        rejections.push({ ...record, value: record.value, reason: content.reason });
      }
    }
    return storeRejections(this.db, rejections);
  }
}

function isEvent(content: Arrival['content']): content is WebhookEvent {
  return content !== null && !(content instanceof InvalidEvent);
}

function resultOf({ content, isRepeat }: Arrival): RecordResult {
  if (isEvent(content)) return isRepeat ? 'repeated' : 'accepted';
  return content ? 'rejected' : 'skipped';
}

function positionsAfter(arrivals: Arrival[]): EventsToStore['positions'] {
  const lastRecords = new Map<{ storedUpTo: number }, KafkaRecord>();
  for (const { record, source } of arrivals) if (record && source) lastRecords.set(source, record);
  return [...lastRecords].map(([{ storedUpTo }, { topic, partition, offset, timestamp }]) => ({
    topic,
    partition,
    offset: offset + 1,
    timestamp,
    storedUpTo,
  }));
}
