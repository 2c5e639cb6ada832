import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, type BodyShape, type Message, type Ticket } from '#core';
import { Destinations } from '#pipeline';
import { Attempt, type Endpoint, parkDeliveries, presentShape, recordAttempts, storeEvents } from '#store';
import type { Caller } from '../access/caller.js';
import { DirectSends } from '../webhooks/direct-sends.js';
import { findEndpoint, requireActive } from '../webhooks/find-endpoint.js';
import type { TestOrder, TestResult } from './delivery.schemas.js';
import { presentAttempt } from './present.js';
import { testEvent } from './test-event.js';

type Test = TestOrder & { example?: string };

/**
 * Sends a test event past the queue, so that it answers at once, even for a disabled or backlogged webhook. A pull
 * webhook's is queued, since only its consumer can take it.
 */
@Injectable()
export class Pinger {
  private readonly underWay = new DirectSends();

  constructor(
    private readonly db: EntityManager,
    private readonly destinations: Destinations,
    private readonly settings: Settings,
  ) {}

  /** The test ends when `callerLeft` aborts, and is stored as far as it got. */
  async ping(caller: Caller, webhookId: string, order: Test, callerLeft: AbortSignal): Promise<TestResult> {
    const { tenant } = await findEndpoint(this.db, caller, webhookId);
    // The webhook may have changed during the wait.
    return this.underWay.run(tenant, callerLeft, async () =>
      this.send(caller, await findEndpoint(this.db, caller, webhookId), order, callerLeft),
    );
  }

  private async send(
    caller: Caller,
    endpoint: Endpoint,
    { type, example }: Test,
    signal: AbortSignal,
  ): Promise<TestResult> {
    const test = await testEvent(this.db, this.settings, endpoint.id, type, example);
    const { id, body } = test;
    const shape = await presentShape(this.db, endpoint);
    if (endpoint.destinationType === 'pull') {
      requireActive(endpoint);
      await this.db.transaction(async (db) => {
        await parkDeliveries(db, [await storeTest(db, caller, endpoint, { ...test, shape }, Date.now())]);
      });
      return { status: 'queued', event_id: id };
    }

    const [attempt] = await this.destinations.send(endpoint, [{ message: { id, body }, shape }], signal);
    if (!attempt) throw new Error('a test has no report');

    // Stored already finished: a failed test is neither retried nor a dead letter.
    return this.db.transaction(async (db) => {
      const ticket = await storeTest(db, caller, endpoint, { ...test, shape }, attempt.startedAt);
      const status = attempt.result.kind === 'delivered' ? 'delivered' : 'cancelled';
      await recordAttempts(db, [{ ticket, attempt, outcome: { status }, isOrdered: false, eventId: id }]);
      const stored = await db.findOneByOrFail(Attempt, {
        eventSeq: ticket.event,
        endpointSeq: endpoint.seq,
        attemptedAt: new Date(attempt.startedAt),
      });
      return { status: 'sent', event_id: id, attempt: presentAttempt(stored) };
    });
  }
}

/** Stores a test event with its one delivery, which no ticket is written for. */
async function storeTest(
  transaction: EntityManager,
  caller: Caller,
  { id: webhookId, seq, tenant }: Endpoint,
  { shape, ...test }: Message & { type: string; shape: BodyShape },
  now: number,
): Promise<Ticket> {
  // Its tenant may have been erased meanwhile.
  await findEndpoint(transaction, caller, webhookId);
  const event = { ...test, tenant, key: null, publishedAt: now };
  const result = await storeEvents(transaction, {
    events: [{ event, endpoints: [seq], ordered: [] }],
    shapes: { [seq]: shape },
    positions: [],
    revision: null,
    checksRevision: false,
    now,
  });
  const ticket = typeof result === 'string' ? undefined : result.tickets[0];
  if (!ticket) throw new Error('a new event was not stored');
  return ticket;
}
