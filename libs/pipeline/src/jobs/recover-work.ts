import { Injectable } from '@nestjs/common';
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
  type Steps,
} from '#core';
import {
  Endpoint,
  addUnsentDeliveries,
  firstSeqFrom,
  nextUnsent,
  type Candidate,
  type Job,
  type JobPart,
  type Unsent,
} from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { Resender, type CandidatePage, type Work } from './work.js';

/** A step holds a transaction and keeps other jobs waiting, so it takes on no further event after about 0.1 s. */
const SLICES_PER_STEP = 100;

/** Sends an endpoint its dead deliveries, and the events that it subscribes to now but has no delivery of. */
@Injectable()
export class RecoverWork implements Work {
  constructor(
    private readonly endpoints: EndpointCache,
    private readonly resender: Resender,
    private readonly settings: Settings,
  ) {}

  async plan(db: EntityManager, { selection }: Job): ReturnType<Work['plan']> {
    const endpoints = await db.findBy(Endpoint, { id: selection.webhook_id ?? '' });
    const first = await firstSeqFrom(db, Date.parse(selection.since ?? '') - SECOND);
    return { endpoints: endpoints.map(({ seq }) => seq), after: first - 1 };
  }

  roomFor(db: EntityManager, _job: Job, { endpoint }: JobPart): Promise<number> {
    return this.resender.roomAt(db, endpoint);
  }

  async next(db: EntityManager, { selection }: Job, part: JobPart, limit: number): Promise<CandidatePage> {
    const endpoint = this.endpoints.get(part.endpoint);
    if (!endpoint?.active) return { candidates: [], isLast: true };
    const [since, until] = [Date.parse(selection.since ?? ''), Date.parse(selection.until)];
    const isSelected = ({ matches, type, acceptedAt }: Unsent): boolean =>
      matches &&
      (selection.type === undefined || matchesType(selection.type, type)) &&
      acceptedAt.getTime() >= since &&
      acceptedAt.getTime() < until;

    const events = await nextUnsent(
      db,
      {
        tenant: endpoint.tenant,
        endpoint: endpoint.seq,
        // With a margin, or retention could remove an event just as this step gives it a delivery.
        keptSince: new Date(Date.now() - this.settings.retentionMs + MINUTE),
        withBodies: (endpoint.filter ?? endpoint.deliverFrom) !== null,
      },
      { after: part.cursor, limit },
    );
    const candidates = await inTurns(endpoint.tenant, judging(events, endpoint, isSelected));
    return { candidates, isLast: (candidates.at(-1)?.acceptedAt.getTime() ?? Infinity) > until + SECOND };
  }

  async act(db: EntityManager, selected: Candidate[]): Promise<number> {
    const unsent = selected.filter(({ serial }) => serial === 0);
    await addUnsentDeliveries(
      db,
      unsent.map(({ endpoint, event }) => ({
        endpoint,
        event,
        shape: bodyShapeOf(this.endpoints.get(endpoint)?.format ?? null),
      })),
    );
    return this.resender.resend(db, selected);
  }
}

/** Marks the events to send. If the filter is costly, it gives only the first few. */
function* judging(
  events: Unsent[],
  endpoint: Endpoint,
  isSelected: (event: Unsent) => boolean,
): Steps<Unsent[]> {
  const judged: Unsent[] = [];
  let slices = 0;
  for (const event of events) {
    if (slices >= SLICES_PER_STEP) break;
    let matches = isSelected(event);
    if (matches && !event.isDead) {
      const work = matching(endpoint, new EventContent(event.type, Buffer.from(event.body ?? '')));
      let progress = work.next();
      for (; !progress.done; progress = work.next(), slices++) yield;
      matches = progress.value === undefined;
    }
    judged.push({ ...event, matches });
  }
  return judged;
}
