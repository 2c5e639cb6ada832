import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { markOf, type KafkaRecord } from '#bus';
import {
  InvalidEvent,
  differenceFromEarlier,
  groupBy,
  type BatchLimit,
  type Rejection,
  type Ticket,
  type WebhookEvent,
} from '#core';
import { Metrics, type RecordResult } from '#runtime';
import {
  findEarlierEvents,
  writeInParts,
  savePositions,
  storeEvents,
  storeRejections,
  type EventsToStore,
  type PositionMove,
} from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { PostgresHealth } from '../process/postgres-health.js';
import { FanOut } from './fan-out.js';
import { Router, type Route } from './routing.js';
import { Shortcut } from '../tickets/shortcut.js';
import { TicketWriter } from '../tickets/ticket-writer.js';

export class ConflictingEvent extends InvalidEvent {}

/**
 * Postgres holds an earlier source position than this process stored, as after a restore. Reading must go back to it.
 */
export class PositionWentBack extends Error {}

/** A Kafka record or an HTTP event. If `accept` rejects it, its content is replaced with an `InvalidEvent`. */
export interface Arrival {
  /** Null for a record that is skipped. */
  content: WebhookEvent | InvalidEvent | null;
  /** Set if it came from Kafka. */
  record?: KafkaRecord;
  /** A transaction's marker or an aborted record, which only moves its source's position. */
  isHidden?: boolean;
  /** The same object for all that one reader has read of a partition. */
  intake?: object;
  /** The version that the partition's position reaches with this record. It is one more than the last record's. */
  version?: number;
  /** The record that the partition's position may move past, once this and all that was queued before it is stored. */
  passed?: KafkaRecord;
  /** Its size in bytes, with an allowance for each delivery. It limits the size of a batch. */
  weight: number;
  /** An event has none until its schema has been checked. */
  route?: Route;
  isRepeat?: boolean;
}

interface RoutedArrival extends Arrival {
  content: WebhookEvent;
  route: Route;
}

interface Stored {
  tickets: Ticket[];
  /** The tickets whose deliveries the shortcut has already started. */
  underWay: Set<Ticket>;
}

export const ARRIVALS_PER_BATCH: BatchLimit<Arrival> = {
  items: 1000,
  bytes: 4 * 1024 * 1024,
  bytesOf: ({ weight }) => weight,
};

/** A delivery's row and its ticket, roughly. */
const BYTES_PER_DELIVERY = 400;

/**
 * Matches events to endpoints, stores them with their deliveries, and writes the tickets. Kafka and HTTP both use it.
 */
@Injectable()
export class Acceptor {
  /** For each tenant with an event that waits for its schema's check, the promise that its latest event is queued. */
  private readonly checks = new Map<string, Promise<void>>();

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly router: Router,
    private readonly fanOut: FanOut,
    private readonly shortcut: Shortcut,
    private readonly tickets: TicketWriter,
    private readonly postgres: PostgresHealth,
    private readonly metrics: Metrics,
  ) {}

  /** `bytes` is the size of what the content was read from. */
  arrivalOf(content: Arrival['content'], bytes: number): Arrival {
    const route = isEvent(content) ? this.router.route(content) : undefined;
    const deliveries = route ? route.endpoints.length + route.ordered.length : 0;
    return { content, route, weight: bytes + deliveries * BYTES_PER_DELIVERY };
  }

  /**
   * Undefined if the arrival can be queued now. One whose schema is costly to check must wait for the promise, and so
   * must its tenant's later ones, which keeps their order. Other tenants' go ahead. The promise never rejects.
   */
  untilChecked(arrival: Arrival, signal?: AbortSignal): Promise<void> | undefined {
    const { content } = arrival;
    if (!isEvent(content)) return undefined;
    const earlier = this.checks.get(content.tenant);
    if (arrival.route && !earlier) return undefined;
    const check = async (): Promise<void> => {
      await earlier;
      // After a failure, `accept` tries again and reports it.
      arrival.route ??= await this.router.routeSlowly(content, signal).catch(() => undefined);
    };
    const checked = check();
    this.checks.set(content.tenant, checked);
    void checked.then(
      () => this.checks.get(content.tenant) === checked && this.checks.delete(content.tenant),
    );
    return checked;
  }

  /** Resolves once the batch is stored, while its tickets are still on their way. It is safe to call again. */
  async accept(batch: Arrival[]): Promise<{ ticketsWritten: Promise<unknown> }> {
    const writes: Promise<void>[] = [];
    this.router.renewShares();
    await writeInParts(
      batch,
      async (arrivals) => {
        const { tickets, underWay } = await this.store(arrivals);
        const awaited = tickets.filter((ticket) => !underWay.has(ticket));
        writes.push(this.tickets.issue(awaited), this.tickets.issueLater([...underWay]));
      },
      async (arrival, reason) => {
        turnDown(arrival, new InvalidEvent(reason));
        await this.store([arrival]);
      },
    ).catch((error: unknown) => {
      if (!(error instanceof PositionWentBack)) this.postgres.noteFailure('store events', error);
      throw error;
    });
    for (const [result, { length }] of groupBy(batch, resultOf)) {
      if (result) this.metrics.records.inc({ result }, length);
    }
    return { ticketsWritten: Promise.all(writes) };
  }

  /** A source's position is stored with, or after, every event and rejected record that comes before it. */
  private async store(arrivals: Arrival[], isCacheFresh = false): Promise<Stored> {
    for (let unchecked = this.route(arrivals); unchecked.size > 0; unchecked = this.route(arrivals)) {
      for (const [arrival, event] of unchecked) arrival.route = await this.router.routeSlowly(event);
    }
    const { revision } = this.endpoints;
    const routed = arrivals.filter((arrival): arrival is RoutedArrival => isEvent(arrival.content));
    const violating = routed.filter(({ route }) => route.violation);
    // Refresh before rejecting, since the cached schema may be out of date. A repeat of a stored event is not rejected.
    if (!isCacheFresh && violating.length > 0) return this.refreshAndStore(arrivals);
    const ofRepeats = violating.length > 0 ? await this.compareWithEarlier(violating) : [];
    await this.storeRejected(arrivals);

    const valid = routed.filter(({ route }) => !route.violation);
    const events = valid.map(({ route }) => route);
    const shapes = Object.assign({}, ...events.map((route) => route.shapes)) as EventsToStore['shapes'];
    const positions = positionsAfter(arrivals);
    const batch = { events, shapes, positions, revision, checksRevision: !isCacheFresh, now: Date.now() };
    const stored = await storeEvents(this.db, batch);
    if (stored === 'position went back') {
      throw new PositionWentBack('Postgres is behind what was stored before');
    }
    if (stored === 'endpoints changed') return this.refreshAndStore(arrivals);

    this.fanOut.wake(stored.pendingTenants);
    const underWay = this.shortcut.offer(batch, stored);
    const taken = valid.filter((_, index) => !stored.seqs[index]);
    if (taken.length === 0) return { tickets: stored.tickets.concat(ofRepeats), underWay };
    const unsent = await this.compareWithEarlier(taken);
    await this.storeRejected(taken);
    await savePositions(this.db, positions);
    return { tickets: stored.tickets.concat(ofRepeats, unsent), underWay };
  }

  /**
   * The refresh starts after the batch arrived, so the revision is not checked again. That check could fail for ever.
   */
  private async refreshAndStore(arrivals: Arrival[]): Promise<Stored> {
    await this.endpoints.refresh();
    return this.store(arrivals, true);
  }

  /** Gives each event a route as of the cache's revision, and returns those whose schema is too costly to check here. */
  private route(arrivals: Arrival[]): Map<Arrival, WebhookEvent> {
    const unchecked = new Map<Arrival, WebhookEvent>();
    for (const arrival of arrivals) {
      const { content, route } = arrival;
      if (!isEvent(content) || route?.revision === this.endpoints.revision) continue;
      arrival.route = this.router.route(content, route?.verdict);
      if (!arrival.route) unchecked.set(arrival, content);
    }
    return unchecked;
  }

  /** Marks each arrival as a repeat or a conflict. Returns the repeats' tickets, since a crash may have lost them. */
  private async compareWithEarlier(arrivals: RoutedArrival[]): Promise<Ticket[]> {
    const earlierEvents = await findEarlierEvents(
      this.db,
      arrivals.map(({ content }) => content),
    );
    return arrivals.flatMap((arrival, index) => {
      const earlier = earlierEvents[index];
      if (!earlier) {
        const { violation } = arrival.route;
        if (!violation) throw new Error('an event was removed while its repeat was being accepted');
        turnDown(arrival, violation);
        return [];
      }
      const difference = earlier.isErased ? undefined : differenceFromEarlier(arrival.content, earlier);
      arrival.isRepeat = difference === undefined;
      if (difference === undefined) return earlier.tickets;
      const message = `is already taken by an event with ${difference}`;
      turnDown(arrival, new ConflictingEvent(`id ${message}`, [{ field: 'id', message }]));
      return [];
    });
  }

  private storeRejected(arrivals: Arrival[]): Promise<void> {
    const rejections: Rejection[] = [];
    for (const { content, record } of arrivals) {
      if (content instanceof InvalidEvent && record) {
        rejections.push({
          ...record,
          value: record.value ?? Buffer.alloc(0),
          reason: content.reason,
          subject: content.subject,
        });
      }
    }
    return storeRejections(this.db, rejections);
  }
}

function isEvent(content: Arrival['content']): content is WebhookEvent {
  return content !== null && !(content instanceof InvalidEvent);
}

function turnDown(arrival: Arrival, invalid: InvalidEvent): void {
  if (arrival.content) invalid.subject = isEvent(arrival.content) ? arrival.content : arrival.content.subject;
  arrival.content = invalid;
}

function resultOf({ content, isRepeat, isHidden }: Arrival): RecordResult | undefined {
  if (isHidden) return undefined;
  if (isEvent(content)) return isRepeat ? 'repeated' : 'accepted';
  return content ? 'rejected' : 'skipped';
}

function positionsAfter(arrivals: Arrival[]): PositionMove[] {
  const moves = new Map<object, PositionMove>();
  for (const { intake, record, version, passed } of arrivals) {
    if (!intake || !record || version === undefined) continue;
    const { topic, partition } = record;
    const move = moves.get(intake) ?? { topic, partition, knownVersion: version - 1, newVersion: version };
    move.newVersion = version;
    if (passed) Object.assign(move, { offset: passed.offset + 1, mark: markOf(passed) });
    moves.set(intake, move);
  }
  return [...moves.values()];
}
