import { Injectable } from '@nestjs/common';
import {
  InvalidEvent,
  MAX_EVENT_BYTES,
  Settings,
  type BatchLimit,
  type EventDefaults,
  type WebhookEvent,
} from '#core';
import { Acceptor, ConflictingEvent, tenantsOf, type Arrival } from '#pipeline';
import { Batcher, traceparentIn } from '#runtime';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import type { RateCheck } from './rate-check.js';
import { WaitingRoom } from './waiting-room.js';

const WAITING_BYTES = 128 * 1024 * 1024;

/** Small, since every tenant's caller waits for the write in flight, and then for its own. */
const PER_WRITE: BatchLimit<HttpArrival> = {
  items: 500,
  bytes: 512 * 1024,
  bytesOf: ({ weight }) => weight,
  tenantOf: tenantsOf,
};

/**
 * The state of one request. After one of its events fails to be stored, the rest are not, so a retry keeps their order.
 */
export interface Call {
  traceparent: unknown;
  /** The memory that it holds until it ends. That counts against the tenant of its first event. */
  bytes: number;
  rateCheck: RateCheck;
  /** Set once it is in the waiting room. Call it when the request ends. */
  leave?: () => void;
  failure?: Error;
}

/** An event of a request, in whichever API's format. */
export interface UnreadEvent {
  size: number;
  /** Makes its id, if it has none. */
  id: () => string;
  read: (defaults: EventDefaults) => WebhookEvent | InvalidEvent;
}

export interface Accepted {
  event: WebhookEvent;
  /** It was stored already. */
  isRepeat: boolean;
}

interface HttpArrival extends Arrival {
  content: WebhookEvent | InvalidEvent;
  call: Call;
  onAccepted: (accepted: Accepted) => void;
  onFailed: (error: unknown) => void;
}

/** Takes events from HTTP into the pipeline. It answers once an event is stored, and does not wait for Kafka. */
@Injectable()
export class HttpIntake {
  private readonly arrivals = new Batcher<HttpArrival>(PER_WRITE, (batch) => this.accept(batch));
  private readonly room = new WaitingRoom(WAITING_BYTES);

  constructor(
    private readonly acceptor: Acceptor,
    private readonly settings: Settings,
  ) {}

  async take(caller: Caller, { size, id, read }: UnreadEvent, call: Call): Promise<Accepted> {
    if (size > MAX_EVENT_BYTES) throw new Problem(413, 'the event is over the limit of 1 MiB');
    const content = read({
      id,
      publishedAt: Date.now(),
      key: null,
      tenant: caller.key.tenant ?? this.settings.defaultTenant,
      apiVersion: this.settings.apiVersion,
    });
    if (content instanceof InvalidEvent) throw problemOf(content);
    if (caller.isBound) {
      for (const tenant of content.tenants ?? [content.tenant]) caller.scope(tenant);
      content.isFromTenant = true;
    }
    if (this.settings.isTracing) content.trace = traceparentIn(call.traceparent);
    if (!call.failure) call.leave ??= this.room.enter(content.tenant, call.bytes);
    if (!call.leave) {
      throw (call.failure ??= new Problem(
        503,
        "too many of this tenant's events are waiting to be stored; try again",
      ));
    }
    const { routes, weight } = this.acceptor.arrivalOf(content, size);
    const admitted = call.rateCheck.join(content);
    if (admitted) await admitted;
    return new Promise((onAccepted, onFailed) => {
      const arrival = { content, routes, weight, call, onAccepted, onFailed };
      const checked = this.acceptor.untilChecked(arrival);
      if (checked) void checked.then(() => this.arrivals.add(arrival));
      else this.arrivals.add(arrival);
    });
  }

  private async accept(arrivals: HttpArrival[]): Promise<void> {
    for (const { call, onFailed } of arrivals) if (call.failure) onFailed(call.failure);
    const batch = arrivals.filter(({ call }) => !call.failure);
    if (batch.length === 0) return;
    try {
      await this.acceptor.accept(batch);
      // The next write is sent first, so that Postgres works while these are answered.
      setImmediate(answer, batch);
    } catch (error) {
      for (const { call, onFailed } of batch) onFailed((call.failure = error as Error));
    }
  }
}

function answer(arrivals: HttpArrival[]): void {
  for (const { content, isRepeat = false, onAccepted, onFailed } of arrivals) {
    if (content instanceof InvalidEvent) onFailed(problemOf(content));
    else onAccepted({ event: content, isRepeat });
  }
}

export function problemOf(invalid: InvalidEvent): Problem {
  return new Problem(invalid instanceof ConflictingEvent ? 409 : 400, invalid.reason, invalid.fields);
}
