import {
  MASK,
  SHORTEST_SECRET,
  destinationType,
  headOf,
  isTestId,
  isUnsettled,
  secretFieldsOf,
  standardHeaders,
  type AttemptReport,
  type Failure,
  type Header,
  type SendResult,
} from '#core';
import type { Endpoint } from '#store';
import type { Batch, Destination, FinishedDelivery } from '../destination.js';
import type { SignerAt } from '../signers.js';
import { failed, type ServiceMessage } from './service-client.js';
import type { ServiceClients, ServiceFields } from './service-clients.js';

const LONGEST_MESSAGE = 1000;

/** Sends to a queue or a bucket: it signs, times and reports, and leaves the rest to the service's client. */
export class ServiceDestination implements Destination {
  constructor(
    private readonly endpoint: Endpoint,
    private readonly fields: ServiceFields,
    private readonly signerAt: SignerAt,
    private readonly timeoutMs: number,
    private readonly clients: ServiceClients,
  ) {}

  async send(batch: Batch<FinishedDelivery>, signal?: AbortSignal): Promise<AttemptReport[]> {
    const { endpoint } = this;
    const startedAt = Date.now();
    const started = performance.now();
    const messages = batch.map((delivery) => this.messageOf(delivery, startedAt));
    const results = await this.publishInTime(messages, signal);
    const durationMs = Math.round(performance.now() - started);
    return messages.map(({ id, attributes }, index) => {
      const result = results[index];
      if (!result) throw new Error(`The ${this.fields.type} client gave too few results.`);
      const report = { url: endpoint.url, startedAt, durationMs, result: this.fitToStore(result) };
      if (result.kind === 'delivered' && !isTestId(id) && !isUnsettled(endpoint, startedAt)) return report;
      return { ...report, exchange: { request: Object.entries(attributes), response: null } };
    });
  }

  headersAt(delivery: FinishedDelivery, time: number): Header[] {
    return Object.entries(this.messageOf(delivery, time).attributes);
  }

  private messageOf({ message, body }: FinishedDelivery, time: number): ServiceMessage {
    const { id, key = null } = message;
    const { type, created_at: createdAt } = headOf(message.body);
    const attributes = { ...standardHeaders({ id, body }, this.signerAt(time), time), 'webhook-type': type };
    return { id, type, createdAt, key, body, attributes };
  }

  private async publishInTime(messages: ServiceMessage[], callerLeft?: AbortSignal): Promise<SendResult[]> {
    const { endpoint, timeoutMs } = this;
    const ended = new AbortController();
    let end: (failure: Failure) => void;
    const cutShort = new Promise<SendResult[]>((resolve) => {
      end = (failure) => {
        resolve(messages.map(() => failed(failure)));
        ended.abort();
      };
    });
    const deadline = setTimeout(() => end(timedOut(timeoutMs)), timeoutMs);
    const onCallerLeft = (): void =>
      end({ code: 'connection.caller_left', message: 'The caller left before the answer came.' });
    callerLeft?.addEventListener('abort', onCallerLeft);
    if (callerLeft?.aborted) onCallerLeft();
    try {
      const owner = { tenant: endpoint.tenant, webhookId: endpoint.id, timeoutMs };
      return await this.clients.use(owner, this.fields, (client) =>
        ended.signal.aborted ? cutShort : Promise.race([cutShort, client.publish(messages, ended.signal)]),
      );
    } finally {
      clearTimeout(deadline);
      callerLeft?.removeEventListener('abort', onCallerLeft);
    }
  }

  /** A service's own words can be of any length, and can repeat a credential. */
  private fitToStore(result: SendResult): SendResult {
    if (!result.failure) return result;
    const values: Record<string, unknown> = this.fields;
    const message = secretFieldsOf(destinationType(this.fields.type).schema)
      .map((field) => values[field])
      .filter((secret) => typeof secret === 'string' && secret.length >= SHORTEST_SECRET)
      .reduce<string>((text, secret) => text.replaceAll(String(secret), MASK), result.failure.message)
      .slice(0, LONGEST_MESSAGE)
      .replace(/[\p{Cc}\p{Cs}]/gu, ' ');
    return { ...result, failure: { ...result.failure, message } };
  }
}

function timedOut(timeoutMs: number): Failure {
  const timeout = `${timeoutMs} ms`;
  const message = `The attempt timed out after ${timeout} while waiting for the service to confirm.`;
  return { code: 'timeout.answer', message, details: { timeout } };
}
