import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { markOf, type KafkaRecord } from '#bus';
import {
  InvalidEvent,
  Settings,
  copiesOf,
  differenceFromEarlier,
  groupBy,
  omitsFields,
  sourceOf,
  withheld,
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
  type Obstacle,
  type StoredEvents,
  type PositionMove,
} from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { PostgresHealth } from '../process/postgres-health.js';
import { FanOut } from './fan-out.js';
import { Router, type Route, type Verdict } from './routing.js';
import { Shortcut } from '../tickets/shortcut.js';
import { TicketWriter } from '../tickets/ticket-writer.js';

export class ConflictingEvent extends InvalidEvent {}

/**
 * Postgres holds an earlier source position than this process stored, as after a restore. Reading must go back to it.
 */
export class PositionWentBack extends Error {}

/** Since an event for several tenants was compared with the stored ones, another has taken its id. */
class IdTakenMeanwhile extends Error {}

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
  /** One for each of its tenants. An event has none until its schema has been checked. */
  routes?: Route[];
  isRepeat?: boolean;
}

interface RoutedArrival extends Arrival {
  content: WebhookEvent;
  routes: Route[];
}

interface Repeats {
  routes: Set<Route>;
  /** Theirs, since a crash may have lost them. */
  tickets: Ticket[];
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
/** Besides its bytes, so that a batch has no more rows for an event's further tenants than it may have events. */
const BYTES_PER_COPY = 4096;
const TRIES_FOR_AN_ID = 3;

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
    private readonly settings: Settings,
  ) {}

  /** `bytes` is the size of what the content was read from. */
  arrivalOf(content: Arrival['content'], bytes: number): Arrival {
    if (!isEvent(content)) return { content, routes: undefined, weight: bytes };
    const routes = this.routesOf(content);
    const furtherTenants = (content.tenants?.length ?? 1) - 1;
    let weight = bytes + furtherTenants * (bytes + BYTES_PER_COPY);
    for (const { endpoints, ordered } of routes ?? []) {
      weight += (endpoints.length + ordered.length) * BYTES_PER_DELIVERY;
    }
    return { content, routes, weight };
  }

  /**
   * Undefined if the arrival can be queued now. One whose schema is costly to check must wait for the promise, and so
   * must its tenant's later ones, which keeps their order. Other tenants' go ahead. The promise never rejects.
   */
  untilChecked(arrival: Arrival, signal?: AbortSignal): Promise<void> | undefined {
    const { content } = arrival;
    if (!isEvent(content)) return undefined;
    if (arrival.routes && this.checks.size === 0) return undefined;
    const tenants = content.tenants ?? [content.tenant];
    const earlier = tenants.flatMap((tenant) => this.checks.get(tenant) ?? []);
    if (arrival.routes && earlier.length === 0) return undefined;
    const check = async (): Promise<void> => {
      await Promise.all(earlier);
      // After a failure, `accept` tries again and reports it.
      arrival.routes ??= await this.routeSlowly(content, signal).catch(() => undefined);
    };
    const checked = check();
    for (const tenant of tenants) this.checks.set(tenant, checked);
    void checked.then(() => {
      for (const tenant of tenants) if (this.checks.get(tenant) === checked) this.checks.delete(tenant);
    });
    return checked;
  }

  /** Resolves once the batch is stored, while its tickets are still on their way. It is safe to call again. */
  async accept(batch: Arrival[]): Promise<{ ticketsWritten: Promise<unknown> }> {
    const writes: Promise<void>[] = [];
    const write = async (arrivals: Arrival[], tries = 1): Promise<void> => {
      try {
        const { tickets, underWay } = await this.store(arrivals);
        const awaited = tickets.filter((ticket) => !underWay.has(ticket));
        writes.push(this.tickets.issue(awaited), this.tickets.issueLater([...underWay]));
      } catch (error) {
        if (!(error instanceof IdTakenMeanwhile) || tries === TRIES_FOR_AN_ID) throw error;
        if (arrivals.length === 1) return write(arrivals, tries + 1);
        // If an earlier event of this batch took it, the two end up in different halves.
        const half = arrivals.length >> 1;
        await write(arrivals.slice(0, half));
        await write(arrivals.slice(half));
      }
    };
    this.router.renewShares();
    await writeInParts(batch, write, async (arrival, reason) => {
      turnDown(arrival, new InvalidEvent(reason));
      await this.store([arrival]);
    }).catch((error: unknown) => {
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
      for (const [arrival, event] of unchecked) arrival.routes = await this.routeSlowly(event);
    }
    const { revision } = this.endpoints;
    const routed = arrivals.filter((arrival): arrival is RoutedArrival => isEvent(arrival.content));
    const violating = routed.filter(({ routes }) => routes[0]?.violation);
    // Refresh before rejecting, since the cached schema may be out of date. A repeat of a stored event is not rejected.
    if (!isCacheFresh && violating.length > 0) return this.refreshAndStore(arrivals);
    // An event for several tenants is compared first, since a conflict for one of them must store it for none.
    const shared = routed.filter(({ routes }) => routes.length > 1 && !routes[0]?.violation);
    const compared = violating.concat(shared);
    const repeats = compared.length > 0 ? await this.compareWithEarlier(compared) : undefined;
    const ofRepeats = repeats?.tickets ?? [];
    await this.storeRejected(arrivals);

    const events: Route[] = [];
    const arrivalOfEvent: RoutedArrival[] = [];
    for (const arrival of routed) {
      if (!isEvent(arrival.content)) continue;
      for (const route of arrival.routes) {
        if (repeats?.routes.has(route)) continue;
        events.push(route);
        arrivalOfEvent.push(arrival);
      }
    }
    const shapes = Object.assign({}, ...events.map((route) => route.shapes)) as EventsToStore['shapes'];
    const positions = positionsAfter(arrivals);
    const batch = { events, shapes, positions, revision, checksRevision: !isCacheFresh, now: Date.now() };
    const stored = await (shared.length > 0
      ? this.storeAllOrNone(batch, arrivalOfEvent)
      : storeEvents(this.db, batch));
    if (stored === 'position went back') {
      throw new PositionWentBack('Postgres is behind what was stored before');
    }
    if (stored === 'endpoints changed') return this.refreshAndStore(arrivals);

    this.fanOut.wake(stored.pendingTenants);
    const underWay = this.shortcut.offer(batch, stored);
    const taken = arrivalOfEvent.filter((_, index) => !stored.seqs[index]);
    if (taken.length === 0) return { tickets: stored.tickets.concat(ofRepeats), underWay };
    const { tickets: unsent } = await this.compareWithEarlier(taken);
    if (taken.some(({ content, isRepeat }) => isEvent(content) && !isRepeat)) {
      throw new Error('an event was removed while its repeat was being accepted');
    }
    await this.storeRejected(taken);
    await savePositions(this.db, positions);
    return { tickets: stored.tickets.concat(ofRepeats, unsent), underWay };
  }

  /** Stores nothing if an event for several tenants finds its id taken for one of them. */
  private storeAllOrNone(
    batch: EventsToStore,
    arrivalOfEvent: RoutedArrival[],
  ): Promise<StoredEvents | Obstacle> {
    return this.db.transaction(async (transaction) => {
      const stored = await storeEvents(transaction, batch);
      if (
        typeof stored !== 'string' &&
        arrivalOfEvent.some(({ routes }, index) => routes.length > 1 && !stored.seqs[index])
      ) {
        throw new IdTakenMeanwhile(
          'the id of an event for several tenants was taken while it was being stored',
        );
      }
      return stored;
    });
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
      const { content, routes } = arrival;
      if (!isEvent(content) || routes?.[0]?.revision === this.endpoints.revision) continue;
      arrival.routes = this.routesOf(content, routes?.[0]?.verdict);
      if (!arrival.routes) unchecked.set(arrival, content);
    }
    return unchecked;
  }

  /** The schema is checked once for all of an event's tenants. Undefined if it is too costly to check here. */
  private routesOf(event: WebhookEvent, known?: Verdict): Route[] | undefined {
    const routes: Route[] = [];
    for (const copy of copiesOf(event)) {
      const route = this.router.route(copy, routes[0]?.verdict ?? known);
      if (!route) return undefined;
      routes.push(route);
    }
    return routes;
  }

  /** Checks the schema in the tenant's turns. It starts over if the schema is replaced meanwhile. */
  private async routeSlowly(event: WebhookEvent, signal?: AbortSignal): Promise<Route[]> {
    for (;;) {
      const route = await this.router.routeSlowly(event, signal);
      const routes = event.tenants ? this.routesOf(event, route.verdict) : [route];
      if (routes) return routes;
    }
  }

  /**
   * Turns down each arrival that conflicts with a stored event of any of its tenants, or that does not fit its schema
   * and is new to any. It is a repeat if all of them have it.
   */
  private async compareWithEarlier(arrivals: RoutedArrival[]): Promise<Repeats> {
    const copies = arrivals.flatMap(({ routes }) => routes.map(({ event }) => event));
    const earlierEvents = (await findEarlierEvents(this.db, copies)).values();
    const repeats: Repeats = { routes: new Set(), tickets: [] };
    for (const arrival of arrivals) {
      let refusal: InvalidEvent | undefined;
      for (const route of arrival.routes) {
        const { event, violation } = route;
        const earlier = earlierEvents.next().value;
        const difference = earlier && !earlier.isErased ? differenceFromEarlier(event, earlier) : undefined;
        if (!earlier) refusal ??= violation;
        else if (difference) {
          // Naming the field would let a tenant guess an internal event one field at a time.
          const told = event.isFromTenant && earlier.isInternal ? 'other content' : difference;
          refusal ??= conflict(told, arrival.routes.length > 1 ? event.tenant : undefined);
        } else {
          repeats.routes.add(route);
          repeats.tickets.push(...earlier.tickets);
        }
      }
      arrival.isRepeat = arrival.routes.every((route) => repeats.routes.has(route));
      if (refusal) turnDown(arrival, refusal);
    }
    return repeats;
  }

  private storeRejected(arrivals: Arrival[]): Promise<void> {
    const rejections: Rejection[] = [];
    for (const { content, record } of arrivals) {
      if (content instanceof InvalidEvent && record) {
        const rejection = {
          ...record,
          value: record.value ?? Buffer.alloc(0),
          reason: content.reason,
          subject: content.subject,
        };
        const source = sourceOf(this.settings, record.topic);
        rejections.push(source && omitsFields(source) ? withheld(rejection) : rejection);
      }
    }
    return storeRejections(this.db, rejections);
  }
}

/** Whose turns an arrival takes. The records that are no events take theirs together. */
export function tenantsOf({ content }: Arrival): string | string[] {
  return isEvent(content) ? (content.tenants ?? content.tenant) : '';
}

function isEvent(content: Arrival['content']): content is WebhookEvent {
  return content !== null && !(content instanceof InvalidEvent);
}

/** Only an operator can publish for several tenants, so only an operator is told a tenant's name. */
function conflict(difference: string, tenant: string | undefined): ConflictingEvent {
  const message = `is already taken${tenant === undefined ? '' : ` for ${tenant}`} by an event with ${difference}`;
  return new ConflictingEvent(`id ${message}`, [{ field: 'id', message }]);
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
