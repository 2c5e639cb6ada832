import { Injectable } from '@nestjs/common';
import type { Ticket } from '#core';
import type { EventToStore, EventsToStore, LoadedDelivery, StoredEvents } from '#store';

/** Deliveries that this process has just stored. */
export interface FreshDeliveries {
  tickets: Ticket[];
  /** When the storing began. */
  storedFrom: number;
  /** The delivery as a load from Postgres would return it. Undefined for an ordered delivery. */
  deliveryOf: (ticket: Ticket) => LoadedDelivery | undefined;
}

/** Starts the deliveries that it has room for, and returns their tickets. */
export type ShortcutHandler = (fresh: FreshDeliveries) => Set<Ticket>;

/**
 * Hands newly stored deliveries straight to the lanes, if this process also sends and has room. That saves a trip
 * through Kafka and loading a body that is still in memory. The ticket is still written.
 */
@Injectable()
export class Shortcut {
  private handler: ShortcutHandler | undefined;

  leadTo(handler: ShortcutHandler): void {
    this.handler = handler;
  }

  /** Gives the tickets whose deliveries are under way. */
  offer({ events, shapes, now }: EventsToStore, { seqs, tickets }: StoredEvents): Set<Ticket> {
    let bySeq: Map<number | null | undefined, EventToStore> | undefined;
    const deliveryOf = (ticket: Ticket): LoadedDelivery | undefined => {
      bySeq ??= new Map(events.map((stored, index) => [seqs[index], stored]));
      const stored = bySeq.get(ticket.event);
      if (!stored || stored.ordered.includes(ticket.endpoint)) return undefined;
      const { id, body, publishedAt, key, trace = null } = stored.event;
      const shape = shapes[ticket.endpoint] ?? null;
      return { message: { id, body, publishedAt, trace, key }, shape, stepsUsed: 0, isOrdered: false };
    };
    return this.handler?.({ tickets, storedFrom: now, deliveryOf }) ?? new Set();
  }
}
