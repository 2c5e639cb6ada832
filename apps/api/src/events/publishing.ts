import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  InvalidEvent,
  MAX_BATCH,
  eventHeadersOf,
  idempotentEventId,
  newId,
  splitRequest,
  type WrittenEvent,
} from '#core';
import type { Caller } from '../access/caller.js';
import { Problem, problemDocument } from '../http/problem.js';
import { HttpIntake, type Call } from './http-intake.js';

const EVENTS_PER_PART = 500;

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
      }),
    ),
    accepted: z.int(),
    refused: z.int(),
  })
  .meta({ id: 'BatchResults' });
type BatchResults = z.infer<typeof batchResults>;

export interface Publication {
  status: 202 | 207;
  answer: z.infer<typeof published> | BatchResults;
}

/** Takes a request's one event, or its array or lines of them. */
@Injectable()
export class Publishing {
  constructor(private readonly intake: HttpIntake) {}

  async publish(
    caller: Caller,
    { headers, rawHeaders }: IncomingMessage,
    body: Buffer,
  ): Promise<Publication> {
    const key = idempotencyKeyIn(headers);
    const call: Call = { headers: eventHeadersOf(rawHeaders) };
    const take = (bytes: Buffer, position: number): Promise<{ id: string }> =>
      this.intake.take(caller, bytes, {
        id: () => (key === undefined ? newId('evt') : idempotentEventId(key, position)),
        traceparent: headers.traceparent,
        call,
      });

    const batch = splitRequest(body, call.headers, MAX_BATCH.events);
    if (!batch) return { status: 202, answer: { data: await take(body, 0) } };
    if (batch instanceof InvalidEvent) throw new Problem(400, batch.reason);
    if (batch.length > MAX_BATCH.events) {
      throw new Problem(413, `a batch may hold ${MAX_BATCH.events} events`);
    }

    const data = await resultsOf(batch, take);
    const accepted = data.filter(({ status }) => status === 202).length;
    return {
      status: accepted === data.length ? 202 : 207,
      answer: { data, accepted, refused: data.length - accepted },
    };
  }
}

/** If Postgres fails, the whole call does, though it may have stored a part. */
async function resultsOf(
  batch: WrittenEvent[],
  take: (bytes: Buffer, position: number) => Promise<{ id: string }>,
): Promise<BatchResults['data']> {
  const data: BatchResults['data'] = [];
  // A part at a time, so that a large batch keeps no other request waiting.
  for (let start = 0; start < batch.length; start += EVENTS_PER_PART) {
    const results = batch.slice(start, start + EVENTS_PER_PART).map(({ bytes, line }, index) =>
      take(bytes, start + index).then(
        ({ id }) => ({ status: 202, id, line }),
        (error: unknown) => {
          if (!(error instanceof Problem) || error.status >= 500) throw error;
          const { status, detail, errors } = error.toDocument();
          return { status, line, detail, errors };
        },
      ),
    );
    data.push(...(await Promise.all(results)));
  }
  return data;
}

function idempotencyKeyIn(headers: IncomingHttpHeaders): string | undefined {
  const key = headers['idempotency-key']?.toString();
  // The IETF draft puts an Idempotency-Key in quotes, but most clients do not.
  const bare = key?.replace(/^"(.*)"$/, '$1');
  if (bare === '' || (bare?.length ?? 0) > 255) {
    throw Problem.inFields([{ field: 'Idempotency-Key', message: 'must be 1 to 255 characters' }]);
  }
  return bare;
}
