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
import { Sender, type TlsSettings } from '#sender';
import type { Endpoint } from '#store';
import { Bodies } from '../bodies/bodies.js';
import { Vault, type Secrets } from './vault.js';
import type { Batch, Destination, FinishedDelivery, OutgoingDelivery, Prepared } from './destination.js';
import { readClientCertificate, withClientCertificate } from './client-certificate.js';
import { HttpDestination } from './http-destination.js';
import { OAuthTokens } from './oauth-tokens.js';
import { SetupFault } from './services/service-client.js';
import { ServiceClients } from './services/service-clients.js';
import { ServiceDestination } from './services/service-destination.js';
import { signersOf } from './signers.js';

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

const SETUP_ADVICE = "could not send to a destination, so its deliveries wait: correct Hookline's own setup";

const CALLER_LEFT: Failure = {
  code: 'connection.caller_left',
  message: 'The test ended before its scripts had run.',
};

/** Its receiver fetches its deliveries from the API, so no lane sends to it. */
const PULLED: Destination = {
  send: () => Promise.reject(new Error('Nothing is sent to a pull endpoint.')),
  headersAt: () => [],
};

/** Sends a delivery to its endpoint's destination. It is all that a lane knows of sending. */
@Injectable()
export class Destinations {
  /** A change to an endpoint replaces its object, and so its destination. */
  private readonly opened = new WeakMap<Endpoint, Destination>();
  private readonly faultLoggedAt = new WeakMap<Endpoint, number>();
  private readonly clientCertificate: TlsSettings | null;

  constructor(
    private readonly bodies: Bodies,
    private readonly sender: Sender,
    private readonly tokens: OAuthTokens,
    private readonly clients: ServiceClients,
    private readonly vault: Vault,
    private readonly tracing: Tracing,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {
    this.clientCertificate = readClientCertificate(settings, sender);
  }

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

  /** Sends the deliveries in one request, and gives a report for each, in order. Never throws or rejects. */
  async send(endpoint: Endpoint, batch: OutgoingDelivery[], signal?: AbortSignal): Promise<AttemptReport[]> {
    try {
      // A delivery that has no body has its report already.
      const unsent: (AttemptReport | undefined)[] = [];
      const finished: FinishedDelivery[] = [];
      for (const delivery of batch) {
        const { message, shape } = delivery;
        const made: Prepared = hasScripts(shape)
          ? (delivery.prepared ?? (await this.prepare(endpoint, delivery, signal)))
          : { kind: 'body', body: layOut(message.body, shape) };
        if (made.kind === 'body') finished.push({ message, shape, body: made.body, headers: made.headers });
        unsent.push(made.kind === 'body' ? undefined : this.withoutBody(endpoint, delivery, made, signal));
      }
      const sent = isBatch(finished) ? await this.open(endpoint)?.send(finished, signal) : [];
      let next = 0;
      return batch.map(
        (delivery, index) =>
          unsent[index] ?? sent?.[next++] ?? this.ownFault('internal.undecryptable', endpoint, delivery),
      );
    } catch (error) {
      return batch.map((delivery) => this.ownFault('internal.error', endpoint, delivery, error));
    }
  }

  /** The headers of a request made at `time`, with custom values masked. Undefined if it cannot be signed. */
  headersAt(endpoint: Endpoint, delivery: FinishedDelivery, time: number): Header[] | undefined {
    return this.open(endpoint)?.headersAt(delivery, time);
  }

  /** Undefined if its secrets cannot be decrypted. */
  private open(endpoint: Endpoint): Destination | undefined {
    const known = this.opened.get(endpoint);
    if (known) return known;
    const secrets = this.vault.open(endpoint);
    if (!secrets) return undefined;
    const destination = this.create(endpoint, secrets);
    this.opened.set(endpoint, destination);
    return destination;
  }

  /** The one place that chooses an endpoint's kind of destination. */
  private create(endpoint: Endpoint, secrets: Secrets): Destination {
    const { userAgent } = this.settings;
    const { destination: fields } = secrets;
    const timeoutMs = this.timeoutOf(endpoint);
    if (!fields) {
      const tls = withClientCertificate(secrets.tls, this.clientCertificate);
      return new HttpDestination(
        endpoint,
        { ...secrets, tls },
        { userAgent, timeoutMs },
        this.sender,
        this.tokens,
        this.tracing,
      );
    }
    if (fields.type === 'pull') return PULLED;
    return new ServiceDestination(
      endpoint,
      fields,
      signersOf(endpoint, secrets, userAgent),
      timeoutMs,
      this.clients,
    );
  }

  private withoutBody(
    endpoint: Endpoint,
    delivery: OutgoingDelivery,
    made: Exclude<Prepared, { kind: 'body' }>,
    signal?: AbortSignal,
  ): AttemptReport {
    if (made.kind !== 'own fault') return notSent(endpoint, made.kind, made.failure);
    if (signal?.aborted) return notSent(endpoint, 'retry', CALLER_LEFT);
    return this.ownFault('internal.error', endpoint, delivery, made.error);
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
      this.log.error(line, error instanceof SetupFault ? SETUP_ADVICE : OWN_FAULTS[code].advice);
    }
    return notSent(endpoint, 'own fault', { code, message: OWN_FAULTS[code].message });
  }
}

function isBatch<Delivery>(deliveries: Delivery[]): deliveries is Batch<Delivery> {
  return deliveries.length > 0;
}

function notSent({ url }: Endpoint, kind: FailedSend['kind'], failure: Failure): AttemptReport {
  return { url, startedAt: Date.now(), durationMs: 0, result: { kind, failure, waitMs: 0 } };
}
