import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  Budget,
  InvalidEvent,
  MAX_BATCH,
  eventHeadersOf,
  idempotentEventId,
  inTurns,
  newId,
  readEvent,
  spend,
  splitRequest,
  takeBatch,
  type BatchLimit,
  type Steps,
  type WrittenEvent,
} from '#core';
import type { Caller } from '../access/caller.js';
import { idempotencyKeyIn } from '../http/idempotency.js';
import { Problem, problemDocument } from '../http/problem.js';
import { HttpIntake, type Accepted, type Call, type UnreadEvent } from './http-intake.js';
import { PublishRates } from './publish-rates.js';
import { RateCheck } from './rate-check.js';

/** A batch is read a part at a time, and each part is stored before the next is read. */
const PER_PART: BatchLimit<WrittenEvent> = {
  items: 500,
  bytes: 1024 * 1024,
  bytesOf: ({ bytes }) => bytes.length,
};
/** What an event holds in memory while it waits, besides its bytes. */
const BYTES_PER_WAITING_EVENT = 2048;
/** A body up to this size is split at once, and read at once if it is one event. The rest wait for the caller's turns. */
const SMALL_BODY_BYTES = 16 * 1024;
/** Refusing an event takes longer than reading it, so this is the cost of that. */
const STEPS_PER_EVENT = 2000;

export const published = z.object({ data: z.object({ id: z.string() }) });

export const batchResults = z
  .object({
    data: z.array(
      z.object({
        status: z.int().describe('What the event would have been answered by itself.'),
        id: z.string().optional(),
        line: z.int().optional().describe('In JSON Lines.'),
        detail: z.string().optional(),
        errors: problemDocument.shape.errors,
        retry_after: z.int().optional().describe('With 429, the seconds to wait before sending it again.'),
      }),
    ),
    accepted: z.int(),
    refused: z.int(),
  })
  .meta({ id: 'BatchResults' });
type BatchResults = z.infer<typeof batchResults>;
type Result = BatchResults['data'][number];

type Take = (bytes: Buffer, position: number) => Promise<Accepted>;

export interface Publication {
  status: 202 | 207;
  answer: z.infer<typeof published> | BatchResults;
  /** Set if a rate limit turned some of a batch away. */
  retryAfterSeconds?: number;
}

/** Takes a request's one event, or its array or lines of them. */
@Injectable()
export class Publishing {
  constructor(
    private readonly intake: HttpIntake,
    private readonly rates: PublishRates,
  ) {}

  async publish(
    caller: Caller,
    { headers, rawHeaders }: IncomingMessage,
    body: Buffer,
  ): Promise<Publication> {
    const key = idempotencyKeyIn(headers);
    const eventHeaders = eventHeadersOf(rawHeaders);
    const unread = (bytes: Buffer, position: number): UnreadEvent => ({
      size: bytes.length,
      id: () => (key === undefined ? newId('evt') : idempotentEventId(key, position)),
      read: (defaults) => readEvent(bytes, defaults, eventHeaders),
    });

    // An operator's key has turns of its own, since it is not yet known whose events these are.
    const owner = caller.key.tenant ?? caller.key.id;
    const splitting = splitRequest(body, eventHeaders, MAX_BATCH.events);
    const batch =
      body.length <= SMALL_BODY_BYTES
        ? new Budget(Infinity).attempt(splitting)
        : await inTurns(owner, splitting);
    if (batch instanceof InvalidEvent) throw new Problem(400, batch.reason);
    if (!Array.isArray(batch)) {
      const { event } = await this.publishOne(caller, headers, unread(body, 0));
      return { status: 202, answer: { data: { id: event.id } } };
    }
    if (batch.length > MAX_BATCH.events) {
      throw new Problem(413, `a batch may hold ${MAX_BATCH.events} events`);
    }
    return this.asCall(headers, body.length, batch.length, async (call) => {
      const take: Take = (bytes, position) => this.intake.take(caller, unread(bytes, position), call);
      return publicationOf(await resultsOf(owner, batch, take, call.rateCheck));
    });
  }

  publishOne(caller: Caller, headers: IncomingHttpHeaders, event: UnreadEvent): Promise<Accepted> {
    return this.asCall(headers, event.size, 1, (call) => {
      const taken = this.intake.take(caller, event, call);
      call.rateCheck.decide();
      return taken;
    });
  }

  private async asCall<Result>(
    { traceparent }: IncomingHttpHeaders,
    bodyBytes: number,
    events: number,
    work: (call: Call) => Promise<Result>,
  ): Promise<Result> {
    await this.rates.untilKnown();
    const bytes = bodyBytes + Math.min(events, PER_PART.items) * BYTES_PER_WAITING_EVENT;
    const call: Call = { traceparent, bytes, rateCheck: new RateCheck(this.rates) };
    try {
      return await work(call);
    } finally {
      call.leave?.();
    }
  }
}

/** The whole call gets a 429 only if every event did, so that a caller can always repeat such a call as it is. */
function publicationOf(data: Result[]): Publication {
  const accepted = data.filter(({ status }) => status === 202).length;
  const answer = { data, accepted, refused: data.length - accepted };
  const limited = data.filter(({ status }) => status === 429);
  if (limited.length === 0) return { status: accepted === data.length ? 202 : 207, answer };
  const longest = limited.reduce((one, other) =>
    (other.retry_after ?? 0) > (one.retry_after ?? 0) ? other : one,
  );
  const { detail = '', retry_after: retryAfterSeconds = 1 } = longest;
  if (limited.length === data.length) throw new Problem(429, detail).retryAfter(retryAfterSeconds);
  return { status: 207, answer, retryAfterSeconds };
}

/** If Postgres fails, the whole call does, though it may have stored a part. It empties `batch`. */
async function resultsOf(
  owner: string,
  batch: WrittenEvent[],
  take: Take,
  rateCheck: RateCheck,
): Promise<Result[]> {
  const results: Result[] = [];
  while (batch.length > 0) {
    const taken = await inTurns(owner, takeEach(takeBatch(batch, PER_PART), results.length, take));
    rateCheck.decide();
    for (const result of await Promise.all(taken)) {
      if (result instanceof Error) throw result;
      results.push(result);
    }
  }
  return results;
}

/** The promises never reject, since nothing awaits them while this is paused. An `Error` fails the whole call. */
function* takeEach(
  part: WrittenEvent[],
  firstPosition: number,
  take: Take,
): Steps<Promise<Result | Error>[]> {
  const taken: Promise<Result | Error>[] = [];
  for (const { bytes, line } of part) {
    taken.push(
      take(bytes, firstPosition + taken.length).then(
        ({ event: { id } }) => ({ status: 202, id, line }),
        (error: unknown) => {
          if (!(error instanceof Problem) || error.status >= 500) return error as Error;
          const { status, detail, errors } = error.toDocument();
          return {
            status,
            line,
            detail,
            errors,
            retry_after: status === 429 ? error.retryAfterSeconds : undefined,
          };
        },
      ),
    );
    if (spend(STEPS_PER_EVENT + bytes.length / 2)) yield;
  }
  return taken;
}
