import pRetry from 'p-retry';
import { HooklineError } from '../hookline-error.js';
import { pause } from '../pause.js';
import { encodeEvent } from './encode-event.js';
import { messageOf, type Refusal, RefusedEventsError, UnconfirmedEventsError } from './errors.js';
import type { AnyEvents, EncodedEvent, EventDefaults, EventOf } from './event.js';
import { type PartLimits, partsOf } from './parts.js';
import { NoAnswerError, within } from './within.js';

export interface PublisherOptions {
  defaults?: EventDefaults;
  /** For each request. 30 s unless set. */
  timeoutMs?: number;
  /** How long a request that fails is tried again. 60 s unless set. */
  patienceMs?: number;
}

export type Failure = 'passing' | 'too-large' | 'lasting';

/** Publishes the events of a map of type to data. `HttpPublisher` and `KafkaPublisher` are the two ways. */
export abstract class Publisher<Events = AnyEvents> {
  protected abstract readonly limits: PartLimits;
  private readonly defaults: EventDefaults;
  private readonly timeoutMs: number;
  private readonly patienceMs: number;

  constructor({ defaults = {}, timeoutMs = 30_000, patienceMs = 60_000 }: PublisherOptions) {
    this.defaults = defaults;
    this.timeoutMs = timeoutMs;
    this.patienceMs = patienceMs;
  }

  /** Gives the event's id once it is stored. */
  async publish(event: EventOf<Events>, signal?: AbortSignal): Promise<string> {
    const [id] = (await this.publishAll([event], signal)) as [string];
    return id;
  }

  /** Publishes any number of events in their order, and gives their ids. */
  async publishAll(events: readonly EventOf<Events>[], signal?: AbortSignal): Promise<string[]> {
    const encoded = events.map((event) => encodeEvent(event, this.defaults));
    const ids = encoded.map(({ id }) => id);
    const [refusal, ...others] = await this.send(encoded, signal).catch((error: unknown) => {
      const identified = events.map((event, index) => ({ ...event, id: ids[index] }));
      throw new UnconfirmedEventsError(identified, error);
    });
    if (refusal) throw new RefusedEventsError([refusal, ...others]);
    return ids;
  }

  /** What the outbox's relay calls. Every event is stored when it returns, but for those that it gives back. */
  send(events: readonly EncodedEvent[], signal?: AbortSignal): Promise<Refusal[]> {
    return this.sendInParts(events, this.limits, signal);
  }

  /** Closes its connections, if it keeps any. */
  close(): Promise<void> {
    return Promise.resolve();
  }

  /** Makes one request. */
  protected abstract request(part: EncodedEvent[], signal: AbortSignal): Promise<Refusal[]>;

  protected abstract kindOf(error: unknown): Failure;

  private async sendInParts(
    events: readonly EncodedEvent[],
    limits: PartLimits,
    signal?: AbortSignal,
  ): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    let sent = 0;
    // One at a time, or a later part could overtake one that is being tried again.
    for (const part of partsOf(events, limits)) {
      for (const refusal of await this.sendPart(part, signal)) {
        refusals.push({ ...refusal, index: sent + refusal.index });
      }
      sent += part.length;
    }
    return refusals;
  }

  private async sendPart(part: EncodedEvent[], signal?: AbortSignal): Promise<Refusal[]> {
    try {
      return await this.requestPatiently(part, signal);
    } catch (error) {
      if (this.kindOf(error) !== 'too-large') throw error;
      // A proxy or a topic can have a lower limit than Hookline's. Halving finds the events that exceed it.
      if (part.length === 1) {
        return part.map(({ id }) => ({ index: 0, id, status: 413, reason: messageOf(error) }));
      }
      return this.sendInParts(part, { ...this.limits, events: Math.ceil(part.length / 2) }, signal);
    }
  }

  private requestPatiently(part: EncodedEvent[], signal?: AbortSignal): Promise<Refusal[]> {
    const deadline = Date.now() + this.patienceMs;
    return pRetry(() => within(this.timeoutMs, (attempt) => this.request(part, attempt), signal), {
      signal,
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 2000,
      randomize: true,
      shouldRetry: async ({ error }) => {
        const isPassing = error instanceof NoAnswerError || this.kindOf(error) === 'passing';
        const askedMs = (error instanceof HooklineError ? error.retryAfterMs : undefined) ?? 0;
        if (!isPassing || Date.now() + askedMs >= deadline) return false;
        await pause(askedMs, signal);
        return true;
      },
    });
  }
}
