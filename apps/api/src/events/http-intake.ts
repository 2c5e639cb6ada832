import { Injectable } from '@nestjs/common';
import { InvalidEvent, MAX_EVENT_BYTES, Settings, readEvent, type RecordHeaders } from '#core';
import { ARRIVALS_PER_BATCH, Acceptor, ConflictingEvent, type Arrival } from '#pipeline';
import { Batcher, traceparentIn } from '#runtime';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';

const MAX_WAITING = { events: 20_000, bytes: 128 * 1024 * 1024 };

/**
 * The state of one request. After one of its events fails to be stored, the rest are not, so a retry keeps their order.
 */
export interface Call {
  headers: RecordHeaders;
  failure?: unknown;
}

interface HttpArrival extends Arrival {
  call: Call;
  onAccepted: () => void;
  onFailed: (error: unknown) => void;
}

/** Takes events from HTTP into the pipeline. It answers once an event is stored, and does not wait for Kafka. */
@Injectable()
export class HttpIntake {
  private readonly arrivals = new Batcher<HttpArrival>(ARRIVALS_PER_BATCH, (batch) => this.accept(batch));

  constructor(
    private readonly acceptor: Acceptor,
    private readonly settings: Settings,
  ) {}

  async take(
    caller: Caller,
    bytes: Buffer,
    { id, traceparent, call }: { id: () => string; traceparent: unknown; call: Call },
  ): Promise<{ id: string }> {
    if (bytes.length > MAX_EVENT_BYTES) throw new Problem(413, 'the event is over the limit of 1 MiB');
    if (this.arrivals.size >= MAX_WAITING.events || this.arrivals.bytes >= MAX_WAITING.bytes) {
      throw new Problem(503, 'too many events are waiting to be stored; try again');
    }
    const content = readEvent(
      bytes,
      {
        id,
        publishedAt: Date.now(),
        key: null,
        tenant: caller.key.tenant ?? this.settings.defaultTenant,
        apiVersion: this.settings.apiVersion,
      },
      call.headers,
    );
    if (content instanceof InvalidEvent) throw problemOf(content);
    if (caller.isBound) caller.scope(content.tenant);
    if (this.settings.isTracing) content.trace = traceparentIn(traceparent);
    const { route, weight } = this.acceptor.arrivalOf(content, bytes.length);
    await new Promise<void>((onAccepted, onFailed) => {
      this.arrivals.add({ content, route, weight, call, onAccepted, onFailed });
    });
    return { id: content.id };
  }

  private async accept(arrivals: HttpArrival[]): Promise<void> {
    for (const { call, onFailed } of arrivals) if (call.failure) onFailed(call.failure);
    const batch = arrivals.filter(({ call }) => !call.failure);
    if (batch.length === 0) return;
    try {
      await this.acceptor.accept(batch);
      for (const { content, onAccepted, onFailed } of batch) {
        if (content instanceof InvalidEvent) onFailed(problemOf(content));
        else onAccepted();
      }
    } catch (error) {
      for (const { call, onFailed } of batch) onFailed((call.failure = error));
    }
  }
}

function problemOf(invalid: InvalidEvent): Problem {
  return new Problem(invalid instanceof ConflictingEvent ? 409 : 400, invalid.reason, invalid.fields);
}
