import { hash } from 'node:crypto';
import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { EntityManager } from 'typeorm';
import {
  EventContent,
  MINUTE,
  SECOND,
  Settings,
  bodyShapeOf,
  inTurns,
  matchesType,
  matching,
  type Pin,
  type Steps,
  type Subscription,
} from '#core';
import {
  Endpoint,
  addUnsentDeliveries,
  firstScheduledDeadSince,
  firstSeqFrom,
  hasPendingFanOut,
  holdPartitions,
  nextRecoverable,
  type Candidate,
  type Job,
  type JobPart,
  type Recoverable,
  type RecoveryKind,
} from '#store';
import { ConvertedEvent } from '../bodies/converted-event.js';
import { VersionBodies } from '../bodies/version-bodies.js';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { Resender, type CandidatePage, type Work } from './work.js';

/** A step holds a transaction and keeps other jobs waiting. What it has not matched by then is left for the next. */
const MATCHING_MS_PER_STEP = 250;

const INCLUDED_BY_DEFAULT: RecoveryKind[] = ['dead', 'unsent'];

/** Only an event that has to be matched has `converted`. */
interface ReadyEvent {
  event: Recoverable;
  converted?: ConvertedEvent;
}

type Matching = ReturnType<typeof matching>;

/** Sends an endpoint what it is missing. It passes each of the tenant's events once, and so sends none twice. */
@Injectable()
export class RecoverWork implements Work {
  /** Where a step stopped in the middle of an event, by endpoint, subscription and event. A cancelled job's entry expires. */
  private readonly paused = new LRUCache<string, Matching>({ ttl: 10 * MINUTE, ttlAutopurge: true });

  constructor(
    private readonly endpoints: EndpointCache,
    private readonly resender: Resender,
    private readonly bodies: VersionBodies,
    private readonly settings: Settings,
  ) {}

  async plan(db: EntityManager, { selection }: Job): ReturnType<Work['plan']> {
    const found = await db.findOneBy(Endpoint, { id: selection.webhook_id ?? '' });
    if (!found) return { endpoints: [], after: 0 };
    const since = new Date(selection.since ?? '');
    const first = await firstSeqFrom(db, since.getTime() - SECOND);
    const scheduled = await firstScheduledDeadSince(db, { endpoint: found.seq, since, before: first });
    return { endpoints: [found.seq], after: (scheduled ?? first) - 1 };
  }

  /** Until an event has all its deliveries, it cannot be told whether this endpoint lacks one. */
  async mustWait(db: EntityManager, { createdAt }: Job, part: JobPart): Promise<boolean> {
    const endpoint = this.endpoints.get(part.endpoint);
    return endpoint !== undefined && hasPendingFanOut(db, endpoint.tenant, createdAt);
  }

  roomFor(db: EntityManager, _job: Job, { endpoint }: JobPart): Promise<number> {
    return this.resender.roomAt(db, endpoint);
  }

  async next(db: EntityManager, job: Job, part: JobPart, limit: number): Promise<CandidatePage> {
    const { selection, isDryRun, createdAt } = job;
    const endpoint = this.endpoints.get(part.endpoint);
    if (!endpoint || !(endpoint.active || isDryRun)) return { candidates: [], isLast: true };
    const [since, until] = [Date.parse(selection.since ?? ''), Date.parse(selection.until)];
    const isSelected = ({ matches, kind, type, acceptedAt, scheduledDiedAt }: Recoverable): boolean =>
      matches &&
      (selection.include ?? INCLUDED_BY_DEFAULT).includes(kind) &&
      (selection.type === undefined || matchesType(selection.type, type)) &&
      // A scheduled event can be accepted long before the outage that ends its delivery.
      (scheduledDiedAt ?? acceptedAt).getTime() >= since &&
      acceptedAt.getTime() < until;

    const events = await nextRecoverable(
      db,
      {
        tenant: endpoint.tenant,
        endpoint: endpoint.seq,
        // With a margin, or retention could remove an event just as this step gives it a delivery.
        keptSince: new Date(Date.now() - this.settings.retentionMs + MINUTE),
        // Postgres's clock may be ahead of the API's, or behind it.
        startedAt: new Date(Math.max(until, createdAt.getTime())),
        withBodies: (endpoint.filter ?? endpoint.deliverFrom) !== null,
      },
      { after: part.cursor, limit },
    );
    const judged = await this.judge(
      events.map((event) => ({ ...event, matches: isSelected(event) })),
      endpoint,
    );
    const last = judged.at(-1);
    if (last) return { candidates: judged, isLast: last.acceptedAt.getTime() > until + SECOND };
    // The first event is still being matched, so the cursor stays where it is.
    const candidates = events.slice(0, 1).map((event) => ({ ...event, event: part.cursor, matches: false }));
    return { candidates, isLast: events.length === 0 };
  }

  async act(db: EntityManager, selected: Candidate[], { selection }: Job): Promise<number> {
    await holdPartitions(db);
    const unsent = selected.filter(({ kind }) => kind === 'unsent');
    await addUnsentDeliveries(
      db,
      unsent.map(({ endpoint, event }) => {
        const cached = this.endpoints.get(endpoint);
        return { endpoint, event, shape: cached ? bodyShapeOf(cached, this.endpoints.pinOf(cached)) : null };
      }),
    );
    // Sorting a line ends its head's wait, so that is done only when the waiting ones were asked for.
    const place = selection.include?.includes('waiting') ? 'by event' : undefined;
    const reopened = await this.resender.resend(db, selected, place);
    return reopened + selected.filter(({ kind }) => kind === 'waiting').length;
  }

  /** Unmarks the events that the endpoint does not subscribe to. If its filter is costly, it gives only the first few. */
  private async judge(events: Recoverable[], endpoint: Endpoint): Promise<Recoverable[]> {
    const { paused } = this;
    // A dry run counts for a disabled endpoint what it would get once it is enabled.
    const { events: types, channels, filter, deliverFrom, apiVersion } = endpoint;
    const enabled = { active: true, events: types, channels, filter, deliverFrom, apiVersion };
    // Not the cache's revision, since any tenant's change would then start a long match again.
    const pin = filter ? this.endpoints.pinOf(enabled) : null;
    const subscription = hash('sha256', JSON.stringify([enabled, pin]));
    const ready = await this.convert(events, enabled, pin, endpoint.tenant);
    const judged: Recoverable[] = [];
    let current: [key: string, work: Matching] | undefined;
    function* judgeAll(): Steps<void> {
      for (const { event, converted } of ready) {
        if (converted) {
          const key = `${endpoint.seq}:${subscription}:${event.event}`;
          const work = paused.get(key) ?? matching(enabled, converted.content, converted.inVersion);
          paused.delete(key);
          current = [key, work];
          event.matches = (yield* work) === undefined;
        }
        judged.push(event);
      }
    }

    const timeIsUp = AbortSignal.timeout(MATCHING_MS_PER_STEP);
    await inTurns(endpoint.tenant, judgeAll(), timeIsUp).catch((error: unknown) => {
      if (error !== timeIsUp.reason) throw error;
      if (current) paused.set(...current);
    });
    return judged;
  }

  /** The first events, as many as can be brought to the version that the filter reads within a step's time. */
  private async convert(
    events: Recoverable[],
    subscription: Subscription,
    pin: Pin | null,
    tenant: string,
  ): Promise<ReadyEvent[]> {
    const timeIsUp = AbortSignal.timeout(MATCHING_MS_PER_STEP);
    const ended = once(timeIsUp, 'abort');
    const ready: ReadyEvent[] = [];
    for (const event of events) {
      const converted =
        event.matches && event.kind === 'unsent'
          ? new ConvertedEvent(new EventContent(event.type, Buffer.from(event.body ?? ''), event.channels))
          : undefined;
      if (pin && converted?.lacksVersionOf(subscription)) {
        // A slow conversion is left running, and a later step finds its result.
        await Promise.race([converted.convert(this.bodies, pin, tenant), ended]);
        if (converted.lacksVersionOf(subscription)) break;
      }
      ready.push({ event, converted });
      if (timeIsUp.aborted) break;
    }
    return ready;
  }
}
