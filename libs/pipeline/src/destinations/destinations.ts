import { Injectable } from '@nestjs/common';
import {
  MINUTE,
  Settings,
  hasScripts,
  layOut,
  type AttemptReport,
  type FailedSend,
  type Failure,
  type Header,
} from '#core';
import { Log, Metrics, Tracing, reasonOf } from '#runtime';
import { Sender } from '#sender';
import type { Endpoint } from '#store';
import { Bodies } from '../bodies/bodies.js';
import { Vault } from './vault.js';
import type { Destination, FinishedDelivery, OutgoingDelivery, Prepared } from './destination.js';
import { HttpDestination } from './http-destination.js';

const OWN_FAULTS = {
  'internal.undecryptable': {
    message: "The endpoint's stored secret could not be decrypted, so the request could not be signed.",
    advice:
      "could not decrypt a webhook's secrets, so its deliveries wait: check HOOKLINE_ENCRYPTION_KEY, or give the webhook a new secret",
  },
  'internal.error': {
    message: 'The request could not be prepared, because of an error in the sender.',
    advice: 'could not prepare a request, so its delivery waits: report this error as a bug in Hookline',
  },
};

const CALLER_LEFT: Failure = {
  code: 'connection.caller_left',
  message: 'The test ended before its scripts had run.',
};

/** Sends a delivery to its endpoint's destination. It is all that a lane knows of sending. */
@Injectable()
export class Destinations {
  /** A change to an endpoint replaces its object, and so its destination. */
  private readonly opened = new WeakMap<Endpoint, Destination>();
  private readonly faultLoggedAt = new WeakMap<Endpoint, number>();

  constructor(
    private readonly bodies: Bodies,
    private readonly sender: Sender,
    private readonly vault: Vault,
    private readonly tracing: Tracing,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  /** The longest that `send` takes for a delivery that is prepared, or has no scripts. */
  timeoutOf({ timeoutMs }: Endpoint): number {
    return timeoutMs ?? this.settings.timeoutMs;
  }

  /** Runs a delivery's scripts, which can wait long for their tenant's turn. Never throws or rejects. */
  prepare(endpoint: Endpoint, { message, shape }: OutgoingDelivery, signal?: AbortSignal): Promise<Prepared> {
    return this.bodies
      .make(endpoint, { tenant: endpoint.tenant, body: message.body, shape }, signal)
      .catch((error: unknown) => ({ kind: 'own fault', error }));
  }

  /** Never throws or rejects. */
  async send(endpoint: Endpoint, delivery: OutgoingDelivery, signal?: AbortSignal): Promise<AttemptReport> {
    try {
      const { message, shape } = delivery;
      const made: Prepared = hasScripts(shape)
        ? (delivery.prepared ?? (await this.prepare(endpoint, delivery, signal)))
        : { kind: 'body', body: layOut(message.body, shape) };
      if (made.kind === 'own fault') {
        if (!signal?.aborted) throw made.error;
        return unsent(endpoint, 'retry', CALLER_LEFT);
      }
      if (made.kind !== 'body') return unsent(endpoint, made.kind, made.failure);
      const destination = this.open(endpoint);
      if (!destination) return this.ownFault('internal.undecryptable', endpoint, delivery);
      return await destination.send({ message, body: made.body, headers: made.headers }, signal);
    } catch (error) {
      return this.ownFault('internal.error', endpoint, delivery, error);
    }
  }

  /** The headers of a request made at `time`, with custom values masked. Undefined if it cannot be signed. */
  headersAt(endpoint: Endpoint, delivery: FinishedDelivery, time: number): Header[] | undefined {
    return this.open(endpoint)?.headersAt(delivery, time);
  }

  /** The one place that chooses an endpoint's kind of destination. Undefined if its secrets cannot be decrypted. */
  private open(endpoint: Endpoint): Destination | undefined {
    const known = this.opened.get(endpoint);
    if (known) return known;
    const secrets = this.vault.open(endpoint);
    if (!secrets) return undefined;
    const options = { userAgent: this.settings.userAgent, timeoutMs: this.timeoutOf(endpoint) };
    const destination = new HttpDestination(endpoint, secrets, options, this.sender, this.tracing);
    this.opened.set(endpoint, destination);
    return destination;
  }

  /** Counts every fault, and logs one a minute for each endpoint. */
  private ownFault(
    code: keyof typeof OWN_FAULTS,
    endpoint: Endpoint,
    { message }: OutgoingDelivery,
    error?: unknown,
  ): AttemptReport {
    const now = Date.now();
    this.metrics.ownFaults.inc();
    if (now - (this.faultLoggedAt.get(endpoint) ?? 0) >= MINUTE) {
      this.faultLoggedAt.set(endpoint, now);
      const reason = error === undefined ? undefined : reasonOf(error);
      const line = { tenant: endpoint.tenant, webhook_id: endpoint.id, event_id: message.id, code, reason };
      this.log.error(line, OWN_FAULTS[code].advice);
    }
    return unsent(endpoint, 'own fault', { code, message: OWN_FAULTS[code].message });
  }
}

function unsent({ url }: Endpoint, kind: FailedSend['kind'], failure: Failure): AttemptReport {
  return { url, startedAt: Date.now(), durationMs: 0, result: { kind, failure, waitMs: 0 } };
}
