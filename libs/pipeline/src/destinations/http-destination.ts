import {
  batchOf,
  classifyAnswer,
  echoesOf,
  fitsInBatch,
  headOf,
  isTestId,
  isUnsettled,
  keptResponseHeaders,
  maskCustom,
  maskExcerpt,
  resultInBatch,
  scriptHeadersSent,
  signedHeaders,
  withHeaders,
  type AttemptReport,
  type Header,
} from '#core';
import type { Tracing } from '#runtime';
import type { OutboundRequest, Sender } from '#sender';
import type { Endpoint } from '#store';
import type { Secrets } from './vault.js';
import type { OAuthTokens } from './oauth-tokens.js';
import { signersOf, type SignerAt } from './signers.js';
import type { Batch, Destination, FinishedDelivery } from './destination.js';

/** POSTs each delivery, or each batch, to the endpoint's URL, signed. */
export class HttpDestination implements Destination {
  private readonly signerAt: SignerAt;
  /** The custom headers' values, which are masked if an answer repeats them. */
  private readonly echoes: string[];

  constructor(
    private readonly endpoint: Endpoint,
    private readonly secrets: Secrets,
    private readonly options: { userAgent: string; timeoutMs: number },
    private readonly sender: Sender,
    private readonly tokens: OAuthTokens,
    private readonly tracing: Tracing,
  ) {
    this.signerAt = signersOf(endpoint, secrets, options.userAgent);
    this.echoes = echoesOf(secrets.headers);
  }

  async send(batch: Batch<FinishedDelivery>, signal?: AbortSignal): Promise<AttemptReport[]> {
    const report = await this.post(this.joined(batch), signal);
    const result = resultInBatch(report.result, report.response?.status, batch.length);
    return batch.map(() => (result === report.result ? report : { ...report, result }));
  }

  headersAt(delivery: FinishedDelivery, time: number): Header[] {
    return maskCustom(this.prepare(this.joined([delivery]), time).headers, this.secrets.headers);
  }

  /** A webhook with `batch` gets an array, even of one event. */
  private joined(batch: Batch<FinishedDelivery>): FinishedDelivery {
    const [first] = batch;
    if (!this.endpoint.batch || !fitsInBatch(first.shape)) return first;
    const { id, body } = batchOf(batch.map(({ message, body }) => ({ id: message.id, body })));
    return { message: { ...first.message, id }, shape: null, body };
  }

  private async post(delivery: FinishedDelivery, signal?: AbortSignal): Promise<AttemptReport> {
    const { endpoint, echoes } = this;
    const { url } = endpoint;
    const { id, trace } = delivery.message;
    const startedAt = Date.now();
    const started = performance.now();
    const request = this.prepare(delivery, startedAt, signal);
    const span = this.tracing.startAttempt?.(trace ?? null, {
      'hookline.tenant': endpoint.tenant,
      'hookline.webhook_id': endpoint.id,
      'hookline.event_id': id,
      'server.address': new URL(url).hostname,
    });
    if (span) Object.assign(request.headers, span.headers);

    const answer = maskExcerpt(await this.sender.send(request), echoes);
    span?.end(answer);
    const durationMs = Math.round(performance.now() - started);
    const result = classifyAnswer(answer, Date.now());
    // A report waits in memory to be stored, and the headers as they came can be long.
    const response = { ...answer, headers: undefined };
    // A success's headers are not stored, since they can be rebuilt, except just after a change to the endpoint.
    if (result.kind === 'delivered' && !isTestId(id) && !isUnsettled(endpoint, startedAt)) {
      return { url, startedAt, durationMs, result, response };
    }
    const exchange = {
      request: maskCustom(request.headers, this.secrets.headers),
      response: keptResponseHeaders(answer, this.secrets.headers, echoes),
    };
    return { url, startedAt, durationMs, result, response, exchange };
  }

  private prepare(
    { message, body, headers: ofScript }: FinishedDelivery,
    time: number,
    signal?: AbortSignal,
  ): OutboundRequest {
    const { endpoint, secrets } = this;
    let headers = signedHeaders({ id: message.id, body }, this.signerAt(time), time);
    if (ofScript) {
      const custom = Object.keys(secrets.headers ?? {});
      headers = withHeaders(headers, scriptHeadersSent(ofScript, endpoint.format, custom));
    }
    if (endpoint.format?.type_header) headers[endpoint.format.type_header] = headOf(message.body).type;
    if (secrets.headers) Object.assign(headers, secrets.headers);
    return {
      url: endpoint.url,
      headers,
      body,
      timeoutMs: this.options.timeoutMs,
      tls: secrets.tls ?? undefined,
      tenant: endpoint.tenant,
      signal,
    };
  }
}
