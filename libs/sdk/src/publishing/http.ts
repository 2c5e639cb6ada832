import { HooklineError, problemOf } from '../hookline-error.js';
import { jsonArrayOf } from '../json-array.js';
import type { Schemas } from '../operations.js';
import { isPassing } from '../outlast.js';
import { Transport } from '../transport.js';
import type { Refusal } from './errors.js';
import type { AnyEvents, EncodedEvent } from './event.js';
import type { PartLimits } from './parts.js';
import { type Failure, Publisher, type PublisherOptions } from './publisher.js';

const MAX_EVENTS = 10_000;
const MAX_BYTES = 8 * 1024 * 1024;

export interface HttpPublisherOptions extends PublisherOptions {
  /** Hookline's address, without `/api`. */
  url: string;
  key: string;
}

/** Publishes through `POST /api/events`. */
export class HttpPublisher<Events = AnyEvents> extends Publisher<Events> {
  // The array's commas and brackets count too.
  protected readonly limits: PartLimits = { events: MAX_EVENTS, bytes: MAX_BYTES - MAX_EVENTS - 1 };
  private readonly transport: Transport;

  constructor({ url, key, ...options }: HttpPublisherOptions) {
    super(options);
    this.transport = new Transport(url, key);
  }

  protected async request(part: EncodedEvent[], signal: AbortSignal): Promise<Refusal[]> {
    const utf8 = new TextEncoder();
    const body = jsonArrayOf(part.map(({ json }) => utf8.encode(json)));
    const answer = await this.transport.send('post', '/api/events', { body, signal });
    const results = (answer as Partial<Schemas['BatchResults']> | undefined)?.data;
    // The whole part is sent again, since its stored events are then repeats, which no rate limit counts.
    const limited = Array.isArray(results) ? results.find(({ status }) => status === 429) : undefined;
    if (limited) {
      const retryAfterMs = (limited.retry_after ?? 1) * 1000;
      throw new HooklineError(problemOf(429, 'Too Many Requests', limited.detail ?? ''), { retryAfterMs });
    }
    return part.flatMap(({ id }, index) => {
      const result = results?.[index];
      // Otherwise any server that answers 200 would pass for Hookline, and an outbox would forget its events.
      if (typeof result?.status !== 'number' || (result.status === 202 && result.id !== id)) {
        throw new Error(`The answer has no result for event ${id}. Is the URL Hookline's?`);
      }
      return result.status === 202 ? [] : { index, id, status: result.status, reason: result.detail ?? '' };
    });
  }

  protected kindOf(error: unknown): Failure {
    if (error instanceof HooklineError && error.status === 413) return 'too-large';
    return isPassing(error) ? 'passing' : 'lasting';
  }
}
