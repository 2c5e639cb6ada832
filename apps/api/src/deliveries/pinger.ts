import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, bodyShapeOf, buildBody, newTestId } from '#core';
import { Destinations } from '#pipeline';
import { Attempt, EventType, recordAttempts, storeEvents } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { findEndpoint } from '../webhooks/find-endpoint.js';
import type { TestOrder, TestResult } from './delivery.schemas.js';
import { presentAttempt } from './present.js';

const PING = 'test.ping';

/** Sends a test event past the queue, so that it answers at once, even for a disabled or backlogged webhook. */
@Injectable()
export class Pinger {
  constructor(
    private readonly db: EntityManager,
    private readonly destinations: Destinations,
    private readonly settings: Settings,
  ) {}

  async ping(caller: Caller, webhookId: string, { type = PING }: TestOrder): Promise<TestResult> {
    const endpoint = await findEndpoint(this.db, caller, webhookId);
    const data = type === PING ? JSON.stringify({ webhook_id: endpoint.id }) : await this.exampleOf(type);
    const id = newTestId();
    const body = buildBody({
      id,
      type,
      apiVersion: this.settings.apiVersion,
      createdAt: new Date().toISOString(),
      test: true,
      data: Buffer.from(data),
    });
    const shape = bodyShapeOf(endpoint.format);
    const attempt = await this.destinations.send(endpoint, { message: { id, body }, shape });

    // Stored already finished: a failed test is neither retried nor a dead letter.
    return this.db.transaction(async (db) => {
      // Its tenant may have been erased while the request was out.
      await findEndpoint(db, caller, webhookId);
      const event = { tenant: endpoint.tenant, id, type, key: null, body, publishedAt: attempt.startedAt };
      const events = [{ event, endpoints: [endpoint.seq], ordered: [] }];
      const result = await storeEvents(db, {
        events,
        shapes: { [endpoint.seq]: shape },
        positions: [],
        revision: null,
        checksRevision: false,
        now: attempt.startedAt,
      });
      const ticket = typeof result === 'string' ? undefined : result.tickets[0];
      if (!ticket) throw new Error('a new event was not stored');
      const status = attempt.result.kind === 'delivered' ? 'delivered' : 'cancelled';
      await recordAttempts(db, [{ ticket, attempt, outcome: { status }, isOrdered: false }]);
      const stored = await db.findOneByOrFail(Attempt, { eventSeq: ticket.event, endpointSeq: endpoint.seq });
      return { status: 'sent', event_id: id, attempt: presentAttempt(stored) };
    });
  }

  private async exampleOf(name: string): Promise<string> {
    const example = (await this.db.findOneBy(EventType, { name }))?.example;
    if (!example) throw Problem.inFields([{ field: 'type', message: 'has no example in the catalogue' }]);
    return example;
  }
}
