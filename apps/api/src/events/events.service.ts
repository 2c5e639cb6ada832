import { Injectable } from '@nestjs/common';
import { Any, EntityManager } from 'typeorm';
import { StoredEvent, cancelEvent, eraseEvents, feedEvents, findEventSeqs, searchEvents } from '#store';
import type { Caller } from '../access/caller.js';
import { checkSearchedType } from '../event-types/check-patterns.js';
import { cursorOf, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import {
  presentEvent,
  type CancelledEvent,
  type EventFeed,
  type EventSearch,
  type EventStory,
  type EventView,
  type FeedQuery,
  type WhoseEvent,
} from './event.schemas.js';
import { readStory, tellStory } from './story.js';
import { termsOf } from './subject-terms.js';

const CANCEL_REFUSALS = {
  gone: 'the event was erased, so nothing is left to cancel',
  'not scheduled': 'the event is not scheduled, and only a scheduled event can be cancelled',
  'too late': "the event's scheduled time has passed, so it may have been sent and cannot be cancelled",
};

@Injectable()
export class EventsService {
  constructor(private readonly db: EntityManager) {}

  async search(caller: Caller, { id, tenant, ...terms }: EventSearch): Promise<Page<EventView>> {
    await checkSearchedType(this.db, { type: terms.type, tenant: caller.scope(tenant), ...caller.sight });
    const { keys, cursor } = await searchEvents(this.db, {
      ...terms,
      ...caller.sight,
      ...termsOf(caller, terms),
      eventId: id,
      tenant: caller.scope(tenant),
    });
    const events = await this.db.find(StoredEvent, {
      select: {
        id: true,
        tenant: true,
        type: true,
        acceptedAt: true,
        deliverAt: true,
        cancelledAt: true,
        revision: true,
      },
      where: { seq: Any(keys.map(({ event }) => event)) },
      order: { seq: 'DESC' },
    });
    return { data: events.map(presentEvent), next_cursor: cursor && cursorOf(cursor) };
  }

  async feed(caller: Caller, { tenant, cursor, limit }: FeedQuery): Promise<EventFeed> {
    const fed = await feedEvents(this.db, {
      tenant: caller.scope(tenant),
      after: cursor?.event,
      limit,
      ...caller.sight,
    });
    return {
      data: fed.events.map((event) => ({ ...presentEvent(event), payload: event.body })),
      next_cursor: cursorOf({ event: fed.cursor, endpoint: 0 }),
    };
  }

  /** From one snapshot, so that statuses and attempts agree. */
  async story(caller: Caller, id: string, { tenant }: WhoseEvent): Promise<EventStory> {
    const stored = await this.db.transaction('REPEATABLE READ', async (db) =>
      readStory(db, await findEvent(db, caller, id, tenant)),
    );
    return { ...(await tellStory(stored)), tags: caller.isBound ? null : (stored.event.tags ?? []) };
  }

  async cancel(caller: Caller, id: string, whose: WhoseEvent): Promise<CancelledEvent> {
    const { seq, tenant } = await findEvent(this.db, caller, id, whose.tenant);
    const result = await cancelEvent(this.db, seq);
    if (typeof result === 'string') throw new Problem(409, CANCEL_REFUSALS[result]);
    const { deliverAt, cancelledAt } = result;
    return { id, tenant, deliver_at: deliverAt.toISOString(), cancelled_at: cancelledAt.toISOString() };
  }

  erase(caller: Caller, id: string, whose: WhoseEvent): Promise<void> {
    return this.db.transaction(async (db) => {
      const { seq } = await findEvent(db, caller, id, whose.tenant);
      await eraseEvents(db, [seq]);
    });
  }
}

export async function findEvent(
  db: EntityManager,
  caller: Caller,
  id: string,
  tenant: string | undefined,
): Promise<StoredEvent> {
  const [seq, another] = await findEventSeqs(db, id, caller.scope(tenant), caller.sight);
  if (another) {
    throw Problem.inField('tenant', 'is needed, since several have an event with this id', 409);
  }
  const query = db.createQueryBuilder(StoredEvent, 'event').addSelect('event.body');
  const event = found(await query.where({ seq: found(seq, 'event') }).getOne(), 'event');
  caller.scope(event.tenant);
  return event;
}
