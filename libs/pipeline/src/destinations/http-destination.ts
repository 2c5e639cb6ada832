import {
  DEFAULT_FORMAT,
  classifyAnswer,
  echoesOf,
  headOf,
  isStaged,
  isTestId,
  isUnsettled,
  keptResponseHeaders,
  maskCustom,
  maskExcerpt,
  scriptHeadersSent,
  signedHeaders,
  signingKeysOf,
  withHeaders,
  type AttemptReport,
  type Header,
  type Signer,
} from '#core';
import type { Tracing } from '#runtime';
import type { OutboundRequest, Sender } from '#sender';
import type { Endpoint } from '#store';
import type { Secrets } from './vault.js';
import type { Destination, FinishedDelivery } from './destination.js';

/** POSTs each delivery to the endpoint's URL, signed. */
export class HttpDestination implements Destination {
  private readonly signer: Signer;
  /** Signs with the old secret and the new one. */
  private readonly signerWhileStaged: Signer;
  /** The custom headers' values, which are masked if an answer repeats them. */
  private readonly echoes: string[];

  constructor(
    private readonly endpoint: Endpoint,
    private readonly secrets: Secrets,
    private readonly options: { userAgent: string; timeoutMs: number },
    private readonly sender: Sender,
    private readonly tracing: Tracing,
  ) {
    const { secret, nextSecret, headers } = secrets;
    this.signer = {
      keys: signingKeysOf(nextSecret ?? secret),
      format: endpoint.format ?? DEFAULT_FORMAT,
      userAgent: options.userAgent,
      hasOwnAccept: Object.keys(headers ?? {}).some((name) => name.toLowerCase() === 'accept'),
    };
    this.signerWhileStaged = { ...this.signer, keys: signingKeysOf(secret), nextKeys: this.signer.keys };
    this.echoes = echoesOf(headers);
  }

  async send(delivery: FinishedDelivery, signal?: AbortSignal): Promise<AttemptReport> {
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

  headersAt(delivery: FinishedDelivery, time: number): Header[] {
    return maskCustom(this.prepare(delivery, time).headers, this.secrets.headers);
  }

  private prepare(
    { message, body, headers: ofScript }: FinishedDelivery,
    time: number,
    signal?: AbortSignal,
  ): OutboundRequest {
    const { endpoint, secrets } = this;
    const signer = isStaged(endpoint, time) ? this.signerWhileStaged : this.signer;
    let headers = signedHeaders({ id: message.id, body }, signer, time);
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
